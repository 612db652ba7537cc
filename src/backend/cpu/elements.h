/* What each operation does to one element, stated once for the scalar steps and the SIMD loops.
 * Expressions avoid branches, so that compilers vectorise them. */
#ifndef FR_BACKEND_CPU_ELEMENTS_H
#define FR_BACKEND_CPU_ELEMENTS_H

#include "backend/cpu/maths64.h"

/* A bool is a mask, all ones or zero, as wide as the commonest type. */
typedef uint32_t fr_BOOL;
typedef int8_t fr_INT8;
typedef int16_t fr_INT16;
typedef int32_t fr_INT32;
typedef int64_t fr_INT64;
typedef uint8_t fr_UINT8;
typedef uint16_t fr_UINT16;
typedef uint32_t fr_UINT32;
typedef uint64_t fr_UINT64;
typedef float fr_FLOAT32;
typedef double fr_FLOAT64;

#define FR_MASK(condition) (0u - (uint32_t)(condition))

/* Functions of float##n, whose C names end in `f` and whose significand has `digits` places after
 * the point. Adding and subtracting 2^digits rounds to an integer on every SIMD level. Two
 * comparisons that disagree only for zeros and NaN let the bits decide those. */
#define FR_FLOAT_FUNCTIONS(n, f, digits)                                              \
    FR_INLINE fr_FLOAT##n fr__rint##n(fr_FLOAT##n x)                                  \
    {                                                                                 \
        fr_FLOAT##n size = fabs##f(x), big = (fr_FLOAT##n)(1ull << (digits));         \
        return copysign##f(fr__pick##n(size < big, size + big - big, size), x);       \
    }                                                                                 \
    FR_INLINE fr_FLOAT##n fr__floor##n(fr_FLOAT##n x)                                 \
    {                                                                                 \
        fr_FLOAT##n nearest = fr__rint##n(x);                                         \
        return nearest - fr__pick##n(nearest > x, 1, 0);                              \
    }                                                                                 \
    FR_INLINE fr_FLOAT##n fr__min##n(fr_FLOAT##n x, fr_FLOAT##n y)                    \
    {                                                                                 \
        return fr__float##n(fr__bits##n(x < y ? x : y) | fr__bits##n(y < x ? y : x)); \
    }                                                                                 \
    FR_INLINE fr_FLOAT##n fr__max##n(fr_FLOAT##n x, fr_FLOAT##n y)                    \
    {                                                                                 \
        fr_UINT##n a = fr__bits##n(x > y ? x : y), b = fr__bits##n(y > x ? y : x);    \
        return fr__float##n((a | b) ^ ((a ^ b) & fr__bits##n((fr_FLOAT##n)(-0.0))));  \
    }

FR_FLOAT_FUNCTIONS(32, f, 23)
FR_FLOAT_FUNCTIONS(64, , 52)

FR_INLINE uint64_t fr__power(uint64_t x, uint64_t y)
{
    uint64_t result = 1;
    for (; y; y >>= 1, x *= x)
        if (y & 1) result *= x;
    return result;
}

FR_INLINE uint64_t fr__signed_power(int64_t x, int64_t y)
{
    if (y >= 0) return fr__power((uint64_t)x, (uint64_t)y);
    return x == 1 || x == -1 ? fr__power((uint64_t)x, (uint64_t)y & 1) : 0;
}

FR_INLINE uint64_t fr__quotient64(int64_t x, int64_t y)
{
    return y == 0 ? 0 : y == -1 ? 0 - (uint64_t)x : (uint64_t)(x / y);
}

/* Exact in float64, which has SIMD division where integers have none. */
FR_INLINE uint64_t fr__quotient32(int32_t x, int32_t y)
{
    uint32_t by_zero = FR_MASK(y == 0), overflows = FR_MASK(x == INT32_MIN) & FR_MASK(y == -1);
    int32_t divisor = (int32_t)((uint32_t)y - by_zero - 2 * overflows);
    return (uint32_t)(int32_t)((double)x / divisor) & ~by_zero;
}

/* These two match the processors' own conversions, NaN payloads included. */
FR_INLINE float fr__from_half(uint16_t half)
{
    int32_t size = half & 0x7fff;
    uint32_t normal = ((uint32_t)size << 13) + (112u << 23);
    normal |= (FR_MASK(size >= 0x7c00) & 0x7f800000) | (FR_MASK(size > 0x7c00) & 0x00400000);
    float magnitude = fr__pick32(size < 0x400, (float)size * 0x1p-24f, fr__float32(normal));
    return fr__float32(fr__bits32(magnitude) | (uint32_t)(half & 0x8000) << 16);
}

FR_INLINE uint16_t fr__to_half(float x)
{
    uint32_t size = fr__bits32(x) & 0x7fffffff;
    uint32_t normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    /* Next to one half, float32 has the spacing of float16's subnormals. */
    uint32_t subnormal = fr__bits32(fr__float32(size) + 0.5f) - fr__bits32(0.5f);
    uint32_t special = 0x7c00 | (FR_MASK(size > 0x7f800000) & (0x200 | (size >> 13 & 0x3ff)));
    uint32_t is_small = FR_MASK(size < 113u << 23), is_large = FR_MASK(size >= 143u << 23);
    uint32_t half =
        (subnormal & is_small) | (special & is_large) | (normal & ~(is_small | is_large));
    return (uint16_t)(half | (fr__bits32(x) >> 16 & 0x8000));
}

/* Rows are KIND(operation, operands' type, result's type, expression of x, y and z), where KIND is
 *   UNARY, BINARY, TERNARY   by the number of operands;
 *   CHEAP                    binary, and so quick that a scalar operand deserves its own loop;
 *   FOLDING                  cheap, and able to combine a team;
 *   GUARDED                  unary; a condition follows, and a quicker way for when that holds;
 *   CHOICE                   ternary, with a bool for x;
 *   HALF                     unary, and an instruction on some processors.
 * A type with no row for an operation uses that of the unsigned type of its size. */

/* W is the unsigned type that C computes in without overflow. */
#define FR_UNSIGNED_ROWS(T, W, n)                                  \
    UNARY(NEG, T, T, 0 - (W)x)                                     \
    UNARY(ABS, T, T, x)                                            \
    UNARY(NOT, T, T, ~(W)x)                                        \
    FOLDING(ADD, T, T, (W)x + y)                                   \
    CHEAP(SUB, T, T, (W)(x) - (y))                                 \
    FOLDING(MUL, T, T, (W)(x) * (y))                               \
    BINARY(DIV, T, T, y ? x / y : 0)                               \
    BINARY(REM, T, T, y ? x % y : 0)                               \
    BINARY(POW, T, T, fr__power(x, y))                             \
    FOLDING(AND, T, T, (x) & (y))                                  \
    FOLDING(OR, T, T, x | y)                                       \
    CHEAP(XOR, T, T, x ^ y)                                        \
    CHEAP(SHL, T, T, ((W)x << (y & ((n)-1))) & (0 - (W)(y < (n)))) \
    CHEAP(SHR, T, T, ((W)x >> (y & ((n)-1))) & (0 - (W)(y < (n)))) \
    FOLDING(MIN, T, T, x < y ? x : y)                              \
    FOLDING(MAX, T, T, x > y ? x : y)                              \
    CHOICE(SELECT, T, T, z ^ ((y ^ z) & (W)(int32_t)x))            \
    FR_EQUALITY_ROWS(T)                                            \
    FR_ORDER_ROWS(T)

#define FR_SIGNED_ROWS(T, W, n, quotient)                                      \
    UNARY(ABS, T, T, x < 0 ? 0 - (W)x : (W)x)                                  \
    BINARY(DIV, T, T, quotient(x, y))                                          \
    BINARY(REM, T, T, ((W)(x) - (W)quotient(x, y) * (W)y) & (0 - (W)(y != 0))) \
    BINARY(POW, T, T, fr__signed_power(x, y))                                  \
    CHEAP(SHR, T, T, x >> ((W)y < (n)-1 ? (W)y : (n)-1))                       \
    FOLDING(MIN, T, T, x < y ? x : y)                                          \
    FOLDING(MAX, T, T, x > y ? x : y)                                          \
    FR_ORDER_ROWS(T)

#define FR_EQUALITY_ROWS(T) CHEAP(EQ, T, BOOL, FR_MASK(x == y)) CHEAP(NE, T, BOOL, FR_MASK(x != y))
#define FR_ORDER_ROWS(T) CHEAP(LT, T, BOOL, FR_MASK(x < y)) CHEAP(LE, T, BOOL, FR_MASK(x <= y))

#define FR_FLOAT_ROWS(T, n, f)                                   \
    UNARY(NEG, T, T, -x)                                         \
    UNARY(ABS, T, T, fabs##f(x))                                 \
    UNARY(SQRT, T, T, sqrt##f(x))                                \
    UNARY(FLOOR, T, T, fr__floor##n(x))                          \
    UNARY(CEIL, T, T, copysign##f(fr__floor##n(-x), x))          \
    UNARY(TRUNC, T, T, copysign##f(fr__floor##n(fabs##f(x)), x)) \
    UNARY(RINT, T, T, fr__rint##n(x))                            \
    UNARY(EXPM1, T, T, fr__expm1_##n(x))                         \
    UNARY(TANH, T, T, fr__tanh_##n(x))                           \
    UNARY(ERF, T, T, fr__erf_##n(x))                             \
    UNARY(LOG1P, T, T, fr__log1p_##n(x))                         \
    UNARY(ASINH, T, T, asinh##f(x))                              \
    UNARY(ACOSH, T, T, acosh##f(x))                              \
    UNARY(ATANH, T, T, atanh##f(x))                              \
    FOLDING(ADD, T, T, x + y)                                    \
    CHEAP(SUB, T, T, x - y)                                      \
    FOLDING(MUL, T, T, (x) * (y))                                \
    CHEAP(DIV, T, T, x / y)                                      \
    BINARY(REM, T, T, fmod##f(x, y))                             \
    FOLDING(MIN, T, T, fr__min##n(x, y))                         \
    FOLDING(MAX, T, T, fr__max##n(x, y))                         \
    BINARY(COPYSIGN, T, T, copysign##f(x, y))                    \
    TERNARY(FMA, T, T, fma##f(x, y, z))                          \
    FR_EQUALITY_ROWS(T)                                          \
    FR_ORDER_ROWS(T)

#define FR_PERIODIC_ROW(op, T, own, library) \
    GUARDED(op, T, T, FR_IS_REDUCIBLE(x) ? own(x) : library(x), FR_IS_REDUCIBLE(x), own(x))
#define FR_IS_REDUCIBLE(x) (!(fabsf((float)(x)) > FR_TRIG_LIMIT))

#define FR_OPERATION_ROWS                                                         \
    FR_UNSIGNED_ROWS(UINT8, uint32_t, 8)                                          \
    FR_UNSIGNED_ROWS(UINT16, uint32_t, 16)                                        \
    FR_UNSIGNED_ROWS(UINT32, uint32_t, 32)                                        \
    FR_UNSIGNED_ROWS(UINT64, uint64_t, 64)                                        \
    FR_SIGNED_ROWS(INT8, uint32_t, 8, fr__quotient32)                             \
    FR_SIGNED_ROWS(INT16, uint32_t, 16, fr__quotient32)                           \
    FR_SIGNED_ROWS(INT32, uint32_t, 32, fr__quotient32)                           \
    FR_SIGNED_ROWS(INT64, uint64_t, 64, fr__quotient64)                           \
    FR_FLOAT_ROWS(FLOAT32, 32, f)                                                 \
    FR_FLOAT_ROWS(FLOAT64, 64, )                                                  \
    CHEAP(MULHI, UINT32, UINT32, (uint64_t)(x) * (y) >> 32)                       \
    GUARDED(EXP, FLOAT32, FLOAT32, fr__exp_32(x), fabsf(x) <= FR_QUICK_EXP_LIMIT, \
            fr__quick_exp(x))                                                     \
    GUARDED(LOG, FLOAT32, FLOAT32, fr__log_32(x), fr__is_positive_normal(x),      \
            fr__join_log(fr__split_normal_log(x)))                                \
    UNARY(LOG2, FLOAT32, FLOAT32, fr__log2_32(x))                                 \
    UNARY(LOG10, FLOAT32, FLOAT32, fr__log10_32(x))                               \
    UNARY(SINH, FLOAT32, FLOAT32, fr__sinh_32(x))                                 \
    UNARY(COSH, FLOAT32, FLOAT32, fr__cosh_32(x))                                 \
    FR_PERIODIC_ROW(SIN, FLOAT32, fr__sin_32, sinf)                               \
    FR_PERIODIC_ROW(COS, FLOAT32, fr__cos_32, cosf)                               \
    FR_PERIODIC_ROW(TAN, FLOAT32, fr__tan_32, tanf)                               \
    UNARY(ASIN, FLOAT32, FLOAT32, fr__asin_32(x))                                 \
    UNARY(ACOS, FLOAT32, FLOAT32, fr__acos_32(x))                                 \
    UNARY(ATAN, FLOAT32, FLOAT32, fr__atan2_32(x, 1))                             \
    BINARY(ATAN2, FLOAT32, FLOAT32, fr__atan2_32(x, y))                           \
    BINARY(HYPOT, FLOAT32, FLOAT32, fr__hypot_32(x, y))                           \
    BINARY(POW, FLOAT32, FLOAT32, fr__pow_32(x, y))                               \
    UNARY(EXP, FLOAT64, FLOAT64, fr__exp_64(x))                                   \
    UNARY(LOG, FLOAT64, FLOAT64, fr__log_64(x))                                   \
    UNARY(LOG2, FLOAT64, FLOAT64, log2(x))                                        \
    UNARY(LOG10, FLOAT64, FLOAT64, log10(x))                                      \
    UNARY(SINH, FLOAT64, FLOAT64, sinh(x))                                        \
    UNARY(COSH, FLOAT64, FLOAT64, cosh(x))                                        \
    FR_PERIODIC_ROW(SIN, FLOAT64, fr__sin_64, sin)                                \
    FR_PERIODIC_ROW(COS, FLOAT64, fr__cos_64, cos)                                \
    UNARY(TAN, FLOAT64, FLOAT64, tan(x))                                          \
    UNARY(ASIN, FLOAT64, FLOAT64, asin(x))                                        \
    UNARY(ACOS, FLOAT64, FLOAT64, acos(x))                                        \
    UNARY(ATAN, FLOAT64, FLOAT64, atan(x))                                        \
    BINARY(ATAN2, FLOAT64, FLOAT64, atan2(x, y))                                  \
    BINARY(HYPOT, FLOAT64, FLOAT64, hypot(x, y))                                  \
    BINARY(POW, FLOAT64, FLOAT64, pow(x, y))                                      \
    HALF(FROM_HALF, UINT16, FLOAT32, fr__from_half(x))                            \
    HALF(TO_HALF, FLOAT32, UINT16, fr__to_half(x))

/* Rows are CAST(from, to, expression of x). A signed result with no row uses the unsigned one's. */

#define FR_INTEGER_CASTS(T, value) \
    CAST(T, BOOL, FR_MASK(x != 0)) \
    CAST(T, UINT8, value)          \
    CAST(T, UINT16, value)         \
    CAST(T, UINT32, value)         \
    CAST(T, UINT64, value)         \
    CAST(T, FLOAT32, value)        \
    CAST(T, FLOAT64, value)

/* `least` and one more than `most` are exact in either float type. NaN fails every comparison. */
#define FR_SATURATING_CAST(n, T, least, most)                                        \
    CAST(FLOAT##n, T,                                                                \
         (fr_##T)fr__pick##n(x < FR_ABOVE(n, most),                                  \
                             fr__pick##n(x > (least), x, (fr_FLOAT##n)(least)), 0) | \
             ((most) & (0 - (fr_##T)(x >= FR_ABOVE(n, most)))))
#define FR_ABOVE(n, most) ((fr_FLOAT##n)(((most) >> 1) + 1) * 2)

#define FR_FLOAT_CASTS(n)                              \
    CAST(FLOAT##n, BOOL, FR_MASK(x != 0))              \
    FR_SATURATING_CAST(n, INT8, INT8_MIN, INT8_MAX)    \
    FR_SATURATING_CAST(n, INT16, INT16_MIN, INT16_MAX) \
    FR_SATURATING_CAST(n, INT32, INT32_MIN, INT32_MAX) \
    FR_SATURATING_CAST(n, INT64, INT64_MIN, INT64_MAX) \
    FR_SATURATING_CAST(n, UINT8, 0, UINT8_MAX)         \
    FR_SATURATING_CAST(n, UINT16, 0, UINT16_MAX)       \
    FR_SATURATING_CAST(n, UINT32, 0, UINT32_MAX)       \
    FR_SATURATING_CAST(n, UINT64, 0, UINT64_MAX)       \
    CAST(FLOAT##n, FLOAT32, x)                         \
    CAST(FLOAT##n, FLOAT64, x)

#define FR_CAST_ROWS                         \
    FR_INTEGER_CASTS(BOOL, (int32_t)(x & 1)) \
    FR_INTEGER_CASTS(INT8, x)                \
    FR_INTEGER_CASTS(INT16, x)               \
    FR_INTEGER_CASTS(INT32, x)               \
    FR_INTEGER_CASTS(INT64, x)               \
    FR_INTEGER_CASTS(UINT8, x)               \
    FR_INTEGER_CASTS(UINT16, x)              \
    FR_INTEGER_CASTS(UINT32, x)              \
    FR_INTEGER_CASTS(UINT64, x)              \
    FR_FLOAT_CASTS(32)                       \
    FR_FLOAT_CASTS(64)

#endif
