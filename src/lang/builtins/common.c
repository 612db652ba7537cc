/* The common functions, and the integer ones that share their names. */
#include "lang/builtins/compose.h"

static fr_value extreme(fr_ir_builder *b, fr_lane *in)
{
    return fr__extreme(b, in->call->row->op, in->x, in->y);
}

static fr_value between(fr_ir_builder *b, fr_value x, fr_value least, fr_value greatest)
{
    return fr__extreme(b, FR_OP_MIN, fr__extreme(b, FR_OP_MAX, x, least), greatest);
}

static fr_value clamp(fr_ir_builder *b, fr_lane *in)
{
    return between(b, in->x, in->y, in->z);
}

static fr_value degrees(fr_ir_builder *b, fr_lane *in)
{
    return fr__with_real(b, FR_OP_MUL, in->x, 180 / M_PI);
}

static fr_value radians(fr_ir_builder *b, fr_lane *in)
{
    return fr__with_real(b, FR_OP_MUL, in->x, M_PI / 180);
}

static fr_value mix(fr_ir_builder *b, fr_lane *in)
{
    return plus(b, in->x, times(b, minus(b, in->y, in->x), in->z));
}

static fr_value step(fr_ir_builder *b, fr_lane *in)
{
    fr_value zero = fr__real_like(b, in->x, 0), one = fr__real_like(b, in->x, 1);
    return fr__ir_select(b, is_less(b, in->y, in->x), zero, one);
}

static fr_value smoothstep(fr_ir_builder *b, fr_lane *in)
{
    fr_value zero = fr__real_like(b, in->x, 0), one = fr__real_like(b, in->x, 1);
    fr_value span = minus(b, in->y, in->x);
    fr_value t = between(b, over(b, minus(b, in->z, in->x), span), zero, one);
    fr_value square = times(b, t, t), twice = plus(b, t, t);
    return times(b, square, minus(b, fr__real_like(b, t, 3), twice));
}

static fr_value sign(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = in->x, zero = fr__real_like(b, x, 0);
    fr_value unit = with_sign(b, fr__real_like(b, x, 1), x);
    fr_value result = fr__ir_select(b, is_equal(b, x, zero), x, unit);
    return fr__ir_select(b, is_equal(b, x, x), result, zero);
}

const fr_builtin_row fr__common_builtins[] = {
    {"min", "T:TT", FR_FOR_NUMBERS, .op = FR_OP_MIN, .lane = extreme},
    {"max", "T:TT", FR_FOR_NUMBERS, .op = FR_OP_MAX, .lane = extreme},
    {"clamp", "T:TTT", FR_FOR_NUMBERS, .lane = clamp},
    {"degrees", "T:T", FR_FOR_FLOATS, .lane = degrees},
    {"radians", "T:T", FR_FOR_FLOATS, .lane = radians},
    {"mix", "T:TTT", FR_FOR_FLOATS, .lane = mix},
    {"step", "T:TT", FR_FOR_FLOATS, .lane = step},
    {"smoothstep", "T:TTT", FR_FOR_FLOATS, .lane = smoothstep},
    {"sign", "T:T", FR_FOR_FLOATS, .lane = sign},
    {.name = ""},
};
