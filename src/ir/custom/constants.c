/* Operations on constants. */
#include "ir/custom/passes.h"

#include <float.h>
#include <math.h>

static bool is_less(fr_dtype type, int64_t x, int64_t y)
{
    return type == FR_UINT64 ? (uint64_t)x < (uint64_t)y : x < y;
}

static uint64_t quotient(fr_dtype type, int64_t x, int64_t y)
{
    if (y == 0) return 0;
    if (type == FR_UINT64) return (uint64_t)x / (uint64_t)y;
    return y == -1 ? -(uint64_t)x : (uint64_t)(x / y);
}

static uint64_t shifted(fr_op op, fr_dtype type, int64_t x, int64_t count)
{
    bool is_out = count < 0 || count >= 8 * (int64_t)fr__dtypes[type].size;
    if (op == FR_OP_SHL) return is_out ? 0 : (uint64_t)x << count;
    if (fr__is_kind(type, FR_KIND_SIGNED)) return (uint64_t)(x >> (is_out ? 63 : count));
    return is_out ? 0 : (uint64_t)x >> count;
}

/* The result may have bits past its type's. */
static bool evaluate_integers(fr_op op, fr_dtype type, uint64_t x, uint64_t y, uint64_t *result)
{
    int64_t i = fr__integer_value(type, x), j = fr__integer_value(type, y);
    switch (op) {
    case FR_OP_CAST: *result = (uint64_t)i; break;
    case FR_OP_NEG: *result = -x; break;
    case FR_OP_ABS: *result = is_less(type, i, 0) ? -x : x; break;
    case FR_OP_NOT: *result = type == FR_BOOL ? !x : ~x; break;
    case FR_OP_ADD: *result = x + y; break;
    case FR_OP_SUB: *result = x - y; break;
    case FR_OP_MUL: *result = x * y; break;
    case FR_OP_DIV: *result = quotient(type, i, j); break;
    case FR_OP_REM: *result = y ? x - quotient(type, i, j) * y : 0; break;
    case FR_OP_MIN: *result = is_less(type, i, j) ? x : y; break;
    case FR_OP_MAX: *result = is_less(type, i, j) ? y : x; break;
    case FR_OP_MULHI: *result = x * y >> 32; break;
    case FR_OP_AND: *result = x & y; break;
    case FR_OP_OR: *result = x | y; break;
    case FR_OP_XOR: *result = x ^ y; break;
    case FR_OP_SHL:
    case FR_OP_SHR: *result = shifted(op, type, i, j); break;
    case FR_OP_EQ: *result = x == y; break;
    case FR_OP_NE: *result = x != y; break;
    case FR_OP_LT: *result = is_less(type, i, j); break;
    case FR_OP_LE: *result = !is_less(type, j, i); break;
    case FR_OP_POPCOUNT: *result = (uint64_t)__builtin_popcountll(x); break;
    default: return false;
    }
    return true;
}

/* Each converts straight to its type: by way of a double, a float would be rounded twice. */
static uint64_t integer_to_float(fr_dtype type, fr_dtype from, uint64_t bits)
{
    int64_t value = fr__integer_value(from, bits);
    if (type == FR_FLOAT32)
        return fr__float_bits(type, from == FR_UINT64 ? (float)bits : (float)value);
    return fr__float_bits(type, from == FR_UINT64 ? (double)bits : (double)value);
}

static uint64_t float_to_integer(fr_dtype type, double x)
{
    uint64_t greatest = fr__identity_bits(FR_OP_MIN, type);
    uint64_t least = fr__identity_bits(FR_OP_MAX, type);
    if (x >= (double)greatest) return greatest;
    if (x <= (double)fr__integer_value(type, least)) return least;
    return x < 0 ? fr__integer_bits(type, (int64_t)x) : (uint64_t)x;
}

static bool evaluate_float(fr_op op, fr_dtype type, fr_dtype from, uint64_t bits, uint64_t *result)
{
    uint64_t sign = fr__float_bits(from, -0.0);
    if (op == FR_OP_NEG) {
        *result = bits ^ sign;
        return true;
    }
    double x;
    float narrow;
    memcpy(&x, &bits, sizeof x);
    memcpy(&narrow, &bits, sizeof narrow);
    if (from == FR_FLOAT32) x = narrow;
    /* The host may have set its processor to flush small numbers, and NaNs differ by device. */
    if (op != FR_OP_CAST || isnan(x) || ((bits & ~sign) && fabs(x) < FLT_MIN)) return false;
    if (type == FR_BOOL)
        *result = x != 0;
    else
        *result = fr__is_integer(type) ? float_to_integer(type, x) : fr__float_bits(type, x);
    return true;
}

bool fr__evaluate_constants(fr_op op, fr_dtype type, fr_dtype from, uint64_t x, uint64_t y,
                            uint64_t *result)
{
    if (op == FR_OP_BITCAST)
        *result = x;
    else if (fr__is_kind(from, FR_KIND_FLOAT))
        return evaluate_float(op, type, from, x, result);
    else if (op == FR_OP_CAST && fr__is_kind(type, FR_KIND_FLOAT))
        *result = integer_to_float(type, from, x);
    else if (evaluate_integers(op, from, x, y, result))
        *result = fr__integer_bits(type, (int64_t)*result);
    else
        return false;
    return true;
}
