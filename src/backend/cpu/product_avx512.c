#include "base/processor.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET FR_TARGET_AVX512
#define TABLE fr__avx512_product_loops
#define VECTOR_BYTES 64
#define TILE_VECTORS 4
#define BLOCK_BYTES (512 << 10)
#define FMA_32 _mm512_fmadd_ps
#define FMA_64 _mm512_fmadd_pd
#include "backend/cpu/product_bodies.h"
#endif
