/* What each of the IR's scalar operations means, in plain C. Values are their bits. */
#ifndef FR_TESTS_UNIT_IR_REFERENCE_H
#define FR_TESTS_UNIT_IR_REFERENCE_H

#include "ir/ir.h"

#include <math.h>
#include <stdlib.h>

static const fr_dtype ir_types[] = {FR_BOOL,   FR_INT8,    FR_INT16,  FR_INT32,
                                    FR_INT64,  FR_UINT8,   FR_UINT16, FR_UINT32,
                                    FR_UINT64, FR_FLOAT32, FR_FLOAT64};

/* Holds every value of every integer type. */
__extension__ typedef __int128 wide_integer;

static inline bool is_float_type(fr_dtype type)
{
    return fr__is_kind(type, FR_KIND_FLOAT);
}

static inline double float_value(fr_dtype type, uint64_t bits)
{
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return type == FR_FLOAT64 ? wide : narrow;
}

static inline wide_integer integer_value(fr_dtype type, uint64_t bits)
{
    uint64_t ones = fr__integer_bits(type, -1);
    bool is_negative = fr__is_kind(type, FR_KIND_SIGNED) && bits > ones / 2;
    return is_negative ? (wide_integer)bits - ones - 1 : bits;
}

static inline uint64_t wrapped(fr_dtype type, wide_integer value)
{
    return (uint64_t)value & fr__integer_bits(type, -1);
}

static inline double half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023), size = ldexp(fraction + 1024, exponent - 25);
    if (exponent == 0) size = ldexp(fraction, -24);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

static inline uint64_t half_bits(double x)
{
    uint64_t sign = signbit(x) ? 0x8000 : 0;
    if (isnan(x)) return 0x7e00;
    if (fabs(x) >= 65520) return sign | 0x7c00;
    int exponent = fabs(x) < 0x1p-14 ? -14 : ilogb(x);
    return sign |
           (((uint64_t)(exponent + 14) << 10) + (uint64_t)rint(ldexp(fabs(x), 10 - exponent)));
}

static inline uint64_t reference_cast(fr_dtype to, fr_dtype from, uint64_t bits)
{
    if (!is_float_type(from)) {
        wide_integer x = integer_value(from, bits);
        if (to == FR_FLOAT32) return fr__float_bits(to, x < 0 ? (float)(int64_t)x : (float)bits);
        if (to == FR_FLOAT64) return fr__float_bits(to, x < 0 ? (double)(int64_t)x : (double)bits);
        return to == FR_BOOL ? x != 0 : wrapped(to, x);
    }
    double x = float_value(from, bits);
    if (is_float_type(to)) return fr__float_bits(to, x);
    if (to == FR_BOOL) return x != 0;
    if (isnan(x)) return 0;
    wide_integer whole = (wide_integer)fmax(-0x1p100, fmin(x, 0x1p100));
    wide_integer greatest = fr__integer_bits(to, -1) >> fr__is_kind(to, FR_KIND_SIGNED);
    wide_integer least = fr__is_kind(to, FR_KIND_SIGNED) ? -greatest - 1 : 0;
    return wrapped(to, whole < least ? least : whole > greatest ? greatest : whole);
}

/* float32 goes through double, which is wide enough to round + - * / and sqrt correctly. */
static inline double float_result(fr_op op, double x, double y)
{
    static double (*const unary[FR_OP_COUNT])(double) = {
        [FR_OP_ABS] = fabs,    [FR_OP_SQRT] = sqrt,   [FR_OP_FLOOR] = floor, [FR_OP_CEIL] = ceil,
        [FR_OP_TRUNC] = trunc, [FR_OP_RINT] = rint,   [FR_OP_EXP] = exp,     [FR_OP_EXPM1] = expm1,
        [FR_OP_LOG] = log,     [FR_OP_LOG1P] = log1p, [FR_OP_LOG2] = log2,   [FR_OP_LOG10] = log10,
        [FR_OP_SIN] = sin,     [FR_OP_COS] = cos,     [FR_OP_TAN] = tan,     [FR_OP_ASIN] = asin,
        [FR_OP_ACOS] = acos,   [FR_OP_ATAN] = atan,   [FR_OP_SINH] = sinh,   [FR_OP_COSH] = cosh,
        [FR_OP_TANH] = tanh,   [FR_OP_ASINH] = asinh, [FR_OP_ACOSH] = acosh, [FR_OP_ATANH] = atanh,
        [FR_OP_ERF] = erf,
    };
    bool is_less = x < y || (x == y && signbit(x));
    switch (op) {
    case FR_OP_NEG: return -x;
    case FR_OP_ADD: return x + y;
    case FR_OP_SUB: return x - y;
    case FR_OP_MUL: return x * y;
    case FR_OP_DIV: return x / y;
    case FR_OP_REM: return fmod(x, y);
    case FR_OP_POW: return pow(x, y);
    case FR_OP_MIN: return isnan(x) || isnan(y) ? NAN : is_less ? x : y;
    case FR_OP_MAX: return isnan(x) || isnan(y) ? NAN : is_less ? y : x;
    case FR_OP_ATAN2: return atan2(x, y);
    case FR_OP_HYPOT: return hypot(x, y);
    case FR_OP_COPYSIGN: return copysign(x, y);
    default:
        if (!unary[op]) abort();
        return unary[op](x);
    }
}

static inline uint64_t integer_power(wide_integer x, wide_integer y)
{
    if (y < 0) return x == 1 || x == -1 ? (uint64_t)(y % 2 ? x : 1) : 0;
    if (y == 0) return 1;
    uint64_t root = integer_power(x, y / 2);
    return root * root * (y % 2 ? (uint64_t)x : 1);
}

static inline wide_integer integer_result(fr_op op, int width, wide_integer x, wide_integer y)
{
    bool shifts_out = y < 0 || y >= width;
    switch (op) {
    case FR_OP_NEG: return -x;
    case FR_OP_ABS: return x < 0 ? -x : x;
    case FR_OP_NOT: return ~x;
    case FR_OP_ADD: return x + y;
    case FR_OP_SUB: return x - y;
    case FR_OP_MUL: return (uint64_t)x * (uint64_t)y;
    case FR_OP_DIV: return y ? x / y : 0;
    case FR_OP_REM: return y ? x % y : 0;
    case FR_OP_POW: return integer_power(x, y);
    case FR_OP_MIN: return x < y ? x : y;
    case FR_OP_MAX: return x > y ? x : y;
    case FR_OP_MULHI: return x * y >> 32;
    case FR_OP_AND: return x & y;
    case FR_OP_OR: return x | y;
    case FR_OP_XOR: return x ^ y;
    case FR_OP_SHL: return shifts_out ? 0 : (uint64_t)x << y;
    case FR_OP_SHR: return x >> (shifts_out ? 100 : y);
    default: abort();
    }
}

/* An arithmetic operation or a conversion that gives `type`, whose first operand is a `from`. */
static inline uint64_t reference_result(fr_op op, fr_dtype type, fr_dtype from, const uint64_t *in)
{
    bool on_floats = is_float_type(from);
    double x = float_value(from, in[0]), y = float_value(from, in[1]), z = float_value(from, in[2]);
    wide_integer i = integer_value(from, in[0]), j = integer_value(from, in[1]);
    switch (op) {
    case FR_OP_CAST: return reference_cast(type, from, in[0]);
    case FR_OP_BITCAST: return in[0];
    case FR_OP_FROM_HALF: return fr__float_bits(type, half_value(in[0]));
    case FR_OP_TO_HALF: return half_bits(x);
    case FR_OP_SELECT: return in[0] ? in[1] : in[2];
    case FR_OP_EQ: return on_floats ? x == y : i == j;
    case FR_OP_NE: return on_floats ? x != y : i != j;
    case FR_OP_LT: return on_floats ? x < y : i < j;
    case FR_OP_LE: return on_floats ? x <= y : i <= j;
    case FR_OP_FMA:
        return fr__float_bits(type, type == FR_FLOAT64 ? fma(x, y, z)
                                                       : fmaf((float)x, (float)y, (float)z));
    default:
        return on_floats ? fr__float_bits(type, float_result(op, x, y))
                         : wrapped(type, integer_result(op, 8 * fr__dtypes[type].size, i, j));
    }
}

/* An arithmetic operation whose last operand is a `type`. */
static inline uint64_t reference_arithmetic(fr_op op, fr_dtype type, uint64_t x, uint64_t y,
                                            uint64_t z)
{
    return reference_result(op, type, type, (uint64_t[]){x, y, z});
}

/* Floats may differ by `ulps`, but not in sign or in being finite; all NaNs agree. */
static inline bool agrees(fr_dtype type, uint64_t got, uint64_t wanted, unsigned ulps)
{
    if (got == wanted || !is_float_type(type)) return got == wanted;
    double a = float_value(type, got), b = float_value(type, wanted);
    if (!isfinite(a) || !isfinite(b)) return isnan(a) && isnan(b);
    return (got > wanted ? got - wanted : wanted - got) <= ulps;
}

#endif
