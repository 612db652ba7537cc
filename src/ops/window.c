#include "ops/window.h"

#include "ops/axes.h"
#include "ops/formula.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"

#include <inttypes.h>

/* Fills `items` from a list that has `count` of them, or one, or none for the least value. The
 * bound keeps sums and products of two from overflowing. */
static bool read_list(fr_builder *b, fr_ints list, const char *name, int count, int64_t least,
                      int64_t *items)
{
    if (!fr__check_list(b, list, name)) return false;
    if (list.count > 1 && list.count != count)
        return fr__fail(b, FR_ERROR_ARGUMENT, "%s has %" PRId64 " items, for %d %s", name,
                        list.count, count, count == 1 ? "axis" : "axes");
    for (int i = 0; i < count; i++) {
        items[i] = list.count ? list.items[i % list.count] : least;
        if (items[i] < least || items[i] > INT32_MAX)
            return fr__fail(b, FR_ERROR_ARGUMENT,
                            "%s has %" PRId64 ", which is not from %" PRId64 " to 2^31 - 1", name,
                            items[i], least);
    }
    return true;
}

bool fr__resolve_windows(fr_builder *b, fr_ints taps, fr_ints stride, fr_ints padding,
                         fr_ints dilation, fr_windows *w)
{
    if (taps.count < 1 || taps.count > FR_MAX_WINDOW_RANK)
        return fr__fail(b, FR_ERROR_ARGUMENT, "the window has %" PRId64 " axes, not 1 to %d",
                        taps.count, FR_MAX_WINDOW_RANK);
    w->rank = (int)taps.count;
    int sides = padding.count == 2 * taps.count ? 2 : 1;
    int64_t margins[2 * FR_MAX_WINDOW_RANK] = {0};
    if (!read_list(b, taps, "the window", w->rank, 1, w->taps) ||
        !read_list(b, stride, "stride", w->rank, 1, w->stride) ||
        !read_list(b, dilation, "dilation", w->rank, 1, w->dilation) ||
        !read_list(b, padding, "padding", sides * w->rank, 0, margins))
        return false;
    for (int64_t i = 0; i < w->rank; i++) {
        w->before[i] = margins[sides * i];
        w->after[i] = margins[sides * i + sides - 1];
    }
    return true;
}

fr_node *fr__windows_of(fr_builder *b, fr_node *x, const fr_windows *w, fr_node *margin)
{
    if (!x || !fr__check_rank(b, x->rank + w->rank)) return NULL;
    int first = x->rank - w->rank;
    for (int i = 0; i < w->rank; i++)
        x = fr__pad_axis(b, x, margin, first + i, w->before[i], w->after[i]);
    for (int i = 0; x && i < w->rank; i++) {
        int64_t span = (w->taps[i] - 1) * w->dilation[i] + 1;
        if (span > x->shape[first + i])
            return fr__fail(b, FR_ERROR_SHAPE,
                            "the window spans %" PRId64 " elements of an axis that has %" PRId64
                            " with its padding",
                            span, x->shape[first + i]);
        x = fr__window(b, x, (fr_sliding){first + i, w->stride[i], w->dilation[i]}, w->taps[i]);
    }
    return x;
}

static fr_node *zero_padded(fr_builder *b, fr_node *x, int axis, int64_t before, int64_t after)
{
    return fr__pad_axis(b, x, constant(b, x, 0), axis, before, after);
}

/* x with zeros added to the end of the axis, or elements taken from it. */
static fr_node *with_extent(fr_builder *b, fr_node *x, int axis, int64_t extent)
{
    if (!x) return NULL;
    return extent < x->shape[axis] ? fr__narrow(b, x, axis, 0, extent)
                                   : zero_padded(b, x, axis, 0, extent - x->shape[axis]);
}

/* From (outer, windows, taps, inner) to (outer, elements, inner), for a step of 1. With the taps
 * reversed and laid end to end, those of one element are evenly spaced: a window again. */
static fr_node *diagonal_sums(fr_builder *b, fr_node *x, int64_t dilation)
{
    if (!x) return NULL;
    int64_t outer = x->shape[0], taps = x->shape[2], inner = x->shape[3];
    int64_t reach = (taps - 1) * dilation, run = x->shape[1] + 2 * reach;
    x = zero_padded(b, fr__flip(b, fr__move_axis(b, x, 2, 1), 1), 2, reach, reach);
    x = x ? fr__reshape(b, x, FR_SHAPE(outer, taps * run, inner)) : NULL;
    x = fr__window(b, x, (fr_sliding){1, 1, run + dilation}, taps);
    return fr__drop_axes(b, fr__sum(b, x, 1U << 3), 1U << 3);
}

fr_node *fr__overlap_add(fr_builder *b, fr_node *windows, fr_sliding sliding, fr_ints shape)
{
    if (!windows) return NULL;
    int64_t outer = 1, count = windows->shape[sliding.axis], taps = windows->shape[shape.count];
    for (int axis = 0; axis < sliding.axis; axis++)
        outer *= shape.items[axis];
    int64_t inner = windows->size / (outer * count * taps), step = sliding.step;
    fr_node *x =
        fr__move_axis(b, fr__reshape(b, windows, FR_SHAPE(outer, count, inner, taps)), 3, 2);

    /* Taps that are a step apart reach the same elements, so each phase is a problem of step 1. */
    if (step > 1 && sliding.dilation > 1) {
        x = with_extent(b, fr__insert_axes(b, x, 1U << 3), 3, sliding.dilation);
        taps *= sliding.dilation;
        x = fr__reshape(b, x, FR_SHAPE(outer, count, taps, inner));
        sliding.dilation = 1;
    }
    int64_t groups = fr__ceil_div(taps, step);
    x = with_extent(b, x, 2, groups * step);
    x = fr__reshape(b, x, FR_SHAPE(outer, count, groups, step * inner));
    x = diagonal_sums(b, x, sliding.dilation);
    x = x ? fr__reshape(b, x, FR_SHAPE(outer, x->shape[1] * step, inner)) : NULL;
    return fr__reshape(b, with_extent(b, x, 1, shape.items[sliding.axis]), shape);
}
