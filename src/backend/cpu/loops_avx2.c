#include "backend/cpu/loops.h"
#include "base/processor.h"

#ifdef __x86_64__
#define TARGET FR_TARGET_AVX2
#define VECTOR_BYTES 32
#define HAS_F16C
#define FR_HAS_FMA
#define ISA FR_ISA_AVX2
#define TABLE fr__avx2_loops
#define TABLE_NAME "AVX2"
#include "backend/cpu/loop_bodies.h"
#endif
