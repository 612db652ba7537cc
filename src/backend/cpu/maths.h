/* Elementary functions of float32, without branches or tables, so that loops over them vectorise.
 * They give the same bits on every processor provided that the compiler does not contract
 * multiplications and additions of its own accord. maths64.h has those that compute in float64.
 *
 * They have C's special cases, handle subnormals, and err by less than 2 ulp. Each polynomial is a
 * minimax fit for relative error over the interval where it is used, with its coefficients rounded
 * in turn. */
#ifndef FR_BACKEND_CPU_MATHS_H
#define FR_BACKEND_CPU_MATHS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define FR_INLINE static inline __attribute__((always_inline, unused))

/* fr__pick is `condition ? x : y` on the bits. Given the operator itself, compilers move arithmetic
 * into its branches, and then refuse to vectorise what might raise an exception. */
#define FR_BIT_FUNCTIONS(T, n)                                                   \
    FR_INLINE uint##n##_t fr__bits##n(T x)                                       \
    {                                                                            \
        uint##n##_t bits;                                                        \
        memcpy(&bits, &x, sizeof bits);                                          \
        return bits;                                                             \
    }                                                                            \
    FR_INLINE T fr__float##n(uint##n##_t bits)                                   \
    {                                                                            \
        T x;                                                                     \
        memcpy(&x, &bits, sizeof x);                                             \
        return x;                                                                \
    }                                                                            \
    FR_INLINE T fr__pick##n(int condition, T x, T y)                             \
    {                                                                            \
        uint##n##_t mask = 0 - (uint##n##_t)(condition != 0);                    \
        return fr__float##n((fr__bits##n(x) & mask) | (fr__bits##n(y) & ~mask)); \
    }

FR_BIT_FUNCTIONS(float, 32)
FR_BIT_FUNCTIONS(double, 64)

/* Adding one of these rounds to an integer, and leaves that in the sum's low bits. */
#define FR_ROUNDER_32 0x1.8p23f

/* The high parts are short enough that their products with an exponent are exact. */
#define FR_LN2_HIGH_32 0x1.62e4p-1f
#define FR_LN2_LOW_32 1.4286068e-6f
#define FR_LOG2_E 1.4426950408889634

/* x y + z, rounded once. An includer whose functions have the instruction only by an attribute
 * defines FR_HAS_FMA. Without it, libm's fmaf is very slow. Rounding to float64 first gives the
 * same, unless that lands halfway between two float32, or among the subnormal ones. */
FR_INLINE float fr__fma(float x, float y, float z)
{
#if defined(FR_HAS_FMA) || defined(__FMA__) || defined(__aarch64__) || defined(__FP_FAST_FMAF)
    return fmaf(x, y, z);
#else
    double sum = (double)x * y + z;
    uint64_t size = fr__bits64(sum) << 1;
    int is_halfway = (uint32_t)size << 2 == 1u << 31, is_tiny = size - 1 < fr__bits64(0x1p-126)
                                                                               << 1;
    return __builtin_expect(is_halfway || is_tiny, 0) ? fmaf(x, y, z) : (float)sum;
#endif
}

/* c0 + x (c1 + x (c2 + ...)) */
#define FR_POLY_1(x, c0, c1) fr__fma(x, c1, c0)
#define FR_POLY_2(x, c0, ...) fr__fma(x, FR_POLY_1(x, __VA_ARGS__), c0)
#define FR_POLY_3(x, c0, ...) fr__fma(x, FR_POLY_2(x, __VA_ARGS__), c0)
#define FR_POLY_4(x, c0, ...) fr__fma(x, FR_POLY_3(x, __VA_ARGS__), c0)
#define FR_POLY_5(x, c0, ...) fr__fma(x, FR_POLY_4(x, __VA_ARGS__), c0)
#define FR_POLY_6(x, c0, ...) fr__fma(x, FR_POLY_5(x, __VA_ARGS__), c0)

/* For a positive `most`. It is one instruction, but need not keep a NaN. */
FR_INLINE float fr__at_most(float x, float most)
{
    int32_t bits = (int32_t)fr__bits32(x), limit = (int32_t)fr__bits32(most);
    return fr__float32((uint32_t)(bits < limit ? bits : limit));
}

/* exp(x) = 2^k exp(r) */
typedef struct {
    uint32_t biased;  /* k + bias, in the low bits. */
    float k, high, r; /* r is high - k FR_LN2_LOW_32, and high is exact. */
} fr_exp_parts;

FR_INLINE fr_exp_parts fr__exp_parts(float x, float rounded, float rounder)
{
    float k = rounded - rounder, high = fr__fma(k, -FR_LN2_HIGH_32, x);
    return (fr_exp_parts){fr__bits32(rounded), k, high, fr__fma(k, -FR_LN2_LOW_32, high)};
}

/* With |r| <= ln(2) / 2, unless k has stopped at `most`. */
FR_INLINE fr_exp_parts fr__split_exp(float x, float bias, float most)
{
    float rounder = FR_ROUNDER_32 + bias, rounded = fr__fma(x, (float)FR_LOG2_E, rounder);
    return fr__exp_parts(x, fr__at_most(rounded, rounder + most), rounder);
}

/* 2^(biased - 127) */
FR_INLINE float fr__two_to(uint32_t biased)
{
    return fr__float32(biased << 23);
}

/* For |r| <= 0.3468. */
FR_INLINE float fr__exp_near_zero(float r)
{
    return FR_POLY_6(r, 1, 1, 0.49999994f, 0.16666521f, 0.041668266f, 0.008368675f, 0.0013820612f);
}

/* 2^shift exp(x), for x >= -104. Two factors reach subnormals and overflow with one rounding. */
FR_INLINE float fr__shifted_exp(float x, float shift)
{
    fr_exp_parts parts = fr__split_exp(x, 2 * 127 + shift, 130);
    uint32_t half = parts.biased >> 1;
    return fr__exp_near_zero(parts.r) * fr__two_to(half) * fr__two_to(parts.biased - half);
}

/* Zero is chosen rather than reached by underflow, which is slow on many processors. */
FR_INLINE float fr__exp_32(float x)
{
    uint32_t kept = (uint32_t)(x < -104) - 1;
    float bounded = fr__float32(fr__bits32(x) & kept);
    return fr__float32(fr__bits32(fr__shifted_exp(bounded, 0)) & kept);
}

/* The same bits, where they are those of a normal number. */
#define FR_QUICK_EXP_LIMIT 87

FR_INLINE float fr__quick_exp(float x)
{
    float rounded = fr__fma(x, (float)FR_LOG2_E, FR_ROUNDER_32);
    fr_exp_parts parts = fr__exp_parts(x, rounded, FR_ROUNDER_32);
    return fr__float32(fr__bits32(fr__exp_near_zero(parts.r)) + (parts.biased << 23));
}

/* The terms that cancel are exact, and are added first. Everything is halved until the end, because
 * 2^k can overflow where the result does not. */
FR_INLINE float fr__expm1_32(float x)
{
    fr_exp_parts parts = fr__split_exp(fr__pick32(x < -20, -20, x), 127 - 1, 128);
    float r = parts.r, scale = fr__two_to(parts.biased);
    float p =
        FR_POLY_5(r, 0.5f, 0.16666666f, 0.041666493f, 0.008333544f, 0.0013932334f, 0.00019763359f);
    float rest = fr__fma(r * r, p, parts.k * -FR_LN2_LOW_32);
    float half = fr__fma(scale, rest, fr__fma(scale, parts.high, scale - 0.5f));
    return fr__pick32(fabsf(x) < 0x1p-25f, x, half + half);
}

FR_INLINE float fr__cosh_32(float x)
{
    float half = fr__shifted_exp(fabsf(x), -1);
    return half + 0.25f / half;
}

FR_INLINE float fr__sinh_32(float x)
{
    float size = fabsf(x), z = x * x, half = fr__shifted_exp(size, -1);
    float p = FR_POLY_3(z, 0.16666667f, 0.008333311f, 0.00019842635f, 2.783925e-06f);
    return copysignf(fr__pick32(size < 1, fr__fma(size * z, p, size), half - 0.25f / half), x);
}

/* Away from 0 it is (d - 2) / d, where d = exp(2 |x|) + 1 is rounded once. An error in d matters
 * less and less, so a short reduction and polynomial will do. */
FR_INLINE float fr__tanh_32(float x)
{
    float size = fabsf(x), bounded = fr__at_most(size, 10), z = x * x;
    float p = FR_POLY_5(z, -0.33333257f, 0.13331234f, -0.053777874f, 0.021061763f, -0.0070586987f,
                        0.0013965347f);
    float rounded = fr__fma(bounded, (float)(2 * FR_LOG2_E), FR_ROUNDER_32 + 127);
    float r = fr__fma(rounded - (FR_ROUNDER_32 + 127), (float)(-0.5 / FR_LOG2_E), bounded);
    float q = FR_POLY_4(r, 1.999999f, 1.9999697f, 1.3334707f, 0.670206f, 0.26357272f);
    float scale = fr__two_to(fr__bits32(rounded)), d = fr__fma(r * q, scale, scale + 1);
    /* The difference rounds to d - 2, but to d where that would be a tie. */
    float large = (d - 0x1.fffffep0f) / d;
    return copysignf(fr__pick32(size >= 0.87f, large, fr__fma(size * z, p, size)), x);
}

/* From 1 on, erf(x) = 1 - exp(q), where q is fitted to log(erfc(x)) for the error in the result. */
FR_INLINE float fr__erf_32(float x)
{
    float size = fabsf(x), z = x * x, t = fr__at_most(size, 4) - 1;
    float p = FR_POLY_6(z, 0.12837917f, -0.37612626f, 0.11283583f, -0.026853692f, 0.005188074f,
                        -0.0008007878f, 7.846108e-05f);
    float q = FR_POLY_5(t, -1.8496056f, -2.6389596f, -0.8432202f, -0.041041534f, 0.009040578f,
                        -0.0011550322f);
    return copysignf(fr__pick32(size >= 1, 1 - fr__quick_exp(q), fr__fma(size, p, size)), x);
}

/* log(x) = k ln(2) + f + f^2 p, where x = 2^k (1 + f) exactly and |f| <= 1 / 3. */
typedef struct {
    float k, f, p;
} fr_log_parts;

FR_INLINE fr_log_parts fr__split_normal_log(float x)
{
    const uint32_t two_thirds = 0x3f2aaaab;
    uint32_t offset = fr__bits32(x) - two_thirds;
    float k = (float)((int32_t)offset >> 23);
    float f = fr__float32((offset & 0x7fffff) + two_thirds) - 1;
    float upper = FR_POLY_5(f, -0.16679296f, 0.14302717f, -0.12199419f, 0.10769555f, -0.12830102f,
                            0.119584665f);
    return (fr_log_parts){k, f, FR_POLY_4(f, -0.5f, 0.33333334f, -0.24999827f, 0.19999681f, upper)};
}

/* A subnormal's bits, read as an integer, are its value times 2^149. */
FR_INLINE fr_log_parts fr__split_log(float x)
{
    fr_log_parts parts =
        fr__split_normal_log(fr__pick32(x < 0x1p-126f, (float)(int32_t)fr__bits32(x), x));
    parts.k -= fr__pick32(x < 0x1p-126f, 149, 0);
    return parts;
}

/* `result` if x is positive and finite, else what any logarithm of x is. All ones is a NaN. */
FR_INLINE float fr__log_or_special(float x, float result)
{
    float limit = fr__pick32(x == 0, -INFINITY, fr__pick32(x < INFINITY, result, x));
    return fr__float32(fr__bits32(limit) | (0 - (uint32_t)(x < 0)));
}

FR_INLINE float fr__join_log(fr_log_parts parts)
{
    return fr__fma(parts.k, (float)(1 / FR_LOG2_E), fr__fma(parts.f * parts.f, parts.p, parts.f));
}

FR_INLINE float fr__log_32(float x)
{
    return fr__log_or_special(x, fr__join_log(fr__split_log(x)));
}

FR_INLINE int fr__is_positive_normal(float x)
{
    return fr__bits32(x) - fr__bits32(0x1p-126f) < fr__bits32(INFINITY) - fr__bits32(0x1p-126f);
}

FR_INLINE float fr__log1p_32(float x)
{
    float sum = 1 + x, lost = x - (sum - 1);
    fr_log_parts parts = fr__split_log(sum);
    float low = fr__fma(parts.f * parts.f, parts.p, fr__fma(parts.k, FR_LN2_LOW_32, lost / sum));
    float result = fr__fma(parts.k, FR_LN2_HIGH_32, parts.f + low);
    return fr__pick32(x == 0, x, fr__log_or_special(sum, result));
}

/* Scaling in float64 keeps the logarithms of the base's powers exact. */
FR_INLINE float fr__log_in_base(float x, double log_of_2, double log_of_e)
{
    fr_log_parts parts = fr__split_log(x);
    double near_one = (double)parts.f + (double)parts.f * parts.f * parts.p;
    return fr__log_or_special(x, (float)(parts.k * log_of_2 + near_one * log_of_e));
}

FR_INLINE float fr__log2_32(float x)
{
    return fr__log_in_base(x, 1, FR_LOG2_E);
}

FR_INLINE float fr__log10_32(float x)
{
    return fr__log_in_base(x, 0.3010299956639812, 0.4342944819032518);
}

#endif
