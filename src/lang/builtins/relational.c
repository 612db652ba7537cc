/* The relational functions. */
#include "lang/builtins/compose.h"

static fr_value swapped(fr_ir_builder *b, fr_lane *in)
{
    return fr__ir_binary(b, in->call->row->op, in->y, in->x);
}

static fr_value less_or_greater(fr_ir_builder *b, fr_lane *in)
{
    fr_value less = is_less(b, in->x, in->y);
    return either(b, less, is_less(b, in->y, in->x));
}

static fr_value not_a_number(fr_ir_builder *b, fr_lane *in)
{
    return is_unequal(b, in->x, in->x);
}

static fr_value unordered(fr_ir_builder *b, fr_lane *in)
{
    fr_value x_is_nan = not_a_number(b, in);
    return either(b, x_is_nan, is_unequal(b, in->y, in->y));
}

static fr_value ordered(fr_ir_builder *b, fr_lane *in)
{
    return inverted(b, unordered(b, in));
}

/* isfinite and isinf. */
static fr_value against_infinity(fr_ir_builder *b, fr_lane *in)
{
    return fr__with_real(b, in->call->row->op, magnitude(b, in->x), INFINITY);
}

static fr_value normal(fr_ir_builder *b, fr_lane *in)
{
    fr_value size = magnitude(b, in->x), is_finite = fr__with_real(b, FR_OP_LT, size, INFINITY);
    return both(b, is_finite, is_at_most(b, fr__real_like(b, size, least_normal(in->dtype)), size));
}

static fr_value sign_bit(fr_ir_builder *b, fr_lane *in)
{
    return fr__has_top_bit(b, in->x);
}

/* any and all. */
static void top_bits(fr_ir_builder *b, fr_builtin_call *call)
{
    const fr_operand *x = &call->in[0];
    fr_value combined = x->lanes[0];
    for (int lane = 1; lane < x->type->lanes; lane++)
        combined = fr__ir_binary(b, call->row->op, combined, x->lanes[lane]);
    call->result.lanes[0] = fr__ir_cast(b, FR_INT32, fr__has_top_bit(b, combined));
}

static fr_value select_bits(fr_ir_builder *b, fr_lane *in)
{
    fr_value x = fr__bits_of(b, in->x), changes = differing(b, x, fr__bits_of(b, in->y));
    fr_value bits = differing(b, x, both(b, changes, fr__bits_of(b, in->z)));
    return is_float(in->dtype) ? fr__ir_bitcast(b, in->dtype, bits) : bits;
}

static fr_value select_lane(fr_ir_builder *b, fr_lane *in)
{
    bool is_vector = in->call->result.type->lanes > 1;
    fr_value takes_y = is_vector ? fr__has_top_bit(b, in->z) : fr__ir_cast(b, FR_BOOL, in->z);
    return fr__ir_select(b, takes_y, in->y, in->x);
}

const fr_builtin_row fr__relational_builtins[] = {
    {"isequal", "B:TT", FR_FOR_FLOATS, .op = FR_OP_EQ},
    {"isnotequal", "B:TT", FR_FOR_FLOATS, .op = FR_OP_NE},
    {"isless", "B:TT", FR_FOR_FLOATS, .op = FR_OP_LT},
    {"islessequal", "B:TT", FR_FOR_FLOATS, .op = FR_OP_LE},
    {"isgreater", "B:TT", FR_FOR_FLOATS, .op = FR_OP_LT, .lane = swapped},
    {"isgreaterequal", "B:TT", FR_FOR_FLOATS, .op = FR_OP_LE, .lane = swapped},
    {"islessgreater", "B:TT", FR_FOR_FLOATS, .lane = less_or_greater},
    {"isordered", "B:TT", FR_FOR_FLOATS, .lane = ordered},
    {"isunordered", "B:TT", FR_FOR_FLOATS, .lane = unordered},
    {"isnan", "B:T", FR_FOR_FLOATS, .lane = not_a_number},
    {"isfinite", "B:T", FR_FOR_FLOATS, .op = FR_OP_LT, .lane = against_infinity},
    {"isinf", "B:T", FR_FOR_FLOATS, .op = FR_OP_EQ, .lane = against_infinity},
    {"isnormal", "B:T", FR_FOR_FLOATS, .lane = normal},
    {"signbit", "B:T", FR_FOR_FLOATS, .lane = sign_bit},
    {"any", "i:T", FR_FOR_INTEGERS, .op = FR_OP_OR, .whole = top_bits},
    {"all", "i:T", FR_FOR_INTEGERS, .op = FR_OP_AND, .whole = top_bits},
    {"bitselect", "T:TTT", FR_FOR_NUMBERS, .lane = select_bits},
    {"select", "T:TTM", FR_FOR_NUMBERS, .lane = select_lane},
    {.name = ""},
};
