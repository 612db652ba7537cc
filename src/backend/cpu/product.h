/* Matrix products: the back end's own for float32 and float64, and OpenBLAS's for the rest. */
#ifndef FR_BACKEND_CPU_PRODUCT_H
#define FR_BACKEND_CPU_PRODUCT_H

#include "backend/backend.h"
#include "base/processor.h"

bool fr__cpu_can_multiply(void *context, fr_dtype dtype);
fr_error *fr__cpu_multiply(void *queue, const fr_matrix_product *product);

/* The back end's own, with a `level` that the processor has. */
fr_error *fr__own_multiply(const fr_matrix_product *product, fr_simd level);

enum { FR_TILE_ROWS = 6 };

/* A tile of c, which is a strip of a times a panel of b. Steps count bytes. */
typedef struct {
    const char *a;
    int64_t a_row_step, a_column_step;
    const char *panel;
    char *c;
    int64_t c_row_step;
    int64_t rows, columns, depth;
    bool adds; /* To what c holds. */
} fr_product_tile;

/* The loops for one type and SIMD level. A panel is `depth` dense rows of `panel_bytes`, aligned
 * for vectors, and padded to a whole one with zeros. */
typedef struct {
    int64_t panel_bytes;
    int64_t block_bytes; /* As many panels as the second-level cache holds with ease. */
    void (*multiply)(const fr_product_tile *tile);
    /* These make panels of a matrix whose rows, or columns, are dense and `step` bytes apart. */
    void (*pack_rows)(char *panels, const char *b, int64_t step, int64_t depth, int64_t columns);
    void (*pack_columns)(char *panels, const char *b, int64_t step, int64_t depth, int64_t columns);
} fr_product_loops;

/* For float32 and float64. The last two exist only on x86-64. */
extern const fr_product_loops fr__baseline_product_loops[2], fr__avx2_product_loops[2],
    fr__avx512_product_loops[2];

#endif
