/* A convolution is a product of the weights and the windows. Both ways of taking it start from
 *
 *     windows  (N, groups, channels, places..., taps...)
 *     weights  (groups, filters, channels, taps...)
 *
 * and give (N, groups, filters, places...), in some shape. */
#include "ops/axes.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"
#include "ops/window.h"

#include <ferrule/nn.h>
#include <inttypes.h>

enum { CHANNELS = 2, PLACES = 3, FEW_FILTERS = 4 };

/* It stores the windows, which are as many times larger than x as there are taps. */
static fr_node *by_matrix_product(fr_builder *b, fr_node *windows, fr_node *weights, int rank)
{
    int64_t groups = weights->shape[0], filters = weights->shape[1], examples = windows->shape[0];
    int64_t inner = weights->size / (groups * filters), columns = windows->size / (groups * inner);
    int64_t order[FR_MAX_RANK] = {1, CHANNELS};
    order[2 + rank] = 0;
    for (int i = 0; i < rank; i++) {
        order[2 + i] = PLACES + rank + i;
        order[3 + rank + i] = PLACES + i;
    }
    fr_node *product = fr__matmul(
        b, fr__reshape(b, weights, FR_SHAPE(groups, filters, inner)),
        fr__reshape(b, fr__permute(b, windows, order), FR_SHAPE(groups, inner, columns)));
    product = fr__reshape(b, product, FR_SHAPE(groups * filters, examples, columns / examples));
    return fr__move_axis(b, product, 1, 0);
}

/* With so few filters in a group, storing the windows costs more than a fused sum over them. */
static fr_node *by_sum(fr_builder *b, fr_node *windows, fr_node *weights, int rank)
{
    uint32_t places = ((1U << rank) - 1) << PLACES;
    fr_node *products =
        mul(b, fr__insert_axes(b, windows, 1U << CHANNELS), fr__insert_axes(b, weights, places));
    return fr__sum(b, products, 1U << (CHANNELS + 1) | places << (rank + 1));
}

/* x with this axis split in two, of which the first counts the groups. */
static fr_node *in_groups(fr_builder *b, fr_node *x, int axis, int64_t groups)
{
    if (!x) return NULL;
    int64_t extents[FR_MAX_RANK] = {0};
    for (int i = 0; i < x->rank; i++)
        extents[i + (i >= axis)] = x->shape[i];
    extents[axis] = groups;
    extents[axis + 1] /= groups;
    return fr__reshape(b, x, (fr_ints){extents, x->rank + 1});
}

static bool check_shapes(fr_builder *b, const fr_node *x, const fr_node *weights, int64_t groups)
{
    if (groups < 1)
        return fr__fail(b, FR_ERROR_ARGUMENT, "groups is %" PRId64 ", not 1 or more", groups);
    const char *fault = NULL;
    if (x->rank != weights->rank || x->rank < 3 || x->rank > 2 + FR_MAX_WINDOW_RANK)
        fault = "they need the same number of axes, from 3 to 5";
    else if (x->shape[1] % groups || weights->shape[0] % groups)
        fault = "the groups must divide the channels of x, and the filters";
    else if (x->shape[1] / groups != weights->shape[1])
        fault = "the weights' second axis must count the channels of one group";
    if (fault)
        fr__fail(b, FR_ERROR_SHAPE, "x is %s, the weights %s, and groups %" PRId64 ": %s",
                 fr__shape_text(fr__shape_of(x)).text, fr__shape_text(fr__shape_of(weights)).text,
                 groups, fault);
    return !fault;
}

static fr_node *convolved(fr_builder *b, fr_node *x, fr_node *weights, const fr_windows *w,
                          int64_t groups, fr_dtype dtype)
{
    bool is_sum = weights->shape[0] / groups <= FEW_FILTERS;
    fr_dtype working = is_sum ? fr__working_type(dtype) : dtype;
    int64_t extents[2 + FR_MAX_WINDOW_RANK] = {x->shape[0], weights->shape[0]};
    x = in_groups(b, fr__astype(b, x, working), 1, groups);
    weights = in_groups(b, fr__astype(b, weights, working), 0, groups);
    fr_node *windows = fr__windows_of(b, x, w, constant(b, x, 0));
    if (b->error) return NULL;

    memcpy(extents + 2, windows->shape + PLACES, (size_t)w->rank * sizeof *extents);
    fr_ints shape = {extents, 2 + w->rank};
    if (!windows->size || !weights->size) return fr__filled(b, shape, dtype, 0);
    fr_node *result = (is_sum ? by_sum : by_matrix_product)(b, windows, weights, w->rank);
    return fr__reshape(b, fr__cast(b, result, dtype), shape);
}

fr_array fr_conv(fr_scope scope, fr_array x, fr_array weights, fr_ints stride, fr_ints padding,
                 fr_ints dilation, int64_t groups)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "conv");
    fr_node *images = fr__operand(&call, x);
    fr_node *filters = fr__operand(&call, weights);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(images, filters));
    fr_windows w;
    if (!dtype || !check_shapes(b, images, filters, groups) ||
        !fr__resolve_windows(b, (fr_ints){filters->shape + 2, filters->rank - 2}, stride, padding,
                             dilation, &w))
        return fr__call_end(&call, NULL);
    return fr__call_end(&call, convolved(b, images, filters, &w, groups, dtype));
}
