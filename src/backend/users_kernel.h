/* What the back ends that compile share about custom and native kernels. */
#ifndef FR_BACKEND_USERS_KERNEL_H
#define FR_BACKEND_USERS_KERNEL_H

#include "emit/emit.h"

static inline const char *fr__entry_name(const fr_ir *ir)
{
    return ir->form == FR_IR_NATIVE ? ir->data.data : FR_KERNEL_NAME;
}

/* The group's shape as the driver sees it. Only a native kernel's has more than one dimension. */
static inline void fr__launched_group(const fr_ir *ir, uint32_t shape[3])
{
    const uint32_t flat[3] = {ir->group_size, 1, 1};
    memcpy(shape, ir->form == FR_IR_NATIVE ? ir->group_shape : flat, sizeof flat);
}

/* Of a PARAMETER. */
static inline uint32_t fr__value_bytes(const fr_instruction *at)
{
    return at->alignment ? at->alignment : fr__dtypes[at->type].size;
}

/* FR_ERROR_LIMIT, naming both numbers, if the kernel needs more than the device's limit. */
fr_error *fr__check_need(uint64_t needed, const char *what, uint64_t limit);

/* For a native kernel whose compiled parameters are not those that were read from its source. The
 * text says what the compiled kernel has. */
fr_error *fr__misread_signature(const fr_ir *ir, const char *format, ...) FR_PRINTF(2, 3);

#endif
