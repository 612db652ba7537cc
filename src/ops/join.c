/* Operations that put arrays side by side. */
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

#include <inttypes.h>
#include <string.h>

/* Every element of a fused join pays for all its pieces. Past these counts, writing each piece into
 * place with a kernel of its own is cheaper. */
enum { MOST_FUSED_PIECES = 4, MOST_FUSED_PADDED_AXES = 2 };

static bool extend(fr_builder *b, int64_t *extents, int axis, int64_t more)
{
    int64_t before = extents[axis];
    if (!__builtin_add_overflow(before, more, &extents[axis])) return true;
    fr__fail(b, FR_ERROR_LIMIT, "extents %" PRId64 " and %" PRId64 " on axis %d add up past 2^63",
             before, more, axis);
    return false;
}

/* What a first pass over the pieces finds. */
typedef struct {
    bool stacks; /* Each piece gains `axis`. */
    int axis, rank;
    int64_t extents[FR_MAX_RANK];
    fr_promotion promotion;
    size_t filled_pieces;
} join_plan;

static bool start_plan(fr_builder *b, join_plan *plan, const fr_node *first, int64_t axis)
{
    plan->rank = first->rank + plan->stacks;
    if (!fr__check_rank(b, plan->rank)) return false;
    plan->axis = fr__resolve_axis(b, axis, plan->rank);
    if (plan->axis < 0) return false;
    for (int i = 0; i < plan->rank; i++)
        plan->extents[i] = i == plan->axis ? 0 : first->shape[i - (plan->stacks && i > plan->axis)];
    return true;
}

static bool lines_up(const join_plan *plan, const fr_node *first, const fr_node *piece)
{
    if (piece->rank != first->rank) return false;
    for (int i = 0; i < first->rank; i++)
        if (piece->shape[i] != first->shape[i] && (plan->stacks || i != plan->axis)) return false;
    return true;
}

static bool plan_join(fr_call *call, join_plan *plan, const fr_array *arrays, size_t count,
                      int64_t axis)
{
    /* An error that an operand carries comes before any of ours. */
    for (size_t i = 0; i < count; i++)
        if (!fr__operand(call, arrays[i])) return false;

    fr_builder *b = &call->builder;
    const fr_node *first = fr__operand(call, arrays[0]);
    if (!start_plan(b, plan, first, axis)) return false;
    for (size_t i = 0; i < count; i++) {
        const fr_node *piece = fr__operand(call, arrays[i]);
        if (!lines_up(plan, first, piece)) {
            fr__fail(b, FR_ERROR_SHAPE,
                     "array %zu of shape %s cannot be joined on axis %d to array 0 of shape %s", i,
                     fr__shape_text(fr__shape_of(piece)).text, plan->axis,
                     fr__shape_text(fr__shape_of(first)).text);
            return false;
        }
        if (!fr__promote_with(b, &plan->promotion, piece) ||
            !extend(b, plan->extents, plan->axis, plan->stacks ? 1 : piece->shape[plan->axis]))
            return false;
        plan->filled_pieces += piece->size > 0;
    }
    return fr__checked_size(b, (fr_ints){plan->extents, plan->rank}) >= 0;
}

static fr_node *join(fr_call *call, bool stacks, const fr_array *arrays, size_t count, int64_t axis)
{
    fr_builder *b = &call->builder;
    if (count == 0) return fr__fail(b, FR_ERROR_ARGUMENT, "at least one array is needed, not 0");
    if (!fr__check_items(b, arrays, count, "arrays")) return NULL;
    join_plan plan = {.stacks = stacks};
    if (!plan_join(call, &plan, arrays, count, axis)) return NULL;

    fr_ints shape = {plan.extents, plan.rank};
    fr_dtype dtype = fr__promoted(plan.promotion);
    if (plan.filled_pieces == 0) return fr__filled(b, shape, dtype, 0);

    bool fuses = plan.filled_pieces <= MOST_FUSED_PIECES;
    fr_node *result = fuses ? NULL : fr__undefined(b, shape, dtype);
    fr_region place;
    if (result) fr__whole_region(result, &place);
    for (size_t i = 0; i < count; i++) {
        fr_node *piece = fr__convert(b, fr__operand(call, arrays[i]), dtype);
        if (stacks) piece = fr__insert_axes(b, piece, UINT32_C(1) << plan.axis);
        if (!piece || (!fuses && !result)) return NULL;
        if (piece->size == 0) continue;
        if (fuses) {
            result = result ? fr__concat(b, result, piece, plan.axis) : piece;
        } else {
            result = fr__fill(b, result, piece, place.starts, place.steps);
            place.starts[plan.axis] += piece->shape[plan.axis];
        }
    }
    return result;
}

fr_array fr_concat(fr_scope scope, const fr_array *arrays, size_t count, int64_t axis)
{
    fr_call call;
    fr__call_begin(&call, scope, "concat");
    return fr__call_end(&call, join(&call, false, arrays, count, axis));
}

fr_array fr_stack(fr_scope scope, const fr_array *arrays, size_t count, int64_t axis)
{
    fr_call call;
    fr__call_begin(&call, scope, "stack");
    return fr__call_end(&call, join(&call, true, arrays, count, axis));
}

static bool check_widths(fr_builder *b, fr_ints widths, const char *name, int rank)
{
    if (!fr__check_list(b, widths, name)) return false;
    if (widths.count != rank) {
        fr__fail(b, FR_ERROR_SHAPE, "an array of rank %d needs %d widths in %s, not %" PRId64, rank,
                 rank, name, widths.count);
        return false;
    }
    for (int axis = 0; axis < rank; axis++) {
        if (widths.items[axis] >= 0) continue;
        fr__fail(b, FR_ERROR_ARGUMENT, "the width %" PRId64 " %s axis %d is negative",
                 widths.items[axis], name, axis);
        return false;
    }
    return true;
}

static fr_node *pad(fr_builder *b, fr_node *x, fr_ints before, fr_ints after, fr_node *value)
{
    if (!x || !value) return NULL;
    int rank = x->rank;
    if (!check_widths(b, before, "before", rank) || !check_widths(b, after, "after", rank))
        return NULL;
    if (value->rank != 0)
        return fr__fail(b, FR_ERROR_SHAPE, "the value must have rank 0, but has shape %s",
                        fr__shape_text(fr__shape_of(value)).text);
    value = fr__convert(b, value, x->dtype);

    fr_region inside;
    fr__whole_region(x, &inside);
    int64_t extents[FR_MAX_RANK];
    int padded_axes = 0;
    for (int axis = 0; axis < rank; axis++) {
        extents[axis] = x->shape[axis];
        if (!extend(b, extents, axis, before.items[axis]) ||
            !extend(b, extents, axis, after.items[axis]))
            return NULL;
        padded_axes += extents[axis] != x->shape[axis];
    }
    fr_ints shape = {extents, rank};
    if (fr__checked_size(b, shape) < 0) return NULL;

    if (x->size == 0) return fr__broadcast(b, value, shape);
    if (padded_axes > MOST_FUSED_PADDED_AXES)
        return fr__update(b, fr__broadcast(b, value, shape), x, before.items, inside.steps);
    for (int axis = rank - 1; axis >= 0; axis--)
        x = fr__pad_axis(b, x, value, axis, before.items[axis], after.items[axis]);
    return x;
}

fr_array fr_pad(fr_scope scope, fr_array x, fr_ints before, fr_ints after, fr_array value)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "pad");
    fr_node *node = fr__operand(&call, x);
    fr_node *fill = fr__operand(&call, value);
    return fr__call_end(&call, pad(b, fr__typed(b, node), before, after, fill));
}
