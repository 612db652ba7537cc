#include "ir/arguments.h"

void fr__ir_find_uses(const fr_ir *ir, fr_argument_uses *uses)
{
    memset(uses, 0, sizeof *uses);
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value], *target = &ir->code[at->in[0]];
        if ((at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC) && target->op == FR_OP_BUFFER)
            uses->is_written[target->bits] = true;
        uses->prefetches |= fr__is_prefetched(at);
    }
}
