#include "base/processor.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET FR_TARGET_AVX2
#define TABLE fr__avx2_product_loops
#define VECTOR_BYTES 32
#define TILE_VECTORS 2
#define BLOCK_BYTES (256 << 10)
#define FMA_32 _mm256_fmadd_ps
#define FMA_64 _mm256_fmadd_pd
#include "backend/cpu/product_bodies.h"
#endif
