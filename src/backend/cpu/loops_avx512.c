#include "backend/cpu/loops.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")))
#define VECTOR_BYTES 64
#define HAS_F16C
#define FR_HAS_FMA
#define TABLE fr__avx512_loops
#define TABLE_NAME "AVX-512"
#include "backend/cpu/loop_bodies.h"
#endif
