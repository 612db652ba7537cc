/* The integer functions. min, max and clamp are with the common ones. */
#include "lang/builtins/compose.h"

static fr_value greatest(fr_ir_builder *b, fr_dtype dtype)
{
    return fr__ir_constant(b, dtype, fr__identity_bits(FR_OP_MIN, dtype));
}

/* All ones for a negative number, and otherwise 0. */
static fr_value sign_mask(fr_ir_builder *b, fr_dtype dtype, fr_value x)
{
    if (!is_signed(dtype)) return fr__ir_integer(b, dtype, 0);
    return fr__ir_with(b, FR_OP_SHR, x, width_of(dtype) - 1);
}

/* The end of the type's range that has x's sign. */
static fr_value limit_towards(fr_ir_builder *b, fr_dtype dtype, fr_value x)
{
    return differing(b, sign_mask(b, dtype, x), greatest(b, dtype));
}

static fr_value absolute(fr_ir_builder *b, fr_lane *in)
{
    return is_signed(in->dtype) ? magnitude(b, in->x) : in->x;
}

static fr_value abs_diff(fr_ir_builder *b, fr_lane *in)
{
    fr_value larger = fr__ir_binary(b, FR_OP_MAX, in->x, in->y);
    return minus(b, larger, fr__ir_binary(b, FR_OP_MIN, in->x, in->y));
}

static fr_value add_sat(fr_ir_builder *b, fr_lane *in)
{
    fr_value sum = plus(b, in->x, in->y);
    if (!is_signed(in->dtype))
        return fr__ir_select(b, is_less(b, sum, in->x), greatest(b, in->dtype), sum);
    fr_value overflow = both(b, differing(b, sum, in->x), differing(b, sum, in->y));
    return fr__ir_select(b, fr__has_top_bit(b, overflow), limit_towards(b, in->dtype, in->x), sum);
}

static fr_value sub_sat(fr_ir_builder *b, fr_lane *in)
{
    if (!is_signed(in->dtype)) return minus(b, fr__ir_binary(b, FR_OP_MAX, in->x, in->y), in->y);
    fr_value rest = minus(b, in->x, in->y);
    fr_value overflow = both(b, differing(b, in->x, in->y), differing(b, rest, in->x));
    return fr__ir_select(b, fr__has_top_bit(b, overflow), limit_towards(b, in->dtype, in->x), rest);
}

static fr_value half_of_odd_bits(fr_ir_builder *b, const fr_lane *in)
{
    return fr__ir_with(b, FR_OP_SHR, differing(b, in->x, in->y), 1);
}

static fr_value hadd(fr_ir_builder *b, fr_lane *in)
{
    return plus(b, both(b, in->x, in->y), half_of_odd_bits(b, in));
}

static fr_value rhadd(fr_ir_builder *b, fr_lane *in)
{
    return minus(b, either(b, in->x, in->y), half_of_odd_bits(b, in));
}

/* Bits 0 to 31 of x, with zeros above a narrower type's; and bits 32 to 63. */
static fr_value low_word(fr_ir_builder *b, fr_value x)
{
    return fr__ir_cast(b, FR_UINT32, fr__ir_cast(b, unsigned_like(fr__ir_type(b, x)), x));
}

static fr_value high_word(fr_ir_builder *b, fr_value x)
{
    return fr__ir_cast(b, FR_UINT32, fr__ir_with(b, FR_OP_SHR, x, 32));
}

static fr_value clz(fr_ir_builder *b, fr_lane *in)
{
    fr_value zeros = fr__ir_call(b, FR_CALLEE_CLZ, low_word(b, in->x), 0);
    zeros = fr__ir_with(b, FR_OP_ADD, zeros, width_of(in->dtype) - 32);
    if (width_of(in->dtype) < 64) return zeros;
    fr_value high = high_word(b, in->x);
    return fr__ir_select(b, fr__ir_with(b, FR_OP_EQ, high, 0), zeros,
                         fr__ir_call(b, FR_CALLEE_CLZ, high, 0));
}

static fr_value count_ones(fr_ir_builder *b, fr_dtype dtype, fr_value x)
{
    fr_value ones = fr__ir_unary(b, FR_OP_POPCOUNT, low_word(b, x));
    if (width_of(dtype) < 64) return ones;
    return plus(b, ones, fr__ir_unary(b, FR_OP_POPCOUNT, high_word(b, x)));
}

static fr_value popcount(fr_ir_builder *b, fr_lane *in)
{
    return count_ones(b, in->dtype, in->x);
}

static fr_value ctz(fr_ir_builder *b, fr_lane *in)
{
    fr_value below_lowest_one = both(b, inverted(b, in->x), fr__ir_with(b, FR_OP_SUB, in->x, 1));
    return count_ones(b, in->dtype, below_lowest_one);
}

static fr_value product_in(fr_ir_builder *b, fr_dtype dtype, fr_value x, fr_value y)
{
    return times(b, fr__ir_cast(b, dtype, x), fr__ir_cast(b, dtype, y));
}

/* Long multiplication in digits of 32 bits. No partial sum can overflow. */
static fr_value unsigned_high_product(fr_ir_builder *b, fr_value x, fr_value y)
{
    fr_value x0 = low_word(b, x), x1 = high_word(b, x), y0 = low_word(b, y), y1 = high_word(b, y);
    fr_value carry = fr__ir_with(b, FR_OP_SHR, product_in(b, FR_UINT64, x0, y0), 32);
    fr_value first = plus(b, product_in(b, FR_UINT64, x1, y0), carry);
    fr_value second = product_in(b, FR_UINT64, x0, y1);
    second = plus(b, second, fr__ir_with(b, FR_OP_AND, first, UINT32_MAX));
    fr_value high = product_in(b, FR_UINT64, x1, y1);
    high = plus(b, high, fr__ir_with(b, FR_OP_SHR, first, 32));
    return plus(b, high, fr__ir_with(b, FR_OP_SHR, second, 32));
}

static fr_value mul_hi(fr_ir_builder *b, fr_lane *in)
{
    fr_dtype dtype = in->dtype;
    int width = width_of(dtype);
    if (dtype == FR_UINT32) return fr__ir_binary(b, FR_OP_MULHI, in->x, in->y);
    if (width < 64) {
        fr_value whole = product_in(b, width < 32 ? FR_INT32 : FR_INT64, in->x, in->y);
        return fr__ir_cast(b, dtype, fr__ir_with(b, FR_OP_SHR, whole, width));
    }
    fr_value high = fr__ir_cast(b, dtype, unsigned_high_product(b, in->x, in->y));
    if (!is_signed(dtype)) return high;
    /* Read as unsigned, a negative factor is 2^64 too large. */
    high = minus(b, high, both(b, sign_mask(b, dtype, in->x), in->y));
    return minus(b, high, both(b, sign_mask(b, dtype, in->y), in->x));
}

static fr_value mad_hi(fr_ir_builder *b, fr_lane *in)
{
    return plus(b, mul_hi(b, in), in->z);
}

static fr_value mad24(fr_ir_builder *b, fr_lane *in)
{
    return plus(b, times(b, in->x, in->y), in->z);
}

static fr_value mad_sat(fr_ir_builder *b, fr_lane *in)
{
    fr_dtype dtype = in->dtype;
    if (width_of(dtype) < 64) {
        fr_dtype wide = fr__integer_of_width(2 * width_of(dtype), is_signed(dtype));
        fr_value product = product_in(b, wide, in->x, in->y);
        return fr__saturated(b, dtype, wide, plus(b, product, fr__ir_cast(b, wide, in->z)));
    }
    fr_value low = mad24(b, in), unsigned_low = fr__ir_cast(b, FR_UINT64, low);
    fr_value carries = is_less(b, unsigned_low, fr__ir_cast(b, FR_UINT64, in->z));
    fr_value high = mul_hi(b, in);
    high = plus(b, high, plus(b, sign_mask(b, dtype, in->z), fr__ir_cast(b, dtype, carries)));
    fr_value fits = is_equal(b, high, sign_mask(b, dtype, low));
    return fr__ir_select(b, fits, low, limit_towards(b, dtype, high));
}

static fr_value rotate(fr_ir_builder *b, fr_lane *in)
{
    int mask = width_of(in->dtype) - 1;
    fr_value bits = fr__ir_cast(b, unsigned_like(in->dtype), in->x);
    fr_value count = fr__ir_cast(b, unsigned_like(in->dtype), in->y);
    fr_value up = fr__ir_with(b, FR_OP_AND, count, mask);
    fr_value down = fr__ir_with(b, FR_OP_AND, negated(b, count), mask);
    fr_value raised = fr__ir_binary(b, FR_OP_SHL, bits, up);
    return either(b, raised, fr__ir_binary(b, FR_OP_SHR, bits, down));
}

static fr_value upsample(fr_ir_builder *b, fr_lane *in)
{
    fr_dtype wide = in->call->result.type->dtype;
    fr_value high = fr__ir_with(b, FR_OP_SHL, fr__ir_cast(b, wide, in->x), width_of(in->dtype));
    return either(b, high, fr__ir_cast(b, wide, in->y));
}

const fr_builtin_row fr__integer_builtins[] = {
    {"abs", "U:T", FR_FOR_INTEGERS, .lane = absolute},
    {"abs_diff", "U:TT", FR_FOR_INTEGERS, .lane = abs_diff},
    {"add_sat", "T:TT", FR_FOR_INTEGERS, .lane = add_sat},
    {"sub_sat", "T:TT", FR_FOR_INTEGERS, .lane = sub_sat},
    {"hadd", "T:TT", FR_FOR_INTEGERS, .lane = hadd},
    {"rhadd", "T:TT", FR_FOR_INTEGERS, .lane = rhadd},
    {"clz", "T:T", FR_FOR_INTEGERS, .lane = clz},
    {"ctz", "T:T", FR_FOR_INTEGERS, .lane = ctz},
    {"popcount", "T:T", FR_FOR_INTEGERS, .lane = popcount},
    {"mul_hi", "T:TT", FR_FOR_INTEGERS, .lane = mul_hi},
    {"mad_hi", "T:TTT", FR_FOR_INTEGERS, .lane = mad_hi},
    {"mad_sat", "T:TTT", FR_FOR_INTEGERS, .lane = mad_sat},
    {"rotate", "T:Tt", FR_FOR_INTEGERS, .lane = rotate},
    {"upsample", "W:TU", FR_FOR_SHORT_INTEGERS | FR_FOR_INTS, .lane = upsample},
    /* These use all 32 bits, as the language allows. */
    {"mul24", "T:TT", FR_FOR_INTS, .op = FR_OP_MUL},
    {"mad24", "T:TTT", FR_FOR_INTS, .lane = mad24},
    {.name = ""},
};
