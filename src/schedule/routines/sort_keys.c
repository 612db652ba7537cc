/* Elements as bits, and bits as keys, in IR. */
#include "schedule/lower/element.h"
#include "schedule/routines/sorting.h"

static fr_dtype unsigned_like(fr_dtype type)
{
    static const fr_dtype by_size[] = {
        [1] = FR_UINT8, [2] = FR_UINT16, [4] = FR_UINT32, [8] = FR_UINT64};
    return by_size[fr__dtypes[type].size];
}

fr_value fr__load_bits(fr_writer *w, const fr_term *input, fr_value index, int part, fr_value valid)
{
    if (input->offset_class) {
        fr_binding offset = {FR_BIND_OFFSET, input->node, 0};
        index = fr__ir_binary(w->b, FR_OP_ADD, index, fr__bound_argument(w, offset, w->index_type));
    }
    index = fr__ir_with(w->b, FR_OP_MUL, index, fr__part_count(input->dtype));
    fr_address at = {fr__buffer_argument(w, input, false), index, valid, .displacement = part};
    fr_dtype type = fr__memory_type(input->dtype);
    fr_value bits = fr__ir_bitcast(w->b, unsigned_like(type), fr__ir_load(w->b, at));
    return fr__ir_cast(w->b, fr__key_type(type), bits);
}

void fr__store_bits(fr_writer *w, const fr_term *result, fr_value index, fr_value valid,
                    fr_value bits)
{
    fr_dtype type = fr__memory_type(result->dtype);
    fr_address at = {fr__buffer_argument(w, result, true), index, .predicate = valid};
    fr__ir_store(w->b, at,
                 fr__ir_bitcast(w->b, type, fr__ir_cast(w->b, unsigned_like(type), bits)));
}

fr_value fr__sort_key(fr_ir_builder *b, fr_dtype dtype, fr_value bits)
{
    if (dtype == FR_BOOL) return fr__ir_with(b, FR_OP_MIN, bits, 1);
    fr_key_format format = fr__key_format(dtype);
    fr_dtype type = fr__key_type(dtype);
    fr_value sign = fr__ir_constant(b, type, format.sign);
    if (!format.infinity) return fr__ir_binary(b, FR_OP_XOR, bits, sign);

    fr_value magnitude = fr__ir_with(b, FR_OP_AND, bits, (int64_t)(format.sign - 1));
    fr_value key = fr__ir_select(b, fr__ir_binary(b, FR_OP_LT, bits, sign),
                                 fr__ir_binary(b, FR_OP_ADD, sign, magnitude),
                                 fr__ir_binary(b, FR_OP_SUB, sign, magnitude));
    fr_value is_number = fr__ir_with(b, FR_OP_LE, magnitude, (int64_t)format.infinity);
    return fr__ir_select(b, is_number, key, fr__ir_constant(b, type, format.all));
}
