/* One constructor for each shape of instruction that only custom kernels have. */
#include "ir/custom.h"

#define FR_ROW(name, text, arity, kinds) {text, arity, kinds, 0},
const fr_op_facts fr__callees[FR_CALLEE_COUNT] = {FR_CALLEES(FR_ROW)};
#undef FR_ROW

static fr_value add_access(fr_ir_builder *b, fr_instruction access, fr_byte_address at, fr_value x)
{
    access.alignment = access.lanes * fr__dtypes[access.type].size;
    access.in[0] = at.buffer;
    access.in[1] = at.offset;
    access.in[2] = at.predicate;
    access.in[3] = x;
    access.site = at.site;
    access.is_volatile = at.is_volatile;
    return fr__ir_add(b, access);
}

fr_value fr__ir_read(fr_ir_builder *b, fr_byte_address at, fr_dtype type, int lanes)
{
    return add_access(b, (fr_instruction){FR_OP_READ, type, .lanes = (uint8_t)lanes}, at, 0);
}

void fr__ir_write(fr_ir_builder *b, fr_byte_address at, fr_value x)
{
    const fr_instruction *value = fr__ir_at(b, x);
    add_access(b, (fr_instruction){FR_OP_WRITE, value->type, .lanes = value->lanes}, at, x);
}

fr_value fr__ir_modify(fr_ir_builder *b, fr_op combine, fr_byte_address at, fr_value x)
{
    fr_instruction access = {FR_OP_MODIFY, fr__ir_type(b, x), .lanes = 1, .combine = combine};
    return add_access(b, access, at, x);
}

fr_value fr__ir_pack(fr_ir_builder *b, const fr_value *lanes, int count)
{
    fr_instruction pack = {FR_OP_PACK, fr__ir_type(b, lanes[0]), .lanes = (uint8_t)count};
    memcpy(pack.in, lanes, (size_t)count * sizeof *lanes);
    return fr__ir_add(b, pack);
}

fr_value fr__ir_extract(fr_ir_builder *b, fr_value vector, int lane)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_EXTRACT, fr__ir_type(b, vector), .in = {vector},
                                          .bits = (uint64_t)lane});
}

fr_value fr__ir_call(fr_ir_builder *b, fr_callee callee, fr_value x, fr_value y)
{
    return fr__ir_add(
        b, (fr_instruction){FR_OP_CALL, fr__ir_type(b, x), .in = {x, y}, .bits = callee});
}

void fr__ir_leave(fr_ir_builder *b, fr_value region)
{
    fr__ir_add(b, (fr_instruction){FR_OP_LEAVE, .in = {region}});
}

void fr__ir_leave_if(fr_ir_builder *b, fr_value condition, fr_value region)
{
    fr__ir_open(b, FR_OP_IF, condition);
    fr__ir_leave(b, region);
    fr__ir_end(b);
}

fr_value fr__ir_word(fr_ir_builder *b, fr_dtype type, uint32_t word)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_PARAMETER, type, .bits = word});
}

fr_value fr__ir_report(fr_ir_builder *b)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_BUFFER, FR_UINT8, .bits = FR_WORD_REPORT});
}

fr_value fr__ir_local_id(fr_ir_builder *b, const uint32_t group_shape[3], int dimension)
{
    if (group_shape[dimension] == 1) return fr__ir_integer(b, FR_INT32, 0);
    return fr__ir_add(b, (fr_instruction){FR_OP_LOCAL_ID, FR_INT32, .bits = (uint64_t)dimension});
}

fr_value fr__ir_flat_local_id(fr_ir_builder *b, const uint32_t group_shape[3])
{
    fr_value flat = fr__ir_local_id(b, group_shape, 0);
    uint32_t stride = 1;
    for (int dimension = 1; dimension < 3; dimension++) {
        stride *= group_shape[dimension - 1];
        if (group_shape[dimension] == 1) continue;
        fr_value id = fr__ir_local_id(b, group_shape, dimension);
        flat = fr__ir_binary(b, FR_OP_ADD, flat, fr__ir_with(b, FR_OP_MUL, id, stride));
    }
    return flat;
}
