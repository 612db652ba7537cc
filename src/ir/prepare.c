/* The pipeline that readies a kernel for a GPU's compiler, and what its passes share. */
#include "ir/passes.h"

typedef struct {
    const char *name;
    void (*run)(fr_rewrite *rewrite);
} pass;

static const pass passes[] = {
    {"expand_teams", fr__expand_teams},
    {"merge_accesses", fr__merge_accesses},
    {"hoist_loads", fr__hoist_loads},
    {"load_early", fr__load_early},
};

fr_instruction fr__rewrite_operands(const fr_rewrite *rewrite, fr_value value)
{
    fr_instruction instruction = rewrite->old->code[value];
    for (size_t i = 0; i < FR_COUNT(instruction.in); i++)
        instruction.in[i] = rewrite->renamed[instruction.in[i]];
    return instruction;
}

void fr__rewrite_copy(fr_rewrite *rewrite, fr_value value)
{
    if (rewrite->renamed[value]) return;
    fr_ir_builder *b = &rewrite->builder;
    fr_instruction at = fr__rewrite_operands(rewrite, value);
    if (at.op == FR_OP_END)
        fr__ir_end(b);
    else if (at.op == FR_OP_LOOP)
        rewrite->renamed[value] = fr__ir_loop(b, at.in[0], at.in[1], at.in[2]);
    else
        rewrite->renamed[value] = fr__ir_add(b, at);
}

/* Arguments go first, and so keep their order whatever a pass moves. The builder is told that every
 * buffer is written, so that loads stay exactly where a pass puts them. */
static void copy_arguments(fr_rewrite *rewrite)
{
    fr_ir_builder *b = &rewrite->builder;
    for (fr_value value = 1; value < rewrite->old->count; value++) {
        const fr_instruction *at = &rewrite->old->code[value];
        if (!fr__is_argument(at)) continue;
        b->argument_count = (uint32_t)at->bits;
        rewrite->renamed[value] = at->op == FR_OP_BUFFER ? fr__ir_buffer(b, at->type, true)
                                                         : fr__ir_parameter(b, at->type);
        if (fr__is_prefetched(at)) fr__ir_mark_prefetched(b, rewrite->renamed[value]);
    }
    b->argument_count = rewrite->old->argument_count;
}

static fr_error *run_pass(const pass *p, const fr_ir *old, uint32_t subgroup_size, fr_ir *result)
{
    fr_rewrite rewrite = {.old = old, .subgroup_size = subgroup_size};
    fr__ir_find_uses(old, &rewrite.uses);
    rewrite.renamed = FR_NEW(&rewrite.arena, fr_value, old->count);
    if (rewrite.renamed) {
        copy_arguments(&rewrite);
        p->run(&rewrite);
    }
    rewrite.builder.failed |= rewrite.arena.failed;
    fr__arena_free(&rewrite.arena);
    FR_TRY(fr__ir_finish(&rewrite.builder, old->group_size, result));
    result->members = old->members;
    result->groups_a_unit = old->groups_a_unit;
    result->settled = old->settled;

    fr_error *error = fr__ir_verify(result);
    if (error) fr__ir_free(result);
    return fr__error_within(error, "after the pass %s", p->name);
}

fr_error *fr__ir_prepare_for_gpu(const fr_ir *ir, uint32_t subgroup_size, fr_ir *prepared)
{
    *prepared = (fr_ir){0};
    FR_TRY(fr__ir_verify(ir));
    if (subgroup_size > ir->group_size) subgroup_size = 0;
    for (size_t i = 0; i < FR_COUNT(passes); i++) {
        if (passes[i].run == fr__load_early && !ir->settled) continue;
        fr_ir next;
        fr_error *error = run_pass(&passes[i], i == 0 ? ir : prepared, subgroup_size, &next);
        fr__ir_free(prepared);
        if (error) return error;
        *prepared = next;
    }
    return NULL;
}
