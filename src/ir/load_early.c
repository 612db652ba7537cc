/* Loads from settled buffers, and the arithmetic that they need, move to the very front of the
 * kernel, where they can be under way while the kernel ahead is still running. */
#include "ir/passes.h"

/* The 32-bit registers that they may fill, for as long as the kernel takes to reach their uses. */
enum { REGISTER_BUDGET = 32 };

typedef enum { LATE, MOVABLE, EARLY } timing;

static bool needs_only_operands(fr_op op)
{
    return fr__is_arithmetic(op) || op == FR_OP_CAST || op == FR_OP_BITCAST ||
           op == FR_OP_CONSTANT || op == FR_OP_PARAMETER || op == FR_OP_BUFFER ||
           op == FR_OP_GROUP_ID || op == FR_OP_LOCAL_ID;
}

/* An address that depends on a load would hold the other loads up. */
static bool has_movable_operands(const fr_instruction *at, const timing *timings)
{
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        if (at->in[i] && timings[at->in[i]] != MOVABLE) return false;
    return true;
}

static void choose_loads(const fr_ir *ir, timing *timings)
{
    int64_t registers = 0, depth = 0;
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value];
        depth += (at->op == FR_OP_LOOP) - (at->op == FR_OP_END);
        if (depth > 0 || !has_movable_operands(at, timings)) continue;
        if (needs_only_operands(at->op)) timings[value] = MOVABLE;
        if (at->op != FR_OP_LOAD || !fr__is_settled(ir, &ir->code[at->in[0]])) continue;
        registers += fr__registers_for(at);
        if (registers > REGISTER_BUDGET) return;
        timings[value] = EARLY;
    }
}

void fr__load_early(fr_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    timing *timings = FR_NEW(&rewrite->arena, timing, old->count);
    if (!timings) return;
    choose_loads(old, timings);
    for (fr_value value = old->count - 1; value > 0; value--)
        for (size_t i = 0; i < FR_COUNT(old->code->in) && timings[value] == EARLY; i++)
            timings[old->code[value].in[i]] = EARLY;
    for (fr_value value = 1; value < old->count; value++)
        if (timings[value] == EARLY) fr__rewrite_copy(rewrite, value);
    for (fr_value value = 1; value < old->count; value++)
        fr__rewrite_copy(rewrite, value);
}
