/* Matrix products. */
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/matrix.h"
#include "ops/promotion.h"

#include <ferrule/linalg.h>

static bool check_shapes(fr_builder *b, const fr_node *x, const fr_node *y)
{
    const char *fault = NULL;
    if (x->rank == 0 || y->rank == 0)
        fault = "each needs at least one axis";
    else if (x->shape[x->rank - 1] != y->shape[y->rank == 1 ? 0 : y->rank - 2])
        fault = "their inner extents differ";
    for (int i = x->rank - 3, j = y->rank - 3; !fault && i >= 0 && j >= 0; i--, j--)
        if (x->shape[i] != y->shape[j] && x->shape[i] != 1 && y->shape[j] != 1)
            fault = "their batch axes do not broadcast";
    if (fault)
        fr__fail(b, FR_ERROR_SHAPE, "shapes %s and %s cannot be multiplied: %s",
                 fr__shape_text(fr__shape_of(x)).text, fr__shape_text(fr__shape_of(y)).text, fault);
    return !fault;
}

/* Many matrices by one are a single, taller product. Its derivative then needs no sum over them. */
fr_node *fr__batched_product(fr_builder *b, fr_node *x, fr_node *y)
{
    int64_t extents[FR_MAX_RANK], result[FR_MAX_RANK];
    fr_ints batch;
    if (!x || !y || !fr__broadcast_shapes(b, fr__batch_of(x), fr__batch_of(y), extents, &batch))
        return NULL;
    int64_t inner = fr__rows_of(y), columns = fr__columns_of(y);
    if (!x->size || !y->size || y->size != inner * columns || !batch.count)
        return fr__matmul(b, fr__spread_over(b, x, batch), fr__spread_over(b, y, batch));
    fr_node *tall = fr__reshape(b, x, FR_SHAPE(x->size / inner, inner));
    fr_node *product = fr__matmul(b, tall, fr__reshape(b, y, FR_SHAPE(inner, columns)));
    return fr__reshape(b, product, fr__matrices_shape(batch, fr__rows_of(x), columns, result));
}

static fr_node *matmul(fr_builder *b, fr_node *x, fr_node *y)
{
    if (!x || !y || !check_shapes(b, x, y)) return NULL;
    fr_dtype dtype = fr__common_type(b, x, y);
    if (!dtype) return NULL;
    /* A floating sum of ones never wraps round to zero, and vendor libraries take it. */
    fr_dtype numeric = dtype == FR_BOOL ? FR_FLOAT32 : dtype;

    bool x_is_vector = x->rank == 1, y_is_vector = y->rank == 1;
    x = fr__insert_axes(b, fr__astype(b, x, numeric), x_is_vector ? 1U << 0 : 0);
    y = fr__insert_axes(b, fr__astype(b, y, numeric), y_is_vector ? 1U << 1 : 0);
    fr_node *product = fr__batched_product(b, x, y);
    if (!product) return NULL;
    uint32_t vector_axes = ((uint32_t)x_is_vector | (uint32_t)y_is_vector << 1)
                           << (product->rank - 2);
    return fr__drop_axes(b, fr__astype(b, product, dtype), vector_axes);
}

fr_array fr_matmul(fr_scope scope, fr_array a, fr_array b)
{
    fr_call call;
    fr_builder *builder = fr__call_begin(&call, scope, "matmul");
    fr_node *x = fr__operand(&call, a);
    fr_node *y = fr__operand(&call, b);
    return fr__call_end(&call, matmul(builder, x, y));
}
