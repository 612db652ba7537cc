/* Matrix products that are not thin: what runs them, and the generated kernel's shape. */
#ifndef FR_SCHEDULE_PRODUCT_H
#define FR_SCHEDULE_PRODUCT_H

#include "schedule/lower/lower.h"

/* Items read local memory in runs of this many neighbours. */
enum { FR_PRODUCT_RUN = 4, FR_LARGEST_PATCH = 2 * FR_PRODUCT_RUN };

/* Along one axis of the result: a tile is `items` patches. */
typedef struct {
    int items, patch;
} fr_product_side;

/* A group takes a tile of the result, and goes along the inner axis a slab at a time, staging the
 * operands in local memory. Each of its `slices` takes a part of every slab's `depth`, for the
 * whole tile, so that a small tile can still keep many items busy on large patches. */
typedef struct {
    fr_product_side down, across;
    int slices, depth;
} fr_product_tile;

static inline int fr__side_length(fr_product_side side)
{
    return side.items * side.patch;
}

static inline int fr__product_group_size(const fr_product_tile *tile)
{
    return tile->down.items * tile->across.items * tile->slices;
}

/* Whether the generated kernel is to be used even if the vendor's library could be. */
bool fr__prefers_generated_product(const fr_scheduler *s, const fr_matrix_product *p);

fr_product_tile fr__choose_product_tile(const fr_scheduler *s, const fr_matrix_product *p);

/* The elements of local memory that the kernel takes. */
int fr__product_local_length(const fr_product_tile *tile, const fr_matrix_product *p);

/* Writes the kernel of a fusion whose product is generated, or its sketch. */
void fr__write_product(fr_scheduler *s, const fr_fusion *fusion, bool is_sketch, fr_step *step,
                       fr_ir *ir);

/* Stores the outputs of a fusion that has a `product`, at a run of columns, given the product's
 * elements there. `row` counts through the whole batch. */
void fr__lower_epilogue(fr_lowering *l, fr_index_value row,
                        const fr_index_value columns[FR_PRODUCT_RUN],
                        const fr_element elements[FR_PRODUCT_RUN]);

#endif
