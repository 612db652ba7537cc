/* Complex functions choose among formulas, and use |y| for y. Differentiating that would go wrong
 * on the axes, so they take the real function's rule. */
#include "ops/arithmetic.h"

#include "ops/complex_parts.h"
#include "ops/formula.h"

static fr_parts (*const of_one[FR_OP_COUNT])(fr_builder *b, fr_parts z) = {
    [FR_OP_NEG] = fr__complex_negative, [FR_OP_SQRT] = fr__complex_sqrt,
    [FR_OP_EXP] = fr__complex_exp,      [FR_OP_EXPM1] = fr__complex_expm1,
    [FR_OP_LOG] = fr__complex_log,      [FR_OP_LOG1P] = fr__complex_log1p,
    [FR_OP_LOG2] = fr__complex_log2,    [FR_OP_LOG10] = fr__complex_log10,
    [FR_OP_SIN] = fr__complex_sin,      [FR_OP_COS] = fr__complex_cos,
    [FR_OP_TAN] = fr__complex_tan,      [FR_OP_ASIN] = fr__complex_asin,
    [FR_OP_ACOS] = fr__complex_acos,    [FR_OP_ATAN] = fr__complex_atan,
    [FR_OP_SINH] = fr__complex_sinh,    [FR_OP_COSH] = fr__complex_cosh,
    [FR_OP_TANH] = fr__complex_tanh,    [FR_OP_ASINH] = fr__complex_asinh,
    [FR_OP_ACOSH] = fr__complex_acosh,  [FR_OP_ATANH] = fr__complex_atanh,
};

static fr_parts (*const of_two[FR_OP_COUNT])(fr_builder *b, fr_parts z, fr_parts w) = {
    [FR_OP_ADD] = fr__complex_add,      [FR_OP_SUB] = fr__complex_subtract,
    [FR_OP_MUL] = fr__complex_multiply, [FR_OP_DIV] = fr__complex_divide,
    [FR_OP_POW] = fr__complex_pow,
};

fr_node *fr__analytic(fr_builder *b, fr_op op, fr_node *x)
{
    if (!is_complex(x)) return fr__unary(b, op, x);
    fr_node *result = fr__unsplit(b, of_one[op](b, fr__split(b, x)));
    return op == FR_OP_NEG ? result : fr__with_rule(b, result, fr__arithmetic_tangent, x, NULL, op);
}

static fr_parts parts_of(fr_builder *b, fr_node *x)
{
    return is_complex(x) ? fr__split(b, x) : (fr_parts){x, NULL};
}

fr_node *fr__arithmetic(fr_builder *b, fr_op op, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    if (!is_complex(x) && !is_complex(y)) return fr__binary(b, op, x, y);
    fr_parts z = parts_of(b, x), w = parts_of(b, y);
    if (b->error) return NULL;
    fr_node *result = fr__unsplit(b, of_two[op](b, z, w));
    bool is_plain = op != FR_OP_POW && (op != FR_OP_DIV || !is_complex(y));
    return is_plain ? result : fr__with_rule(b, result, fr__arithmetic_tangent, x, y, op);
}

fr_node *fr__conj(fr_builder *b, fr_node *x)
{
    return is_complex(x) ? fr__unsplit(b, fr__complex_conj(b, fr__split(b, x))) : x;
}

fr_node *fr__real_part(fr_builder *b, fr_node *x)
{
    return is_complex(x) ? fr__part(b, x, 0) : x;
}
