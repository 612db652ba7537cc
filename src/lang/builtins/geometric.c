/* The geometric functions. All but the fast ones scale a vector first, so that its squares neither
 * overflow nor vanish. The scale is a power of two, which changes no other result. */
#include "lang/builtins/compose.h"

enum { CAREFUL, FAST };

static fr_value sum_of_products(fr_ir_builder *b, const fr_operand *p, const fr_operand *q)
{
    fr_value sum = times(b, p->lanes[0], q->lanes[0]);
    for (int lane = 1; lane < p->type->lanes; lane++)
        sum = plus(b, sum, times(b, p->lanes[lane], q->lanes[lane]));
    return sum;
}

static fr_value plain_length(fr_ir_builder *b, const fr_operand *p)
{
    return fr__ir_unary(b, FR_OP_SQRT, sum_of_products(b, p, p));
}

static void dot(fr_ir_builder *b, fr_builtin_call *call)
{
    call->result.lanes[0] = sum_of_products(b, &call->in[0], &call->in[1]);
}

static void cross(fr_ir_builder *b, fr_builtin_call *call)
{
    const fr_value *p = call->in[0].lanes, *q = call->in[1].lanes;
    for (int lane = 0; lane < 3; lane++) {
        int next = (lane + 1) % 3, last = (lane + 2) % 3;
        fr_value forward = times(b, p[next], q[last]);
        call->result.lanes[lane] = minus(b, forward, times(b, p[last], q[next]));
    }
    if (call->result.type->lanes == 4) call->result.lanes[3] = fr__real_like(b, p[0], 0);
}

static fr_value largest_lane(fr_ir_builder *b, const fr_operand *p)
{
    fr_value largest = magnitude(b, p->lanes[0]);
    for (int lane = 1; lane < p->type->lanes; lane++)
        largest = fr__extreme(b, FR_OP_MAX, largest, magnitude(b, p->lanes[lane]));
    return largest;
}

/* Divides p by a power of two near its largest lane, and gives that. Its inverse is normal too. */
static fr_value scale_down(fr_ir_builder *b, fr_operand *p)
{
    fr_dtype dtype = p->type->dtype;
    int64_t step = (int64_t)1 << fraction_bits(dtype), twice_one = 2 * exponent_bias(dtype) * step;
    fr_value unit = fr__ir_with(b, FR_OP_AND, fr__bits_of(b, largest_lane(b, p)), -step);
    unit = fr__clamped(b, unit, step, twice_one - step);
    fr_value inverse = minus(b, fr__ir_integer(b, signed_like(dtype), twice_one), unit);
    for (int lane = 0; lane < p->type->lanes; lane++)
        p->lanes[lane] = times(b, p->lanes[lane], fr__ir_bitcast(b, dtype, inverse));
    return fr__ir_bitcast(b, dtype, unit);
}

static void length(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_operand *p = &call->in[0];
    if (p->type->lanes == 1) {
        call->result.lanes[0] = magnitude(b, p->lanes[0]);
    } else if (call->row->variant == FAST) {
        call->result.lanes[0] = plain_length(b, p);
    } else {
        fr_value unit = scale_down(b, p);
        call->result.lanes[0] = times(b, plain_length(b, p), unit);
    }
}

static void distance(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_operand *p = &call->in[0];
    for (int lane = 0; lane < p->type->lanes; lane++)
        p->lanes[lane] = minus(b, p->lanes[lane], call->in[1].lanes[lane]);
    length(b, call);
}

/* Scales p. If some lanes are infinite, they alone give its direction. */
static void make_finite(fr_ir_builder *b, fr_operand *p)
{
    fr_value is_endless = fr__with_real(b, FR_OP_EQ, largest_lane(b, p), INFINITY);
    scale_down(b, p);
    for (int lane = 0; lane < p->type->lanes; lane++) {
        fr_value x = p->lanes[lane], unit = with_sign(b, fr__real_like(b, x, 1), x);
        fr_value finite = fr__ir_select(b, is_endless, fr__with_real(b, FR_OP_MUL, x, 0), x);
        p->lanes[lane] = fr__ir_select(b, fr__is_infinite(b, x), unit, finite);
    }
}

static void normalize(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_operand *p = &call->in[0];
    bool is_fast = call->row->variant == FAST;
    if (!is_fast) make_finite(b, p);
    fr_value size = plain_length(b, p), one = fr__real_like(b, size, 1);
    size = fr__ir_select(b, fr__with_real(b, FR_OP_EQ, size, 0), one, size);
    for (int lane = 0; lane < p->type->lanes; lane++)
        call->result.lanes[lane] =
            is_fast ? times(b, p->lanes[lane], over(b, one, size)) : over(b, p->lanes[lane], size);
}

const fr_builtin_row fr__geometric_builtins[] = {
    {"dot", "S:TT", FR_FOR_FLOATS, FR_UP_TO_4_LANES, .whole = dot},
    {"cross", "T:TT", FR_FOR_FLOATS, FR_3_OR_4_LANES, .whole = cross},
    {"length", "S:T", FR_FOR_FLOATS, FR_UP_TO_4_LANES, .whole = length},
    {"distance", "S:TT", FR_FOR_FLOATS, FR_UP_TO_4_LANES, .whole = distance},
    {"normalize", "T:T", FR_FOR_FLOATS, FR_UP_TO_4_LANES, .whole = normalize},
    {"fast_length", "S:T", FR_FOR_FLOAT, FR_UP_TO_4_LANES, .variant = FAST, .whole = length},
    {"fast_distance", "S:TT", FR_FOR_FLOAT, FR_UP_TO_4_LANES, .variant = FAST, .whole = distance},
    {"fast_normalize", "T:T", FR_FOR_FLOAT, FR_UP_TO_4_LANES, .variant = FAST, .whole = normalize},
    {.name = ""},
};
