/* A plan in words. */
#include "graph/builder.h"
#include "schedule/custom.h"
#include "schedule/run/attempt.h"

#include <inttypes.h>

#define FR_ROW(name, text) text,
static const char *const reasons[] = {"", FR_REASONS(FR_ROW)};
#undef FR_ROW

static const char *const families[] = {[FR_FAMILY_SORT] = "sort",
                                       [FR_FAMILY_SEARCH] = "search",
                                       [FR_FAMILY_FFT] = "fft",
                                       [FR_FAMILY_FACTORISATION] = "factorisation",
                                       [FR_FAMILY_COLLECTIVE] = "collective"};

static const char *kind_of_work(const fr_term *term)
{
    switch (term->kind) {
    case FR_NODE_REDUCE: return "reduce ";
    case FR_NODE_ARG_REDUCE: return "position of ";
    case FR_NODE_SCAN: return "running ";
    case FR_NODE_MATMUL: return "matmul";
    case FR_NODE_ROUTINE: return families[term->routine->family];
    case FR_NODE_LAUNCH: return fr__program_of(term->custom)->name;
    case FR_NODE_RESULT: return kind_of_work(term->in[0]);
    case FR_NODE_UPDATE: return "slice update";
    case FR_NODE_SCATTER: return term->op ? "scatter " : "scatter";
    case FR_NODE_GATHER: return "gather";
    case FR_NODE_CONCAT: return "concat";
    default: return term->op ? "" : term->input_count ? "copy" : "fill";
    }
}

void fr__describe_work(const fr_term *term, fr_text *text)
{
    fr__text_printf(text, "%s%s", kind_of_work(term), term->op ? fr__ops[term->op].name : "");
}

static void describe_output(const fr_term *term, fr_text *text)
{
    const char *reason =
        reasons[term->flags & FR_SIGNED_TARGET ? FR_STORED_REQUESTED : term->reason];
    fr__text_printf(text, "  %s %s%s = ", term->slot->needs.is_lasting ? "result" : "temporary",
                    fr_dtype_name(term->dtype), fr__shape_text(fr__term_shape(term)).text);
    fr__describe_work(term, text);
    fr__text_printf(text, ": %s\n", reason);
}

static void describe_custom_launch(const fr_fusion *fusion, fr_text *text)
{
    const fr_custom_variant *variant = fusion->root->custom->lowered;
    fr__text_printf(text, "the custom kernel %s, in groups of %" PRIu32, variant->program->name,
                    variant->group[0]);
    for (int i = 1; i < variant->dimensions; i++)
        fr__text_printf(text, " x %" PRIu32, variant->group[i]);
    fr__text_printf(text, " items\n");
    for (const fr_term *result = fusion->root->next_result; result; result = result->next_result)
        if (!fr__is_hidden_result(result)) describe_output(result, text);
}

void fr__describe_fusion(const fr_plan *plan, const fr_fusion *fusion, fr_text *text)
{
    const fr_kernel_state *kernel = plan->kernels[fusion->step];
    if (fusion->root->custom)
        describe_custom_launch(fusion, text);
    else if (kernel)
        fr__text_printf(text, "%" PRIu32 " x %" PRIu32 " items, %d fused operations\n",
                        fusion->groups, kernel->ir.group_size,
                        fusion->operations + (fr__is_opaque(fusion->root) || fusion->product));
    else if (fusion->root->call && !fusion->root->call->library)
        fr__text_printf(text, "the host's library\n");
    else
        fr__text_printf(text, "a library routine\n");
    for (int i = 0; i < fusion->output_count; i++)
        describe_output(fusion->outputs[i].term, text);
}

int fr__members_from(const fr_plan *plan, const fr_fusion *first)
{
    int count = 1;
    for (const fr_fusion *next = first->next; next && next->step != FR_NONE; next = next->next) {
        if (next->step != first->step && !plan->steps[next->step].joins_previous) break;
        count++;
    }
    return count;
}

void fr__describe_plan(const fr_scheduler *s, fr_text *text)
{
    const fr_plan *plan = s->plan;
    int launches = 0;
    for (int i = 0; i < plan->step_count; i++)
        launches += !plan->steps[i].joins_previous;
    fr__text_printf(text, "%d kernel%s on %s, %" PRIu64 " temporary bytes\n", launches,
                    launches == 1 ? "" : "s", s->device->name, plan->temporary_bytes);
    fr_error *refusal = fr__check_work(plan);
    if (refusal) fr__text_printf(text, "  not to be run: %s\n", refusal->message);
    fr__error_release(refusal);
    if (s->workspace_bytes)
        fr__text_printf(text, "  temporary of %" PRIu64 " bytes: a library works in it\n",
                        s->workspace_bytes);
    int launch = 0, member = 0, members = 0;
    for (const fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        if (fusion->step == FR_NONE) continue;
        if (member == members) {
            member = 0;
            members = fr__members_from(plan, fusion);
            fr__text_printf(text, "kernel %d: ", ++launch);
            if (members > 1)
                fr__text_printf(text, "%d independent parts, merged into one launch\n", members);
        }
        member++;
        if (members > 1) fr__text_printf(text, " part %d: ", member);
        fr__describe_fusion(plan, fusion, text);
    }
}
