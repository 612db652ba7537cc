/* Elementary functions without branches or tables, so that loops over them vectorise. This header
 * needs only the C library, and gives the same bits on every processor provided that the compiler
 * does not contract multiplications and additions of its own accord.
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
#define FR_ROUNDER_64 0x1.8p52

/* The high parts are short enough that their products with an exponent are exact. */
#define FR_LN2_HIGH_32 0x1.62e4p-1f
#define FR_LN2_LOW_32 1.4286068e-6f
#define FR_LN2_HIGH_64 0x1.62e42fefa4p-1
#define FR_LN2_LOW_64 (-1.7239444525614835e-13)
#define FR_LOG2_E 1.4426950408889634

/* x y + z, rounded once. An includer whose functions have the instruction only by an attribute
 * defines FR_HAS_FMA. Without it, the sum is rounded to odd in float64, after which the second
 * rounding is harmless; libm's fmaf would take a hundred times as long. */
FR_INLINE float fr__fma(float x, float y, float z)
{
#if defined(FR_HAS_FMA) || defined(__FMA__) || defined(__aarch64__) || defined(__FP_FAST_FMAF)
    return fmaf(x, y, z);
#else
    double product = (double)x * y, sum = product + z, z_part = sum - product;
    double lost = (product - (sum - z_part)) + (z - z_part);
    uint64_t is_inexact = fr__bits64(fr__pick64(fabs(lost) > 0, fr__float64(1), 0));
    uint64_t is_too_big = (fr__bits64(lost) ^ fr__bits64(sum)) >> 63 & is_inexact;
    return (float)fr__float64((fr__bits64(sum) - is_too_big) | is_inexact);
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

/* exp(x) = 2^k exp(r), where |r| <= ln(2) / 2 unless k has stopped at `most`. */
typedef struct {
    uint32_t biased;  /* k + bias, in the low bits. */
    float k, high, r; /* r is high - k FR_LN2_LOW_32, and high is exact. */
} fr_exp_parts;

FR_INLINE fr_exp_parts fr__split_exp(float x, float bias, float most)
{
    float rounder = FR_ROUNDER_32 + bias;
    float rounded = fr__at_most(fr__fma(x, (float)FR_LOG2_E, rounder), rounder + most);
    float k = rounded - rounder, high = fr__fma(k, -FR_LN2_HIGH_32, x);
    return (fr_exp_parts){fr__bits32(rounded), k, high, fr__fma(k, -FR_LN2_LOW_32, high)};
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
    fr_exp_parts parts = fr__split_exp(q, 127, 0);
    float large = fr__fma(-fr__exp_near_zero(parts.r), fr__two_to(parts.biased), 1);
    return copysignf(fr__pick32(size >= 1, large, fr__fma(size, p, size)), x);
}

/* log(x) = k ln(2) + f + f^2 p, where x = 2^k (1 + f) exactly and |f| <= 1 / 3. */
typedef struct {
    float k, f, p;
} fr_log_parts;

FR_INLINE fr_log_parts fr__split_log(float x)
{
    const uint32_t two_thirds = 0x3f2aaaab;
    /* A subnormal's bits, read as an integer, are its value times 2^149. */
    float normal = fr__pick32(x < 0x1p-126f, (float)(int32_t)fr__bits32(x), x);
    uint32_t offset = fr__bits32(normal) - two_thirds;
    float k = (float)((int32_t)offset >> 23) - fr__pick32(x < 0x1p-126f, 149, 0);
    float f = fr__float32((offset & 0x7fffff) + two_thirds) - 1;
    float upper = FR_POLY_5(f, -0.16679296f, 0.14302717f, -0.12199419f, 0.10769555f, -0.12830102f,
                            0.119584665f);
    return (fr_log_parts){k, f, FR_POLY_4(f, -0.5f, 0.33333334f, -0.24999827f, 0.19999681f, upper)};
}

/* `result` if x is positive and finite, else what any logarithm of x is. All ones is a NaN. */
FR_INLINE float fr__log_or_special(float x, float result)
{
    float limit = fr__pick32(x == 0, -INFINITY, fr__pick32(x < INFINITY, result, x));
    return fr__float32(fr__bits32(limit) | (0 - (uint32_t)(x < 0)));
}

FR_INLINE float fr__log_32(float x)
{
    fr_log_parts parts = fr__split_log(x);
    float near_one = fr__fma(parts.f * parts.f, parts.p, parts.f);
    return fr__log_or_special(x, fr__fma(parts.k, (float)(1 / FR_LOG2_E), near_one));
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

/* Past this size of argument, infinities included, use libm's sinf and cosf instead. */
#define FR_TRIG_LIMIT 0x1p20f

/* sin(x + phase pi), as +-sin(r) with |r| <= pi / 2. float64 leaves r accurate near the zeros. */
FR_INLINE float fr__wave(double x, double phase)
{
    double rounded = x * 0.3183098861837907 + phase + FR_ROUNDER_64;
    double turns = rounded - FR_ROUNDER_64 - phase;
    double r = x - turns * 0x1.921fb54p+1 - turns * 1.984187159361081e-9, z = r * r, z2 = z * z;
    double p = (1 + z * -0.16666666626141016) +
               z2 * ((0.008333331108228306 + z * -0.00019840868159592227) +
                     z2 * (2.752538178072259e-06 + z * -2.388886166618211e-08));
    return (float)fr__float64(fr__bits64(r * p) ^ fr__bits64(rounded) << 63);
}

FR_INLINE float fr__sin_32(float x)
{
    return fr__wave(x, 0);
}

FR_INLINE float fr__cos_32(float x)
{
    return fr__wave(x, 0.5);
}

/* The float64 functions follow much the same methods, but without fused multiplications, which
 * nothing wider could stand in for. */

typedef struct {
    uint64_t k;
    double high, rest; /* exp(x) = 2^k (1 + high + rest) */
} fr_exp_parts_64;

FR_INLINE fr_exp_parts_64 fr__split_exp_64(double x)
{
    double rounded = x * FR_LOG2_E + FR_ROUNDER_64, k = rounded - FR_ROUNDER_64;
    double high = x - k * FR_LN2_HIGH_64, low = k * -FR_LN2_LOW_64;
    double r = high + low, r2 = r * r, r4 = r2 * r2;
    double p0 = (0.5000000000000011 + r * 0.16666666666666455) +
                r2 * (0.04166666666652824 + r * 0.008333333333475317);
    double p4 = (0.0013888888943920257 + r * 0.00019841269537997715) +
                r2 * (2.4801492897096885e-05 + r * 2.7557564026672235e-06);
    double p8 = 2.763030403193175e-07 + r * 2.500591251229102e-08;
    return (fr_exp_parts_64){fr__bits64(rounded), high, low + r2 * (p0 + r4 * (p4 + r4 * p8))};
}

FR_INLINE double fr__two_to_64(uint64_t k)
{
    return fr__float64((k << 52) + fr__bits64(1));
}

FR_INLINE double fr__at_most_64(double x, double most)
{
    return fr__pick64(x > most, most, x);
}

FR_INLINE double fr__exp_64(double x)
{
    fr_exp_parts_64 parts = fr__split_exp_64(fr__pick64(x < -746, 0, fr__at_most_64(x, 710)));
    uint64_t half = parts.k >> 1;
    double near_one = 1 + (parts.high + parts.rest);
    return fr__pick64(x < -746, 0, near_one * fr__two_to_64(half) * fr__two_to_64(parts.k - half));
}

FR_INLINE double fr__expm1_64(double x)
{
    fr_exp_parts_64 parts = fr__split_exp_64(fr__pick64(x < -40, -40, fr__at_most_64(x, 710)));
    double scale = fr__two_to_64(parts.k - 1);
    double half = (scale - 0.5 + scale * parts.high) + scale * parts.rest;
    return fr__pick64(fabs(x) < 0x1p-54, x, half + half);
}

FR_INLINE double fr__tanh_64(double x)
{
    double size = fr__at_most_64(fabs(x), 20), z = size * size, z2 = z * z, z4 = z2 * z2;
    double p0 = (-0.3333333333333231 + z * 0.13333333333207445) +
                z2 * (-0.053968253914176555 + z * 0.021869487369014017);
    double p4 = (-0.008863220727182156 + z * 0.0035920080136538496) +
                z2 * (-0.0014551813622396541 + z * 0.000587579140646061);
    double p8 = (-0.00023273700648907607 + z * 8.53309448344443e-05) +
                z2 * (-2.4937416446975278e-05 + z * 4.090767616550928e-06);
    double small = size + size * z * (p0 + z4 * (p4 + z4 * p8));
    fr_exp_parts_64 parts = fr__split_exp_64(size + size);
    double power = (1 + (parts.high + parts.rest)) * fr__two_to_64(parts.k);
    return copysign(fr__pick64(size < 0.75, small, 1 - 2 / (power + 1)), x);
}

/* log(erfc(1 + t)) for t from 0 to 5, as closely as erf needs it. */
FR_INLINE double fr__log_erfc_64(double t)
{
    double t2 = t * t, t4 = t2 * t2;
    double q1 = (-2.6389675142347233 + t * -0.8431072563622368) +
                t2 * (-0.041561097966062374 + t * 0.010033824546136444);
    double q5 = (-0.0019778972019151193 + t * 0.00023730007171404559) +
                t2 * (2.634156833997244e-05 + t * -2.7286850356582847e-05);
    double q9 = (9.794054780422416e-06 + t * -2.2566511596933595e-06) +
                t2 * (2.9756995187295424e-07 + t * 7.728081798215736e-09);
    double q13 = (-1.3804777984733631e-08 + t * 3.19351458135706e-09) +
                 t2 * (-3.620462170506168e-10 + t * 1.737459132887716e-11);
    return -1.8496055099332485 + t * (q1 + t4 * (q5 + t4 * (q9 + t4 * q13)));
}

FR_INLINE double fr__erf_64(double x)
{
    double size = fr__at_most_64(fabs(x), 6), z = size * size, z2 = z * z, z4 = z2 * z2;
    double p1 = (-0.3761263890318346 + z * 0.11283791670942665) +
                z2 * (-0.02686617064293257 + z * 0.005223977604943913);
    double p5 = (-0.0008548325882083614 + z * 0.00012055292354997525) +
                z2 * (-1.4924691551903014e-05 + z * 1.6446901573325503e-06);
    double p9 =
        (-1.6204711564533772e-07 + z * 1.3704613626410777e-08) + z2 * -7.768461193936168e-10;
    double small = size + size * (0.12837916709551256 + z * (p1 + z4 * (p5 + z4 * p9)));
    fr_exp_parts_64 parts = fr__split_exp_64(fr__log_erfc_64(size - 1));
    double rest = (1 + (parts.high + parts.rest)) * fr__two_to_64(parts.k);
    return copysign(fr__pick64(size < 1, small, 1 - rest), x);
}

/* log(x) + small. The series is that of 2 atanh(s), with s = f / (2 + f). */
FR_INLINE double fr__log_plus_64(double x, double small)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcd;
    double normal = x * fr__pick64(x < 0x1p-1022, 0x1p54, 1);
    uint64_t offset = fr__bits64(normal) + (fr__bits64(1) - root_half);
    /* Few processors convert 64-bit integers in SIMD, so the exponent is planted in a float. */
    double k = fr__float64(offset >> 52 | fr__bits64(0x1p52)) -
               fr__pick64(x < 0x1p-1022, 0x1p52 + 1023 + 54, 0x1p52 + 1023);
    double f = fr__float64((offset & 0xfffffffffffff) + root_half) - 1;
    double s = f / (2 + f), z = s * s, z2 = z * z, half_square = 0.5 * f * f;
    double p0 = (0.6666666666666734 + z * 0.3999999999941655) +
                z2 * (0.28571428742062244 + z * 0.22222198600378454);
    double p4 = (0.18183563146540935 + z * 0.15314076108448546) + z2 * 0.14795731394123454;
    double excess = half_square - s * (half_square + z * (p0 + z2 * z2 * p4));
    double result = k * FR_LN2_HIGH_64 + (f + (k * FR_LN2_LOW_64 + small - excess));
    double special = fr__pick64(x == 0, -INFINITY, fr__pick64(x < 0, NAN, x + x));
    return fr__pick64((x > 0) & (x < INFINITY), result, special);
}

FR_INLINE double fr__log_64(double x)
{
    return fr__log_plus_64(x, -0.0);
}

FR_INLINE double fr__log1p_64(double x)
{
    double sum = 1 + x, lost = x - (sum - 1);
    return fr__pick64(x == 0, x, fr__log_plus_64(sum, lost / sum));
}

#endif
