#include "schedule/lower/element.h"

fr_dtype fr__register_type(fr_dtype dtype)
{
    return fr__is_half(dtype) ? FR_FLOAT32 : fr__dtypes[dtype].part;
}

fr_dtype fr__memory_type(fr_dtype dtype)
{
    return fr__is_half(dtype) ? FR_UINT16 : dtype == FR_BOOL ? FR_UINT8 : fr__dtypes[dtype].part;
}

static fr_value from_memory(fr_ir_builder *b, fr_dtype dtype, fr_value bits)
{
    if (dtype == FR_FLOAT16) return fr__ir_unary(b, FR_OP_FROM_HALF, bits);
    if (dtype == FR_BFLOAT16)
        return fr__ir_bitcast(b, FR_FLOAT32,
                              fr__ir_with(b, FR_OP_SHL, fr__ir_cast(b, FR_UINT32, bits), 16));
    return dtype == FR_BOOL ? fr__ir_cast(b, FR_BOOL, bits) : bits;
}

/* Exact, since registers hold rounded values. */
static fr_value to_memory(fr_ir_builder *b, fr_dtype dtype, fr_value x)
{
    if (dtype == FR_FLOAT16) {
        const fr_instruction *maker = fr__ir_at(b, x);
        return maker->op == FR_OP_FROM_HALF ? maker->in[0] : fr__ir_unary(b, FR_OP_TO_HALF, x);
    }
    if (dtype == FR_BFLOAT16)
        return fr__ir_cast(b, FR_UINT16,
                           fr__ir_with(b, FR_OP_SHR, fr__ir_bitcast(b, FR_UINT32, x), 16));
    return dtype == FR_BOOL ? fr__ir_cast(b, FR_UINT8, x) : x;
}

fr_element fr__load_element(fr_ir_builder *b, fr_dtype dtype, fr_address at)
{
    fr_element x = {0};
    for (int part = 0; part < fr__part_count(dtype); part++, at.displacement++)
        x.part[part] = from_memory(b, dtype, fr__ir_load(b, at));
    return x;
}

void fr__store_element(fr_ir_builder *b, fr_dtype dtype, fr_op combine, fr_address at, fr_element x)
{
    for (int part = 0; part < fr__part_count(dtype); part++, at.displacement++) {
        fr_value bits = to_memory(b, dtype, x.part[part]);
        if (combine == FR_OP_NONE)
            fr__ir_store(b, at, bits);
        else
            fr__ir_atomic(b, combine, at, bits);
    }
}

/* To nearest, ties to even. A NaN must not round up into infinity, or lose its payload to it. */
static fr_value round_to_bfloat16(fr_ir_builder *b, fr_value x)
{
    fr_value bits = fr__ir_bitcast(b, FR_UINT32, x);
    fr_value is_odd = fr__ir_with(b, FR_OP_AND, fr__ir_with(b, FR_OP_SHR, bits, 16), 1);
    fr_value nudged = fr__ir_binary(b, FR_OP_ADD, fr__ir_with(b, FR_OP_ADD, bits, 0x7fff), is_odd);
    fr_value quiet = fr__ir_with(b, FR_OP_OR, bits, 0x400000);
    bits = fr__ir_select(b, fr__ir_binary(b, FR_OP_EQ, x, x), nudged, quiet);
    return fr__ir_bitcast(b, FR_FLOAT32, fr__ir_with(b, FR_OP_AND, bits, 0xffff0000));
}

static fr_value rounded(fr_ir_builder *b, fr_dtype dtype, fr_value x)
{
    if (dtype == FR_FLOAT16)
        return fr__ir_unary(b, FR_OP_FROM_HALF, fr__ir_unary(b, FR_OP_TO_HALF, x));
    if (dtype != FR_BFLOAT16) return x;
    return b->has_narrow_floats ? from_memory(b, dtype, fr__ir_unary(b, FR_OP_TO_BFLOAT, x))
                                : round_to_bfloat16(b, x);
}

/* To float32 toward zero, with the last bit set if that lost anything. Rounding this on to a half
 * type gives what one rounding would have. */
static fr_value round_to_odd(fr_ir_builder *b, fr_value x)
{
    fr_dtype type = fr__ir_type(b, x);
    fr_value nearest = fr__ir_cast(b, FR_FLOAT32, x), back = fr__ir_cast(b, type, nearest);
    fr_value is_negative = fr__ir_binary(b, FR_OP_LT, x, fr__ir_constant(b, type, 0));
    fr_value went_down = fr__ir_binary(b, FR_OP_LT, back, x),
             went_up = fr__ir_binary(b, FR_OP_LT, x, back);
    fr_value went_outward =
        fr__ir_cast(b, FR_UINT32, fr__ir_select(b, is_negative, went_down, went_up));
    fr_value is_inexact = fr__ir_cast(b, FR_UINT32, fr__ir_binary(b, FR_OP_OR, went_down, went_up));
    fr_value bits =
        fr__ir_binary(b, FR_OP_SUB, fr__ir_bitcast(b, FR_UINT32, nearest), went_outward);
    return fr__ir_bitcast(b, FR_FLOAT32, fr__ir_binary(b, FR_OP_OR, bits, is_inexact));
}

static fr_value cast(fr_ir_builder *b, fr_dtype from, fr_dtype to, fr_value x)
{
    /* Integers that float32 cannot hold overflow float16 whichever way they round. */
    bool would_round_twice =
        from == FR_FLOAT64
            ? fr__is_half(to)
            : to == FR_BFLOAT16 && fr__is_kind(from, FR_KIND_INTEGER) && fr__dtypes[from].size >= 4;
    return rounded(
        b, to, would_round_twice ? round_to_odd(b, x) : fr__ir_cast(b, fr__register_type(to), x));
}

static bool is_exact(fr_op op)
{
    switch (op) {
    case FR_OP_NEG:
    case FR_OP_ABS:
    case FR_OP_FLOOR:
    case FR_OP_CEIL:
    case FR_OP_TRUNC:
    case FR_OP_RINT:
    case FR_OP_REM:
    case FR_OP_MIN:
    case FR_OP_MAX:
    case FR_OP_COPYSIGN: return true;
    default: return false;
    }
}

static fr_element complex_product(fr_ir_builder *b, fr_element x, fr_element y)
{
    fr_value products[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            products[i][j] = fr__ir_binary(b, FR_OP_MUL, x.part[i], y.part[j]);
    fr_value real = fr__ir_binary(b, FR_OP_SUB, products[0][0], products[1][1]);
    return (fr_element){{real, fr__ir_binary(b, FR_OP_ADD, products[0][1], products[1][0])}};
}

/* A sum, difference or product by one instruction on the encodings. Float32 has over twice their
 * digits, so rounding through that gives the same. */
static fr_value narrow_arithmetic(fr_ir_builder *b, fr_op op, fr_dtype dtype, fr_value x,
                                  fr_value y)
{
    enum { SIGN = 0x8000, FLOAT16_ONE = 0x3c00, BFLOAT16_ONE = 0x3f80 };
    int one = dtype == FR_FLOAT16 ? FLOAT16_ONE : BFLOAT16_ONE;
    x = to_memory(b, dtype, x);
    y = to_memory(b, dtype, y);
    fr_instruction fma = {dtype == FR_FLOAT16 ? FR_OP_HALF_FMA : FR_OP_BFLOAT_FMA, FR_UINT16,
                          .in = {y}};
    fma.in[1] =
        op == FR_OP_MUL ? x : fr__ir_integer(b, FR_UINT16, op == FR_OP_SUB ? SIGN | one : one);
    fma.in[2] = op == FR_OP_MUL ? fr__ir_integer(b, FR_UINT16, SIGN) : x;
    return from_memory(b, dtype, fr__ir_add(b, fma));
}

fr_element fr__apply(fr_ir_builder *b, fr_op op, fr_dtype from, fr_dtype to,
                     const fr_element *operands)
{
    fr_value x = operands[0].part[0];
    switch (op) {
    case FR_OP_NONE: return operands[0];
    case FR_OP_SELECT: return fr__choose(b, x, operands[1], operands[2]);
    case FR_OP_CAST: return (fr_element){{cast(b, from, to, x)}};
    case FR_OP_BITCAST:
        return (fr_element){
            {from_memory(b, to, fr__ir_bitcast(b, fr__memory_type(to), to_memory(b, from, x)))}};
    default: break;
    }
    if (op == FR_OP_MUL && fr__is_kind(from, FR_KIND_COMPLEX))
        return complex_product(b, operands[0], operands[1]);
    if (b->has_narrow_floats && fr__is_half(to) &&
        (op == FR_OP_ADD || op == FR_OP_SUB || op == FR_OP_MUL))
        return (fr_element){{narrow_arithmetic(b, op, to, x, operands[1].part[0])}};
    fr_element result = {0};
    for (int part = 0; part < fr__part_count(to); part++) {
        fr_instruction instruction = {.op = op, .type = fr__register_type(to)};
        for (int i = 0; i < fr__ops[op].arity; i++)
            instruction.in[i] = operands[i].part[part];
        if (b->has_narrow_floats && fr__is_half(to))
            instruction.combine = to == FR_FLOAT16 ? FR_OP_TO_HALF : FR_OP_TO_BFLOAT;
        fr_value value = fr__ir_add(b, instruction);
        result.part[part] = is_exact(op) ? value : rounded(b, to, value);
    }
    return result;
}

fr_element fr__combine(fr_ir_builder *b, fr_op op, fr_dtype dtype, fr_element x, fr_element y)
{
    return fr__apply(b, op, dtype, dtype, (fr_element[3]){x, y});
}

fr_element fr__identity(fr_ir_builder *b, fr_op op, fr_dtype dtype)
{
    fr_dtype type = fr__register_type(dtype);
    fr_element identity = {{fr__ir_constant(b, type, fr__identity_bits(op, type))}};
    if (fr__part_count(dtype) == 2)
        identity.part[1] = op == FR_OP_ADD ? identity.part[0] : fr__ir_constant(b, type, 0);
    return identity;
}

fr_element fr__choose(fr_ir_builder *b, fr_value predicate, fr_element x, fr_element y)
{
    for (int part = 0; part < 2 && x.part[part]; part++)
        x.part[part] = fr__ir_select(b, predicate, x.part[part], y.part[part]);
    return x;
}
