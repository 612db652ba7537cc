#define TARGET
#define TABLE fr__baseline_product_loops
#define VECTOR_BYTES 16
#define BLOCK_BYTES (128 << 10)
#ifdef __aarch64__
#include <arm_neon.h>
#define TILE_VECTORS 4
#define FMA_32(x, y, z) vfmaq_f32(z, x, y)
#define FMA_64(x, y, z) vfmaq_f64(z, x, y)
#else
#define TILE_VECTORS 2
#define FMA_32(x, y, z) ((x) * (y) + (z))
#define FMA_64 FMA_32
#endif
#include "backend/cpu/product_bodies.h"
