/* The maths functions that take a float apart or put one together. All are exact, or round once. */
#include "lang/builtins/compose.h"

/* ---- Whole and fractional parts. */

static fr_value round_away(fr_ir_builder *b, fr_lane *in)
{
    fr_value whole = fr__ir_unary(b, FR_OP_TRUNC, in->x);
    fr_value away = plus(b, whole, with_sign(b, fr__real_like(b, whole, 1), in->x));
    fr_value stays = fr__with_real(b, FR_OP_LT, magnitude(b, minus(b, in->x, whole)), 0.5);
    return fr__ir_select(b, stays, whole, away);
}

static fr_value above_floor(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = in->x, zero = fr__real_like(b, x, 0);
    in->second = fr__ir_unary(b, FR_OP_FLOOR, x);
    fr_value part = minus(b, x, in->second);
    fr_value below_one = fr__real_like(b, x, 1 - ldexp(0.5, -fraction_bits(in->dtype)));
    part = fr__ir_select(b, is_less(b, below_one, part), below_one, part);
    fr_value keeps_sign = either(b, is_equal(b, x, zero), fr__is_infinite(b, x));
    return fr__ir_select(b, keeps_sign, with_sign(b, zero, x), part);
}

static fr_value beyond_whole(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = in->x, zero = fr__real_like(b, x, 0);
    in->second = fr__ir_unary(b, FR_OP_TRUNC, x);
    return with_sign(b, fr__ir_select(b, fr__is_infinite(b, x), zero, minus(b, x, in->second)), x);
}

/* ---- Significands and exponents. */

/* Neither 0, infinite nor NaN. */
static fr_value has_exponent(fr_ir_builder *b, fr_value x)
{
    fr_value is_finite = fr__with_real(b, FR_OP_LT, magnitude(b, x), INFINITY);
    return both(b, is_finite, fr__with_real(b, FR_OP_NE, x, 0));
}

/* frexp. */
static fr_value split(fr_ir_builder *b, fr_lane *in)
{
    int fraction = fraction_bits(in->dtype), half = exponent_bias(in->dtype) - 1;
    int64_t exponent_mask = (int64_t)(2 * exponent_bias(in->dtype) + 1) << fraction;
    fr_value x = in->x;
    fr_value is_subnormal = fr__with_real(b, FR_OP_LT, magnitude(b, x), least_normal(in->dtype));
    fr_value raised = fr__with_real(b, FR_OP_MUL, x, ldexp(1, fraction));
    fr_value bits = fr__bits_of(b, fr__ir_select(b, is_subnormal, raised, x));

    fr_value field = fr__ir_with(b, FR_OP_AND, bits, exponent_mask);
    fr_value exponent = fr__ir_cast(b, FR_INT32, fr__ir_with(b, FR_OP_SHR, field, fraction));
    exponent = fr__ir_with(b, FR_OP_SUB, exponent, half);
    exponent =
        fr__ir_select(b, is_subnormal, fr__ir_with(b, FR_OP_SUB, exponent, fraction), exponent);
    fr_value significand =
        fr__ir_with(b, FR_OP_OR, differing(b, bits, field), (int64_t)half << fraction);

    fr_value is_split = has_exponent(b, x);
    in->second = fr__ir_select(b, is_split, exponent, fr__ir_integer(b, FR_INT32, 0));
    return fr__ir_select(b, is_split, fr__ir_bitcast(b, in->dtype, significand), x);
}

/* For the int32 exponent of a normal number. */
static fr_value power_of_two(fr_ir_builder *b, fr_dtype dtype, fr_value exponent)
{
    fr_value field = fr__ir_with(b, FR_OP_ADD, exponent, exponent_bias(dtype));
    field = fr__ir_cast(b, signed_like(dtype), field);
    return fr__ir_bitcast(b, dtype, fr__ir_with(b, FR_OP_SHL, field, fraction_bits(dtype)));
}

/* ldexp. The first of its two steps is exact, so a subnormal result is rounded only once. */
static fr_value scale(fr_ir_builder *b, fr_lane *in)
{
    int reach = exponent_bias(in->dtype) + fraction_bits(in->dtype) + 2;
    fr_value significand = split(b, in);
    fr_value exponent = plus(b, in->second, fr__clamped(b, in->y, -2 * reach, 2 * reach));
    exponent = fr__clamped(b, exponent, -reach, reach);
    fr_value first = fr__ir_with(b, FR_OP_SHR, exponent, 1);
    fr_value halfway = times(b, significand, power_of_two(b, in->dtype, first));
    return times(b, halfway, power_of_two(b, in->dtype, minus(b, exponent, first)));
}

static fr_value exponent_of(fr_ir_builder *b, fr_lane *in)
{
    split(b, in);
    return fr__ir_with(b, FR_OP_SUB, in->second, 1);
}

/* FP_ILOGB0 is INT_MIN, and FP_ILOGBNAN is INT_MAX. */
static fr_value integer_exponent(fr_ir_builder *b, fr_lane *in)
{
    fr_value least = fr__ir_integer(b, FR_INT32, INT32_MIN);
    fr_value greatest = fr__ir_integer(b, FR_INT32, INT32_MAX);
    fr_value special = fr__ir_select(b, fr__with_real(b, FR_OP_EQ, in->x, 0), least, greatest);
    fr_value exponent = exponent_of(b, in);
    return fr__ir_select(b, has_exponent(b, in->x), exponent, special);
}

static fr_value real_exponent(fr_ir_builder *b, fr_lane *in)
{
    fr_value is_zero = fr__with_real(b, FR_OP_EQ, in->x, 0), size = magnitude(b, in->x);
    fr_value special = fr__ir_select(b, is_zero, fr__real_like(b, size, -INFINITY), size);
    fr_value exponent = fr__ir_cast(b, in->dtype, exponent_of(b, in));
    return fr__ir_select(b, has_exponent(b, in->x), exponent, special);
}

/* ---- Encodings. */

static fr_value next_after(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = in->x, y = in->y, rises = is_less(b, x, y);
    fr_value is_zero = fr__with_real(b, FR_OP_EQ, x, 0);
    fr_value start = fr__ir_select(b, is_zero, with_sign(b, x, y), x), bits = fr__bits_of(b, start);
    fr_value grows = differing(b, rises, fr__has_top_bit(b, start));
    fr_value larger = fr__ir_with(b, FR_OP_ADD, bits, 1);
    bits = fr__ir_select(b, grows, larger, fr__ir_with(b, FR_OP_SUB, bits, 1));

    fr_value unmoved = fr__ir_select(b, is_equal(b, x, x), y, x);
    fr_value moves = either(b, rises, is_less(b, y, x));
    return fr__ir_select(b, moves, fr__ir_bitcast(b, in->dtype, bits), unmoved);
}

static fr_value quiet_nan(fr_ir_builder *b, fr_lane *in)
{
    fr_dtype dtype = in->call->result.type->dtype;
    fr_value bits = fr__ir_constant(b, in->dtype, fr__float_bits(dtype, NAN));
    return fr__ir_bitcast(b, dtype, either(b, bits, in->x));
}

const fr_builtin_row fr__float_part_builtins[] = {
    {"floor", "T:T", FR_FOR_FLOATS, .op = FR_OP_FLOOR},
    {"ceil", "T:T", FR_FOR_FLOATS, .op = FR_OP_CEIL},
    {"trunc", "T:T", FR_FOR_FLOATS, .op = FR_OP_TRUNC},
    {"rint", "T:T", FR_FOR_FLOATS, .op = FR_OP_RINT},
    {"round", "T:T", FR_FOR_FLOATS, .lane = round_away},
    {"fract", "T:TP", FR_FOR_FLOATS, .lane = above_floor},
    {"modf", "T:TP", FR_FOR_FLOATS, .lane = beyond_whole},
    {"frexp", "T:TQ", FR_FOR_FLOATS, .lane = split},
    {"ldexp", "T:TI", FR_FOR_FLOATS, .lane = scale},
    {"ilogb", "I:T", FR_FOR_FLOATS, .lane = integer_exponent},
    {"logb", "T:T", FR_FOR_FLOATS, .lane = real_exponent},
    {"copysign", "T:TT", FR_FOR_FLOATS, .op = FR_OP_COPYSIGN},
    {"nextafter", "T:TT", FR_FOR_FLOATS, .lane = next_after},
    {"nan", "F:T", FR_FOR_WORDS, .lane = quiet_nan},
    {.name = ""},
};
