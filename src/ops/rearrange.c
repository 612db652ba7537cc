/* Rearrangements that are composed from views. */
#include "ops/rearrange.h"

#include "ops/axes.h"
#include "ops/call.h"
#include "ops/promotion.h"

#include <inttypes.h>

fr_node *fr__narrow(fr_builder *b, fr_node *x, int axis, int64_t start, int64_t count)
{
    if (!x) return NULL;
    fr_region region;
    fr__whole_region(x, &region);
    region.starts[axis] = start;
    region.counts[axis] = count;
    return fr__slice(b, x, region.starts, region.steps, region.counts);
}

fr_node *fr__flip(fr_builder *b, fr_node *x, int axis)
{
    if (!x) return NULL;
    fr_region region;
    fr__whole_region(x, &region);
    region.starts[axis] = x->shape[axis] - 1;
    region.steps[axis] = -1;
    return fr__slice(b, x, region.starts, region.steps, region.counts);
}

fr_node *fr__pad_axis(fr_builder *b, fr_node *x, fr_node *value, int axis, int64_t before,
                      int64_t after)
{
    if (!x) return NULL;
    int64_t extents[FR_MAX_RANK];
    fr_ints margin = {extents, x->rank};
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[axis] = before;
    if (before) x = fr__concat(b, fr__broadcast(b, value, margin), x, axis);
    extents[axis] = after;
    if (after) x = fr__concat(b, x, fr__broadcast(b, value, margin), axis);
    return x;
}

/* The same shift, from 0 to extent - 1. */
static int64_t wrapped(int64_t shift, int64_t extent)
{
    return extent ? (shift % extent + extent) % extent : 0;
}

fr_node *fr__roll(fr_builder *b, fr_node *x, int axis, int64_t shift)
{
    if (!x) return NULL;
    int64_t moved = wrapped(shift, x->shape[axis]), kept = x->shape[axis] - moved;
    if (!moved) return x;
    fr_node *tail = fr__narrow(b, x, axis, kept, moved);
    return fr__concat(b, tail, fr__narrow(b, x, axis, 0, kept), axis);
}

fr_node *fr__move_axis(fr_builder *b, fr_node *x, int from, int to)
{
    if (!x) return NULL;
    int64_t order[FR_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        int among_others = axis - (axis > to);
        order[axis] = axis == to ? from : among_others + (among_others >= from);
    }
    return fr__permute(b, x, order);
}

static fr_node *moveaxis(fr_builder *b, fr_node *x, fr_ints source, fr_ints destination)
{
    if (!x || !fr__check_list(b, source, "source") ||
        !fr__check_list(b, destination, "destination"))
        return NULL;
    if (source.count != destination.count)
        return fr__fail(b, FR_ERROR_ARGUMENT,
                        "source has %" PRId64 " axes, but destination has %" PRId64, source.count,
                        destination.count);
    uint32_t moved, taken;
    if (!fr__resolve_axes(b, source, x->rank, &moved) ||
        !fr__resolve_axes(b, destination, x->rank, &taken))
        return NULL;

    int64_t order[FR_MAX_RANK];
    for (int i = 0; i < source.count; i++)
        order[fr__resolve_axis(b, destination.items[i], x->rank)] =
            fr__resolve_axis(b, source.items[i], x->rank);
    for (int axis = 0, place = 0; axis < x->rank; axis++) {
        if (fr__has_axis(moved, axis)) continue;
        while (fr__has_axis(taken, place))
            place++;
        order[place++] = axis;
    }
    return fr__permute(b, x, order);
}

static fr_node *roll_axes(fr_builder *b, fr_node *x, fr_ints shifts, fr_ints axes)
{
    if (!x || !fr__check_list(b, shifts, "shifts") || !fr__check_list(b, axes, "axes")) return NULL;
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1)
        return fr__fail(b, FR_ERROR_ARGUMENT, "%" PRId64 " shifts do not go with %" PRId64 " axes",
                        shifts.count, axes.count);

    int64_t totals[FR_MAX_RANK] = {0}, count = shifts.count == 1 ? axes.count : shifts.count;
    for (int64_t i = 0; i < count; i++) {
        int axis = fr__resolve_axis(b, axes.items[i % axes.count], x->rank);
        if (axis < 0) return NULL;
        int64_t shift = wrapped(shifts.items[i % shifts.count], x->shape[axis]);
        totals[axis] = wrapped(totals[axis] + shift, x->shape[axis]);
    }
    for (int axis = x->rank - 1; axis >= 0; axis--)
        x = fr__roll(b, x, axis, totals[axis]);
    return x;
}

static fr_node *roll(fr_builder *b, fr_node *x, fr_ints shifts, fr_ints axes)
{
    if (!x || !fr__is_all_axes(axes)) return roll_axes(b, x, shifts, axes);
    fr_node *row = roll_axes(b, fr__along_axis(b, x, 0, 1), shifts, FR_AXES(0));
    return fr__reshape(b, row, fr__shape_of(x));
}

/* The result is not empty. Merging the other axes leaves room for one
 * more at any rank. */
static fr_node *tile_axis(fr_builder *b, fr_node *x, int axis, int64_t copies)
{
    if (!x || copies == 1) return x;
    int64_t extents[FR_MAX_RANK], outer = 1, extent = x->shape[axis];
    for (int i = 0; i < x->rank; i++) {
        extents[i] = i == axis ? copies * extent : x->shape[i];
        if (i < axis) outer *= x->shape[i];
    }
    int64_t inner = x->size / outer / extent;
    fr_node *once = fr__reshape(b, x, FR_SHAPE(outer, 1, extent, inner));
    fr_node *spread = fr__broadcast(b, once, FR_SHAPE(outer, copies, extent, inner));
    return fr__reshape(b, spread, (fr_ints){extents, x->rank});
}

static fr_node *tile(fr_builder *b, fr_node *x, fr_ints repetitions)
{
    if (!fr__check_list(b, repetitions, "repetitions") || !fr__check_rank(b, repetitions.count) ||
        !x)
        return NULL;
    int rank = (int)fr__greater(x->rank, repetitions.count);
    x = fr__insert_axes(b, x, (uint32_t)((UINT64_C(1) << (rank - x->rank)) - 1));
    if (!x) return NULL;

    int64_t copies[FR_MAX_RANK], extents[FR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        int64_t given = axis - (rank - repetitions.count);
        copies[axis] = given < 0 ? 1 : repetitions.items[given];
        if (copies[axis] < 0)
            return fr__fail(b, FR_ERROR_ARGUMENT, "the repetitions %s include a negative one",
                            fr__shape_text(repetitions).text);
        if (__builtin_mul_overflow(copies[axis], x->shape[axis], &extents[axis]))
            return fr__fail(b, FR_ERROR_LIMIT, "shape %s, repeated %s times, is past 2^56 elements",
                            fr__shape_text(fr__shape_of(x)).text, fr__shape_text(repetitions).text);
    }
    fr_ints shape = {extents, rank};
    if (fr__checked_size(b, shape) <= 0) return fr__filled(b, shape, x->dtype, 0);
    for (int axis = rank - 1; axis >= 0; axis--)
        x = tile_axis(b, x, axis, copies[axis]);
    return x;
}

fr_array fr_moveaxis(fr_scope scope, fr_array x, fr_ints source, fr_ints destination)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "moveaxis");
    fr_node *node = fr__typed(b, fr__operand(&call, x));
    return fr__call_end(&call, moveaxis(b, node, source, destination));
}

fr_array fr_roll(fr_scope scope, fr_array x, fr_ints shifts, fr_ints axes)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "roll");
    return fr__call_end(&call, roll(b, fr__typed(b, fr__operand(&call, x)), shifts, axes));
}

fr_array fr_tile(fr_scope scope, fr_array x, fr_ints repetitions)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "tile");
    return fr__call_end(&call, tile(b, fr__typed(b, fr__operand(&call, x)), repetitions));
}
