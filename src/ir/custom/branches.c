/* Replaces a short branch that only sets variables by choices between values. That is the shape of
 * &&, || and ?:, whose results can then be forwarded and reasoned about. No operation traps, so
 * doing one needlessly is harmless.
 *
 * A read that has a predicate already just gets a stricter one. With its bounds check, the branch
 * in `i < n ? x[i] : 0` is too long for a GPU's compiler to remove, and it keeps loads from
 * overlapping. */
#include "ir/custom/passes.h"

enum { MAX_ARM_LENGTH = 12, MAX_READING_ARM_LENGTH = 32 };

static bool is_cheap(const fr_instruction *at)
{
    if (fr__is_arithmetic(at->op)) return fr__ops[at->op].cost == 1;
    return at->op == FR_OP_CAST || at->op == FR_OP_BITCAST || at->op == FR_OP_VARIABLE ||
           at->op == FR_OP_GET || at->op == FR_OP_SET;
}

static bool is_short_arm(const fr_ir *ir, fr_value begin, fr_value end)
{
    if (end - begin > MAX_READING_ARM_LENGTH) return false;
    bool reads = false;
    for (fr_value value = begin; value < end; value++) {
        const fr_instruction *at = &ir->code[value];
        bool is_guarded_read = at->op == FR_OP_READ && at->in[2];
        if (!is_guarded_read && !is_cheap(at)) return false;
        reads |= is_guarded_read;
    }
    return reads || end - begin <= MAX_ARM_LENGTH;
}

/* Copies an arm, whose SETs and READs are to count only where `condition` is `wanted`. */
static void copy_arm(fr_custom_rewrite *rewrite, fr_value begin, fr_value end, fr_value condition,
                     bool wanted)
{
    fr_ir_builder *b = &rewrite->builder;
    for (fr_value value = begin; value < end; value++) {
        fr_instruction at = fr__custom_operands(rewrite, value);
        if (at.op == FR_OP_READ) {
            at.in[2] = fr__ir_both(b, at.in[2], wanted ? condition : fr__fold_not(b, condition));
            rewrite->renamed[value] = fr__ir_add(b, at);
        } else if (at.op != FR_OP_SET) {
            fr__custom_copy(rewrite, value);
        } else {
            fr_value fresh = at.in[1], old = fr__ir_get(b, at.in[0]);
            fr__ir_set(b, at.in[0],
                       fr__ir_select(b, condition, wanted ? fresh : old, wanted ? old : fresh));
        }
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
