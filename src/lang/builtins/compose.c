#include "lang/builtins/compose.h"

fr_value fr__real_like(fr_ir_builder *b, fr_value x, double value)
{
    fr_dtype dtype = fr__ir_type(b, x);
    return fr__ir_constant(b, dtype, fr__float_bits(dtype, value));
}

fr_value fr__with_real(fr_ir_builder *b, fr_op op, fr_value x, double y)
{
    return fr__ir_binary(b, op, x, fr__real_like(b, x, y));
}

fr_value fr__bits_of(fr_ir_builder *b, fr_value x)
{
    fr_dtype dtype = fr__ir_type(b, x);
    return (is_float(dtype) ? fr__ir_bitcast : fr__ir_cast)(b, signed_like(dtype), x);
}

fr_value fr__has_top_bit(fr_ir_builder *b, fr_value x)
{
    return fr__ir_with(b, FR_OP_LT, fr__bits_of(b, x), 0);
}

fr_value fr__is_infinite(fr_ir_builder *b, fr_value x)
{
    return fr__with_real(b, FR_OP_EQ, magnitude(b, x), INFINITY);
}

fr_value fr__extreme(fr_ir_builder *b, fr_op op, fr_value x, fr_value y)
{
    if (!is_float(fr__ir_type(b, x))) return fr__ir_binary(b, op, x, y);
    return fr__ir_call(b, op == FR_OP_MIN ? FR_CALLEE_FMIN : FR_CALLEE_FMAX, x, y);
}

fr_value fr__clamped(fr_ir_builder *b, fr_value x, int64_t least, int64_t greatest)
{
    return fr__ir_with(b, FR_OP_MIN, fr__ir_with(b, FR_OP_MAX, x, least), greatest);
}
