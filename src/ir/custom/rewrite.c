/* What the passes over custom kernels share. */
#include "ir/custom/passes.h"

fr_instruction fr__custom_operands(const fr_custom_rewrite *rewrite, fr_value value)
{
    fr_instruction instruction = rewrite->old->code[value];
    for (size_t i = 0; i < FR_COUNT(instruction.in); i++)
        instruction.in[i] = rewrite->renamed[instruction.in[i]];
    return instruction;
}

void fr__custom_copy(fr_custom_rewrite *rewrite, fr_value value)
{
    if (rewrite->renamed[value]) return;
    fr_ir_builder *b = &rewrite->builder;
    fr_instruction at = fr__custom_operands(rewrite, value);
    if (at.op == FR_OP_END)
        fr__ir_end(b);
    else if (at.op == FR_OP_REPEAT)
        rewrite->renamed[value] = fr__ir_repeat(b, (uint32_t)at.bits);
    else if (fr__opens_region(at.op))
        rewrite->renamed[value] = fr__ir_open(b, at.op, at.in[0]);
    else
        rewrite->renamed[value] = fr__ir_add(b, at);
}

static fr_error *build(const fr_ir *old, void (*pass)(fr_custom_rewrite *), void *context,
                       fr_ir *built)
{
    fr_custom_rewrite rewrite = {
        .old = old,
        .builder = {.is_custom = true, .argument_count = old->argument_count},
        .context = context,
    };
    rewrite.renamed = FR_NEW(&rewrite.arena, fr_value, old->count);
    if (rewrite.renamed) {
        for (fr_value value = 1; value < old->count; value++)
            if (fr__is_buffer(old->code[value].op)) fr__custom_copy(&rewrite, value);
        pass(&rewrite);
    }
    rewrite.builder.failed |= rewrite.arena.failed;
    fr__arena_free(&rewrite.arena);
    return fr__ir_finish(&rewrite.builder, old->group_size, built);
}

fr_error *fr__custom_rewrite(fr_ir *ir, const char *name, void (*pass)(fr_custom_rewrite *rewrite),
                             void *context)
{
    fr_ir built, next = *ir;
    FR_TRY(build(ir, pass, context, &built));
    next.code = built.code;
    next.count = built.count;
    fr_error *error = fr__ir_verify(&next);
    if (!error) {
        built.code = ir->code;
        *ir = next;
    }
    fr__ir_free(&built);
    return fr__error_within(error, "after the pass %s", name);
}

fr_nesting *fr__find_nesting(fr_arena *arena, const fr_ir *ir)
{
    fr_nesting *nesting = FR_NEW(arena, fr_nesting, ir->count);
    if (!nesting) return NULL;
    fr_value region = 0;
    for (fr_value value = 1; value < ir->count; value++) {
        nesting[value].parent = region;
        if (fr__opens_region(ir->code[value].op)) region = value;
        if (ir->code[value].op != FR_OP_END) continue;
        nesting[region].end = value;
        region = nesting[region].parent;
    }
    return nesting;
}
