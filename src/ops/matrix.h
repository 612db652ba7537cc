/* What the linear algebra operations share. As in graph/builder.h, these accept NULL nodes. */
#ifndef FR_OPS_MATRIX_H
#define FR_OPS_MATRIX_H

#include "graph/builder.h"

/* Of x, which is not NULL, and has two axes at least. */
static inline fr_ints fr__batch_of(const fr_node *x)
{
    return (fr_ints){x->shape, x->rank - 2};
}

static inline int64_t fr__rows_of(const fr_node *x)
{
    return x->shape[x->rank - 2];
}

static inline int64_t fr__columns_of(const fr_node *x)
{
    return x->shape[x->rank - 1];
}

/* The batch and then a matrix's extents, in `extents`, which has FR_MAX_RANK items. */
fr_ints fr__matrices_shape(fr_ints batch, int64_t rows, int64_t columns, int64_t *extents);

/* x broadcast to this batch. */
fr_node *fr__spread_over(fr_builder *b, fr_node *x, fr_ints batch);

bool fr__check_square(fr_builder *b, const fr_node *x);

fr_node *fr__transposed(fr_builder *b, fr_node *x);

/* fr__matmul, for batches that broadcast. */
fr_node *fr__batched_product(fr_builder *b, fr_node *x, fr_node *y);

/* Ones on the diagonals, and zeros elsewhere. */
fr_node *fr__identities(fr_builder *b, fr_ints batch, int64_t rows, int64_t columns,
                        fr_dtype dtype);

/* For each element of a matrix, how far its diagonal lies above the given one. */
fr_node *fr__height_above(fr_builder *b, int64_t rows, int64_t columns, int64_t diagonal);

/* As fr_triu and fr_tril. */
fr_node *fr__triangle(fr_builder *b, fr_node *x, bool is_upper, int64_t diagonal);

/* A result computed from x of `given` type, rounded back if that is a half type. */
fr_node *fr__narrowed(fr_builder *b, fr_node *result, fr_dtype given);

#endif
