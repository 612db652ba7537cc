/* Elementwise functions of one array, a row each. */
#include "ops/arithmetic.h"
#include "ops/call.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/real.h"

#include <ferrule/elementwise.h>

typedef struct {
    const char *name;
    unsigned takes;    /* The kinds of operand. */
    unsigned keeps;    /* The kinds that are their own result. */
    fr_dtype exact_as; /* What integers and bools are converted to first, if anything. */
    fr_dtype bool_as;  /* The same for bools alone. */
    fr_op op;          /* A primitive, or else a function. */
    fr_node *(*compose)(fr_builder *b, fr_node *x);
    /* One of these two, if complex operands need a function of their own. */
    fr_parts (*on_complex)(fr_builder *b, fr_parts z);
    fr_node *(*of_complex)(fr_builder *b, fr_parts z);
} unary_rule;

static fr_node *unary(fr_builder *b, const unary_rule *rule, fr_node *x)
{
    if (!x || !fr__check_kind(b, x->dtype, rule->takes, "operands")) return NULL;
    fr_dtype dtype = x->dtype;
    if (rule->exact_as && !fr__is_kind(dtype, FR_KIND_INEXACT)) dtype = rule->exact_as;
    if (rule->bool_as && dtype == FR_BOOL) dtype = rule->bool_as;
    x = fr__astype(b, x, dtype);

    if (!x || fr__is_kind(dtype, rule->keeps)) return x;
    if (!is_complex(x)) return rule->op ? fr__unary(b, rule->op, x) : rule->compose(b, x);
    if (rule->on_complex) return fr__unsplit(b, rule->on_complex(b, fr__split(b, x)));
    if (rule->of_complex) return rule->of_complex(b, fr__split(b, x));
    return rule->op ? fr__analytic(b, rule->op, x) : rule->compose(b, x);
}

static fr_array call_unary(fr_scope scope, const unary_rule *rule, fr_array x)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, rule->name);
    return fr__call_end(&call, unary(b, rule, fr__operand(&call, x)));
}

static fr_node *real_part(fr_builder *b, fr_parts z)
{
    (void)b;
    return z.re;
}

static fr_node *imaginary_part(fr_builder *b, fr_parts z)
{
    (void)b;
    return z.im;
}

static fr_node *no_imaginary_part(fr_builder *b, fr_node *x)
{
    return zeros_like(b, x);
}

#define UNARY(function, kinds, ...)                                                        \
    fr_array fr_##function(fr_scope scope, fr_array x)                                     \
    {                                                                                      \
        static const unary_rule rule = {.name = #function, .takes = (kinds), __VA_ARGS__}; \
        return call_unary(scope, &rule, x);                                                \
    }

/* A function of analysis, whose result is never an integer. */
#define ANALYTIC(function, primitive) \
    UNARY(function, FR_KIND_ANY, .exact_as = FR_FLOAT32, .op = (primitive))

UNARY(negative, FR_KIND_NUMBER, .op = FR_OP_NEG)
UNARY(positive, FR_KIND_NUMBER, .keeps = FR_KIND_NUMBER)
UNARY(abs, FR_KIND_ANY, .keeps = FR_KIND_BOOL | FR_KIND_UNSIGNED, .op = FR_OP_ABS,
      .of_complex = fr__complex_abs)
UNARY(sign, FR_KIND_NUMBER, .compose = fr__sign, .on_complex = fr__complex_sign)
UNARY(square, FR_KIND_ANY, .bool_as = FR_INT8, .compose = fr__square)
UNARY(reciprocal, FR_KIND_ANY, .exact_as = FR_FLOAT32, .compose = fr__reciprocal)

ANALYTIC(sqrt, FR_OP_SQRT)
ANALYTIC(exp, FR_OP_EXP)
ANALYTIC(expm1, FR_OP_EXPM1)
ANALYTIC(log, FR_OP_LOG)
ANALYTIC(log1p, FR_OP_LOG1P)
ANALYTIC(log2, FR_OP_LOG2)
ANALYTIC(log10, FR_OP_LOG10)
ANALYTIC(sin, FR_OP_SIN)
ANALYTIC(cos, FR_OP_COS)
ANALYTIC(tan, FR_OP_TAN)
ANALYTIC(asin, FR_OP_ASIN)
ANALYTIC(acos, FR_OP_ACOS)
ANALYTIC(atan, FR_OP_ATAN)
ANALYTIC(sinh, FR_OP_SINH)
ANALYTIC(cosh, FR_OP_COSH)
ANALYTIC(tanh, FR_OP_TANH)
ANALYTIC(asinh, FR_OP_ASINH)
ANALYTIC(acosh, FR_OP_ACOSH)
ANALYTIC(atanh, FR_OP_ATANH)

UNARY(erf, FR_ON_ALL, .exact_as = FR_FLOAT32, .op = FR_OP_ERF)
UNARY(sigmoid, FR_ON_ALL, .exact_as = FR_FLOAT32, .compose = fr__sigmoid)
UNARY(rsqrt, FR_KIND_ANY, .exact_as = FR_FLOAT32, .compose = fr__rsqrt)

UNARY(floor, FR_ON_ALL, .keeps = FR_ON_BITS, .op = FR_OP_FLOOR)
UNARY(ceil, FR_ON_ALL, .keeps = FR_ON_BITS, .op = FR_OP_CEIL)
UNARY(trunc, FR_ON_ALL, .keeps = FR_ON_BITS, .op = FR_OP_TRUNC)
UNARY(round, FR_KIND_ANY, .keeps = FR_ON_BITS, .op = FR_OP_RINT, .on_complex = fr__complex_round)

UNARY(isfinite, FR_KIND_ANY, .exact_as = FR_FLOAT32, .compose = is_finite,
      .of_complex = fr__complex_isfinite)
UNARY(isinf, FR_KIND_ANY, .exact_as = FR_FLOAT32, .compose = is_infinite,
      .of_complex = fr__complex_isinf)
UNARY(isnan, FR_KIND_ANY, .compose = is_nan, .of_complex = fr__complex_isnan)
UNARY(signbit, FR_ON_ALL, .exact_as = FR_FLOAT32, .compose = fr__signbit)

UNARY(real, FR_KIND_ANY, .keeps = FR_ON_ALL, .of_complex = real_part)
UNARY(imag, FR_KIND_ANY, .compose = no_imaginary_part, .of_complex = imaginary_part)
UNARY(conj, FR_KIND_ANY, .keeps = FR_ON_ALL, .on_complex = fr__complex_conj)

UNARY(bitwise_invert, FR_ON_BITS, .op = FR_OP_NOT)

fr_array fr_astype(fr_scope scope, fr_array x, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "astype");
    fr_node *node = fr__operand(&call, x);
    return fr__call_end(&call, fr__check_dtype(b, dtype) ? fr__astype(b, node, dtype) : NULL);
}
