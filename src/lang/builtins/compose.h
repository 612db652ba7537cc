/* Short names for the arithmetic that built-in functions are composed from. */
#ifndef FR_LANG_BUILTINS_COMPOSE_H
#define FR_LANG_BUILTINS_COMPOSE_H

#include "lang/builtins/table.h"

#include <math.h>

#define FR_UNARY(name, op)                                    \
    static inline fr_value name(fr_ir_builder *b, fr_value x) \
    {                                                         \
        return fr__ir_unary(b, FR_OP_##op, x);                \
    }
FR_UNARY(negated, NEG)
FR_UNARY(magnitude, ABS)
FR_UNARY(inverted, NOT)
#undef FR_UNARY

#define FR_BINARY(name, op)                                               \
    static inline fr_value name(fr_ir_builder *b, fr_value x, fr_value y) \
    {                                                                     \
        return fr__ir_binary(b, FR_OP_##op, x, y);                        \
    }
FR_BINARY(plus, ADD)
FR_BINARY(minus, SUB)
FR_BINARY(times, MUL)
FR_BINARY(over, DIV)
FR_BINARY(with_sign, COPYSIGN)
FR_BINARY(both, AND)
FR_BINARY(either, OR)
FR_BINARY(differing, XOR)
FR_BINARY(is_equal, EQ)
FR_BINARY(is_unequal, NE)
FR_BINARY(is_less, LT)
FR_BINARY(is_at_most, LE)
#undef FR_BINARY

static inline int width_of(fr_dtype dtype)
{
    return 8 * fr__dtypes[dtype].size;
}

static inline bool is_signed(fr_dtype dtype)
{
    return fr__is_kind(dtype, FR_KIND_SIGNED);
}

static inline bool is_float(fr_dtype dtype)
{
    return fr__is_kind(dtype, FR_KIND_FLOAT);
}

static inline fr_dtype unsigned_like(fr_dtype dtype)
{
    return fr__integer_of_width(width_of(dtype), false);
}

static inline fr_dtype signed_like(fr_dtype dtype)
{
    return fr__integer_of_width(width_of(dtype), true);
}

/* How a float32 or a float64 is encoded. */
static inline int fraction_bits(fr_dtype dtype)
{
    return dtype == FR_FLOAT64 ? 52 : 23;
}

static inline int exponent_bias(fr_dtype dtype)
{
    return dtype == FR_FLOAT64 ? 1023 : 127;
}

static inline double least_normal(fr_dtype dtype)
{
    return ldexp(1, 1 - exponent_bias(dtype));
}

/* A constant of the float x's type. */
fr_value fr__real_like(fr_ir_builder *b, fr_value x, double value);

/* The float x with the constant y. */
fr_value fr__with_real(fr_ir_builder *b, fr_op op, fr_value x, double y);

/* The bits of any number, as a signed integer. */
fr_value fr__bits_of(fr_ir_builder *b, fr_value x);

fr_value fr__has_top_bit(fr_ir_builder *b, fr_value x);
fr_value fr__is_infinite(fr_ir_builder *b, fr_value x);

/* MIN or MAX of any numbers. A NaN gives way to the other operand. */
fr_value fr__extreme(fr_ir_builder *b, fr_op op, fr_value x, fr_value y);

/* The integer x, kept between two constants. */
fr_value fr__clamped(fr_ir_builder *b, fr_value x, int64_t least, int64_t greatest);

/* The nearest value of the integer type `to`, for an integer of the type `from`. */
fr_value fr__saturated(fr_ir_builder *b, fr_dtype to, fr_dtype from, fr_value x);

/* The float16 encoding of a float32 or float64, rounded once. */
fr_value fr__rounded_to_half(fr_ir_builder *b, fr_value x, fr_rounding rounding);

static inline void add_fence(fr_ir_builder *b)
{
    fr__ir_add(b, (fr_instruction){.op = FR_OP_FENCE});
}

/* The items in a group. */
static inline int64_t group_items(const fr_codegen *g)
{
    const uint32_t *group = g->request->group;
    return (int64_t)group[0] * group[1] * group[2];
}

#endif
