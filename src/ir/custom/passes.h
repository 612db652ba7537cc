/* What the passes in this folder share. */
#ifndef FR_IR_CUSTOM_PASSES_H
#define FR_IR_CUSTOM_PASSES_H

#include "ir/custom.h"

/* ---- Structure */

typedef struct {
    fr_value parent; /* The innermost region around it; for an END, the one that it ends. */
    fr_value end;    /* Of a region. */
} fr_nesting;

/* By value. NULL without memory. */
fr_nesting *fr__find_nesting(fr_arena *arena, const fr_ir *ir);

/* Whether an access at this offset is aligned, and inside a buffer of so many bytes. */
static inline bool fr__fits_in(const fr_instruction *access, uint64_t offset, uint64_t bytes)
{
    return offset % access->alignment == 0 && offset < bytes && access->alignment <= bytes - offset;
}

/* ---- Constants */

static inline bool fr__is_integer(fr_dtype type)
{
    return fr__is_kind(type, FR_KIND_INTEGER);
}

/* The number that an integer's or a bool's bits stand for. A uint64 wraps into an int64. */
static inline int64_t fr__integer_value(fr_dtype type, uint64_t bits)
{
    int spare = fr__is_kind(type, FR_KIND_SIGNED) ? 64 - 8 * fr__dtypes[type].size : 0;
    return (int64_t)(bits << spare) >> spare;
}

/* The bits of an operation's result, from those of up to two operands of the type `from`. False for
 * what is left to the device, which includes all arithmetic that rounds. */
bool fr__evaluate_constants(fr_op op, fr_dtype type, fr_dtype from, uint64_t x, uint64_t y,
                            uint64_t *result);

/* Adds a pure instruction, or something simpler that has the same value. */
fr_value fr__fold(fr_ir_builder *b, fr_instruction at);

/* As their namesakes in builder.h, through fr__fold. */
fr_value fr__fold_not(fr_ir_builder *b, fr_value x);
fr_value fr__fold_binary(fr_ir_builder *b, fr_op op, fr_value x, fr_value y);
fr_value fr__fold_with(fr_ir_builder *b, fr_op op, fr_value x, int64_t y);
fr_value fr__fold_cast(fr_ir_builder *b, fr_dtype type, fr_value x);
fr_value fr__fold_select(fr_ir_builder *b, fr_value predicate, fr_value x, fr_value y);

/* ---- The steps of fr__custom_simplify */

void fr__forward_values(fr_custom_rewrite *rewrite);
void fr__promote_buffers(fr_custom_rewrite *rewrite);
void fr__flatten_branches(fr_custom_rewrite *rewrite);
void fr__prune_code(fr_custom_rewrite *rewrite);

#endif
