#include "ir/arguments.h"

void fr__ir_find_uses(const fr_ir *ir, fr_argument_uses *uses)
{
    memset(uses, 0, sizeof *uses);
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value], *target = &ir->code[at->in[0]];
        bool writes = at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC || at->op == FR_OP_WRITE ||
                      at->op == FR_OP_MODIFY;
        if (writes && target->op == FR_OP_BUFFER) uses->is_written[target->bits] = true;
        uses->orders_global_memory |=
            ir->form == FR_IR_CUSTOM && (at->op == FR_OP_BARRIER || at->op == FR_OP_FENCE);
        uses->prefetches |= fr__is_prefetched(at);
    }
}
