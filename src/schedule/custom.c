#include "schedule/custom.h"

#include "graph/launch.h"
#include "schedule/lower/writer.h"
#include "schedule/rewrite.h"

#include <math.h>

/* Nothing tells how often a kernel's loops go round. A plan supposes this many turns; a run
 * supposes no bound, so that a wait for it can be interrupted. */
static const double turns_of_a_loop = 16;

static int word_of(const fr_term *argument)
{
    return (int)argument->attributes[0];
}

static bool is_written(const fr_term *argument)
{
    return argument->axis != 0;
}

static fr_term *readable_array(fr_scheduler *s, fr_term *x)
{
    fr_term *memory = fr__dense_operand(s, x);
    if (memory->kind != FR_NODE_DATA || (memory->flags & FR_SIGNED_STARTS_BUFFER)) return memory;
    return fr__add_stored_copy(s, x, FR_STORED_OPERAND);
}

/* Inputs come first, so that they are done with an array before an output may take it over. */
void fr__add_custom_launch(fr_scheduler *s, fr_term *launch)
{
    fr_term *arguments[FR_MAX_ARGUMENTS / 2];
    int count = 0;
    for (fr_term *a = launch->in[0]; a; a = fr__next_argument_term(a)) {
        arguments[count++] = a;
        if (!is_written(a)) a->in[0] = readable_array(s, a->in[0]);
    }
    for (int i = 0; i < count; i++)
        if (is_written(arguments[i]))
            arguments[i]->in[0] = fr__add_stored_copy(s, arguments[i]->in[0], FR_STORED_UPDATED);
    while (count > 0)
        fr__add_term(s, arguments[--count]);
    launch->custom = fr__signed_variants(&s->plan->signature)[s->launch_count++];
    fr__add_with_own_kernel(s, launch);
}

/* The walk puts a launch's results right after it. */
void fr__add_custom_result(fr_scheduler *s, fr_term *result)
{
    s->terms[s->term_count - 1]->next_result = result;
    fr__add_with_own_kernel(s, result);
}

static const fr_term *nth_output(const fr_term *launch, int nth)
{
    const fr_term *argument = launch->in[0];
    while (!is_written(argument) || nth-- > 0)
        argument = argument->in[1];
    return argument;
}

const fr_term *fr__argument_behind(const fr_term *result)
{
    return nth_output(result->in[0], result->axis);
}

bool fr__is_hidden_result(const fr_term *term)
{
    return term->kind == FR_NODE_RESULT && word_of(fr__argument_behind(term)) == FR_NO_WORD;
}

/* Reports that share the checks' region are cleared and read back together with them. */
void fr__place_reports(fr_scheduler *s, uint64_t *check_bytes)
{
    fr_plan *plan = s->plan;
    for (fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        uint64_t bytes = fusion->root->custom ? fusion->root->custom->report_bytes : 0;
        if (!bytes) continue;
        bool has_log = bytes > sizeof(fr_report); /* See fr__has_log. */
        if (!has_log && fr__has_addresses(s->device)) {
            uint64_t padding = -*check_bytes % FR_MAX_ACCESS_BYTES;
            fusion->report_region = FR_NONE;
            fusion->report_offset = *check_bytes + padding;
            *check_bytes += padding + bytes;
        } else {
            fusion->report_region = plan->region_count++;
            plan->regions[fusion->report_region] =
                (fr_plan_region){bytes, FR_NONE, .is_cleared = !has_log, .is_read_back = !has_log};
        }
    }
}

static fr_step_argument memory_of(fr_scheduler *s, const fr_term *array)
{
    fr_step_argument memory = {.value = fr__memory_value(s, array)};
    if (array->offset_class && fr__has_addresses(s->device)) {
        memory.factor = fr__binding_value(s, (fr_binding){FR_BIND_OFFSET, array->node, 0});
        memory.constant = fr__dtypes[array->dtype].size;
    }
    return memory;
}

static fr_step_argument report_of(const fr_plan *plan, const fr_fusion *fusion)
{
    int region = fusion->report_region == FR_NONE ? plan->check_region : fusion->report_region;
    return (fr_step_argument){.value = plan->buffer_count + region,
                              .constant = fusion->report_offset};
}

static bool takes_array(const fr_parameter_info *parameter)
{
    return parameter->kind == FR_PARAMETER_INPUT || parameter->kind == FR_PARAMETER_OUTPUT;
}

void fr__lower_custom_launch(fr_scheduler *s, const fr_fusion *fusion, fr_step *step)
{
    const fr_term *launch = fusion->root;
    const fr_user_variant *variant = launch->custom;
    const fr_custom_program *program = fr__program_of(variant);
    fr_step_argument *words = FR_PLANNED(s, fr_step_argument, program->word_count);
    bool *is_memory = FR_SCRATCH(s, bool, program->word_count);

    /* What has no bytes is given memory all the same. */
    fr_step_argument spare = memory_of(s, nth_output(launch, 0)->in[0]);
    words[FR_WORD_REPORT] = variant->report_bytes ? report_of(s->plan, fusion) : spare;
    is_memory[FR_WORD_REPORT] = true;
    for (size_t i = 0; i < program->parameter_count; i++) {
        if (!takes_array(&program->parameters[i])) continue;
        words[program->first_words[i]] = spare;
        is_memory[program->first_words[i]] = true;
    }
    for (const fr_term *a = launch->in[0]; a; a = fr__next_argument_term(a))
        if (word_of(a) != FR_NO_WORD) words[word_of(a)] = memory_of(s, a->in[0]);
    for (int32_t i = 0; i < (int32_t)program->word_count; i++)
        if (!is_memory[i])
            words[i].value = fr__binding_value(s, (fr_binding){FR_BIND_WORD, launch->node, i});

    *step = (fr_step){.argument_count = program->word_count, .arguments = words, .custom = variant};
    variant->kernel->refs++;
    s->plan->kernels[fusion->step] = variant->kernel;
}

static double work_of_an_item(const fr_user_variant *variant)
{
    return variant->kernel->ir.count * (variant->may_loop ? turns_of_a_loop : 1);
}

/* The grid is no part of a plan, so an item is supposed for each element of the largest array. */
double fr__custom_work(const fr_term *launch)
{
    int64_t items = 1;
    for (const fr_term *a = launch->in[0]; a; a = fr__next_argument_term(a))
        items = fr__greater(items, a->in[0]->size);
    return (double)items * work_of_an_item(launch->custom);
}

double fr__work_of_grids(const fr_plan *plan, const uint64_t *values)
{
    double work = 0;
    for (const fr_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!step->custom) continue;
        if (step->custom->may_loop) return INFINITY;
        work += (double)fr__step_groups(step, values) * step->custom->kernel->ir.group_size *
                work_of_an_item(step->custom);
    }
    return work;
}

uint64_t fr__custom_traffic(const fr_term *launch)
{
    uint64_t bytes = 0;
    for (const fr_term *a = launch->in[0]; a; a = fr__next_argument_term(a))
        if (word_of(a) != FR_NO_WORD)
            bytes += (uint64_t)a->in[0]->size * fr__dtypes[a->in[0]->dtype].size;
    return bytes;
}

void fr__mark_outputs(const fr_user_variant *variant, bool *is_output)
{
    const fr_custom_program *program = fr__program_of(variant);
    for (size_t i = 0; i < program->parameter_count; i++)
        if (program->parameters[i].kind == FR_PARAMETER_OUTPUT)
            is_output[program->first_words[i]] = true;
}
