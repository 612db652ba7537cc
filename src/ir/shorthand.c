/* One constructor for each shape of instruction. */
#include "ir/builder.h"

fr_value fr__ir_constant(fr_ir_builder *b, fr_dtype type, uint64_t bits)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_CONSTANT, type, .bits = bits});
}

fr_value fr__ir_integer(fr_ir_builder *b, fr_dtype type, int64_t value)
{
    return b->failed ? 0 : fr__ir_constant(b, type, fr__integer_bits(type, value));
}

fr_value fr__ir_unary(fr_ir_builder *b, fr_op op, fr_value x)
{
    fr_dtype type = fr__ir_type(b, x);
    if (op == FR_OP_FROM_HALF) type = FR_FLOAT32;
    if (op == FR_OP_TO_HALF || op == FR_OP_TO_BFLOAT) type = FR_UINT16;
    return fr__ir_add(b, (fr_instruction){op, type, .in = {x}});
}

fr_value fr__ir_binary(fr_ir_builder *b, fr_op op, fr_value x, fr_value y)
{
    fr_dtype type = fr__is_comparison(op) ? FR_BOOL : fr__ir_type(b, x);
    return fr__ir_add(b, (fr_instruction){op, type, .in = {x, y}});
}

fr_value fr__ir_with(fr_ir_builder *b, fr_op op, fr_value x, int64_t y)
{
    if (y == (op == FR_OP_MUL) && (op == FR_OP_ADD || op == FR_OP_MUL) &&
        fr__is_kind(fr__ir_type(b, x), FR_KIND_INTEGER))
        return x;
    return fr__ir_binary(b, op, x, fr__ir_integer(b, fr__ir_type(b, x), y));
}

fr_value fr__ir_cast(fr_ir_builder *b, fr_dtype type, fr_value x)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_CAST, type, .in = {x}});
}

fr_value fr__ir_bitcast(fr_ir_builder *b, fr_dtype type, fr_value x)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_BITCAST, type, .in = {x}});
}

static fr_dtype bits_of_float(fr_dtype type)
{
    return type == FR_FLOAT64 ? FR_UINT64 : FR_UINT32;
}

fr_value fr__ir_to_word(fr_ir_builder *b, fr_dtype word, fr_value x)
{
    fr_dtype type = fr__ir_type(b, x);
    if (fr__is_kind(type, FR_KIND_FLOAT)) x = fr__ir_bitcast(b, bits_of_float(type), x);
    return fr__ir_cast(b, word, x);
}

fr_value fr__ir_from_word(fr_ir_builder *b, fr_dtype type, fr_value word)
{
    if (!fr__is_kind(type, FR_KIND_FLOAT)) return fr__ir_cast(b, type, word);
    return fr__ir_bitcast(b, type, fr__ir_cast(b, bits_of_float(type), word));
}

fr_value fr__ir_select(fr_ir_builder *b, fr_value predicate, fr_value x, fr_value y)
{
    if (!predicate) return x;
    return fr__ir_add(b,
                      (fr_instruction){FR_OP_SELECT, fr__ir_type(b, x), .in = {predicate, x, y}});
}

fr_value fr__ir_both(fr_ir_builder *b, fr_value p, fr_value q)
{
    if (!p || !q || p == q) return p ? p : q;
    return fr__ir_binary(b, FR_OP_AND, p < q ? p : q, p < q ? q : p);
}

fr_value fr__ir_parameter(fr_ir_builder *b, fr_dtype type)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_PARAMETER, type, .bits = b->argument_count++});
}

fr_value fr__ir_local_buffer(fr_ir_builder *b, fr_dtype type, uint32_t count)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_LOCAL_BUFFER, type, .bits = count});
}

fr_value fr__ir_id(fr_ir_builder *b, fr_op which)
{
    return fr__ir_add(b, (fr_instruction){.op = which, .type = FR_INT32});
}

static fr_value add_access(fr_ir_builder *b, fr_op op, fr_op combine, fr_address at, fr_value x)
{
    return fr__ir_add(b, (fr_instruction){op, fr__ir_type(b, at.buffer), .combine = combine,
                                          .alignment = at.alignment,
                                          .in = {at.buffer, at.index, at.predicate, x},
                                          .displacement = at.displacement});
}

fr_value fr__ir_load(fr_ir_builder *b, fr_address at)
{
    return add_access(b, FR_OP_LOAD, FR_OP_NONE, at, 0);
}

void fr__ir_store(fr_ir_builder *b, fr_address at, fr_value x)
{
    add_access(b, FR_OP_STORE, FR_OP_NONE, at, x);
}

void fr__ir_atomic(fr_ir_builder *b, fr_op combine, fr_address at, fr_value x)
{
    add_access(b, FR_OP_ATOMIC, combine, at, x);
}

fr_value fr__ir_await(fr_ir_builder *b, fr_address at)
{
    return add_access(b, FR_OP_AWAIT, FR_OP_NONE, at, 0);
}

void fr__ir_barrier(fr_ir_builder *b)
{
    fr__ir_add(b, (fr_instruction){.op = FR_OP_BARRIER});
}

fr_value fr__ir_variable(fr_ir_builder *b, fr_value initial)
{
    return fr__ir_add(b,
                      (fr_instruction){FR_OP_VARIABLE, fr__ir_type(b, initial), .in = {initial}});
}

fr_value fr__ir_get(fr_ir_builder *b, fr_value variable)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_GET, fr__ir_type(b, variable), .in = {variable}});
}

void fr__ir_set(fr_ir_builder *b, fr_value variable, fr_value x)
{
    fr__ir_add(b, (fr_instruction){FR_OP_SET, fr__ir_type(b, x), .in = {variable, x}});
}

fr_value fr__ir_team(fr_ir_builder *b, fr_op op, fr_op combine, fr_value x, uint32_t size,
                     uint32_t stride)
{
    return fr__ir_add(b, (fr_instruction){op, fr__ir_type(b, x), .combine = combine, .in = {x},
                                          .team_size = size, .team_stride = stride});
}
