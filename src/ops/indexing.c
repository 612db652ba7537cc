/* Reading and updating parts of arrays. */
#include "ops/indexing.h"

#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <string.h>

/* The elements of x that some indices pick. */
typedef struct {
    fr_node *x;
    fr_node *indices; /* Of x's rank, as the primitives take them. */
    int axis;
    int64_t extents[FR_MAX_RANK];
    fr_ints shape; /* As the caller sees them. */
} selection;

typedef bool selector(fr_builder *b, selection *s);

static bool select_slices(fr_builder *b, selection *s)
{
    const fr_node *x = s->x, *indices = s->indices;
    int rank = x->rank - 1 + indices->rank;
    if (!fr__check_rank(b, rank)) return false;
    for (int i = 0; i < rank; i++) {
        int within = i - s->axis;
        if (within >= 0 && within < indices->rank)
            s->extents[i] = indices->shape[within];
        else
            s->extents[i] = x->shape[within < 0 ? i : i - indices->rank + 1];
    }
    s->shape = (fr_ints){s->extents, rank};
    s->indices = fr__along_axis(b, s->indices, s->axis, x->rank);
    return s->indices != NULL;
}

static bool select_elements(fr_builder *b, selection *s)
{
    const fr_node *x = s->x, *indices = s->indices;
    bool fits = indices->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++) {
        bool follows_indices = i == s->axis || x->shape[i] == 1;
        s->extents[i] = follows_indices ? indices->shape[i] : x->shape[i];
        fits = indices->shape[i] == s->extents[i] || indices->shape[i] == 1;
    }
    s->shape = (fr_ints){s->extents, x->rank};
    if (!fits)
        fr__fail(b, FR_ERROR_SHAPE,
                 "indices of shape %s must have the rank of shape %s, and broadcast against it on "
                 "all axes but %d",
                 fr__shape_text(fr__shape_of(indices)).text, fr__shape_text(fr__shape_of(x)).text,
                 s->axis);
    return fits;
}

static bool make_selection(fr_builder *b, selection *s, selector *arrange, fr_node *x,
                           fr_node *indices, int64_t axis)
{
    s->x = x;
    s->indices = fr__typed(b, indices);
    if (!x || !s->indices) return false;
    s->axis = fr__resolve_axis(b, axis, x->rank);
    if (s->axis < 0 || !fr__check_kind(b, indices->dtype, FR_KIND_INTEGER, "indices") ||
        !arrange(b, s) || fr__checked_size(b, s->shape) < 0)
        return false;
    if (x->shape[s->axis] > 0 || indices->size == 0) return true;
    fr__fail(b, FR_ERROR_INDEX, "no index is in range for axis %d of shape %s, which is empty",
             s->axis, fr__shape_text(fr__shape_of(x)).text);
    return false;
}

static fr_array call_take(fr_scope scope, const char *name, selector *arrange, fr_array x,
                          fr_array indices, int64_t axis)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *source = fr__operand(&call, x);
    fr_node *positions = fr__operand(&call, indices);
    selection s;
    if (!make_selection(b, &s, arrange, source, positions, axis)) return fr__call_end(&call, NULL);
    return fr__call_end(&call, fr__reshape(b, fr__gather(b, s.x, s.indices, s.axis), s.shape));
}

fr_array fr_take(fr_scope scope, fr_array x, fr_array indices, int64_t axis)
{
    return call_take(scope, "take", select_slices, x, indices, axis);
}

fr_array fr_take_along_axis(fr_scope scope, fr_array x, fr_array indices, int64_t axis)
{
    return call_take(scope, "take_along_axis", select_elements, x, indices, axis);
}

fr_node *fr__fit_values(fr_builder *b, fr_node *values, fr_ints shape, fr_dtype dtype)
{
    values = fr__convert(b, values, dtype);
    uint32_t extra = 0;
    for (int i = 0; values && i < values->rank - shape.count && values->shape[i] == 1; i++)
        extra |= UINT32_C(1) << i;
    return fr__broadcast(b, fr__drop_axes(b, values, extra), shape);
}

/* Merges the axes in `mask` into `axis`, which is one of them, in row-major order. */
static fr_node *merge_axes(fr_builder *b, fr_node *x, uint32_t mask, int axis)
{
    if (!x) return NULL;
    int64_t order[FR_MAX_RANK], extents[FR_MAX_RANK], merged = 1;
    int placed = 0;
    for (int i = 0; i < x->rank; i++) {
        bool merges = fr__has_axis(mask, i);
        extents[i] = merges ? 1 : x->shape[i];
        if (merges) merged *= x->shape[i];
        if (!merges) order[placed++] = i;
        for (int j = 0; i == axis && j < x->rank; j++)
            if (fr__has_axis(mask, j)) order[placed++] = j;
    }
    extents[axis] = merged;
    return fr__reshape(b, fr__permute(b, x, order), (fr_ints){extents, x->rank});
}

/* Gives `values`, of the selection's shape, the form that fr__scatter takes. Where x is broadcast
 * against the indices, those are just more indices into the same row. */
static fr_node *line_up(fr_builder *b, selection *s, fr_node *values)
{
    int64_t extents[FR_MAX_RANK];
    uint32_t spread = 0;
    for (int i = 0; i < s->x->rank; i++) {
        bool spreads = i != s->axis && s->indices->shape[i] > s->x->shape[i];
        extents[i] = spreads || i == s->axis ? s->indices->shape[i] : s->x->shape[i];
        spread |= (uint32_t)spreads << i;
    }
    values = fr__reshape(b, values, (fr_ints){extents, s->x->rank});
    if (!spread) return values;
    spread |= UINT32_C(1) << s->axis;
    s->indices = merge_axes(b, s->indices, spread, s->axis);
    return merge_axes(b, values, spread, s->axis);
}

static bool check_set_count(fr_builder *b, int64_t count)
{
    if (count <= INT32_MAX) return true;
    fr__fail(b, FR_ERROR_LIMIT,
             "%" PRId64 " indices along one axis are past the limit of %d for setting", count,
             INT32_MAX);
    return false;
}

fr_node *fr__last_repeats(fr_builder *b, fr_node *indices, int axis, int64_t extent)
{
    if (!indices) return NULL;
    fr_ints shape = fr__shape_of(indices);
    int64_t count = shape.items[axis], extents[FR_MAX_RANK];
    if (!check_set_count(b, count)) return NULL;
    memcpy(extents, shape.items, (size_t)shape.count * sizeof *extents);
    extents[axis] = extent;

    fr_node *positions = fr__cast(b, fr__iota(b, count), FR_INT32);
    positions = fr__broadcast(b, fr__along_axis(b, positions, axis, indices->rank), shape);
    /* Only the elements that the indices point at are ever written or read. */
    fr_node *last = fr__undefined(b, (fr_ints){extents, shape.count}, FR_INT32);
    last = fr__scatter(b, FR_OP_NONE, last, indices, zeros_like(b, positions), axis);
    last = fr__scatter(b, FR_OP_MAX, last, indices, positions, axis);
    return fr__gather(b, last, indices, axis);
}

bool fr__check_scatter_mode(fr_builder *b, fr_scatter_mode mode)
{
    if (mode == FR_SCATTER_SET || mode == FR_SCATTER_ADD) return true;
    fr__fail(b, FR_ERROR_ARGUMENT, "%d is not a scatter mode", (int)mode);
    return false;
}

/* Adds 64-bit integers with 32-bit atomics, which cannot carry. So the low word goes in pieces,
 * each so narrow that no sum of them overflows 32 bits. The high word may wrap, as the total does.
 */
static fr_node *add_in_pieces(fr_builder *b, fr_node *x, fr_node *indices, fr_node *values,
                              int axis)
{
    int width = 32 - __builtin_ctzll((uint64_t)fr__ceil_pow2(values->shape[axis]));
    fr_node *zeros = fr__filled(b, fr__shape_of(x), FR_UINT32, 0);
    fr_node *low = fr__cast(b, values, FR_UINT32), *total = x;
    for (int shift = 0;; shift = (int)fr__lesser(shift + width, 32)) {
        fr_node *piece = shift == 32 ? fr__cast(b, shifted_right(b, values, 32), FR_UINT32)
                                     : both(b, shifted_right(b, low, shift),
                                            constant(b, low, ldexp(1, width) - 1));
        fr_node *sums = fr__scatter(b, FR_OP_ADD, zeros, indices, piece, axis);
        total = add(b, total, times(b, fr__cast(b, sums, x->dtype), ldexp(1, shift)));
        if (shift == 32) return total;
    }
}

/* With more than 2^31 indices, a piece would have no bits. */
static bool needs_pieces(const fr_builder *b, const fr_node *x, const fr_node *values, int axis)
{
    return (x->dtype == FR_INT64 || x->dtype == FR_UINT64) &&
           !b->stream->device->capabilities.has_atomics64 && values && values->size &&
           values->shape[axis] <= (int64_t)1 << 31;
}

fr_node *fr__scatter_as(fr_builder *b, fr_scatter_mode mode, fr_node *x, fr_node *indices,
                        fr_node *values, int axis)
{
    if (!x || mode == FR_SCATTER_SET) return fr__scatter(b, FR_OP_NONE, x, indices, values, axis);
    if (needs_pieces(b, x, values, axis)) return add_in_pieces(b, x, indices, values, axis);
    fr_dtype wide = fr__working_type(x->dtype);
    if (fr__dtypes[wide].size < 4) wide = FR_INT32;
    fr_node *sums = fr__scatter(b, FR_OP_ADD, fr__astype(b, x, wide), indices,
                                fr__astype(b, values, wide), axis);
    return fr__astype(b, sums, x->dtype);
}

fr_node *fr__add_at(fr_builder *b, fr_node *x, fr_node *indices, fr_node *values, int axis)
{
    if (!x || !indices) return NULL;
    selection s = {x, indices, .axis = axis};
    values = line_up(b, &s, values);
    return fr__scatter_as(b, FR_SCATTER_ADD, x, s.indices, values, axis);
}

static fr_node *scatter(fr_builder *b, selection *s, fr_node *values, fr_scatter_mode mode)
{
    if (!fr__check_scatter_mode(b, mode)) return NULL;
    fr_node *fitted = fr__fit_values(b, values, s->shape, s->x->dtype);
    if (!fitted) return NULL;
    if (fitted->size == 0) return s->x;
    fitted = line_up(b, s, fitted);
    if (!fitted || !s->indices) return NULL;
    int axis = s->axis;
    int64_t count = s->indices->shape[axis];
    if (mode == FR_SCATTER_SET && !check_set_count(b, count)) return NULL;
    if (mode == FR_SCATTER_SET && count > 1 && values->size > 1)
        fitted =
            fr__gather(b, fitted, fr__last_repeats(b, s->indices, axis, s->x->shape[axis]), axis);
    return fr__scatter_as(b, mode, s->x, s->indices, fitted, axis);
}

static fr_array call_scatter(fr_scope scope, const char *name, selector *arrange, fr_array x,
                             fr_array indices, fr_array values, int64_t axis, fr_scatter_mode mode)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *target = fr__operand(&call, x);
    fr_node *positions = fr__operand(&call, indices);
    fr_node *source = fr__operand(&call, values);
    selection s;
    bool is_valid = source && make_selection(b, &s, arrange, target, positions, axis);
    return fr__call_end(&call, is_valid ? scatter(b, &s, source, mode) : NULL);
}

fr_array fr_scatter(fr_scope scope, fr_array x, fr_array indices, fr_array values, int64_t axis,
                    fr_scatter_mode mode)
{
    return call_scatter(scope, "scatter", select_slices, x, indices, values, axis, mode);
}

fr_array fr_scatter_along_axis(fr_scope scope, fr_array x, fr_array indices, fr_array values,
                               int64_t axis, fr_scatter_mode mode)
{
    return call_scatter(scope, "scatter_along_axis", select_elements, x, indices, values, axis,
                        mode);
}

static fr_node *slice_update(fr_builder *b, fr_node *x, const fr_range *ranges, size_t count,
                             fr_node *values)
{
    fr_region region;
    if (!x || !fr__resolve_ranges(b, x, ranges, count, &region)) return NULL;
    values = fr__fit_values(b, values, (fr_ints){region.counts, x->rank}, x->dtype);
    return fr__update(b, x, values, region.starts, region.steps);
}

fr_array fr_slice_update(fr_scope scope, fr_array x, const fr_range *ranges, size_t count,
                         fr_array values)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "slice_update");
    fr_node *target = fr__operand(&call, x);
    fr_node *source = fr__operand(&call, values);
    return fr__call_end(&call, slice_update(b, fr__typed(b, target), ranges, count, source));
}
