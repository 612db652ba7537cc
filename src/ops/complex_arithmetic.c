/* The algebraic functions of complex numbers. */
#include "ops/complex_parts.h"
#include "ops/formula.h"

#include <float.h>

fr_parts fr__complex_add(fr_builder *b, fr_parts z, fr_parts w)
{
    fr_node *re = add(b, z.re, w.re);
    if (!z.im || !w.im) return (fr_parts){re, z.im ? z.im : w.im};
    return (fr_parts){re, add(b, z.im, w.im)};
}

fr_parts fr__complex_subtract(fr_builder *b, fr_parts z, fr_parts w)
{
    fr_node *re = sub(b, z.re, w.re);
    if (!z.im || !w.im) return (fr_parts){re, z.im ? z.im : neg(b, w.im)};
    return (fr_parts){re, sub(b, z.im, w.im)};
}

fr_parts fr__complex_multiply(fr_builder *b, fr_parts z, fr_parts w)
{
    fr_node *re = mul(b, z.re, w.re);
    if (!w.im) return (fr_parts){re, mul(b, z.im, w.re)};
    if (!z.im) return (fr_parts){re, mul(b, z.re, w.im)};
    return (fr_parts){sub(b, re, mul(b, z.im, w.im)),
                      add(b, mul(b, z.re, w.im), mul(b, z.im, w.re))};
}

static fr_node *larger_part(fr_builder *b, fr_parts z)
{
    return maximum(b, absolute(b, z.re), absolute(b, z.im));
}

static fr_parts scaled(fr_builder *b, fr_parts z, fr_node *factor)
{
    return (fr_parts){mul(b, z.re, factor), mul(b, z.im, factor)};
}

/* A power of two that takes z away from both ends of its type's range. */
static fr_node *safe_scale(fr_builder *b, fr_parts z)
{
    fr_node *size = larger_part(b, z);
    bool is_double = size && size->dtype == FR_FLOAT64;
    fr_node *is_huge = is_above(b, size, (is_double ? DBL_MAX : FLT_MAX) / 2);
    fr_node *is_tiny = is_below(b, size, is_double ? 0x1p-960 : 0x1p-96);
    return constant_if(b, is_huge, 0.5, constant_if(b, is_tiny, 0x1p54, constant(b, size, 1)));
}

/* Smith's method, which divides through by the divisor's larger part instead of squaring it. */
fr_parts fr__complex_divide(fr_builder *b, fr_parts z, fr_parts w)
{
    if (!w.im) return (fr_parts){divide(b, z.re, w.re), divide(b, z.im, w.re)};
    if (!z.im) z.im = constant(b, z.re, 0);

    fr_node *z_scale = safe_scale(b, z), *w_scale = safe_scale(b, w);
    z = scaled(b, z, z_scale);
    w = scaled(b, w, w_scale);

    /* Multiplying both by -i makes the divisor's real part the larger. */
    fr_node *turn = less(b, absolute(b, w.re), absolute(b, w.im));
    z = (fr_parts){choose(b, turn, z.im, z.re), choose(b, turn, neg(b, z.re), z.im)};
    w = (fr_parts){choose(b, turn, w.im, w.re), choose(b, turn, neg(b, w.re), w.im)};

    /* Two infinite parts count as equal. */
    fr_node *slope =
        choose(b, is_infinite(b, w.im), divide(b, signed_like(b, 1, w.im), signed_like(b, 1, w.re)),
               divide(b, w.im, w.re));
    fr_node *divisor = add(b, w.re, mul(b, w.im, slope));
    fr_parts top = {add(b, z.re, mul(b, z.im, slope)), sub(b, z.im, mul(b, z.re, slope))};

    fr_node *by_zero = both(b, is(b, w.re, 0), is(b, w.im, 0));
    divisor = constant_if(b, by_zero, 0, divisor);
    fr_parts quotient = {divide(b, choose(b, by_zero, z.re, top.re), divisor),
                         divide(b, choose(b, by_zero, z.im, top.im), divisor)};
    return scaled(b, quotient, divide(b, w_scale, z_scale));
}

fr_node *fr__complex_abs(fr_builder *b, fr_parts z)
{
    return fr__binary(b, FR_OP_HYPOT, z.re, z.im);
}

fr_node *fr__complex_isfinite(fr_builder *b, fr_parts z)
{
    return both(b, is_finite(b, z.re), is_finite(b, z.im));
}

fr_node *fr__complex_isinf(fr_builder *b, fr_parts z)
{
    return either(b, is_infinite(b, z.re), is_infinite(b, z.im));
}

fr_node *fr__complex_isnan(fr_builder *b, fr_parts z)
{
    return either(b, is_nan(b, z.re), is_nan(b, z.im));
}

fr_parts fr__complex_negative(fr_builder *b, fr_parts z)
{
    return (fr_parts){neg(b, z.re), neg(b, z.im)};
}

fr_parts fr__complex_conj(fr_builder *b, fr_parts z)
{
    return (fr_parts){z.re, neg(b, z.im)};
}

fr_parts fr__complex_round(fr_builder *b, fr_parts z)
{
    return (fr_parts){fr__unary(b, FR_OP_RINT, z.re), fr__unary(b, FR_OP_RINT, z.im)};
}

fr_parts fr__complex_sign(fr_builder *b, fr_parts z)
{
    z = scaled(b, z, safe_scale(b, z));
    fr_node *length = fr__complex_abs(b, z);
    fr_node *is_zero = is(b, length, 0);
    length = choose(b, fr__complex_isnan(b, z), constant(b, length, NAN), length);
    /* An infinity in one part alone still has a direction. */
    fr_node *along_re = both(b, is_infinite(b, z.re), is_finite(b, z.im));
    fr_node *along_im = both(b, is_infinite(b, z.im), is_finite(b, z.re));
    fr_node *re = choose(b, along_re, signed_like(b, 1, z.re), divide(b, z.re, length));
    fr_node *im = choose(b, along_im, signed_like(b, 1, z.im), divide(b, z.im, length));
    return (fr_parts){constant_if(b, is_zero, 0, re), constant_if(b, is_zero, 0, im)};
}

/* The root's larger part is sqrt((|x| + |z|) / 2), and the product of its parts is y / 2. */
fr_parts fr__complex_sqrt(fr_builder *b, fr_parts z)
{
    /* Even powers of two keep the sum from overflowing, and subnormal numbers' digits. */
    fr_node *is_small = is_below(b, larger_part(b, z), 1);
    fr_parts s = scaled(b, z, constant_if(b, is_small, 0x1p56, constant(b, z.re, 0.25)));
    fr_node *mean = times(b, add(b, absolute(b, s.re), fr__complex_abs(b, s)), 0.5);
    fr_node *major = mul(b, fr__unary(b, FR_OP_SQRT, mean),
                         constant_if(b, is_small, 0x1p-28, constant(b, z.re, 2)));
    fr_node *minor = divide(b, absolute(b, z.im), times(b, major, 2));
    minor = constant_if(b, is(b, major, 0), 0, minor);

    fr_node *is_left = is_below(b, z.re, 0), *is_endless = is_infinite(b, z.im);
    fr_node *re = constant_if(b, is_endless, INFINITY, choose(b, is_left, minor, major));
    fr_node *im = constant_if(b, is_endless, INFINITY, choose(b, is_left, major, minor));
    return (fr_parts){re, with_sign(b, im, z.im)};
}
