/* Differences between neighbours. */
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

#include <ferrule/reduction.h>
#include <inttypes.h>
#include <string.h>

/* Each order is a pass of its own. By this one, rounding errors alone can overflow float64. */
enum { HIGHEST_ORDER = 1024 };

/* `margin` as it is joined to x. */
static fr_node *lined_up(fr_builder *b, fr_node *margin, const char *name, const fr_node *x,
                         int axis)
{
    if (!margin) return NULL;
    int64_t extents[FR_MAX_RANK];
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[axis] = margin->rank == x->rank ? margin->shape[axis] : 1;
    if (margin->rank == 0) return fr__broadcast(b, margin, (fr_ints){extents, x->rank});
    if (margin->rank == x->rank && !memcmp(extents, margin->shape, x->rank * sizeof *extents))
        return margin;
    return fr__fail(b, FR_ERROR_SHAPE, "%s of shape %s cannot be joined on axis %d to shape %s",
                    name, fr__shape_text(fr__shape_of(margin)).text, axis,
                    fr__shape_text(fr__shape_of(x)).text);
}

/* `before` and `after` are NULL where there is none. */
static fr_node *with_margins(fr_builder *b, fr_node *x, int axis, fr_node *before, fr_node *after)
{
    fr_promotion promotion = {0};
    if (!fr__promote_with(b, &promotion, x) ||
        (before && !fr__promote_with(b, &promotion, before)) ||
        (after && !fr__promote_with(b, &promotion, after)))
        return NULL;
    fr_dtype dtype = fr__promoted(promotion);
    before = lined_up(b, fr__convert(b, before, dtype), "prepend", x, axis);
    after = lined_up(b, fr__convert(b, after, dtype), "append", x, axis);
    x = fr__convert(b, x, dtype);
    if (before) x = fr__concat(b, before, x, axis);
    return after ? fr__concat(b, x, after, axis) : x;
}

static fr_node *first_difference(fr_builder *b, fr_node *x, int axis)
{
    fr_node *earlier = fr__narrow(b, x, axis, 0, x->shape[axis] - 1);
    fr_node *later = fr__narrow(b, x, axis, 1, x->shape[axis] - 1);
    if (x->dtype == FR_BOOL) return differ(b, later, earlier);
    if (!is_complex(x)) return sub(b, later, earlier);
    return fr__unsplit(b, fr__complex_subtract(b, fr__split(b, later), fr__split(b, earlier)));
}

static fr_node *diff(fr_builder *b, fr_node *x, int64_t given_axis, int64_t n, fr_node *before,
                     fr_node *after)
{
    int axis = x && !b->error ? fr__resolve_axis(b, given_axis, x->rank) : -1;
    if (axis < 0) return NULL;
    if (n < 0) return fr__fail(b, FR_ERROR_ARGUMENT, "the order %" PRId64 " is negative", n);
    if (n > 0) x = with_margins(b, x, axis, before, after);
    if (!x) return NULL;

    int64_t left = fr__greater(x->shape[axis] - n, 0);
    if (left == 0 || x->size == 0) return fr__narrow(b, x, axis, 0, left);
    if (n > HIGHEST_ORDER)
        return fr__fail(b, FR_ERROR_LIMIT, "the order %" PRId64 " is past the limit of %d", n,
                        HIGHEST_ORDER);
    for (int64_t i = 0; x && i < n; i++)
        x = first_difference(b, x, axis);
    return x;
}

fr_array fr_diff(fr_scope scope, fr_array x, int64_t n, int64_t axis, const fr_array *prepend,
                 const fr_array *append)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "diff");
    fr_node *node = fr__operand(&call, x);
    fr_node *before = prepend ? fr__operand(&call, *prepend) : NULL;
    fr_node *after = append ? fr__operand(&call, *append) : NULL;
    return fr__call_end(&call, diff(b, node, axis, n, before, after));
}
