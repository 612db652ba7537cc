/* The pipeline from a program to the IR of one way of launching it. */
#include "lang/variant.h"

#include "base/memory.h"
#include "lang/codegen/kernel.h"

enum { TRIAL_EFFORT = 64 }; /* Of even an empty kernel. */

/* It holds what must be freed however the translation ends. */
typedef struct {
    fr_codegen g;
    fr_ir_builder builder;
    fr_text tables;
    bool is_trial;
    int64_t effort;
} lowering;

static void require(fr_translation *t, fr_error *error)
{
    if (error) fr__abandon(t, error);
}

static uint32_t items_of(const uint32_t group[3])
{
    return group[0] * group[1] * group[2];
}

static void generate(fr_translation *t, lowering *l)
{
    fr_custom_variant *variant = l->g.variant;
    fr_ir *ir = &variant->ir;
    l->builder = (fr_ir_builder){.is_custom = true, .argument_count = variant->program->word_count};
    l->g.t = t;
    l->g.b = &l->builder;
    l->effort = fr__generate_kernel(&l->g, &l->tables);
    require(t, fr__ir_finish(&l->builder, items_of(variant->group), ir));
    ir->form = FR_IR_CUSTOM;
    memcpy(ir->group_shape, variant->group, sizeof ir->group_shape);
    ir->data = l->tables;
    l->tables = (fr_text){0};
    require(t, fr__error_within(fr__ir_verify(ir), "after generating code"));
}

static void lower_portable(fr_translation *t, void *context)
{
    lowering *l = context;
    fr_custom_variant *variant = l->g.variant;
    generate(t, l);
    require(t, fr__custom_simplify(&variant->ir));
    fr__resolve_pointers(t, variant);
    if (l->is_trial) return;
    require(t, fr__custom_simplify(&variant->ir));
    if (variant->program->is_checked)
        require(t, fr__custom_check_accesses(&variant->ir, l->g.request->has_long_arrays));
    if (!l->g.request->has_shuffles)
        require(t, fr__custom_emulate_subgroups(&variant->ir, l->g.request->gathers_at_barriers));
}

static fr_error *lower(lowering *l)
{
    fr_translation t = {0};
    fr_error *error = fr__translate(&t, lower_portable, l);
    l->g.variant->arena = t.arena;
    fr__ir_discard(&l->builder);
    fr__text_free(&l->tables);
    return error;
}

static fr_instruction native_parameter(const fr_parameter_info *parameter, uint32_t first_word)
{
    if (parameter->kind != FR_PARAMETER_VALUE)
        return (fr_instruction){FR_OP_BUFFER, FR_UINT8, .lanes = 1, .bits = first_word};
    fr_instruction value = {FR_OP_PARAMETER, parameter->dtype, .lanes = 1, .bits = first_word};
    if (parameter->lanes == 1 && fr__is_kind(parameter->dtype, FR_KIND_REAL) &&
        !fr__is_half(parameter->dtype))
        return value;
    value.type = FR_UINT8;
    value.alignment = (uint32_t)parameter->bytes;
    return value;
}

/* A builder would drop the parameters, which nothing uses. */
static fr_error *pass_through(fr_custom_variant *variant, const fr_variant_request *request)
{
    const fr_custom_program *program = variant->program;
    fr_ir *ir = &variant->ir;
    *ir = (fr_ir){
        .code = fr__alloc_zeroed(program->parameter_count + 1, sizeof *ir->code),
        .count = (uint32_t)program->parameter_count + 1,
        .group_size = items_of(variant->group),
        .argument_count = program->word_count,
        .form = FR_IR_NATIVE,
    };
    memcpy(ir->group_shape, variant->group, sizeof ir->group_shape);
    fr__text_append(&ir->data, program->native.data, program->native.length);
    if (!ir->code || ir->data.failed) return fr__no_memory();
    for (size_t i = 0; i < program->parameter_count; i++) {
        if (program->parameters[i].kind == FR_PARAMETER_LOCAL)
            ir->code[i + 1] = (fr_instruction){FR_OP_LOCAL_BUFFER, FR_UINT8, .lanes = 1,
                                               .bits = request->local_bytes[i]};
        else
            ir->code[i + 1] = native_parameter(&program->parameters[i], program->first_words[i]);
    }
    return fr__ir_verify(ir);
}

/* Saturates, since the size of a local argument is the caller's word. */
static void add_buffer_bytes(uint64_t *total, uint64_t bytes)
{
    uint64_t padding = -*total % FR_BUFFER_ALIGNMENT;
    if (__builtin_add_overflow(*total, padding, total) ||
        __builtin_add_overflow(*total, bytes, total))
        *total = UINT64_MAX;
}

static void measure_memory(fr_custom_variant *variant)
{
    bool reports = false;
    for (fr_value value = 1; value < variant->ir.count; value++) {
        const fr_instruction *at = &variant->ir.code[value];
        if (at->op == FR_OP_LOCAL_BUFFER) add_buffer_bytes(&variant->local_bytes, at->bits);
        if (at->op == FR_OP_PRIVATE_BUFFER) add_buffer_bytes(&variant->private_bytes, at->bits);
        reports |=
            at->op == FR_OP_BARRIER || (at->op == FR_OP_BUFFER && at->bits == FR_WORD_REPORT);
    }
    if (variant->program->prints)
        variant->report_bytes = sizeof(fr_report) + FR_MAX_LOG_BYTES;
    else if (reports)
        variant->report_bytes = sizeof(fr_report);
}

static fr_custom_variant *new_variant(const fr_custom_program *program,
                                      const fr_variant_request *request)
{
    fr_custom_variant *variant = fr__alloc_zeroed(1, sizeof *variant);
    if (!variant) return NULL;
    variant->program = program;
    variant->dimensions = request->dimensions;
    memcpy(variant->group, request->group, sizeof variant->group);
    return variant;
}

fr_error *fr__variant_create(const fr_custom_program *program, const fr_variant_request *request,
                             fr_custom_variant **variant)
{
    *variant = NULL;
    fr_custom_variant *made = new_variant(program, request);
    if (!made) return fr__no_memory();
    fr_error *error = program->language == FR_LANGUAGE_PORTABLE
                          ? lower(&(lowering){.g = {.request = request, .variant = made}})
                          : pass_through(made, request);
    if (error) {
        fr__variant_free(made);
        return error;
    }
    measure_memory(made);
    *variant = made;
    return NULL;
}

void fr__variant_free(fr_custom_variant *variant)
{
    if (!variant) return;
    fr__ir_free(&variant->ir);
    fr__arena_free(&variant->arena);
    fr__free(variant);
}

fr_error *fr__lower_on_trial(fr_custom_program *program, int64_t *effort)
{
    uint64_t local_bytes[FR_MAX_ARGUMENTS];
    for (size_t i = 0; i < program->parameter_count; i++)
        local_bytes[i] = FR_TRIAL_LOCAL_BYTES;
    fr_variant_request request = {3, {FR_TRIAL_GROUP_ITEMS, 1, 1}, .local_bytes = local_bytes};
    if (program->required_group[0])
        memcpy(request.group, program->required_group, sizeof request.group);

    lowering l = {.g = {.request = &request, .variant = new_variant(program, &request)},
                  .is_trial = true};
    if (!l.g.variant) return fr__no_memory();
    fr_error *error = lower(&l);
    *effort += TRIAL_EFFORT + l.effort;
    program->cooperates = l.g.cooperates;
    program->prints = l.g.prints;
    fr__variant_free(l.g.variant);
    return error;
}
