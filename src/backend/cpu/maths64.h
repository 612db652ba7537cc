/* Elementary functions that compute in float64: its own, and those of float32 that need the digits.
 * They are made like those in maths.h, but fuse no multiplications, since no wider type could stand
 * in on a processor without the instruction. */
#ifndef FR_BACKEND_CPU_MATHS64_H
#define FR_BACKEND_CPU_MATHS64_H

#include "backend/cpu/maths.h"

#define FR_ROUNDER_64 0x1.8p52
#define FR_LN2_HIGH_64 0x1.62e42fefa4p-1
#define FR_LN2_LOW_64 (-1.7239444525614835e-13)
#define FR_HALF_PI 1.5707963267948966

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

/* x = 2^k (1 + f) exactly, where 1 + f is within a factor of sqrt(2) of 1. For a normal x. */
typedef struct {
    double k, f;
} fr_log_parts_64;

FR_INLINE fr_log_parts_64 fr__split_log_64(double x)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcd;
    uint64_t offset = fr__bits64(x) + (fr__bits64(1) - root_half);
    /* Few processors convert 64-bit integers in SIMD, so the exponent is planted in a float. */
    return (fr_log_parts_64){fr__float64(offset >> 52 | fr__bits64(0x1p52)) - (0x1p52 + 1023),
                             fr__float64((offset & 0xfffffffffffff) + root_half) - 1};
}

/* log(x) + small. The series is that of 2 atanh(s), with s = f / (2 + f). */
FR_INLINE double fr__log_plus_64(double x, double small)
{
    fr_log_parts_64 parts = fr__split_log_64(x * fr__pick64(x < 0x1p-1022, 0x1p54, 1));
    double k = parts.k - fr__pick64(x < 0x1p-1022, 54, 0), f = parts.f;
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

/* Past this size of argument, infinities included, use the C library's functions instead. */
#define FR_TRIG_LIMIT 0x1p20f

/* sin(x + phase pi), as +-sin(r) with |r| <= pi / 2. float64 leaves r accurate near the zeros. */
FR_INLINE double fr__wave(double x, double phase)
{
    double rounded = x * 0.3183098861837907 + phase + FR_ROUNDER_64;
    double turns = rounded - FR_ROUNDER_64 - phase;
    double r = x - turns * 0x1.921fb54p+1 - turns * 1.984187159361081e-9, z = r * r, z2 = z * z;
    double p = (1 + z * -0.16666666626141016) +
               z2 * ((0.008333331108228306 + z * -0.00019840868159592227) +
                     z2 * (2.752538178072259e-06 + z * -2.388886166618211e-08));
    return fr__float64(fr__bits64(r * p) ^ fr__bits64(rounded) << 63);
}

FR_INLINE float fr__sin_32(float x)
{
    return (float)fr__wave(x, 0);
}

FR_INLINE float fr__cos_32(float x)
{
    return (float)fr__wave(x, 0.5);
}

FR_INLINE float fr__tan_32(float x)
{
    return (float)(fr__wave(x, 0) / fr__wave(x, 0.5));
}

/* sin(x + quarters pi / 2), from r + tail, which is x less a multiple of pi / 2. That constant is
 * in parts whose products with the multiple are exact, and what subtracting them loses is kept. */
FR_INLINE double fr__wave_64(double x, uint64_t quarters)
{
    double rounded = x * (1 / FR_HALF_PI) + FR_ROUNDER_64, n = rounded - FR_ROUNDER_64;
    double first = x - n * 0x1.921fb544p+0, part = n * 0x1.0b4611a6p-34, second = first - part;
    double last_part = n * 0x1.3198a2ep-69, r = second - last_part;
    double tail = ((first - second) - part) + ((second - r) - last_part) - n * 8.4784276603689e-32;
    double z = r * r, z2 = z * z, half = 0.5 * z, w = 1 - half;
    double p = (-0.16666666666666666 + z * 0.008333333333333331) +
               z2 * ((-0.0001984126984126506 + z * 2.755731921933466e-06) +
                     z2 * ((-2.505210623088241e-08 + z * 1.6058531370931902e-10) +
                           z2 * -7.586682497157786e-13));
    double q = (0.041666666666666664 + z * -0.0013888888888887395) +
               z2 * ((2.480158729876295e-05 + z * -2.755731727031051e-07) +
                     z2 * (2.087614597263508e-09 + z * -1.138261111902563e-11));
    double sine = r + (r * z * p + tail * w), cosine = w + (((1 - w) - half) + (z2 * q - r * tail));
    uint64_t turns = fr__bits64(rounded) + quarters, is_odd = 0 - (turns & 1);
    uint64_t size = (fr__bits64(cosine) & is_odd) | (fr__bits64(sine) & ~is_odd);
    return fr__float64(size ^ turns >> 1 << 63);
}

FR_INLINE double fr__sin_64(double x)
{
    return fr__pick64(x == 0, x, fr__wave_64(x, 0));
}

FR_INLINE double fr__cos_64(double x)
{
    return fr__wave_64(x, 1);
}

/* asin(x) for |x| <= 1 / 2, and otherwise asin(sqrt((1 - |x|) / 2)), which is acos(|x|) / 2. */
FR_INLINE double fr__reduced_asin(float x)
{
    double size = fabs((double)x), folded = 0.5 - 0.5 * size;
    double z = fr__pick64(size > 0.5, folded, size * size), z2 = z * z, s = sqrt(z);
    return s + s * z *
                   ((0.16666666337430908 + z * 0.07500094543497424) +
                    z2 * ((0.04459940152851218 + z * 0.031100662735494583) +
                          z2 * (0.017149238357677194 + z * 0.03369084720283021)));
}

FR_INLINE float fr__asin_32(float x)
{
    double angle = fr__reduced_asin(x);
    return copysignf((float)fr__pick64(fabs((double)x) > 0.5, FR_HALF_PI - 2 * angle, angle), x);
}

FR_INLINE float fr__acos_32(float x)
{
    double wide = x, angle = copysign(fr__reduced_asin(x), wide);
    double far = 2 * angle + fr__pick64(wide < 0, 2 * FR_HALF_PI, 0);
    return (float)fr__pick64(fabs(wide) > 0.5, far, FR_HALF_PI - angle);
}

/* The angle is found in the first eighth of a turn, from 0 or from pi / 4. Sizes outside float32's
 * range stand for zero and infinity. */
FR_INLINE float fr__atan2_32(float y, float x)
{
    double across = fr__at_most_64(fabs((double)x), 0x1p290) + 0x1p-290;
    double up = fr__at_most_64(fabs((double)y), 0x1p290);
    double low = fr__pick64(up > across, across, up), high = fr__pick64(up > across, up, across);
    double is_far = fr__pick64(low > 0.41421356 * high, 1, 0);
    double t = (low - is_far * high) / (high + is_far * low), z = t * t, z2 = z * z;
    double angle =
        is_far * (FR_HALF_PI / 2) +
        (t +
         t * z *
             ((-0.3333333176000804 + z * 0.19999540216937534) +
              z2 * ((-0.1426394635791234 + z * 0.10743631627144569) + z2 * -0.06451597258952979)));
    angle = fr__pick64(up > across, FR_HALF_PI - angle, angle);
    angle = fr__pick64(copysign(1, (double)x) < 0, 2 * FR_HALF_PI - angle, angle);
    return copysignf((float)angle, y);
}

FR_INLINE float fr__hypot_32(float x, float y)
{
    float size = (float)sqrt((double)x * x + (double)y * y);
    return fr__pick32((fabsf(x) == INFINITY) | (fabsf(y) == INFINITY), INFINITY, size);
}

/* 2^(y log2(x)), for a positive and finite x. */
FR_INLINE float fr__positive_power(double x, double y)
{
    fr_log_parts_64 parts = fr__split_log_64(x);
    double s = parts.f / (2 + parts.f), z = s * s, z2 = z * z;
    double exponent =
        y * (parts.k +
             s * ((2.8853900817899927 + z * 0.9617966734437802) +
                  z2 * ((0.5770835675908139 + z * 0.4116736655536585) + z2 * 0.34071399769065874)));
    exponent = fr__pick64(exponent < -200, -200, fr__at_most_64(exponent, 200));
    double rounded = exponent + FR_ROUNDER_64, r = exponent - (rounded - FR_ROUNDER_64), r2 = r * r;
    double p = (0.693147180559832 + r * 0.24022650922429906) +
               r2 * ((0.05550410885007525 + r * 0.00961805664841506) +
                     r2 * ((0.0013333500913919954 + r * 0.00015461456740989337) +
                           r2 * 1.5297796631648888e-05));
    return (float)((1 + r * p) * fr__two_to_64(fr__bits64(rounded)));
}

FR_INLINE float fr__pow_32(float x, float y)
{
    float size = fabsf(x), y_size = fabsf(y);
    float limit = fr__pick32((size == 0) == (y < 0), INFINITY, 0);
    float result = fr__pick32((size == 0) | (size == INFINITY), limit, fr__positive_power(size, y));
    int32_t whole = (int32_t)fr__at_most(y_size, 0x1p24f); /* From there on, all are even. */
    int is_whole = (float)whole == fr__at_most(y_size, 0x1p24f);
    uint32_t sign = fr__bits32(x) & (uint32_t)(whole & is_whole) << 31;
    result = fr__float32(fr__bits32(fr__pick32(size == 1, 1, result)) | sign);
    result = fr__pick32((x != x) | (y != y) | ((x < 0) & (x > -INFINITY) & !is_whole), NAN, result);
    return fr__pick32((x == 1) | (y == 0), 1, result);
}

#endif
