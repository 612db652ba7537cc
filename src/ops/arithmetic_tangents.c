/* The derivatives of the arithmetic rows. Where a function has a corner they agree with JAX's. */
#include "ops/arithmetic.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/promotion.h"

/* Unlike those of formula.h, these take complex numbers. */

static fr_node *number(fr_builder *b, const fr_node *like, double value)
{
    return like ? fr__literal(b, fr__real_number(value), fr__dtypes[like->dtype].part) : NULL;
}

static fr_node *scaled(fr_builder *b, fr_node *x, double factor)
{
    return fr__multiply(b, x, number(b, x, factor));
}

static fr_node *shifted(fr_builder *b, fr_node *x, double offset)
{
    return fr__arithmetic(b, FR_OP_ADD, x, number(b, x, offset));
}

static fr_node *negated(fr_builder *b, fr_node *x)
{
    return fr__analytic(b, FR_OP_NEG, x);
}

static fr_node *root(fr_builder *b, fr_node *x)
{
    return fr__analytic(b, FR_OP_SQRT, x);
}

/* Dividing by a complex number is not linear step by step, since it first scales the dividend. */
static fr_node *over(fr_builder *b, fr_node *tangent, fr_node *x)
{
    if (!is_complex(x)) return fr__arithmetic(b, FR_OP_DIV, tangent, x);
    return fr__multiply(b, tangent, fr__arithmetic(b, FR_OP_DIV, number(b, x, 1), x));
}

static fr_node *one_plus_square(fr_builder *b, fr_node *x)
{
    return shifted(b, fr__multiply(b, x, x), 1);
}

/* As a product, which does not cancel near 1. */
static fr_node *one_minus_square(fr_builder *b, fr_node *x)
{
    return fr__multiply(b, shifted(b, negated(b, x), 1), shifted(b, x, 1));
}

static fr_node *is_zero(fr_builder *b, fr_node *x)
{
    return fr__equality(b, FR_OP_EQ, x, constant(b, x, 0));
}

fr_node *fr__add_tangents(fr_builder *b, fr_node *dx, fr_node *dy)
{
    return dx && dy ? fr__arithmetic(b, FR_OP_ADD, dx, dy) : dx ? dx : dy;
}

fr_node *fr__subtract_tangents(fr_builder *b, fr_node *dx, fr_node *dy)
{
    return dx && dy ? fr__arithmetic(b, FR_OP_SUB, dx, dy) : dx ? dx : negated(b, dy);
}

fr_node *fr__no_tangent(fr_builder *b, const fr_perturbation *p)
{
    (void)p;
    return fr__fail(b, FR_ERROR_NO_DERIVATIVE,
                    "it has no derivative; give it a custom one, or stop the gradient there");
}

static fr_node *of_one(fr_builder *b, const fr_perturbation *p)
{
    fr_node *x = p->x, *dx = p->dx, *result = p->result;
    switch (p->setting) {
    case FR_OP_NEG: return negated(b, dx);
    case FR_OP_ABS: return choose(b, is_below(b, x, 0), neg(b, dx), dx);
    case FR_OP_SQRT: return over(b, dx, scaled(b, result, 2));
    case FR_OP_EXP: return fr__multiply(b, dx, result);
    case FR_OP_EXPM1: return fr__multiply(b, dx, fr__analytic(b, FR_OP_EXP, x));
    case FR_OP_LOG: return over(b, dx, x);
    case FR_OP_LOG1P: return over(b, dx, shifted(b, x, 1));
    case FR_OP_LOG2: return over(b, dx, scaled(b, x, M_LN2));
    case FR_OP_LOG10: return scaled(b, over(b, dx, x), M_LOG10E);
    case FR_OP_ERF:
        return mul(b, dx, times(b, fr__unary(b, FR_OP_EXP, neg(b, mul(b, x, x))), M_2_SQRTPI));
    case FR_OP_SIN: return fr__multiply(b, dx, fr__analytic(b, FR_OP_COS, x));
    case FR_OP_COS: return negated(b, fr__multiply(b, dx, fr__analytic(b, FR_OP_SIN, x)));
    case FR_OP_TAN: return fr__multiply(b, dx, one_plus_square(b, result));
    case FR_OP_ASIN: return over(b, dx, root(b, one_minus_square(b, x)));
    case FR_OP_ACOS: return negated(b, over(b, dx, root(b, one_minus_square(b, x))));
    case FR_OP_ATAN: return over(b, dx, one_plus_square(b, x));
    case FR_OP_SINH: return fr__multiply(b, dx, fr__analytic(b, FR_OP_COSH, x));
    case FR_OP_COSH: return fr__multiply(b, dx, fr__analytic(b, FR_OP_SINH, x));
    case FR_OP_TANH: return fr__multiply(b, dx, one_minus_square(b, result));
    case FR_OP_ASINH:
        return over(b, dx,
                    is_complex(x) ? root(b, one_plus_square(b, x))
                                  : fr__binary(b, FR_OP_HYPOT, x, number(b, x, 1)));
    case FR_OP_ACOSH:
        return over(b, dx, fr__multiply(b, root(b, shifted(b, x, -1)), root(b, shifted(b, x, 1))));
    case FR_OP_ATANH: return over(b, dx, one_minus_square(b, x));
    default: return fr__no_tangent(b, p);
    }
}

/* 0^0 is 1 whichever way the base moves, and 0^y is 0 whichever way the exponent does. */
static fr_node *of_power(fr_builder *b, const fr_perturbation *p)
{
    fr_node *x = p->x, *y = p->y, *has_no_base = is_zero(b, x), *by_base = NULL;
    if (p->dx) {
        fr_node *lower = constant_if(b, both(b, has_no_base, is_zero(b, y)), 1, shifted(b, y, -1));
        by_base =
            fr__multiply(b, p->dx, fr__multiply(b, y, fr__arithmetic(b, FR_OP_POW, x, lower)));
    }
    if (!p->dy) return by_base;
    fr_node *logarithm = fr__analytic(b, FR_OP_LOG, constant_if(b, has_no_base, 1, x));
    return fr__add_tangents(b, by_base,
                            fr__multiply(b, p->dy, fr__multiply(b, p->result, logarithm)));
}

/* x's part in the result of MIN or MAX. A tie is shared. */
static fr_node *share_of(fr_builder *b, fr_node *x, fr_node *other, fr_node *result)
{
    fr_node *if_chosen = constant_if(b, equal(b, other, result), 0.5, constant(b, x, 1));
    return choose(b, equal(b, x, result), if_chosen, constant(b, x, 0));
}

static fr_node *weighted(fr_builder *b, const fr_perturbation *p, fr_node *of_x, fr_node *of_y)
{
    return fr__add_tangents(b, fr__multiply(b, p->dx, of_x), fr__multiply(b, p->dy, of_y));
}

static fr_node *of_two(fr_builder *b, const fr_perturbation *p)
{
    fr_node *x = p->x, *y = p->y, *result = p->result;
    switch (p->setting) {
    case FR_OP_ADD: return fr__add_tangents(b, p->dx, p->dy);
    case FR_OP_SUB: return fr__subtract_tangents(b, p->dx, p->dy);
    case FR_OP_MUL: return weighted(b, p, y, x);
    case FR_OP_DIV:
        return over(b, fr__subtract_tangents(b, p->dx, fr__multiply(b, p->dy, result)), y);
    case FR_OP_REM: {
        fr_node *quotient = fr__unary(b, FR_OP_RINT, divide(b, sub(b, x, result), y));
        return fr__subtract_tangents(b, p->dx, mul(b, p->dy, quotient));
    }
    case FR_OP_POW: return of_power(b, p);
    case FR_OP_MIN:
    case FR_OP_MAX: return weighted(b, p, share_of(b, x, y, result), share_of(b, y, x, result));
    case FR_OP_ATAN2: {
        fr_node *length = fr__binary(b, FR_OP_HYPOT, x, y);
        return divide(b, weighted(b, p, divide(b, y, length), neg(b, divide(b, x, length))),
                      length);
    }
    case FR_OP_HYPOT: {
        fr_node *length = constant_if(b, is(b, result, 0), 1, result);
        return weighted(b, p, divide(b, x, length), divide(b, y, length));
    }
    case FR_OP_COPYSIGN: return mul(b, p->dx, mul(b, signed_like(b, 1, x), signed_like(b, 1, y)));
    default: return fr__no_tangent(b, p);
    }
}

fr_node *fr__arithmetic_tangent(fr_builder *b, const fr_perturbation *p)
{
    if (!p->y) return of_one(b, p);
    fr_dtype dtype = p->result->dtype;
    fr_perturbation alike = {p->result,
                             fr__astype(b, p->x, dtype),
                             fr__astype(b, p->y, dtype),
                             fr__astype(b, p->dx, dtype),
                             fr__astype(b, p->dy, dtype),
                             p->setting};
    return b->error ? NULL : of_two(b, &alike);
}
