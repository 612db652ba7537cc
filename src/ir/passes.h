/* The passes of fr__ir_prepare_for_gpu. A pass reads a verified kernel and builds its replacement,
 * copying the instructions that it leaves alone. */
#ifndef FR_IR_PASSES_H
#define FR_IR_PASSES_H

#include "base/arena.h"
#include "ir/arguments.h"
#include "ir/builder.h"

/* Failure is sticky in the builder and the arena; a pass just returns when the arena fails. */
typedef struct {
    const fr_ir *old;
    fr_argument_uses uses;
    uint32_t subgroup_size; /* 0 without shuffles; otherwise it divides the group's size. */
    fr_ir_builder builder;
    fr_value *renamed; /* Each old value's replacement. The arguments already have theirs. */
    fr_arena arena;    /* Freed after the pass. */
} fr_rewrite;

/* An old instruction, with its operands' replacements. */
fr_instruction fr__rewrite_operands(const fr_rewrite *rewrite, fr_value value);

/* Adds an old instruction as it is, unless it already has a replacement. */
void fr__rewrite_copy(fr_rewrite *rewrite, fr_value value);

/* The 32-bit registers that an instruction's result fills. */
static inline int64_t fr__registers_for(const fr_instruction *at)
{
    return fr__ceil_div((int64_t)at->lanes * fr__dtypes[at->type].size, 4);
}

void fr__expand_teams(fr_rewrite *rewrite);
void fr__merge_accesses(fr_rewrite *rewrite);
void fr__hoist_loads(fr_rewrite *rewrite);
void fr__load_early(fr_rewrite *rewrite);

#endif
