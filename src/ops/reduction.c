/* Reductions and running totals. */
#include "ops/reduction.h"

#include "ops/arithmetic.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/promotion.h"

#include <ferrule/reduction.h>
#include <string.h>

static fr_dtype total_type(fr_dtype dtype)
{
    if (fr__is_kind(dtype, FR_KIND_INEXACT)) return dtype;
    return fr__is_kind(dtype, FR_KIND_UNSIGNED) ? FR_UINT64 : FR_INT64;
}

static fr_node *reduce_as(fr_builder *b, fr_op op, fr_node *x, uint32_t axes, fr_dtype dtype)
{
    x = fr__astype(b, x, dtype);
    return axes ? fr__reduce(b, op, x, axes) : x;
}

static fr_node *total(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    fr_dtype dtype = total_type(x->dtype);
    return fr__astype(b, reduce_as(b, op, x, axes, fr__working_type(dtype)), dtype);
}

int64_t fr__reduced_count(const fr_node *x, uint32_t axes)
{
    int64_t count = 1;
    for (int axis = 0; axis < x->rank; axis++)
        if (fr__has_axis(axes, axis)) count *= x->shape[axis];
    return count;
}

static fr_node *mean(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    double count = (double)fr__reduced_count(x, axes);
    fr_dtype dtype = fr__inexact_type(x->dtype), working = fr__working_type(dtype);
    fr_node *sum = reduce_as(b, op, x, axes, working);
    fr_node *divisor = fr__scalar(b, fr__real_number(count), fr__dtypes[working].part);
    return fr__cast(b, fr__arithmetic(b, FR_OP_DIV, sum, divisor), dtype);
}

static fr_node *quantify(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    return reduce_as(b, op, x, axes, FR_BOOL);
}

static bool check_has_extreme(fr_builder *b, const fr_node *x, uint32_t axes)
{
    if (!fr__check_kind(b, x->dtype, FR_ON_ALL, "operands")) return false;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!fr__has_axis(axes, axis) || x->shape[axis] > 0) continue;
        fr__fail(b, FR_ERROR_SHAPE, "axis %d of shape %s is empty, so it has no extreme", axis,
                 fr__shape_text(fr__shape_of(x)).text);
        return false;
    }
    return true;
}

static fr_node *extreme(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    if (!check_has_extreme(b, x, axes)) return NULL;
    if (x->dtype == FR_BOOL) op = op == FR_OP_MAX ? FR_OP_OR : FR_OP_AND;
    return fr__cast(b, reduce_as(b, op, x, axes, fr__working_type(x->dtype)), x->dtype);
}

static fr_node *extreme_position(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    if (!check_has_extreme(b, x, axes)) return NULL;
    if (!axes) return fr__filled(b, fr__shape_of(x), FR_INT64, 0);
    fr_dtype ordered = x->dtype == FR_BOOL ? FR_UINT8 : fr__working_type(x->dtype);
    return fr__arg_reduce(b, op, fr__cast(b, x, ordered), axes);
}

fr_array fr__call_reduction(fr_scope scope, const char *name, fr_reducer *reduce, fr_array x,
                            fr_ints axes, bool keepdims)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    uint32_t mask;
    if (!node || !fr__resolve_axes(b, axes, node->rank, &mask)) return fr__call_end(&call, NULL);
    return fr__call_end(&call, fr__drop_axes(b, reduce(b, node, mask), keepdims ? 0 : mask));
}

#define REDUCTION(function, reduce, op)                                                 \
    fr_node *fr__##function(fr_builder *b, fr_node *x, uint32_t axes)                   \
    {                                                                                   \
        return x ? reduce(b, op, x, axes) : NULL;                                       \
    }                                                                                   \
    fr_array fr_##function(fr_scope scope, fr_array x, fr_ints axes, bool keepdims)     \
    {                                                                                   \
        return fr__call_reduction(scope, #function, fr__##function, x, axes, keepdims); \
    }

REDUCTION(sum, total, FR_OP_ADD)
REDUCTION(prod, total, FR_OP_MUL)
REDUCTION(mean, mean, FR_OP_ADD)
REDUCTION(max, extreme, FR_OP_MAX)
REDUCTION(min, extreme, FR_OP_MIN)
REDUCTION(argmax, extreme_position, FR_OP_MAX)
REDUCTION(argmin, extreme_position, FR_OP_MIN)
REDUCTION(all, quantify, FR_OP_AND)
REDUCTION(any, quantify, FR_OP_OR)

static fr_node *running_total(fr_builder *b, fr_op op, fr_node *x, int64_t given_axis,
                              bool include_initial)
{
    int axis = x ? fr__resolve_axis(b, given_axis, x->rank) : -1;
    if (axis < 0) return NULL;
    fr_dtype dtype = total_type(x->dtype);
    fr_node *totals = fr__scan(b, op, fr__astype(b, x, fr__working_type(dtype)), axis);
    totals = fr__astype(b, totals, dtype);
    if (!include_initial) return totals;

    int64_t extents[FR_MAX_RANK];
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[axis] = 1;
    fr_node *initial = fr__filled(b, (fr_ints){extents, x->rank}, dtype, op == FR_OP_MUL);
    return fr__concat(b, initial, totals, axis);
}

fr_array fr_cumulative_sum(fr_scope scope, fr_array x, int64_t axis, bool include_initial)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "cumulative_sum");
    fr_node *node = fr__operand(&call, x);
    return fr__call_end(&call, running_total(b, FR_OP_ADD, node, axis, include_initial));
}

fr_array fr_cumulative_prod(fr_scope scope, fr_array x, int64_t axis, bool include_initial)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "cumulative_prod");
    fr_node *node = fr__operand(&call, x);
    return fr__call_end(&call, running_total(b, FR_OP_MUL, node, axis, include_initial));
}
