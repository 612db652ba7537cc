#include "ops/promotion.h"

#include "ops/formula.h"

#include <ferrule/dtype.h>
#include <inttypes.h>

static fr_dtype signed_type_holding(fr_dtype unsigned_type)
{
    switch (unsigned_type) {
    case FR_UINT8: return FR_INT16;
    case FR_UINT16: return FR_INT32;
    case FR_UINT32: return FR_INT64;
    default: return FR_DTYPE_DEFAULT;
    }
}

static fr_dtype complex_type_holding(fr_dtype dtype)
{
    return fr__dtypes[dtype].part == FR_FLOAT64 ? FR_COMPLEX128 : FR_COMPLEX64;
}

fr_dtype fr_promote_types(fr_dtype a, fr_dtype b)
{
    if (!fr__is_dtype(a) || !fr__is_dtype(b)) return FR_DTYPE_DEFAULT;
    if (a == b) return a;

    fr_dtype low = fr__dtypes[a].kind <= fr__dtypes[b].kind ? a : b;
    fr_dtype high = low == a ? b : a;
    if (fr__is_half(low) && fr__is_half(high)) return FR_FLOAT32;
    if (fr__is_kind(low, FR_KIND_UNSIGNED) && fr__is_kind(high, FR_KIND_SIGNED)) {
        low = signed_type_holding(low);
        if (!low) return FR_DTYPE_DEFAULT;
    }
    if (fr__is_kind(high, FR_KIND_COMPLEX)) low = complex_type_holding(low);
    if (fr__dtypes[low].kind != fr__dtypes[high].kind) return high;
    return fr__dtypes[low].size > fr__dtypes[high].size ? low : high;
}

/* Untyped integers are int64 together, unless one is too large for that. */
static void promote_untyped(fr_promotion *promotion, const fr_node *x)
{
    bool is_large = x->number.kind == FR_KIND_UNSIGNED && x->number.unsigned_integer > INT64_MAX;
    promotion->needs_unsigned |= is_large;
    fr_dtype common =
        promotion->untyped ? fr_promote_types(promotion->untyped, x->dtype) : x->dtype;
    if (!common) common = promotion->needs_unsigned ? FR_UINT64 : FR_INT64;
    promotion->untyped = common;
}

bool fr__promote_with(fr_builder *b, fr_promotion *promotion, const fr_node *x)
{
    if (!x) return false;
    if (fr__is_untyped(x)) {
        promote_untyped(promotion, x);
        return true;
    }
    fr_dtype so_far = promotion->typed;
    promotion->typed = so_far ? fr_promote_types(so_far, x->dtype) : x->dtype;
    if (promotion->typed) return true;
    fr__fail(b, FR_ERROR_TYPE, "%s and %s have no common type; convert one of them with astype",
             fr_dtype_name(so_far), fr_dtype_name(x->dtype));
    return false;
}

fr_dtype fr__promoted(fr_promotion promotion)
{
    fr_dtype typed = promotion.typed, untyped = promotion.untyped;
    if (!typed || !untyped) return typed ? typed : untyped;
    bool both_integers =
        fr__is_kind(typed, FR_KIND_INTEGER) && fr__is_kind(untyped, FR_KIND_INTEGER);
    if (both_integers || fr__dtypes[untyped].kind <= fr__dtypes[typed].kind) return typed;
    return fr_promote_types(typed, untyped);
}

fr_dtype fr__common_type(fr_builder *b, const fr_node *x, const fr_node *y)
{
    fr_promotion promotion = {0};
    if (!fr__promote_with(b, &promotion, x) || !fr__promote_with(b, &promotion, y))
        return FR_DTYPE_DEFAULT;
    return fr__promoted(promotion);
}

bool fr__check_dtype(fr_builder *b, fr_dtype dtype)
{
    if (fr__is_dtype(dtype)) return true;
    fr__fail(b, FR_ERROR_ARGUMENT, "%d is not an element type", (int)dtype);
    return false;
}

static const char *kinds_text(unsigned kinds)
{
    switch (kinds) {
    case FR_KIND_UNSIGNED: return "unsigned integers";
    case FR_KIND_INTEGER: return "integers";
    case FR_KIND_INTEGER | FR_KIND_BOOL: return "integers or bools";
    case FR_KIND_INEXACT: return "floating-point or complex";
    case FR_KIND_FLOAT: return "real floating-point";
    case FR_KIND_FLOAT | FR_KIND_BOOL: return "real floating-point or bools";
    case FR_KIND_COMPLEX: return "complex";
    case FR_KIND_NUMBER: return "numbers";
    case FR_KIND_REAL: return "real numbers";
    default: return "real numbers or bools";
    }
}

bool fr__check_kind(fr_builder *b, fr_dtype dtype, unsigned kinds, const char *role)
{
    if (fr__is_kind(dtype, kinds)) return true;
    fr__fail(b, FR_ERROR_TYPE, "%s must be %s, not %s", role, kinds_text(kinds),
             fr_dtype_name(dtype));
    return false;
}

uint64_t fr__greatest_integer(fr_dtype dtype)
{
    int value_bits = 8 * fr__dtypes[dtype].size - fr__is_kind(dtype, FR_KIND_SIGNED);
    return UINT64_MAX >> (64 - value_bits);
}

int64_t fr__least_integer(fr_dtype dtype)
{
    return fr__is_kind(dtype, FR_KIND_SIGNED) ? -(int64_t)fr__greatest_integer(dtype) - 1 : 0;
}

static bool is_negative(fr_number integer)
{
    return integer.kind == FR_KIND_SIGNED && integer.integer < 0;
}

bool fr__fits(fr_number number, fr_dtype dtype)
{
    if (!(number.kind & FR_KIND_INTEGER) || !fr__is_kind(dtype, FR_KIND_INTEGER)) return true;
    return is_negative(number) ? number.integer >= fr__least_integer(dtype)
                               : number.unsigned_integer <= fr__greatest_integer(dtype);
}

bool fr__check_fits(fr_builder *b, fr_number number, fr_dtype dtype)
{
    if (fr__fits(number, dtype)) return true;
    fr__fail(b, FR_ERROR_OVERFLOW,
             "the integer %s%" PRIu64 " does not fit %s, which holds %" PRId64 " to %" PRIu64,
             is_negative(number) ? "-" : "",
             is_negative(number) ? 0 - number.unsigned_integer : number.unsigned_integer,
             fr_dtype_name(dtype), fr__least_integer(dtype), fr__greatest_integer(dtype));
    return false;
}

fr_node *fr__astype(fr_builder *b, fr_node *x, fr_dtype dtype)
{
    if (!x) return NULL;
    if (x->dtype == dtype && !fr__is_untyped(x)) return x;

    bool from_complex = is_complex(x), to_complex = fr__is_kind(dtype, FR_KIND_COMPLEX);
    if (from_complex && !to_complex && dtype != FR_BOOL)
        return fr__fail(b, FR_ERROR_TYPE,
                        "converting %s to %s would drop the imaginary part; take real first",
                        fr_dtype_name(x->dtype), fr_dtype_name(dtype));
    if (fr__is_untyped(x) || (!from_complex && !to_complex)) return fr__cast(b, x, dtype);

    fr_dtype part = fr__dtypes[dtype].part;
    fr_node *re = fr__cast(b, from_complex ? fr__part(b, x, 0) : x, part);
    fr_node *im = from_complex ? fr__cast(b, fr__part(b, x, 1), part) : zeros_like(b, re);
    return to_complex ? fr__complex(b, re, im) : either(b, re, im);
}

fr_node *fr__convert(fr_builder *b, fr_node *x, fr_dtype dtype)
{
    if (x && fr__is_untyped(x) && !fr__check_fits(b, x->number, dtype)) return NULL;
    return fr__astype(b, x, dtype);
}

fr_node *fr__typed(fr_builder *b, fr_node *x)
{
    return x ? fr__astype(b, x, x->dtype) : NULL;
}
