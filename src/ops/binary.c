/* Arithmetic on two arrays, a row each. */
#include "ops/arithmetic.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/real.h"

#include <ferrule/elementwise.h>

typedef struct {
    const char *name;
    unsigned takes;  /* The kinds of promoted type. */
    bool is_inexact; /* Integers and bools give float32. */
    fr_op on_bools;  /* Without this, two bools count as int8. */
    fr_op op;        /* A primitive; or else a function, for real operands. */
    fr_node *(*on_real)(fr_builder *b, fr_node *x, fr_node *y);
    /* A cheaper way for some operands, not yet converted to `dtype`; or NULL, without failing. */
    fr_node *(*shortcut)(fr_builder *b, fr_node *x, fr_node *y, fr_dtype dtype);
} binary_rule;

static fr_dtype result_type(fr_builder *b, const binary_rule *rule, const fr_node *x,
                            const fr_node *y)
{
    /* Integers that are converted at once need no common type of their own. */
    if (rule->is_inexact && !fr__is_kind(x->dtype, FR_KIND_INEXACT) &&
        !fr__is_kind(y->dtype, FR_KIND_INEXACT))
        return FR_FLOAT32;
    fr_dtype dtype = x->dtype == y->dtype ? x->dtype : fr__common_type(b, x, y);
    if (!dtype || !fr__check_kind(b, dtype, rule->takes, "operands")) return FR_DTYPE_DEFAULT;
    return dtype == FR_BOOL && !rule->on_bools ? FR_INT8 : dtype;
}

/* A real operand stays real. */
static fr_node *in_precision_of(fr_builder *b, fr_node *x, fr_dtype complex_type)
{
    return fr__convert(b, x, is_complex(x) ? complex_type : fr__dtypes[complex_type].part);
}

static fr_node *binary(fr_builder *b, const binary_rule *rule, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    fr_dtype dtype = result_type(b, rule, x, y);
    if (!dtype) return NULL;
    fr_node *quick = rule->shortcut ? rule->shortcut(b, x, y, dtype) : NULL;
    if (quick) return quick;

    if (fr__is_kind(dtype, FR_KIND_COMPLEX))
        return fr__arithmetic(b, rule->op, in_precision_of(b, x, dtype),
                              in_precision_of(b, y, dtype));
    fr_op op = dtype == FR_BOOL ? rule->on_bools : rule->op;
    /* A primitive takes an untyped scalar as it is, if its default type is the one wanted. */
    if (op && x->dtype == dtype && y->dtype == dtype) return fr__binary(b, op, x, y);
    x = fr__convert(b, x, dtype);
    y = fr__convert(b, y, dtype);
    if (!x || !y) return NULL;
    return op ? fr__binary(b, op, x, y) : rule->on_real(b, x, y);
}

static fr_array call_binary(fr_scope scope, const binary_rule *rule, fr_array left, fr_array right)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, rule->name);
    fr_node *x = fr__operand(&call, left);
    fr_node *y = fr__operand(&call, right);
    return fr__call_end(&call, binary(b, rule, x, y));
}

/* The common untyped exponents, for which there are faster and correctly rounded ways. */
static fr_node *simple_power(fr_builder *b, fr_node *x, fr_node *y, fr_dtype dtype)
{
    static const struct {
        double exponent;
        unsigned kinds;
        fr_node *(*raise)(fr_builder *b, fr_node *x);
    } powers[] = {
        {2, FR_KIND_NUMBER, fr__square},
        {-1, FR_KIND_INEXACT, fr__reciprocal},
        {0.5, FR_KIND_INEXACT, fr__half_power},
    };
    if (!fr__is_untyped(y) || !fr__is_kind(y->dtype, FR_KIND_SIGNED | FR_KIND_FLOAT)) return NULL;
    double exponent = y->number.kind == FR_KIND_FLOAT ? y->number.real : (double)y->number.integer;
    if (exponent == 1) return fr__convert(b, x, dtype);

    for (size_t i = 0; i < FR_COUNT(powers); i++) {
        if (powers[i].exponent != exponent || !fr__is_kind(dtype, powers[i].kinds)) continue;
        fr_node *base = fr__convert(b, x, dtype);
        return base ? powers[i].raise(b, base) : NULL;
    }
    return NULL;
}

#define BINARY(function, kinds, ...)                                                        \
    fr_array fr_##function(fr_scope scope, fr_array a, fr_array b)                          \
    {                                                                                       \
        static const binary_rule rule = {.name = #function, .takes = (kinds), __VA_ARGS__}; \
        return call_binary(scope, &rule, a, b);                                             \
    }

BINARY(add, FR_KIND_ANY, .on_bools = FR_OP_OR, .op = FR_OP_ADD)
BINARY(subtract, FR_KIND_NUMBER, .op = FR_OP_SUB)
BINARY(multiply, FR_KIND_ANY, .on_bools = FR_OP_AND, .op = FR_OP_MUL)
BINARY(divide, FR_KIND_ANY, .is_inexact = true, .op = FR_OP_DIV)
BINARY(floor_divide, FR_ON_ALL, .on_real = fr__floor_divide)
BINARY(remainder, FR_ON_ALL, .on_real = fr__remainder)
BINARY(pow, FR_KIND_ANY, .op = FR_OP_POW, .shortcut = simple_power)
BINARY(maximum, FR_ON_ALL, .on_bools = FR_OP_OR, .op = FR_OP_MAX)
BINARY(minimum, FR_ON_ALL, .on_bools = FR_OP_AND, .op = FR_OP_MIN)

BINARY(atan2, FR_ON_ALL, .is_inexact = true, .op = FR_OP_ATAN2)
BINARY(hypot, FR_ON_ALL, .is_inexact = true, .op = FR_OP_HYPOT)
BINARY(copysign, FR_ON_ALL, .is_inexact = true, .op = FR_OP_COPYSIGN)
BINARY(logaddexp, FR_ON_ALL, .is_inexact = true, .on_real = fr__logaddexp)
BINARY(nextafter, FR_ON_ALL, .is_inexact = true, .on_real = fr__nextafter)

BINARY(bitwise_and, FR_ON_BITS, .on_bools = FR_OP_AND, .op = FR_OP_AND)
BINARY(bitwise_or, FR_ON_BITS, .on_bools = FR_OP_OR, .op = FR_OP_OR)
BINARY(bitwise_xor, FR_ON_BITS, .on_bools = FR_OP_XOR, .op = FR_OP_XOR)
BINARY(bitwise_left_shift, FR_ON_BITS, .op = FR_OP_SHL)
BINARY(bitwise_right_shift, FR_ON_BITS, .op = FR_OP_SHR)
