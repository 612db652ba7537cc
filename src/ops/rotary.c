/* Rotary position embedding. */
#include "ops/axes.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

#include <ferrule/nn.h>

/* x has its pairs along the axis `within`, and counts them along the other of its last two. */
static fr_node *turned(fr_builder *b, fr_node *x, fr_node *positions, double base, int within)
{
    int across = within == x->rank - 1 ? x->rank - 2 : x->rank - 1;
    int64_t pairs = x->shape[across];
    fr_node *pair = fr__cast(b, fr__along_axis(b, fr__iota(b, pairs), across, x->rank), x->dtype);
    fr_node *exponent = divide(b, pair, fr__scalar(b, fr__integer_number(-pairs), x->dtype));
    fr_node *rate =
        fr__binary(b, FR_OP_POW, fr__scalar(b, fr__real_number(base), x->dtype), exponent);
    fr_node *angle = mul(b, fr__insert_axes(b, positions, 3U << positions->rank), rate);

    fr_node *is_first = is(b, fr__along_axis(b, fr__iota(b, 2), within, x->rank), 0);
    fr_node *sine = fr__unary(b, FR_OP_SIN, angle);
    return add(b, mul(b, x, fr__unary(b, FR_OP_COS, angle)),
               mul(b, fr__flip(b, x, within), choose(b, is_first, neg(b, sine), sine)));
}

static fr_node *rotary_embedding(fr_builder *b, fr_node *x, fr_node *positions, double base,
                                 bool is_interleaved)
{
    if (!(base > 0)) fr__fail(b, FR_ERROR_ARGUMENT, "the base is %g, not positive", base);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(x));
    if (!dtype || !fr__check_least_rank(b, x, positions ? 1 : 2, "x") ||
        !fr__check_rank(b, x->rank + 1))
        return NULL;
    int last = x->rank - 1, within = last + is_interleaved;
    if (x->shape[last] % 2)
        return fr__fail(b, FR_ERROR_SHAPE, "the last axis of the shape %s is odd, and has no pairs",
                        fr__shape_text(fr__shape_of(x)).text);
    if (!positions) positions = fr__iota(b, x->shape[last - 1]);
    if (!positions || !fr__check_kind(b, positions->dtype, FR_KIND_REAL, "positions")) return NULL;
    positions = fr__astype(b, positions, fr__working_type(dtype));
    if (!fr__broadcast(b, positions, (fr_ints){x->shape, last})) return NULL;

    int64_t extents[FR_MAX_RANK];
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[last] = extents[last + 1] = x->shape[last] / 2;
    extents[within] = 2;
    fr_node *pairs = fr__reshape(b, fr__widened(b, x), (fr_ints){extents, x->rank + 1});
    if (!pairs) return NULL;
    return fr__reshape(b, fr__cast(b, turned(b, pairs, positions, base, within), dtype),
                       fr__shape_of(x));
}

fr_array fr_rotary_embedding(fr_scope scope, fr_array x, const fr_array *positions, double base,
                             bool interleaved)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "rotary_embedding");
    fr_node *node = fr__operand(&call, x);
    fr_node *places = fr__optional_operand(&call, positions);
    return fr__call_end(&call, rotary_embedding(b, node, places, base, interleaved));
}
