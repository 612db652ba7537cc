#include "ops/real.h"

#include "ops/arithmetic.h"
#include "ops/formula.h"
#include "ops/promotion.h"

static fr_node *widened(fr_builder *b, fr_node *x)
{
    return fr__cast(b, x, fr__working_type(x->dtype));
}

/* The bits of a floating number, as a signed integer. */
static fr_node *bits_of(fr_builder *b, fr_node *x)
{
    if (!x) return NULL;
    int size = fr__dtypes[x->dtype].size;
    if (size == 2) return fr__bitcast(b, x, FR_INT16);
    return fr__bitcast(b, x, size == 4 ? FR_INT32 : FR_INT64);
}

fr_node *fr__sign(fr_builder *b, fr_node *x)
{
    if (fr__is_kind(x->dtype, FR_KIND_UNSIGNED)) return minimum(b, x, constant(b, x, 1));
    fr_node *zero_or_nan = absolute(b, x);
    fr_node *unless_positive = constant_if(b, is_below(b, x, 0), -1, zero_or_nan);
    return fr__stop_gradient(b, constant_if(b, is_above(b, x, 0), 1, unless_positive));
}

fr_node *fr__square(fr_builder *b, fr_node *x)
{
    return fr__multiply(b, x, x);
}

fr_node *fr__reciprocal(fr_builder *b, fr_node *x)
{
    if (!x) return NULL;
    fr_node *one = fr__literal(b, fr__real_number(1), fr__dtypes[x->dtype].part);
    return fr__arithmetic(b, FR_OP_DIV, one, x);
}

fr_node *fr__rsqrt(fr_builder *b, fr_node *x)
{
    return fr__cast(b, fr__reciprocal(b, fr__analytic(b, FR_OP_SQRT, widened(b, x))), x->dtype);
}

static fr_node *sigmoid_tangent(fr_builder *b, const fr_perturbation *p)
{
    return mul(b, p->dx, mul(b, p->result, plus(b, neg(b, p->result), 1)));
}

/* In terms of exp(-|x|), which cannot overflow. */
fr_node *fr__sigmoid(fr_builder *b, fr_node *x)
{
    fr_node *u = widened(b, x), *is_negative = is_below(b, u, 0);
    fr_node *power = fr__unary(b, FR_OP_EXP, choose(b, is_negative, u, neg(b, u)));
    fr_node *top = choose(b, is_negative, power, constant(b, u, 1));
    fr_node *value = divide(b, top, plus(b, power, 1));
    return fr__cast(b, fr__with_rule(b, value, sigmoid_tangent, u, NULL, 0), x->dtype);
}

fr_node *fr__half_power(fr_builder *b, fr_node *x)
{
    fr_node *root = fr__analytic(b, FR_OP_SQRT, x);
    return is_complex(x) ? root : constant_if(b, is(b, x, -INFINITY), INFINITY, absolute(b, root));
}

fr_node *fr__signbit(fr_builder *b, fr_node *x)
{
    return is_below(b, bits_of(b, x), 0);
}

/* Where truncating division, which left `rest`, rounded its quotient up. */
static fr_node *rounded_up(fr_builder *b, fr_node *rest, fr_node *divisor)
{
    fr_node *signs_differ = differ(b, is_below(b, rest, 0), is_below(b, divisor, 0));
    return both(b, differ(b, rest, constant(b, rest, 0)), signs_differ);
}

/* floor(x / y) is one too large where the division rounds up to a whole number, as in 1 / 0.1. So
 * take away the exact remainder first, and round what is then nearly whole. */
static fr_node *floor_divide_floats(fr_builder *b, fr_node *x, fr_node *y)
{
    fr_node *rest = fr__binary(b, FR_OP_REM, x, y);
    fr_node *nearly = divide(b, sub(b, x, rest), y);
    nearly = choose(b, rounded_up(b, rest, y), plus(b, nearly, -1), nearly);
    fr_node *whole = fr__unary(b, FR_OP_FLOOR, nearly);
    whole = choose(b, is_above(b, sub(b, nearly, whole), 0.5), plus(b, whole, 1), whole);

    fr_node *quotient = divide(b, x, y);
    fr_node *is_special = either(b, is_nan(b, rest), is_infinite(b, y));
    return fr__stop_gradient(b, choose(b, is_special, quotient, with_sign(b, whole, quotient)));
}

fr_node *fr__floor_divide(fr_builder *b, fr_node *x, fr_node *y)
{
    if (fr__is_kind(x->dtype, FR_KIND_FLOAT))
        return fr__cast(b, floor_divide_floats(b, widened(b, x), widened(b, y)), x->dtype);
    fr_node *quotient = divide(b, x, y);
    if (fr__is_kind(x->dtype, FR_KIND_UNSIGNED)) return quotient;
    fr_node *too_large = rounded_up(b, fr__binary(b, FR_OP_REM, x, y), y);
    return sub(b, quotient, fr__cast(b, too_large, x->dtype));
}

/* REM is exact, so half types round only once here without being widened. */
fr_node *fr__remainder(fr_builder *b, fr_node *x, fr_node *y)
{
    fr_node *rest = fr__binary(b, FR_OP_REM, x, y);
    if (fr__is_kind(x->dtype, FR_KIND_UNSIGNED)) return rest;
    rest = choose(b, rounded_up(b, rest, y), add(b, rest, y), rest);
    if (!fr__is_kind(x->dtype, FR_KIND_FLOAT)) return rest;
    return fr__with_rule(b, with_sign(b, rest, y), fr__arithmetic_tangent, x, y, FR_OP_REM);
}

/* x - y, but 0 for equal infinities, which have no difference to take. */
static fr_node *lead_of(fr_builder *b, fr_node *x, fr_node *y)
{
    fr_node *are_endless = both(b, equal(b, x, y), is_infinite(b, x));
    return constant_if(b, are_endless, 0, sub(b, x, y));
}

static fr_node *logaddexp_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *lead = lead_of(b, p->x, p->y), *lag = neg(b, lead);
    if (!lag) return NULL;
    return fr__add_tangents(b, mul(b, p->dx, fr__sigmoid(b, lead)),
                            mul(b, p->dy, fr__sigmoid(b, lag)));
}

fr_node *fr__logaddexp(fr_builder *b, fr_node *x, fr_node *y)
{
    fr_node *u = widened(b, x), *v = widened(b, y);
    /* Equal infinities have no difference to take. */
    fr_node *gap = constant_if(b, equal(b, u, v), 0, absolute(b, sub(b, u, v)));
    fr_node *excess = fr__unary(b, FR_OP_LOG1P, fr__unary(b, FR_OP_EXP, neg(b, gap)));
    fr_node *value = add(b, maximum(b, u, v), excess);
    return fr__cast(b, fr__with_rule(b, value, logaddexp_tangent, u, v, 0), x->dtype);
}

fr_node *fr__nextafter(fr_builder *b, fr_node *x, fr_node *y)
{
    fr_node *is_zero = is(b, x, 0);
    fr_node *from = bits_of(b, choose(b, is_zero, signed_like(b, 0, y), x));
    fr_node *outwards = either(b, is_zero, equal(b, less(b, x, y), is_above(b, x, 0)));
    fr_node *step = constant_if(b, outwards, 1, constant(b, from, -1));
    fr_node *next = fr__bitcast(b, add(b, from, step), x->dtype);
    next = choose(b, either(b, equal(b, x, y), is_nan(b, y)), y, next);
    return fr__with_rule(b, choose(b, is_nan(b, x), x, next), fr__no_tangent, x, NULL, 0);
}
