#include "schedule/run/run.h"

#include "backend/mpi/world.h"
#include "base/memory.h"
#include "runtime/marker.h"
#include "schedule/run/launch.h"
#include "schedule/run/report.h"

#include <inttypes.h>
#include <math.h>

/* One allocation, with its arrays behind it. */
struct fr_run {
    fr_job job;
    fr_plan *plan;
    fr_stream_state *stream;
    uint64_t *values;
    fr_storage **inputs;  /* For each buffer. Observed, and held too if another stream's. */
    fr_storage **outputs; /* For each region that lasts. Held until submitted, then observed. */
    fr_block **blocks;    /* For each region, until submitted; or if read back, until the end. */
    fr_error **step_errors;
    const char **operations; /* Of each result, each check, and each step that is a routine. */
    fr_error *refusal;       /* Of what it waited for. Nothing was launched. */
    bool has_failed_step;
    bool may_fail; /* Some result may have an error. */
};

static void *carve(char **next, int32_t count)
{
    void *items = *next;
    *next += (size_t)count * sizeof(uint64_t);
    return items;
}

fr_run *fr__run_new(fr_plan *plan, fr_stream_state *stream)
{
    int32_t values = plan->buffer_count + plan->region_count + plan->binding_count;
    int32_t operations = (int32_t)fr__operation_count(plan);
    size_t words = (size_t)values + (size_t)(plan->buffer_count + 2 * plan->region_count +
                                             plan->step_count + operations);
    fr_run *run = fr__alloc(sizeof *run + words * sizeof(uint64_t));
    if (!run) return NULL;
    char *next = memset(run + 1, 0, words * sizeof(uint64_t));
    *run = (fr_run){.plan = fr__plan_retain(plan), .stream = stream};
    run->values = carve(&next, values);
    run->inputs = carve(&next, plan->buffer_count);
    run->outputs = carve(&next, plan->region_count);
    run->blocks = carve(&next, plan->region_count);
    run->step_errors = carve(&next, plan->step_count);
    run->operations = carve(&next, operations);
    return run;
}

void fr__run_cancel(fr_run *run)
{
    if (!run) return;
    for (int i = 0; i < run->plan->region_count; i++) {
        fr__pool_give(run->blocks[i]);
        fr__storage_drop(run->outputs[i]);
    }
    fr__plan_release(run->plan);
    fr__free(run);
}

static bool lacks_block(const fr_run *run, int region)
{
    return !run->blocks[region] && run->plan->regions[region].donor == FR_NONE;
}

static bool make_outputs(fr_run *run)
{
    for (int i = 0; i < run->plan->region_count; i++)
        if (run->plan->regions[i].is_lasting && !run->outputs[i] &&
            !(run->outputs[i] = fr__storage_new(run->stream, run->blocks[i])))
            return false;
    return true;
}

bool fr__run_reserve_cached(fr_run *run)
{
    const fr_plan *plan = run->plan;
    bool has_all = true;
    fr__lock(&plan->device->lock);
    for (int i = 0; has_all && i < plan->region_count; i++) {
        if (lacks_block(run, i))
            run->blocks[i] = fr__pool_take_cached(run->stream, plan->regions[i].bytes);
        has_all = !lacks_block(run, i);
    }
    fr__unlock(&plan->device->lock);
    return has_all && make_outputs(run);
}

fr_error *fr__run_reserve(fr_run *run)
{
    for (int i = 0; i < run->plan->region_count; i++)
        if (lacks_block(run, i))
            FR_TRY(fr__pool_take(run->stream, run->plan->regions[i].bytes, &run->blocks[i]));
    return make_outputs(run) ? NULL : fr__no_memory();
}

static bool launch(fr_job *job)
{
    fr_run *run = (fr_run *)job;
    const fr_plan *plan = run->plan;
    run->refusal = fr__job_admit(run->stream, job);
    bool may_fail = plan->reads_back || run->refusal, borrows = false;
    for (int i = 0; i < plan->buffer_count; i++) {
        fr_storage *input = run->inputs[i];
        borrows |= input->stream != run->stream;
        may_fail |= input->is_in_doubt || input->error;
    }
    for (int i = 0; run->refusal && i < plan->step_count; i++)
        if (fr__is_collective(&plan->steps[i])) fr__abandon_world();
    run->has_failed_step = !run->refusal && !fr__launch_plan(run->plan, run->stream, run->values,
                                                             run->inputs, run->step_errors);
    run->may_fail = may_fail || run->has_failed_step;
    for (int i = 0; run->may_fail && i < plan->region_count; i++)
        if (run->outputs[i]) run->outputs[i]->is_in_doubt = true;
    return run->may_fail || borrows;
}

static fr_error *bad_index_error(const fr_run *run, int check, int32_t index)
{
    const char *beyond = index == INT32_MAX ? " or more" : index == INT32_MIN ? " or less" : "";
    return fr__error(FR_ERROR_INDEX,
                     "%s: on %s: index %" PRId32
                     "%s is out of range for an axis of extent %" PRId64,
                     run->operations[run->plan->result_count + check], run->stream->device->name,
                     index, beyond, run->plan->checks[check].extent);
}

/* Where a value's first error came from. */
typedef enum { SOUND, FROM_BUFFER, FROM_CHECK, FROM_STEP } origin;

typedef struct {
    origin from;
    int32_t which;
} blame;

static blame blame_for(const fr_run *run, const fr_flow *flow, const blame *earlier,
                       const int32_t *bad_indices)
{
    if (flow->buffer != FR_NONE && run->inputs[flow->buffer]->error)
        return (blame){FROM_BUFFER, flow->buffer};
    for (int i = 0; i < FR_MAX_INPUTS && flow->in[i] != FR_NONE; i++)
        if (earlier[flow->in[i]].from != SOUND) return earlier[flow->in[i]];
    if (flow->step != FR_NONE && run->step_errors[flow->step])
        return (blame){FROM_STEP, flow->step};
    if (flow->check != FR_NONE && bad_indices[flow->check]) return (blame){FROM_CHECK, flow->check};
    return (blame){SOUND, 0};
}

static const char **step_operations(const fr_run *run)
{
    return run->operations + run->plan->result_count + run->plan->check_count;
}

static fr_error *error_for(const fr_run *run, int result, blame found, const int32_t *bad_indices)
{
    switch (found.from) {
    case FROM_BUFFER: return fr__error_retain(run->inputs[found.which]->error);
    case FROM_CHECK: return bad_index_error(run, found.which, bad_indices[found.which]);
    case FROM_STEP: {
        if (run->plan->steps[found.which].custom)
            return fr__error_retain(run->step_errors[found.which]);
        const char *routine = step_operations(run)[found.which];
        return fr__error_within(fr__error_retain(run->step_errors[found.which]), "%s",
                                routine ? routine : run->operations[result]);
    }
    default: return NULL;
    }
}

/* If there was none, the checks may not even have been cleared. */
static bool has_sound_step(const fr_run *run)
{
    for (int i = 0; i < run->plan->step_count; i++)
        if (!run->step_errors[i]) return true;
    return false;
}

static fr_error *read_checks(const fr_run *run, int32_t *bad_indices)
{
    const fr_plan *plan = run->plan;
    fr_device_state *device = run->stream->device;
    if (plan->check_region == FR_NONE || !has_sound_step(run)) return NULL;
    FR_TRY(fr__device_failure(device));
    return fr__device_error(device, device->backend->read(run->stream->copy_queue,
                                                          run->blocks[plan->check_region]->memory,
                                                          0, bad_indices,
                                                          plan->regions[plan->check_region].bytes));
}

/* Those name their kernel already. */
static bool is_mishap(const fr_error *error)
{
    return error->status == FR_ERROR_INDEX || error->status == FR_ERROR_KERNEL;
}

/* A mishap counts as the failure of its step. */
static void settle_custom_steps(fr_run *run, const void *checks)
{
    const fr_plan *plan = run->plan;
    for (int i = 0; i < plan->step_count; i++) {
        const fr_step *step = &plan->steps[i];
        fr_error **error = &run->step_errors[i];
        if (!step->custom) continue;
        if (!*error)
            *error = fr__read_report(plan, step, run->stream, run->values, checks);
        else if (!is_mishap(*error))
            *error = fr__error_within(*error, "kernel %s", fr__program_of(step->custom)->name);
        run->has_failed_step |= *error != NULL;
    }
}

/* Gives each result the first error among what it depends on, and none from its neighbours. */
static void settle_results(fr_run *run)
{
    const fr_plan *plan = run->plan;
    blame *blames = fr__alloc_zeroed((size_t)plan->flow_count, sizeof *blames);
    int32_t *bad_indices = fr__alloc_zeroed(
        plan->check_region == FR_NONE ? 0 : (size_t)plan->regions[plan->check_region].bytes, 1);
    bool has_room = blames && bad_indices;
    fr_error *unknown = run->refusal ? run->refusal
                        : has_room   ? read_checks(run, bad_indices)
                                     : fr__no_memory();
    if (!unknown) settle_custom_steps(run, bad_indices);
    for (int i = 0; has_room && i < plan->flow_count; i++)
        blames[i] = blame_for(run, &plan->flows[i], blames, bad_indices);
    for (int i = 0; i < plan->result_count; i++) {
        fr_storage *output = run->outputs[plan->results[i].region];
        if (output->error) continue;
        output->error = has_room && !unknown
                            ? error_for(run, i, blames[plan->results[i].flow], bad_indices)
                            : fr__error_retain(unknown);
        if (plan->results[i].is_hidden) fr__note_unclaimed(run->stream, output->error);
    }
    for (int i = 0; i < plan->region_count; i++)
        if (run->outputs[i]) run->outputs[i]->is_in_doubt = false;
    fr__error_release(unknown);
    fr__free(blames);
    fr__free(bad_indices);
}

static void finish(fr_job *job)
{
    fr_run *run = (fr_run *)job;
    const fr_plan *plan = run->plan;
    if (run->may_fail) settle_results(run);
    for (int i = 0; i < plan->buffer_count; i++) {
        if (run->inputs[i]->stream != run->stream) fr__storage_drop(run->inputs[i]);
        fr__storage_forget(run->inputs[i]);
    }
    for (int i = 0; i < plan->region_count; i++) {
        fr__storage_forget(run->outputs[i]);
        if (plan->regions[i].is_read_back) fr__pool_give(run->blocks[i]);
    }
    for (int i = 0; run->has_failed_step && i < plan->step_count; i++)
        fr__error_release(run->step_errors[i]);
    fr__plan_release(run->plan);
    fr__free(run);
}

static uint64_t bound_value(const fr_node *node, fr_binding binding)
{
    switch (binding.kind) {
    case FR_BIND_OFFSET: return (uint64_t)node->offset;
    case FR_BIND_START: return (uint64_t)fr__attributes(node)[node->rank + binding.which];
    case FR_BIND_WORD: return node->record->words[binding.which];
    default: return fr__number_bits(node->number, node->dtype, binding.which);
    }
}

void fr__read_walk(const fr_plan *plan, const fr_walk *walk, uint64_t *bindings,
                   const char **operations)
{
    for (int i = 0; i < plan->binding_count; i++)
        bindings[i] = bound_value(walk->visits[plan->bindings[i].node].node, plan->bindings[i]);
    for (int i = 0; i < plan->result_count; i++)
        *operations++ = walk->visits[plan->results[i].node].node->operation;
    for (int i = 0; i < plan->check_count; i++)
        *operations++ = walk->visits[plan->checks[i].node].node->operation;
    for (int i = 0; i < plan->step_count; i++) {
        const fr_routine_call *call = plan->steps[i].call;
        if (call && call->node != FR_NONE) operations[i] = walk->visits[call->node].node->operation;
    }
}

fr_run_slots fr__run_slots(fr_run *run)
{
    uint64_t *bindings = run->values + run->plan->buffer_count + run->plan->region_count;
    return (fr_run_slots){run->inputs, bindings, run->operations, run->outputs};
}

static void take_inputs(fr_run *run)
{
    for (int i = 0; i < run->plan->buffer_count; i++) {
        fr_storage *input = fr__storage_observe(run->inputs[i]);
        run->values[i] = input->block->memory;
        if (input->stream == run->stream) continue;
        fr__storage_hold(input);
        if (input->stream->completed < input->ticket) {
            run->job.is_quick = false;
            run->job.seconds += input->stream->backlog_seconds;
        }
    }
}

static void place_outputs(fr_run *run)
{
    const fr_plan *plan = run->plan;
    for (int i = 0; i < plan->region_count; i++) {
        if (plan->regions[i].donor != FR_NONE) {
            fr_storage *donor = run->inputs[plan->regions[i].donor];
            run->blocks[i] = donor->block;
            donor->block = NULL;
        }
        run->values[plan->buffer_count + i] = run->blocks[i]->memory;
        if (!run->outputs[i]) continue;
        run->outputs[i]->block = run->blocks[i];
        run->outputs[i]->ticket = run->job.ticket;
        run->blocks[i] = NULL;
    }
}

/* The ticket comes before any node goes: blocks that are freed from here on are in use up to it. */
static void take_ticket(fr_run *run, fr_event_state *after)
{
    const fr_plan *plan = run->plan;
    run->job = (fr_job){.is_prepared = fr__plan_is_prepared(plan),
                        .after = after,
                        .inputs = run->inputs,
                        .input_count = plan->buffer_count,
                        .launch = launch,
                        .finish = finish};
    run->job.is_quick = run->job.is_prepared && plan->is_quick;
    run->job.seconds = run->job.is_prepared ? plan->seconds : INFINITY;
    if (fr__signed_launch_count(&plan->signature))
        fr__allow_for_grids(plan, run->values, &run->job);
    take_inputs(run);
    if (plan->temporary_bytes) plan->device->temporary_bytes += plan->temporary_bytes;
    fr__stream_issue_ticket(run->stream, &run->job);
    place_outputs(run);
}

/* Turns the run's hold on an output into an observation. */
static void only_observe(fr_storage *output)
{
    fr__count_privately(&output->observers, 1);
    if (output->holders > 1)
        fr__count_privately(&output->holders, -1);
    else
        fr__storage_drop(output);
}

static uint64_t hand_over(fr_run *run)
{
    const fr_plan *plan = run->plan;
    for (int i = 0; i < plan->region_count; i++) {
        if (run->outputs[i])
            only_observe(run->outputs[i]);
        else if (!plan->regions[i].is_read_back)
            fr__pool_give(run->blocks[i]);
    }
    uint64_t ticket = run->job.ticket;
    fr__stream_enqueue(run->stream, &run->job);
    return ticket;
}

uint64_t fr__run_submit_filled(fr_run *run)
{
    take_ticket(run, NULL);
    return hand_over(run);
}

uint64_t fr__run_submit(fr_run *run, const fr_walk *walk, fr_event_state *after)
{
    const fr_plan *plan = run->plan;
    for (int i = 0; i < plan->buffer_count; i++)
        run->inputs[i] = walk->buffers[i].storage;
    fr__read_walk(plan, walk, fr__run_slots(run).bindings, run->operations);
    take_ticket(run, after);
    for (uint32_t i = 0; i < walk->count; i++)
        walk->visits[i].node->flags |= plan->node_flags[i];
    /* Results come inputs first, so none is freed by the realising of a later one before its own.
     */
    for (int i = 0; i < plan->result_count; i++)
        fr__node_realise(walk->visits[plan->results[i].node].node,
                         fr__storage_hold(run->outputs[plan->results[i].region]));
    return hand_over(run);
}
