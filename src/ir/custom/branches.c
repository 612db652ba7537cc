/* Replaces a short branch that only sets variables by choices between values. That is the shape of
 * &&, || and ?:, whose results can then be forwarded and reasoned about. No operation traps, so
 * doing one needlessly is harmless. */
#include "ir/custom/passes.h"

enum { MAX_ARM_LENGTH = 12 };

static bool is_cheap(const fr_instruction *at)
{
    if (fr__is_arithmetic(at->op)) return fr__ops[at->op].cost == 1;
    return at->op == FR_OP_CAST || at->op == FR_OP_BITCAST || at->op == FR_OP_VARIABLE ||
           at->op == FR_OP_GET || at->op == FR_OP_SET;
}

static bool is_short_arm(const fr_ir *ir, fr_value begin, fr_value end)
{
    if (end - begin > MAX_ARM_LENGTH) return false;
    for (fr_value value = begin; value < end; value++)
        if (!is_cheap(&ir->code[value])) return false;
    return true;
}

/* Copies an arm, whose SETs are to count only where `condition` is `wanted`. */
static void copy_arm(fr_custom_rewrite *rewrite, fr_value begin, fr_value end, fr_value condition,
                     bool wanted)
{
    fr_ir_builder *b = &rewrite->builder;
    for (fr_value value = begin; value < end; value++) {
        fr_instruction at = fr__custom_operands(rewrite, value);
        if (at.op != FR_OP_SET) {
            fr__custom_copy(rewrite, value);
            continue;
        }
        fr_value fresh = at.in[1], old = fr__ir_get(b, at.in[0]);
        fr__ir_set(b, at.in[0],
                   fr__ir_select(b, condition, wanted ? fresh : old, wanted ? old : fresh));
    }
}

/* Returns the last position that it has dealt with, or 0 if the IF has to stay. */
static fr_value flatten_if(fr_custom_rewrite *rewrite, const fr_nesting *nesting, fr_value value)
{
    const fr_ir *old = rewrite->old;
    fr_value condition = rewrite->renamed[old->code[value].in[0]], end = nesting[value].end;
    if (is_short_arm(old, value + 1, end)) {
        copy_arm(rewrite, value + 1, end, condition, true);
        return end;
    }
    const fr_instruction *last = &old->code[end - 1];
    fr_value block = nesting[value].parent, else_end = nesting[block].end;
    if (last->op != FR_OP_LEAVE || last->in[0] != block || old->code[block].op != FR_OP_BLOCK ||
        !is_short_arm(old, value + 1, end - 1) || !is_short_arm(old, end + 1, else_end))
        return 0;
    copy_arm(rewrite, value + 1, end - 1, condition, true);
    copy_arm(rewrite, end + 1, else_end, condition, false);
    return else_end - 1;
}

void fr__flatten_branches(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    const fr_nesting *nesting = fr__find_nesting(&rewrite->arena, old);
    if (!nesting) return;
    for (fr_value value = 1; value < old->count; value++) {
        fr_value last = old->code[value].op == FR_OP_IF ? flatten_if(rewrite, nesting, value) : 0;
        if (last)
            value = last;
        else
            fr__custom_copy(rewrite, value);
    }
}
