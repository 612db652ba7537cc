/* convert_ and as_. The IR rounds only to nearest, so the other roundings step from there. */
#include "lang/builtins/compose.h"

fr_value fr__saturated(fr_ir_builder *b, fr_dtype to, fr_dtype from, fr_value x)
{
    uint64_t greatest = fr__identity_bits(FR_OP_MIN, to);
    if (is_signed(from) && (!is_signed(to) || width_of(to) < width_of(from)))
        x = fr__ir_with(b, FR_OP_MAX, x, is_signed(to) ? -(int64_t)greatest - 1 : 0);
    if (greatest < fr__identity_bits(FR_OP_MIN, from))
        x = fr__ir_with(b, FR_OP_MIN, x, (int64_t)greatest);
    return fr__ir_cast(b, to, x);
}

/* A float that was rounded to nearest, and which way that took it. */
typedef struct {
    fr_value bits, went_up, went_down;
} nearest;

static bool is_directed(fr_rounding rounding)
{
    return rounding != FR_ROUND_BY_DEFAULT && rounding != FR_ROUND_TO_EVEN;
}

/* `back` is the rounded value in x's own type. */
static nearest compare(fr_ir_builder *b, fr_value bits, fr_value back, fr_value x)
{
    fr_value went_up = is_less(b, x, back);
    return (nearest){bits, went_up, is_less(b, back, x)};
}

/* The bits for a directed rounding. They count up with the magnitude, from 0 to infinity. */
static fr_value redirect(fr_ir_builder *b, nearest n, fr_rounding rounding)
{
    fr_value is_negative = fr__has_top_bit(b, n.bits);
    fr_value smaller = fr__ir_with(b, FR_OP_SUB, n.bits, 1);
    if (rounding == FR_ROUND_TO_ZERO) {
        fr_value went_out = fr__ir_select(b, is_negative, n.went_down, n.went_up);
        return fr__ir_select(b, went_out, smaller, n.bits);
    }
    fr_value larger = fr__ir_with(b, FR_OP_ADD, n.bits, 1);
    if (rounding == FR_ROUND_UP)
        return fr__ir_select(b, n.went_down, fr__ir_select(b, is_negative, smaller, larger),
                             n.bits);
    return fr__ir_select(b, n.went_up, fr__ir_select(b, is_negative, larger, smaller), n.bits);
}

static nearest nearest_float(fr_ir_builder *b, fr_dtype to, fr_dtype from, fr_value x)
{
    fr_value rounded = fr__ir_cast(b, to, x);
    nearest n = compare(b, fr__bits_of(b, rounded), fr__ir_cast(b, from, rounded), x);
    if (is_float(from)) return n;
    /* The greatest integer rounds up out of its type, which the way back hides. */
    double beyond = ldexp(1, width_of(from) - is_signed(from));
    n.went_up = either(b, n.went_up, fr__with_real(b, FR_OP_EQ, rounded, beyond));
    return n;
}

/* A float32 whose last bit is set if the float64 x is not exact in it. Rounding that to a narrower
 * type gives what rounding x would. */
static fr_value rounded_to_odd(fr_ir_builder *b, fr_value x)
{
    nearest n = nearest_float(b, FR_FLOAT32, FR_FLOAT64, x);
    fr_value is_inexact = fr__ir_cast(b, FR_INT32, either(b, n.went_up, n.went_down));
    return fr__ir_bitcast(b, FR_FLOAT32, either(b, redirect(b, n, FR_ROUND_TO_ZERO), is_inexact));
}

fr_value fr__rounded_to_half(fr_ir_builder *b, fr_value x, fr_rounding rounding)
{
    if (fr__ir_type(b, x) == FR_FLOAT64) x = rounded_to_odd(b, x);
    fr_value bits = fr__ir_unary(b, FR_OP_TO_HALF, x);
    if (!is_directed(rounding)) return bits;
    return redirect(b, compare(b, bits, fr__ir_unary(b, FR_OP_FROM_HALF, bits), x), rounding);
}

/* A float's cast to an integer always saturates, as the language allows. */
static fr_value convert(fr_ir_builder *b, fr_lane *in)
{
    const fr_builtin *builtin = in->call->expr->builtin;
    fr_dtype from = in->dtype, to = builtin->dtype;
    if (is_float(to)) {
        if (!is_directed(builtin->rounding) || width_of(from) < width_of(to) || from == to)
            return in->x;
        nearest n = nearest_float(b, to, from, in->x);
        return fr__ir_bitcast(b, to, redirect(b, n, builtin->rounding));
    }
    if (!is_float(from)) return builtin->saturates ? fr__saturated(b, to, from, in->x) : in->x;
    switch (builtin->rounding) {
    case FR_ROUND_TO_EVEN: return fr__ir_unary(b, FR_OP_RINT, in->x);
    case FR_ROUND_UP: return fr__ir_unary(b, FR_OP_CEIL, in->x);
    case FR_ROUND_DOWN: return fr__ir_unary(b, FR_OP_FLOOR, in->x);
    default: return in->x;
    }
}

/* The bits of x from `first` on, as the unsigned `word`. Low bytes come first, and padding is 0. */
static fr_value bits_from(fr_ir_builder *b, const fr_operand *x, int first, fr_dtype word)
{
    int width = width_of(x->type->dtype);
    fr_value bits = 0;
    for (int at = first; at < first + width_of(word) && at / width < x->type->lanes; at += width) {
        fr_value lane = fr__ir_to_word(b, unsigned_like(x->type->dtype), x->lanes[at / width]);
        fr_value piece = fr__ir_cast(b, word, fr__ir_with(b, FR_OP_SHR, lane, at % width));
        piece = fr__ir_with(b, FR_OP_SHL, piece, at - first);
        bits = bits ? either(b, bits, piece) : piece;
    }
    return bits ? bits : fr__ir_integer(b, word, 0);
}

static void reinterpret(fr_ir_builder *b, fr_builtin_call *call)
{
    const fr_type *to = call->result.type;
    for (int lane = 0; lane < to->lanes; lane++) {
        int first = lane * width_of(to->dtype);
        fr_value bits = bits_from(b, &call->in[0], first, unsigned_like(to->dtype));
        call->result.lanes[lane] = fr__ir_from_word(b, to->dtype, bits);
    }
}

enum { NAMES_TYPE = FR_NAMES_DTYPE | FR_NAMES_LANES };

const fr_builtin_row fr__conversion_builtins[] = {
    {"convert_", "N:T", FR_FOR_NUMBERS, NAMES_TYPE | FR_NAMES_SATURATION | FR_NAMES_ROUNDING,
     .lane = convert},
    {"as_", "N:X", .traits = NAMES_TYPE, .whole = reinterpret},
    {.name = ""},
};
