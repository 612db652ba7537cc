/* Complex functions, composed from real primitives. Special cases are those of the Array API
 * standard, which takes most from Annex G of C. */
#ifndef FR_OPS_COMPLEX_PARTS_H
#define FR_OPS_COMPLEX_PARTS_H

#include "graph/builder.h"

typedef struct {
    fr_node *re, *im;
} fr_parts;

static inline fr_parts fr__split(fr_builder *b, fr_node *z)
{
    return (fr_parts){fr__part(b, z, 0), fr__part(b, z, 1)};
}

static inline fr_node *fr__unsplit(fr_builder *b, fr_parts z)
{
    return fr__complex(b, z.re, z.im);
}

/* EQ or NE, on operands of any one type. */
static inline fr_node *fr__equality(fr_builder *b, fr_op op, fr_node *x, fr_node *y)
{
    if (!x || !fr__is_kind(x->dtype, FR_KIND_COMPLEX)) return fr__binary(b, op, x, y);
    fr_parts z = fr__split(b, x), w = fr__split(b, y);
    return fr__binary(b, op == FR_OP_EQ ? FR_OP_AND : FR_OP_OR, fr__binary(b, op, z.re, w.re),
                      fr__binary(b, op, z.im, w.im));
}

/* One operand of these may be real, with `im` NULL. It is not taken as having a zero imaginary
 * part, which would turn an infinity in the other into NaN. */
fr_parts fr__complex_add(fr_builder *b, fr_parts z, fr_parts w);
fr_parts fr__complex_subtract(fr_builder *b, fr_parts z, fr_parts w);
fr_parts fr__complex_multiply(fr_builder *b, fr_parts z, fr_parts w);
fr_parts fr__complex_divide(fr_builder *b, fr_parts z, fr_parts w);
fr_parts fr__complex_pow(fr_builder *b, fr_parts z, fr_parts w);

fr_node *fr__complex_abs(fr_builder *b, fr_parts z);
fr_node *fr__complex_isfinite(fr_builder *b, fr_parts z);
fr_node *fr__complex_isinf(fr_builder *b, fr_parts z);
fr_node *fr__complex_isnan(fr_builder *b, fr_parts z);

fr_parts fr__complex_negative(fr_builder *b, fr_parts z);
fr_parts fr__complex_conj(fr_builder *b, fr_parts z);
fr_parts fr__complex_round(fr_builder *b, fr_parts z);
fr_parts fr__complex_sign(fr_builder *b, fr_parts z);
fr_parts fr__complex_sqrt(fr_builder *b, fr_parts z);

fr_parts fr__complex_exp(fr_builder *b, fr_parts z);
fr_parts fr__complex_expm1(fr_builder *b, fr_parts z);
fr_parts fr__complex_sinh(fr_builder *b, fr_parts z);
fr_parts fr__complex_cosh(fr_builder *b, fr_parts z);
fr_parts fr__complex_tanh(fr_builder *b, fr_parts z);
fr_parts fr__complex_sin(fr_builder *b, fr_parts z);
fr_parts fr__complex_cos(fr_builder *b, fr_parts z);
fr_parts fr__complex_tan(fr_builder *b, fr_parts z);

fr_parts fr__complex_log(fr_builder *b, fr_parts z);
fr_parts fr__complex_log1p(fr_builder *b, fr_parts z);
fr_parts fr__complex_log2(fr_builder *b, fr_parts z);
fr_parts fr__complex_log10(fr_builder *b, fr_parts z);
fr_parts fr__complex_asin(fr_builder *b, fr_parts z);
fr_parts fr__complex_acos(fr_builder *b, fr_parts z);
fr_parts fr__complex_atan(fr_builder *b, fr_parts z);
fr_parts fr__complex_asinh(fr_builder *b, fr_parts z);
fr_parts fr__complex_acosh(fr_builder *b, fr_parts z);
fr_parts fr__complex_atanh(fr_builder *b, fr_parts z);

/* For an odd function f with f(conj z) = conj f(z), -i f(iz) is f with the parts swapped on the way
 * in and out. That turns sinh into sin, atanh into atan, and so on. */
static inline fr_parts fr__swap_parts(fr_parts z)
{
    return (fr_parts){z.im, z.re};
}

#endif
