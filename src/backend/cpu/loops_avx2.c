#include "backend/cpu/loops.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2,fma,f16c")))
#define VECTOR_BYTES 32
#define HAS_F16C
#define FR_HAS_FMA
#define TABLE fr__avx2_loops
#define TABLE_NAME "AVX2"
#include "backend/cpu/loop_bodies.h"
#endif
