#include "backend/cpu/loops.h"
#include "base/processor.h"

#ifdef __x86_64__
#define TARGET FR_TARGET_AVX512
#define VECTOR_BYTES 64
#define HAS_F16C
#define FR_HAS_FMA
#define ISA FR_ISA_AVX512
#define TABLE fr__avx512_loops
#define TABLE_NAME "AVX-512"
#include "backend/cpu/loop_bodies.h"
#endif
