/* Diagonals, powers, and products of vectors. */
#include "ops/arithmetic.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/factorisation.h"
#include "ops/formula.h"
#include "ops/matrix.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"

#include <ferrule/linalg.h>
#include <inttypes.h>
#include <string.h>

/* In the flattened matrix, a diagonal is a slice. */
static fr_node *diagonal(fr_builder *b, fr_node *x, int64_t offset)
{
    if (!fr__check_matrix(b, x)) return NULL;
    int64_t rows = fr__rows_of(x), columns = fr__columns_of(x), extents[FR_MAX_RANK];
    int last = x->rank - 2;
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[last] = rows * columns;
    x = fr__reshape(b, x, (fr_ints){extents, last + 1});
    if (!x) return NULL;

    offset = fr__lesser(fr__greater(offset, -rows), columns);
    int64_t first_row = fr__greater(-offset, 0), first_column = fr__greater(offset, 0);
    fr_region region;
    fr__whole_region(x, &region);
    region.starts[last] = first_row * columns + first_column;
    region.steps[last] = columns + 1;
    region.counts[last] = fr__lesser(rows - first_row, columns - first_column);
    return fr__slice(b, x, region.starts, region.steps, region.counts);
}

fr_array fr_diagonal(fr_scope scope, fr_array x, int64_t offset)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "diagonal");
    return fr__call_end(&call, diagonal(b, fr__operand(&call, x), offset));
}

static fr_node *trace(fr_builder *b, fr_node *x, int64_t offset, fr_dtype dtype)
{
    x = diagonal(b, x, offset);
    if (!x || (dtype && !fr__check_dtype(b, dtype))) return NULL;
    uint32_t last = 1U << (x->rank - 1);
    fr_node *sum = fr__sum(b, dtype ? fr__astype(b, x, dtype) : x, last);
    return fr__drop_axes(b, dtype ? fr__astype(b, sum, dtype) : sum, last);
}

fr_array fr_trace(fr_scope scope, fr_array x, int64_t offset, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "trace");
    return fr__call_end(&call, trace(b, fr__operand(&call, x), offset, dtype));
}

/* By repeated squaring. */
static fr_node *positive_power(fr_builder *b, fr_node *x, uint64_t exponent)
{
    for (; exponent % 2 == 0; exponent /= 2)
        x = fr__matmul(b, x, x);
    fr_node *power = x;
    while (exponent /= 2) {
        x = fr__matmul(b, x, x);
        if (exponent % 2) power = fr__matmul(b, power, x);
    }
    return power;
}

static fr_node *matrix_power(fr_builder *b, fr_node *x, int64_t exponent)
{
    if (!fr__check_square(b, x) || !fr__check_kind(b, x->dtype, FR_KIND_NUMBER, "operands"))
        return NULL;
    if (exponent == 0)
        return fr__identities(b, fr__batch_of(x), fr__rows_of(x), fr__rows_of(x), x->dtype);
    fr_node *base = exponent < 0 ? fr__inverse(b, x) : fr__astype(b, x, fr__working_type(x->dtype));
    uint64_t count = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent;
    return fr__narrowed(b, positive_power(b, base, count), x->dtype);
}

fr_array fr_matrix_power(fr_scope scope, fr_array x, int64_t exponent)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "matrix_power");
    return fr__call_end(&call, matrix_power(b, fr__operand(&call, x), exponent));
}

static fr_dtype product_type(fr_builder *b, const fr_node *x, const fr_node *y)
{
    fr_dtype dtype = fr__common_type(b, x, y);
    return dtype && fr__check_kind(b, dtype, FR_KIND_NUMBER, "operands") ? dtype : FR_DTYPE_DEFAULT;
}

static fr_node *refuse_shapes(fr_builder *b, const fr_node *x, const fr_node *y, const char *need)
{
    return fr__fail(b, FR_ERROR_SHAPE, "both operands need %s, but have shapes %s and %s", need,
                    fr__shape_text(fr__shape_of(x)).text, fr__shape_text(fr__shape_of(y)).text);
}

static fr_node *outer(fr_builder *b, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    if (x->rank != 1 || y->rank != 1) return refuse_shapes(b, x, y, "exactly one axis");
    fr_dtype dtype = product_type(b, x, y);
    if (!dtype) return NULL;
    return fr__multiply(b, fr__along_axis(b, fr__astype(b, x, dtype), 0, 2),
                        fr__astype(b, y, dtype));
}

fr_array fr_outer(fr_scope scope, fr_array a, fr_array b)
{
    fr_call call;
    fr_builder *builder = fr__call_begin(&call, scope, "outer");
    fr_node *x = fr__operand(&call, a);
    fr_node *y = fr__operand(&call, b);
    return fr__call_end(&call, outer(builder, x, y));
}

/* At i, the component i + by. `back` counts axes from the end, from 1. */
static fr_node *ahead(fr_builder *b, fr_node *x, int back, int64_t by)
{
    return x ? fr__roll(b, x, x->rank - back, -by) : NULL;
}

static fr_node *cross(fr_builder *b, fr_node *x, fr_node *y, int64_t given_axis)
{
    if (!x || !y) return NULL;
    if (given_axis >= 0 && x->rank != y->rank)
        return fr__fail(b, FR_ERROR_AXIS,
                        "axis %" PRId64 " is ambiguous for the ranks %d and %d; count from the end",
                        given_axis, x->rank, y->rank);
    int rank = (int)fr__lesser(x->rank, y->rank), axis = fr__resolve_axis(b, given_axis, rank);
    if (axis < 0) return NULL;
    int back = rank - axis;
    if (x->shape[x->rank - back] != 3 || y->shape[y->rank - back] != 3)
        return refuse_shapes(b, x, y, "3 elements along the axis");
    fr_dtype dtype = product_type(b, x, y);
    if (!dtype) return NULL;
    x = fr__astype(b, x, fr__working_type(dtype));
    y = fr__astype(b, y, fr__working_type(dtype));
    fr_node *forward = fr__multiply(b, ahead(b, x, back, 1), ahead(b, y, back, 2));
    fr_node *backward = fr__multiply(b, ahead(b, x, back, 2), ahead(b, y, back, 1));
    return fr__narrowed(b, fr__arithmetic(b, FR_OP_SUB, forward, backward), dtype);
}

fr_array fr_cross(fr_scope scope, fr_array a, fr_array b, int64_t axis)
{
    fr_call call;
    fr_builder *builder = fr__call_begin(&call, scope, "cross");
    fr_node *x = fr__operand(&call, a);
    fr_node *y = fr__operand(&call, b);
    return fr__call_end(&call, cross(builder, x, y, axis));
}
