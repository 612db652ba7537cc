/* What a verified kernel does with its arguments. */
#ifndef FR_IR_ARGUMENTS_H
#define FR_IR_ARGUMENTS_H

#include "ir/ir.h"

/* By argument number: whether an access that writes names the buffer. */
typedef struct {
    bool is_written[FR_MAX_ARGUMENTS];
    bool prefetches;           /* Some buffer is prefetched. */
    bool orders_global_memory; /* It is a custom kernel with a BARRIER or a FENCE. */
} fr_argument_uses;

void fr__ir_find_uses(const fr_ir *ir, fr_argument_uses *uses);

static inline bool fr__is_argument(const fr_instruction *at)
{
    return at->op == FR_OP_BUFFER || at->op == FR_OP_PARAMETER;
}

/* Whether `buffer`, of either kind, is global memory that the kernel never writes. */
static inline bool fr__is_read_only(const fr_argument_uses *uses, const fr_instruction *buffer)
{
    return buffer->op == FR_OP_BUFFER && !uses->is_written[buffer->bits];
}

static inline bool fr__is_settled(const fr_ir *ir, const fr_instruction *buffer)
{
    return buffer->op == FR_OP_BUFFER && buffer->bits < FR_MAX_SETTLED &&
           ir->settled >> buffer->bits & 1;
}

#endif
