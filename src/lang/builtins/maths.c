/* The maths functions, but for those that take a float apart. */
#include "lang/builtins/compose.h"

static fr_value reciprocal(fr_ir_builder *b, fr_value x)
{
    return over(b, fr__real_like(b, x, 1), x);
}

static fr_value recip(fr_ir_builder *b, fr_lane *in)
{
    return reciprocal(b, in->x);
}

static fr_value rsqrt(fr_ir_builder *b, fr_lane *in)
{
    return reciprocal(b, fr__ir_unary(b, FR_OP_SQRT, in->x));
}

/* glibc's, for double, errs by more than the language allows. A step of Newton's method mends it.
 */
static fr_value cube_root(fr_ir_builder *b, fr_lane *in)
{
    fr_value root = fr__ir_call(b, FR_CALLEE_CBRT, in->x, 0);
    if (in->dtype != FR_FLOAT64) return root;
    fr_value excess = minus(b, root, over(b, in->x, times(b, root, root)));
    fr_value better = minus(b, root, fr__with_real(b, FR_OP_MUL, excess, 1.0 / 3));
    return fr__ir_select(b, is_equal(b, better, better), better, root);
}

static fr_value nan_if(fr_ir_builder *b, fr_value condition, fr_value otherwise)
{
    return fr__ir_select(b, condition, fr__real_like(b, otherwise, NAN), otherwise);
}

static fr_value positive_difference(fr_ir_builder *b, fr_lane *in)
{
    fr_value difference = minus(b, in->x, in->y);
    return fr__ir_select(b, is_at_most(b, in->x, in->y), fr__real_like(b, in->x, 0), difference);
}

/* maxmag and minmag. */
static fr_value by_magnitude(fr_ir_builder *b, fr_lane *in)
{
    fr_op op = in->call->row->op;
    fr_value size_x = magnitude(b, in->x), size_y = magnitude(b, in->y);
    fr_value if_x_is_less = op == FR_OP_MIN ? in->x : in->y;
    fr_value if_y_is_less = op == FR_OP_MIN ? in->y : in->x;
    fr_value result = fr__extreme(b, op, in->x, in->y);
    result = fr__ir_select(b, is_less(b, size_x, size_y), if_x_is_less, result);
    return fr__ir_select(b, is_less(b, size_y, size_x), if_y_is_less, result);
}

/* ---- Angles in half turns. */

/* Dividing, unlike multiplying, makes the rounded quarter turns exact. */
static fr_value in_half_turns(fr_ir_builder *b, fr_lane *in)
{
    return fr__with_real(b, FR_OP_DIV, fr__ir_binary(b, in->call->row->op, in->x, in->y), M_PI);
}

/* The same angle from -1 to 1, exactly. */
static fr_value within_a_turn(fr_ir_builder *b, fr_value x)
{
    fr_value turns = fr__ir_unary(b, FR_OP_RINT, fr__with_real(b, FR_OP_MUL, x, 0.5));
    return minus(b, x, plus(b, turns, turns));
}

static fr_value sine_of_half_turns(fr_ir_builder *b, fr_value x)
{
    return fr__ir_unary(b, FR_OP_SIN, fr__with_real(b, FR_OP_MUL, x, M_PI));
}

static fr_value sin_pi(fr_ir_builder *b, fr_lane *in)
{
    fr_value angle = within_a_turn(b, in->x), size = magnitude(b, angle);
    fr_value supplement = minus(b, fr__real_like(b, size, 1), size);
    fr_value acute = fr__ir_select(b, is_less(b, size, supplement), size, supplement);
    fr_value sign = fr__ir_select(b, fr__with_real(b, FR_OP_EQ, acute, 0), in->x, angle);
    return with_sign(b, sine_of_half_turns(b, acute), sign);
}

static fr_value cos_pi(fr_ir_builder *b, fr_lane *in)
{
    fr_value size = magnitude(b, within_a_turn(b, in->x));
    return sine_of_half_turns(b, minus(b, fr__real_like(b, size, 0.5), size));
}

static fr_value tan_pi(fr_ir_builder *b, fr_lane *in)
{
    fr_value sine = sin_pi(b, in);
    return over(b, sine, cos_pi(b, in));
}

static fr_value sine_and_cosine(fr_ir_builder *b, fr_lane *in)
{
    in->second = fr__ir_unary(b, FR_OP_COS, in->x);
    return fr__ir_unary(b, FR_OP_SIN, in->x);
}

/* ---- Powers. */

static fr_value is_odd(fr_ir_builder *b, fr_value n)
{
    return fr__ir_with(b, FR_OP_NE, fr__ir_with(b, FR_OP_AND, n, 1), 0);
}

/* Makes up for the rounding of an exponent, whose relative effect is `error`. That is tiny unless
 * the power is 0, infinite or exact, and then it is not wanted. */
static fr_value corrected(fr_ir_builder *b, fr_value power, fr_value error)
{
    fr_value is_small = fr__with_real(b, FR_OP_LT, magnitude(b, error), 0.5);
    fr_value factor = fr__with_real(b, FR_OP_ADD, error, 1);
    return fr__ir_select(b, is_small, times(b, power, factor), power);
}

static fr_value pow_n(fr_ir_builder *b, fr_lane *in)
{
    fr_value size = magnitude(b, in->x), exponent = fr__ir_cast(b, in->dtype, in->y);
    fr_value power = fr__ir_binary(b, FR_OP_POW, size, exponent);
    if (in->dtype == FR_FLOAT32) {
        /* An int that a float cannot hold matters only near 1, where log x is x - 1. */
        fr_value whole = fr__ir_cast(b, FR_INT64, in->y);
        fr_value lost = minus(b, whole, fr__ir_cast(b, FR_INT64, exponent));
        fr_value logarithm = fr__with_real(b, FR_OP_SUB, size, 1);
        power = corrected(b, power, times(b, fr__ir_cast(b, FR_FLOAT32, lost), logarithm));
    }
    return fr__ir_select(b, is_odd(b, in->y), with_sign(b, power, in->x), power);
}

static fr_value root_n(fr_ir_builder *b, fr_lane *in)
{
    fr_value size = magnitude(b, in->x), n = fr__ir_cast(b, in->dtype, in->y);
    fr_value exponent = reciprocal(b, n), one = fr__real_like(b, n, 1);
    fr_value residue =
        fr__ir_add(b, (fr_instruction){FR_OP_FMA, in->dtype, .in = {negated(b, n), exponent, one}});
    fr_value lost = times(b, residue, exponent);
    fr_value error = times(b, lost, fr__ir_unary(b, FR_OP_LOG, size));
    fr_value root = corrected(b, fr__ir_binary(b, FR_OP_POW, size, exponent), error);

    fr_value is_negative = fr__with_real(b, FR_OP_LT, in->x, 0);
    fr_value even_root =
        nan_if(b, either(b, is_negative, fr__ir_with(b, FR_OP_EQ, in->y, 0)), root);
    return fr__ir_select(b, is_odd(b, in->y), with_sign(b, root, in->x), even_root);
}

/* It is NaN wherever y * log x is. */
static fr_value pow_r(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = in->x, y = in->y, zero = fr__real_like(b, x, 0);
    fr_value log_is_infinite = either(b, is_equal(b, x, zero), fr__is_infinite(b, x));
    fr_value log_is_zero = fr__with_real(b, FR_OP_EQ, x, 1);
    fr_value is_nan = either(b, inverted(b, is_at_most(b, zero, x)), is_unequal(b, y, y));
    is_nan = either(b, is_nan, both(b, log_is_infinite, is_equal(b, y, zero)));
    is_nan = either(b, is_nan, both(b, log_is_zero, fr__is_infinite(b, y)));
    return nan_if(b, is_nan, fr__ir_binary(b, FR_OP_POW, magnitude(b, x), y));
}

/* ---- Second results that are integers. */

static fr_value log_gamma_and_sign(fr_ir_builder *b, fr_lane *in)
{
    /* Below 0 the sign is that of sin(pi x), and is given as 0 at the poles. */
    fr_value angle = within_a_turn(b, in->x), zero = fr__real_like(b, angle, 0);
    fr_value is_between_poles = is_less(b, fr__ir_unary(b, FR_OP_FLOOR, in->x), in->x);
    fr_value sign = fr__ir_cast(b, FR_INT32, is_between_poles);
    sign = fr__ir_select(b, is_less(b, angle, zero), negated(b, sign), sign);
    in->second = fr__ir_select(b, is_less(b, zero, in->x), fr__ir_integer(b, FR_INT32, 1), sign);
    return fr__ir_call(b, FR_CALLEE_LGAMMA, in->x, 0);
}

static fr_value remainder_and_quotient(fr_ir_builder *b, fr_lane *in)
{
    enum { MODULUS = 128 }; /* The language asks for seven bits of the quotient. */
    fr_value remainder = fr__ir_call(b, FR_CALLEE_REMAINDER, in->x, in->y);
    fr_value period = fr__with_real(b, FR_OP_MUL, in->y, MODULUS);
    fr_value inexact = over(b, fr__ir_binary(b, FR_OP_REM, in->x, period), in->y);
    fr_value quotient = fr__ir_unary(b, FR_OP_RINT, minus(b, inexact, over(b, remainder, in->y)));
    in->second = fr__ir_with(b, FR_OP_REM, fr__ir_cast(b, FR_INT32, quotient), MODULUS);
    return remainder;
}

#define FR_CALLS(callee) .op = FR_OP_CALL, .variant = FR_CALLEE_##callee

const fr_builtin_row fr__maths_builtins[] = {
    {"sqrt", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_SQRT},
    {"rsqrt", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .lane = rsqrt},
    {"cbrt", "T:T", FR_FOR_FLOATS, .lane = cube_root},
    {"hypot", "T:TT", FR_FOR_FLOATS, .op = FR_OP_HYPOT},
    {"pow", "T:TT", FR_FOR_FLOATS, .op = FR_OP_POW},
    {"pown", "T:TI", FR_FOR_FLOATS, .lane = pow_n},
    {"powr", "T:TT", FR_FOR_FLOATS, FR_ALSO_NATIVE, .lane = pow_r},
    {"rootn", "T:TI", FR_FOR_FLOATS, .lane = root_n},
    {"exp", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_EXP},
    {"exp2", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, FR_CALLS(EXP2)},
    {"exp10", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, FR_CALLS(EXP10)},
    {"expm1", "T:T", FR_FOR_FLOATS, .op = FR_OP_EXPM1},
    {"log", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_LOG},
    {"log2", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_LOG2},
    {"log10", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_LOG10},
    {"log1p", "T:T", FR_FOR_FLOATS, .op = FR_OP_LOG1P},

    {"sin", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_SIN},
    {"cos", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_COS},
    {"tan", "T:T", FR_FOR_FLOATS, FR_ALSO_NATIVE, .op = FR_OP_TAN},
    {"sincos", "T:TP", FR_FOR_FLOATS, .lane = sine_and_cosine},
    {"asin", "T:T", FR_FOR_FLOATS, .op = FR_OP_ASIN},
    {"acos", "T:T", FR_FOR_FLOATS, .op = FR_OP_ACOS},
    {"atan", "T:T", FR_FOR_FLOATS, .op = FR_OP_ATAN},
    {"atan2", "T:TT", FR_FOR_FLOATS, .op = FR_OP_ATAN2},
    {"sinpi", "T:T", FR_FOR_FLOATS, .lane = sin_pi},
    {"cospi", "T:T", FR_FOR_FLOATS, .lane = cos_pi},
    {"tanpi", "T:T", FR_FOR_FLOATS, .lane = tan_pi},
    {"asinpi", "T:T", FR_FOR_FLOATS, .op = FR_OP_ASIN, .lane = in_half_turns},
    {"acospi", "T:T", FR_FOR_FLOATS, .op = FR_OP_ACOS, .lane = in_half_turns},
    {"atanpi", "T:T", FR_FOR_FLOATS, .op = FR_OP_ATAN, .lane = in_half_turns},
    {"atan2pi", "T:TT", FR_FOR_FLOATS, .op = FR_OP_ATAN2, .lane = in_half_turns},
    {"sinh", "T:T", FR_FOR_FLOATS, .op = FR_OP_SINH},
    {"cosh", "T:T", FR_FOR_FLOATS, .op = FR_OP_COSH},
    {"tanh", "T:T", FR_FOR_FLOATS, .op = FR_OP_TANH},
    {"asinh", "T:T", FR_FOR_FLOATS, .op = FR_OP_ASINH},
    {"acosh", "T:T", FR_FOR_FLOATS, .op = FR_OP_ACOSH},
    {"atanh", "T:T", FR_FOR_FLOATS, .op = FR_OP_ATANH},

    {"erf", "T:T", FR_FOR_FLOATS, .op = FR_OP_ERF},
    {"erfc", "T:T", FR_FOR_FLOATS, FR_CALLS(ERFC)},
    {"tgamma", "T:T", FR_FOR_FLOATS, FR_CALLS(TGAMMA)},
    {"lgamma", "T:T", FR_FOR_FLOATS, FR_CALLS(LGAMMA)},
    {"lgamma_r", "T:TQ", FR_FOR_FLOATS, .lane = log_gamma_and_sign},

    {"fabs", "T:T", FR_FOR_FLOATS, .op = FR_OP_ABS},
    {"fma", "T:TTT", FR_FOR_FLOATS, .op = FR_OP_FMA},
    {"mad", "T:TTT", FR_FOR_FLOATS, .op = FR_OP_FMA},
    {"fdim", "T:TT", FR_FOR_FLOATS, .lane = positive_difference},
    {"fmin", "T:TT", FR_FOR_FLOATS, FR_CALLS(FMIN)},
    {"fmax", "T:TT", FR_FOR_FLOATS, FR_CALLS(FMAX)},
    {"minmag", "T:TT", FR_FOR_FLOATS, .op = FR_OP_MIN, .lane = by_magnitude},
    {"maxmag", "T:TT", FR_FOR_FLOATS, .op = FR_OP_MAX, .lane = by_magnitude},
    {"fmod", "T:TT", FR_FOR_FLOATS, .op = FR_OP_REM},
    {"remainder", "T:TT", FR_FOR_FLOATS, FR_CALLS(REMAINDER)},
    {"remquo", "T:TTQ", FR_FOR_FLOATS, .lane = remainder_and_quotient},
    {"native_divide", "T:TT", FR_FOR_FLOAT, .op = FR_OP_DIV},
    {"half_divide", "T:TT", FR_FOR_FLOAT, .op = FR_OP_DIV},
    {"native_recip", "T:T", FR_FOR_FLOAT, .lane = recip},
    {"half_recip", "T:T", FR_FOR_FLOAT, .lane = recip},
    {.name = ""},
};
