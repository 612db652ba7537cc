/* Arithmetic on ranges. Integers wrap, so a result that may not fit its type may be anything. */
#include "ir/custom/ranges.h"

enum { ALL_ZEROS = 64 };

static const fr_range anything = {INT64_MIN, INT64_MAX, 0};

fr_range fr__range_of_type(fr_dtype type)
{
    if (!fr__is_kind(type, FR_ON_BITS) || fr__dtypes[type].size == 8) return anything;
    int64_t ones = (int64_t)fr__integer_bits(type, -1);
    if (fr__is_kind(type, FR_KIND_SIGNED)) return (fr_range){-ones / 2 - 1, ones / 2, 0};
    return (fr_range){0, ones, 0};
}

fr_range fr__range_of_number(int64_t number)
{
    return (fr_range){number, number, number ? __builtin_ctzll((uint64_t)number) : ALL_ZEROS};
}

fr_range fr__range_union(fr_range x, fr_range y)
{
    return (fr_range){fr__lesser(x.low, y.low), fr__greater(x.high, y.high),
                      (int)fr__lesser(x.zeros, y.zeros)};
}

/* Draws the ends in to multiples: with i a multiple of 4, i < 16 means that i + 3 < 16. */
static fr_range tightened(fr_range x)
{
    int64_t mask = ((int64_t)1 << fr__lesser(x.zeros, 32)) - 1;
    x.high &= ~mask;
    if (x.low <= x.high) x.low = (x.low + mask) & ~mask;
    return x.low == x.high ? fr__range_of_number(x.low) : x;
}

fr_range fr__range_intersection(fr_range x, fr_range y)
{
    return tightened((fr_range){fr__greater(x.low, y.low), fr__lesser(x.high, y.high),
                                (int)fr__greater(x.zeros, y.zeros)});
}

/* A range of whole numbers as a type holds them. It stays a range if both ends wrap alike. */
static fr_range wrapped(fr_dtype type, fr_range x)
{
    fr_range all = fr__range_of_type(type);
    int64_t low = fr__integer_value(type, fr__integer_bits(type, x.low));
    int64_t high = fr__integer_value(type, fr__integer_bits(type, x.high));
    if (low <= high && (uint64_t)high - (uint64_t)low == (uint64_t)x.high - (uint64_t)x.low)
        return tightened((fr_range){low, high, x.zeros});
    return tightened((fr_range){all.low, all.high, x.zeros});
}

static fr_range sum(fr_op op, fr_range x, fr_range y)
{
    fr_range result = {.zeros = (int)fr__lesser(x.zeros, y.zeros)};
    bool overflows = op == FR_OP_ADD ? __builtin_add_overflow(x.low, y.low, &result.low) ||
                                           __builtin_add_overflow(x.high, y.high, &result.high)
                                     : __builtin_sub_overflow(x.low, y.high, &result.low) ||
                                           __builtin_sub_overflow(x.high, y.low, &result.high);
    return overflows ? (fr_range){INT64_MIN, INT64_MAX, result.zeros} : result;
}

static fr_range product(fr_range x, fr_range y)
{
    fr_range result = {INT64_MAX, INT64_MIN, (int)fr__lesser(x.zeros + y.zeros, ALL_ZEROS)};
    for (int corner = 0; corner < 4; corner++) {
        int64_t end;
        if (__builtin_mul_overflow(corner & 1 ? x.low : x.high, corner & 2 ? y.low : y.high, &end))
            return (fr_range){INT64_MIN, INT64_MAX, result.zeros};
        result.low = fr__lesser(result.low, end);
        result.high = fr__greater(result.high, end);
    }
    return result;
}

/* Whether the numbers are in the same order as the values that they stand for. */
static bool is_ordered(fr_dtype type, fr_range x)
{
    return type != FR_UINT64 || x.low >= 0;
}

static fr_range quotient(fr_dtype type, fr_range x, fr_range y)
{
    if (y.low < 0 || !is_ordered(type, x)) return anything;
    if (y.low == 0) return (fr_range){fr__lesser(x.low, 0), fr__greater(x.high, 0), 0};
    return (fr_range){x.low / (x.low < 0 ? y.low : y.high), x.high / (x.high < 0 ? y.high : y.low),
                      0};
}

static fr_range remainder_of(fr_dtype type, fr_range x, fr_range y)
{
    if (y.low < 0) return x.low >= 0 ? (fr_range){0, x.high, 0} : anything;
    int64_t most = fr__greater(y.high - 1, 0);
    int zeros = (int)fr__lesser(x.zeros, y.zeros);
    if (!is_ordered(type, x)) return (fr_range){0, most, zeros};
    return (fr_range){fr__greater(fr__lesser(x.low, 0), -most),
                      fr__lesser(fr__greater(x.high, 0), most), zeros};
}

static fr_range shifted(fr_op op, fr_dtype type, fr_range x, fr_range count)
{
    int64_t most = fr__lesser(8 * (int64_t)fr__dtypes[type].size - 1, op == FR_OP_SHL ? 62 : 63);
    if (count.low < 0 || count.high > most)
        return op == FR_OP_SHR && x.low >= 0 ? (fr_range){0, x.high, 0} : anything;
    if (op == FR_OP_SHL)
        return product(
            x, (fr_range){(int64_t)1 << count.low, (int64_t)1 << count.high, (int)count.low});
    if (!is_ordered(type, x))
        return count.low ? (fr_range){0, (int64_t)(UINT64_MAX >> count.low), 0} : anything;
    return (fr_range){x.low >> (x.low < 0 ? count.low : count.high),
                      x.high >> (x.high < 0 ? count.high : count.low),
                      (int)fr__greater(x.zeros - count.high, 0)};
}

static fr_range masked(fr_range x, fr_range y)
{
    fr_range result = {INT64_MIN, INT64_MAX, (int)fr__greater(x.zeros, y.zeros)};
    if (x.low >= 0 || y.low >= 0) result.low = 0;
    if (x.low >= 0) result.high = x.high;
    if (y.low >= 0) result.high = fr__lesser(result.high, y.high);
    return result;
}

/* OR and XOR set no bit above those of their operands, and give no more than their sum. */
static fr_range mixed(fr_op op, fr_range x, fr_range y)
{
    fr_range result = sum(FR_OP_ADD, x, y);
    if (x.low < 0 || y.low < 0) return (fr_range){INT64_MIN, INT64_MAX, result.zeros};
    int64_t ones = (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(x.high | y.high | 1)));
    return (fr_range){op == FR_OP_OR ? fr__greater(x.low, y.low) : 0, fr__lesser(ones, result.high),
                      result.zeros};
}

static fr_range extreme(fr_op op, fr_dtype type, fr_range x, fr_range y)
{
    fr_range result = fr__range_union(x, y);
    if (is_ordered(type, result)) {
        if (op == FR_OP_MIN) result.high = fr__lesser(x.high, y.high);
        if (op == FR_OP_MAX) result.low = fr__greater(x.low, y.low);
    } else if (op == FR_OP_MIN && (x.low >= 0 || y.low >= 0)) {
        result.low = 0;
        result.high = x.low >= 0 ? x.high : y.high;
    }
    return result;
}

static bool can_be(fr_op op, bool outcome, fr_dtype type, fr_range x, fr_range y)
{
    fr__range_compare(op, outcome, type, &x, &y);
    return !fr__range_is_empty(x) && !fr__range_is_empty(y);
}

static fr_range truth(fr_op op, fr_dtype type, fr_range x, fr_range y)
{
    return (fr_range){!can_be(op, false, type, x, y), can_be(op, true, type, x, y), 0};
}

/* Before it wraps. */
static fr_range whole_result(fr_op op, fr_dtype type, fr_range x, fr_range y)
{
    switch (op) {
    case FR_OP_CAST:
    case FR_OP_BITCAST: return x;
    case FR_OP_NEG: return sum(FR_OP_SUB, fr__range_of_number(0), x);
    case FR_OP_NOT: return sum(FR_OP_SUB, fr__range_of_number(type == FR_BOOL ? 1 : -1), x);
    case FR_OP_ABS:
        if (x.low >= 0 || type == FR_UINT64) return x;
        return x.low == INT64_MIN ? anything : (fr_range){0, fr__greater(-x.low, x.high), x.zeros};
    case FR_OP_ADD:
    case FR_OP_SUB: return sum(op, x, y);
    case FR_OP_MUL: return product(x, y);
    case FR_OP_MULHI: return shifted(FR_OP_SHR, FR_UINT64, product(x, y), fr__range_of_number(32));
    case FR_OP_DIV: return quotient(type, x, y);
    case FR_OP_REM: return remainder_of(type, x, y);
    case FR_OP_SHL:
    case FR_OP_SHR: return shifted(op, type, x, y);
    case FR_OP_AND: return masked(x, y);
    case FR_OP_OR:
    case FR_OP_XOR: return mixed(op, x, y);
    case FR_OP_MIN:
    case FR_OP_MAX: return extreme(op, type, x, y);
    case FR_OP_POPCOUNT: return (fr_range){0, 32, 0};
    default: return fr__is_comparison(op) ? truth(op, type, x, y) : anything;
    }
}

fr_range fr__range_of_result(const fr_instruction *at, fr_dtype from, fr_range x, fr_range y)
{
    fr_range all = fr__range_of_type(at->type);
    if (!fr__is_kind(from, FR_ON_BITS) || !fr__is_kind(at->type, FR_ON_BITS)) return all;
    uint64_t bits;
    if (x.low == x.high && (!at->in[1] || y.low == y.high) &&
        fr__evaluate_constants(at->op, at->type, from, fr__integer_bits(from, x.low),
                               fr__integer_bits(from, y.low), &bits))
        return fr__range_of_number(fr__integer_value(at->type, bits));
    if (at->type != FR_BOOL) return wrapped(at->type, whole_result(at->op, from, x, y));
    if (at->op == FR_OP_CAST) return truth(FR_OP_NE, from, x, fr__range_of_number(0));
    return fr__range_intersection(all, whole_result(at->op, from, x, y));
}

static const fr_range nothing = {1, 0, 0};

static fr_range without(fr_range x, fr_range y)
{
    if (y.low != y.high) return x;
    if (x.low == y.low && x.high == y.low) return nothing;
    x.low += x.low == y.low;
    x.high -= x.high == y.low;
    return tightened(x);
}

/* Given that x + gap <= y, where the gap is 0 or 1. */
static void order(fr_dtype type, fr_range *x, fr_range *y, int gap)
{
    if (!is_ordered(type, *y)) return;
    if (type == FR_UINT64) x->low = fr__greater(x->low, 0);
    if (x->low > y->high || (gap && x->low == y->high)) {
        *x = nothing;
        return;
    }
    *y = fr__range_intersection(*y, (fr_range){x->low + gap, INT64_MAX, 0});
    *x = fr__range_intersection(*x, (fr_range){INT64_MIN, y->high - gap, 0});
}

void fr__range_compare(fr_op op, bool outcome, fr_dtype type, fr_range *x, fr_range *y)
{
    if (op == FR_OP_LT || op == FR_OP_LE) {
        order(type, outcome ? x : y, outcome ? y : x, (op == FR_OP_LT) == outcome);
    } else if ((op == FR_OP_EQ) == outcome) {
        *x = *y = fr__range_intersection(*x, *y);
    } else {
        fr_range left = *x;
        *x = without(left, *y);
        *y = without(*y, left);
    }
}
