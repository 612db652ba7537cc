/* Runs the scheduler's passes, and packs what they decide into a plan. */
#include "base/memory.h"
#include "schedule/custom.h"
#include "schedule/lower/writer.h"
#include "schedule/run/replay.h"
#include "schedule/run/report.h"

enum { USUAL_SCRATCH = 48 << 10 };

/* Additions that a CPU does in about the time that waking a thread takes. */
static const double small_work = 2e5;
/* Additions a second, at the least: of a CPU, and of one of a GPU's compute units. */
static const double cpu_rate = 2e9, gpu_unit_rate = 1e10;

void fr__give_up(fr_scheduler *s, fr_error *error)
{
    s->error = error;
    longjmp(s->escape, 1);
}

void *fr__with_room(fr_scheduler *s, void *items, int count, int *capacity, size_t size)
{
    if (count < *capacity) return items;
    *capacity = 2 * count + 16;
    void *longer = fr__take(s, &s->arena, (size_t)*capacity, size);
    return count ? memcpy(longer, items, (size_t)count * size) : longer;
}

fr_kernel_state *fr__planned_kernel(fr_scheduler *s, fr_ir *ir)
{
    fr_kernel_state *kernel;
    fr_error *error = fr__kernel_acquire(s->plan->device, ir, &kernel);
    if (error) fr__give_up(s, error);
    return kernel;
}

static double opaque_work(const fr_term *term)
{
    if (term->product) return (double)term->size * (double)term->product->k / 8;
    const fr_routine *r = term->routine;
    if (r->family == FR_FAMILY_SEARCH) return 200 * (double)r->batch;
    double each =
        r->family == FR_FAMILY_FACTORISATION ? 100 + 10 * (double)fr__lesser(r->m, r->n) : 100;
    return (double)r->batch * (double)r->m * (double)r->n * each;
}

static double work_of(const fr_fusion *fusion)
{
    if (fusion->root->custom) return fr__custom_work(fusion->root);
    double work = fr__is_opaque(fusion->root) ? opaque_work(fusion->root) : 0;
    if (fusion->product) work += opaque_work(fusion->product->term);
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion)
        work += use->repeats * (1 + fr__ops[use->term->op].cost);
    return work;
}

static void lower_call(fr_scheduler *s, const fr_fusion *fusion, fr_step *step)
{
    const fr_term *term = fusion->product ? fusion->product->term : fusion->root;
    int count = 2 * (1 + term->input_count + (fusion->bias != NULL));
    fr_step_argument *arguments = FR_PLANNED(s, fr_step_argument, count);
    for (int i = 0; i < count; i += 2) {
        const fr_term *x = i == 0                      ? fusion->root
                           : i / 2 > term->input_count ? fusion->bias
                                                       : term->in[i / 2 - 1];
        arguments[i].value = fr__memory_value(s, x);
        arguments[i + 1].value =
            x->offset_class ? fr__binding_value(s, (fr_binding){FR_BIND_OFFSET, x->node, 0})
                            : FR_NONE;
    }
    *step = (fr_step){0, (uint32_t)count, arguments, term->product, .call = term->call};
}

static void lower(fr_scheduler *s, fr_fusion *fusion, fr_step *step, fr_ir *ir)
{
    const fr_term *product = fr__product_of(fusion);
    if (product ? product->is_generated : !fr__is_opaque(fusion->root))
        fr__lower_fusion(s, fusion, step);
    else if (fusion->root->custom)
        fr__lower_custom_launch(s, fusion, step);
    else if (fusion->root->lower)
        fusion->root->lower(s, fusion->root, step, ir);
    else
        lower_call(s, fusion, step);
}

static void lower_fusions(fr_scheduler *s)
{
    fr_plan *plan = s->plan;
    plan->steps = FR_PLANNED(s, fr_step, plan->step_count);
    plan->kernels = FR_PLANNED(s, fr_kernel_state *, plan->step_count);
    bool waits = false;
    double work = 0;
    for (fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        if (fusion->step == FR_NONE) continue;
        fr_ir ir = {0};
        lower(s, fusion, &plan->steps[fusion->step], &ir);
        if (ir.code) plan->kernels[fusion->step] = fr__planned_kernel(s, &ir);
        const fr_routine_call *call = fusion->root->call;
        waits |= call && (!call->library || call->library->waits);
        waits |= fr__has_log(plan, &plan->steps[fusion->step]);
        fusion->groups = plan->steps[fusion->step].groups;
        fusion->work = work_of(fusion);
        work += fusion->work;
    }
    plan->is_quick = s->is_cpu ? work <= small_work : !waits;
    bool runs_wide = s->device->capabilities.is_gpu && !waits;
    plan->work_rate = runs_wide ? gpu_unit_rate * (double)s->units : cpu_rate;
    plan->seconds = work / plan->work_rate;
    plan->bindings = FR_PLANNED(s, fr_binding, plan->binding_count);
    if (plan->binding_count)
        memcpy(plan->bindings, s->bindings, (size_t)plan->binding_count * sizeof(fr_binding));
}

static bool is_prepared(const fr_scheduler *s)
{
    for (int i = 0; i < s->plan->step_count; i++) {
        const fr_kernel_state *kernel = s->plan->kernels[i];
        if (!kernel || !(s->is_cpu || kernel->loaded)) return false;
    }
    return true;
}

static bool prints(const fr_plan *plan)
{
    for (int i = 0; i < plan->step_count; i++)
        if (fr__has_log(plan, &plan->steps[i])) return true;
    return false;
}

static fr_flow flow_of(const fr_term *term)
{
    fr_flow flow = {.buffer = term->buffer,
                    .step = term->fusion ? term->fusion->step : FR_NONE,
                    .check = term->check};
    for (int i = 0; i < FR_MAX_INPUTS; i++)
        flow.in[i] = i < term->input_count ? term->in[i]->position : FR_NONE;
    return flow;
}

/* What a run needs to know of the terms: where results go, and how errors reach them. */
static void record_terms(fr_scheduler *s, uint32_t node_count)
{
    fr_plan *plan = s->plan;
    size_t results = 0;
    for (int i = 0; i < s->term_count; i++)
        results += s->terms[i]->is_result;
    plan->results = FR_PLANNED(s, fr_result, results);
    plan->checks = FR_PLANNED(s, fr_check, plan->check_count);
    plan->flows = FR_PLANNED(s, fr_flow, s->term_count);
    plan->flow_count = s->term_count;
    plan->node_flags = FR_PLANNED(s, uint8_t, node_count);
    for (int i = 0; i < s->term_count; i++) {
        const fr_term *term = s->terms[i];
        plan->flows[i] = flow_of(term);
        if (term->check != FR_NONE)
            plan->checks[term->check] = (fr_check){term->node, term->in[0]->shape[term->axis]};
        if (term->is_result)
            plan->results[plan->result_count++] =
                (fr_result){term->node, term->slot->region, i, fr__is_hidden_result(term)};
        else if (term->node != FR_NONE && term->input_count && (term->uses || term->reason))
            plan->node_flags[term->node] =
                FR_NODE_COMPUTED | (term->is_sequential ? FR_NODE_SEQUENTIAL : 0);
    }
}

static void schedule(fr_scheduler *s, const fr_signature *signature, fr_text *explanation)
{
    const fr_signature_head *head = signature->bytes;
    fr_plan *plan = s->plan;
    void *copy = fr__take(s, &plan->arena, 1, signature->length);
    plan->signature = *signature;
    plan->signature.bytes = memcpy(copy, signature->bytes, signature->length);
    fr__hold_signed_variants(signature);
    plan->device = head->device;
    plan->buffer_count = (int32_t)head->buffer_count;
    s->device = head->device;
    s->is_cpu = fr__is_interpreter(s->device);
    /* A small GPU, or one that is simulated, still gains from several groups. */
    s->units = fr__greater(s->device->capabilities.compute_units, s->is_cpu ? 1 : 8);

    if (!fr__arena_grow(&s->arena, USUAL_SCRATCH)) fr__give_up(s, fr__no_memory());
    fr__read_signature(s);
    fr__place_terms(s);
    fr__fuse_epilogues(s);
    fr__assign_memory(s);
    lower_fusions(s);
    fr__merge_launches(s);
    record_terms(s, head->count);
    fr__share_regions(s);
    if (is_prepared(s)) plan->prepared_for = s->device->generation;
    if (explanation) fr__describe_plan(s, explanation);
    if (fr__is_tracing()) fr__label_steps(s);
    plan->is_replayable = !plan->labels && !prints(plan) && fr__has_stretch_to_replay(plan);
}

/* Apart, so that nothing that setjmp's own frame holds changes before the jump. */
__attribute__((noinline)) static void
schedule_or_escape(fr_scheduler *s, const fr_signature *signature, fr_text *explanation)
{
    if (setjmp(s->escape) == 0) schedule(s, signature, explanation);
}

fr_error *fr__plan_build(const fr_signature *signature, fr_text *explanation, fr_plan **built)
{
    fr_scheduler s = {.plan = fr__alloc_zeroed(1, sizeof(fr_plan))};
    if (!s.plan) return fr__no_memory();
    s.plan->refs = 1;
    const fr_signature_head *head = signature->bytes;
    double start = fr__trace_begin();
    schedule_or_escape(&s, signature, explanation);
    fr__ir_discard(&s.builder);
    fr__arena_free(&s.arena);
    fr__trace_end((fr_span){"plan", "plan", .device = head->device->name, .start = start});
    if (s.error) fr__plan_release(s.plan);
    *built = s.error ? NULL : s.plan;
    return s.error;
}

void fr__allow_for_grids(const fr_plan *plan, const uint64_t *values, fr_job *job)
{
    double work = fr__work_of_grids(plan, values), seconds = work / plan->work_rate;
    if (seconds > job->seconds) job->seconds = seconds;
    if (work > small_work && fr__is_interpreter(plan->device)) job->is_quick = false;
}

void fr__plan_release(fr_plan *plan)
{
    if (!plan || --plan->refs > 0) return;
    for (int i = 0; plan->kernels && i < plan->step_count; i++)
        fr__kernel_release(plan->kernels[i]);
    if (plan->signature.bytes) fr__release_signed_variants(&plan->signature);
    fr__arena_free(&plan->arena);
    fr__free(plan);
}
