#include "backend/cuda/native.h"

#include "backend/users_kernel.h"
#include "ir/arguments.h"

/* These are the same for every architecture. */
enum { MOST_ITEMS_IN_DEPTH = 64, MOST_GROUPS_IN_HEIGHT_OR_DEPTH = 65535 };

/* A launch with too few parameters would have the driver read past them. */
static fr_error *check_parameters(const fr_ir *ir, fr_cu_function function)
{
    size_t count = 0, offset, bytes;
    if (!fr__cuda.cuFuncGetParamInfo) return NULL;
    for (const fr_instruction *at = ir->code + 1; at < ir->code + ir->count; at++) {
        if (!fr__is_argument(at)) continue;
        unsigned result = fr__cuda.cuFuncGetParamInfo(function, count++, &offset, &bytes);
        if (result == FR_CUDA_ERROR_INVALID_VALUE)
            return fr__misread_signature(ir, "has no parameter %zu", count);
        FR_TRY(fr__cuda_check("cuFuncGetParamInfo", result));
        size_t expected = at->op == FR_OP_BUFFER ? sizeof(fr_cu_pointer) : fr__value_bytes(at);
        if (bytes != expected)
            return fr__misread_signature(ir, "has %zu bytes in parameter %zu, not %zu", bytes,
                                         count, expected);
    }
    if (fr__cuda.cuFuncGetParamInfo(function, count, &offset, &bytes)) return NULL;
    return fr__misread_signature(ir, "has more than %zu parameters", count);
}

fr_error *fr__cuda_check_native(const fr_cuda_context *context, const fr_ir *ir,
                                fr_cu_function function, uint32_t shared_bytes)
{
    int most_items, own_bytes;
    FR_TRY(FR_CUDA(cuFuncGetAttribute, &most_items, FR_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                   function));
    FR_TRY(
        FR_CUDA(cuFuncGetAttribute, &own_bytes, FR_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    if (ir->group_size > (uint32_t)most_items)
        return fr__error(FR_ERROR_LIMIT,
                         "the group has %u work-items, and the kernel's registers or launch bounds "
                         "allow %d",
                         ir->group_size, most_items);
    FR_TRY(fr__check_need(ir->group_shape[2], "work-items along dimension 2 of a group",
                          MOST_ITEMS_IN_DEPTH));
    FR_TRY(fr__check_need((uint64_t)own_bytes + shared_bytes, "bytes of local memory",
                          context->shared_bytes));
    return check_parameters(ir, function);
}

fr_error *fr__cuda_check_grid(const unsigned groups[3])
{
    FR_TRY(fr__check_need(groups[1], "groups along dimension 1", MOST_GROUPS_IN_HEIGHT_OR_DEPTH));
    return fr__check_need(groups[2], "groups along dimension 2", MOST_GROUPS_IN_HEIGHT_OR_DEPTH);
}
