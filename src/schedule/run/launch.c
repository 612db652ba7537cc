#include "schedule/run/launch.h"

#include "backend/mpi/world.h"
#include "base/fault.h"
#include "base/workers.h"
#include "runtime/pool.h"
#include "runtime/timeline.h"
#include "schedule/run/inheritance.h"
#include "schedule/run/replay.h"
#include "schedule/run/report.h"

/* A flush costs a sixth of a launch or more, but until then the device may stand idle. */
enum { STEPS_A_FLUSH = 8 };

typedef struct {
    fr_plan *plan;
    fr_stream_state *stream;
    const uint64_t *values;
    fr_storage *const *inputs;
} launcher;

static uint64_t argument_of(const launcher *l, const fr_step *step, uint32_t i)
{
    return fr__argument_value(step->arguments[i], l->values);
}

static fr_error *multiply(const launcher *l, const fr_step *step)
{
    fr_matrix_product product = *step->product;
    fr_matrices *matrices[] = {&product.c, &product.a, &product.b, &product.bias};
    for (uint32_t i = 0; i < FR_COUNT(matrices) && 2 * i < step->argument_count; i++) {
        matrices[i]->memory = argument_of(l, step, 2 * i);
        matrices[i]->offset = (int64_t)argument_of(l, step, 2 * i + 1);
    }
    return l->stream->device->backend->multiply(l->stream->queue, &product);
}

static fr_error *call_routine(const launcher *l, const fr_step *step)
{
    const fr_plan *plan = l->plan;
    fr_routine_memory memory = {.result = argument_of(l, step, 0)};
    for (uint32_t i = 1; i < step->argument_count / 2; i++) {
        memory.inputs[i - 1] = argument_of(l, step, 2 * i);
        memory.offsets[i - 1] = (int64_t)argument_of(l, step, 2 * i + 1);
    }
    if (plan->workspace_region != FR_NONE) {
        memory.workspace = l->values[plan->buffer_count + plan->workspace_region];
        memory.workspace_bytes = plan->regions[plan->workspace_region].bytes;
    }
    const fr_routine_call *call = step->call;
    return call->library
               ? call->library->run(l->stream->queue, &call->routine, &memory)
               : fr__run_routine_on_host(l->stream, &call->routine, &call->sizes, &memory);
}

static fr_error *launch_step(const launcher *l, int index)
{
    const fr_step *step = &l->plan->steps[index];
    fr_device_state *device = l->stream->device;
    if (fr__fault(FR_FAULT_LAUNCH)) return fr__error(FR_ERROR_DEVICE, "injected fault");
    if (!step->joins_previous) device->kernels_launched++;
    if (step->product) return multiply(l, step);
    if (step->call) return call_routine(l, step);
    uint64_t arguments[FR_MAX_ARGUMENTS];
    fr__step_arguments(step, l->values, arguments);
    if (fr__has_log(l->plan, step))
        return fr__launch_with_log(step, l->stream, l->values, arguments);
    return device->backend->launch(l->stream->queue, l->plan->kernels[index]->loaded,
                                   fr__step_groups(step, l->values), arguments);
}

/* A step that prints may have run before it failed. */
static fr_error *launch_or_make_room(const launcher *l, int index)
{
    fr_error *error = launch_step(l, index);
    if (!error || fr__has_log(l->plan, &l->plan->steps[index])) return error;
    return fr__pool_relieves(l->stream->device, error) ? launch_step(l, index) : error;
}

/* Other ranks would take whatever a failure left for a value, so any error so far stops it. */
static void launch_collective(const launcher *l, int index, fr_error **errors)
{
    fr_error **error = &errors[index];
    if (!*error)
        *error = fr__check_run_so_far(l->plan, l->stream, l->values, l->inputs, errors, index);
    if (!*error) *error = fr__device_error(l->stream->device, launch_step(l, index));
    if (*error) fr__abandon_world();
}

static void launch_unless_failed(const launcher *l, int index, fr_error **errors)
{
    fr_device_state *device = l->stream->device;
    if (!errors[index]) errors[index] = fr__device_failure(device);
    if (fr__is_collective(&l->plan->steps[index])) {
        launch_collective(l, index, errors);
        return;
    }
    if (!errors[index]) errors[index] = fr__device_error(device, launch_or_make_room(l, index));
    /* Later kernels count on this one to have waited for the earlier: see settled.c. */
    if (errors[index] && device->capabilities.starts_kernels_early && !device->failure)
        fr__error_release(device->backend->synchronize(l->stream->queue));
}

typedef struct {
    const launcher *l;
    int first;
    fr_error **errors;
} joined_steps;

static void launch_claimed(fr_parallel_job *job)
{
    const joined_steps *steps = job->context;
    for (int64_t begin, end; fr__job_claim(job, &begin, &end);)
        for (; begin < end; begin++)
            launch_unless_failed(steps->l, steps->first + (int)begin, steps->errors);
}

/* Launches a step with those that join it, and returns how many that was. */
static int launch_together(const launcher *l, int first, fr_error **errors)
{
    const fr_step *step = &l->plan->steps[first];
    int count = 1;
    while (first + count < l->plan->step_count && step[count].joins_previous)
        count++;
    if (step->threads <= 1) {
        for (int i = first; i < first + count; i++)
            launch_unless_failed(l, i, errors);
        return count;
    }
    fr_parallel_job job = {launch_claimed, &(joined_steps){l, first, errors}, .count = count};
    fr__job_share(&job, (int)step->threads);
    launch_claimed(&job);
    fr__job_finish(&job);
    return count;
}

static int launch_and_trace(const launcher *l, int first, fr_error **errors)
{
    bool is_traced = l->plan->labels && !errors[first] && !l->stream->device->failure;
    fr_timed_span *timed = is_traced ? fr__timeline_begin(l->stream, l->plan->labels[first]) : NULL;
    int count = launch_together(l, first, errors);
    if (timed) fr__timeline_end(timed);
    return count;
}

static bool has_error(fr_error *const *errors, int count)
{
    for (int i = 0; i < count; i++)
        if (errors[i]) return true;
    return false;
}

/* Memory that was never written could make a custom kernel stray, or loop for ever. */
static void launch_steps(const launcher *l, bool may_replay, fr_error **errors)
{
    fr_plan *plan = l->plan;
    const fr_device_state *device = l->stream->device;
    bool is_spoilt = false;
    for (int i = 0; i < plan->buffer_count; i++)
        is_spoilt |= l->inputs[i]->error != NULL;
    fr_replay *replay = may_replay ? fr__replay_of(plan, l->stream) : NULL;
    fr_inheritance inheritance = {plan, l->inputs, errors, NULL, NULL};
    for (int i = 0, count = plan->step_count; i < count;) {
        if (is_spoilt && plan->steps[i].custom && !errors[i])
            errors[i] = fr__inherited_error(&inheritance, i);
        int done = replay && !is_spoilt ? fr__replay_from(replay, i, l->values) : 0;
        if (!done) done = launch_and_trace(l, i, errors);
        is_spoilt |= has_error(errors + i, done);
        i += done;
        if (device->backend->flush && (i == count || i % STEPS_A_FLUSH == 0) && !device->failure)
            device->backend->flush(l->stream->queue);
    }
    if (is_spoilt) fr__inheritance_free(&inheritance);
}

static fr_error *clear_regions(const launcher *l)
{
    const fr_plan *plan = l->plan;
    const fr_backend *backend = l->stream->device->backend;
    for (int i = 0; i < plan->region_count; i++)
        if (plan->regions[i].is_cleared)
            FR_TRY(backend->zero(l->stream->queue, l->values[plan->buffer_count + i],
                                 plan->regions[i].bytes));
    return NULL;
}

/* Steps after a failed one still run: their results may not depend on it, and no contents of
 * memory can make a generated kernel stray. */
bool fr__launch_plan(fr_plan *plan, fr_stream_state *stream, const uint64_t *values,
                     fr_storage *const *inputs, fr_error **errors)
{
    const launcher l = {plan, stream, values, inputs};
    fr_device_state *device = stream->device;
    bool was_prepared = fr__plan_is_prepared(plan);
    if (!device->failure) fr__kernels_build(plan->kernels, (size_t)plan->step_count, errors);
    fr_error *not_cleared = device->failure ? NULL : fr__device_error(device, clear_regions(&l));
    for (int i = 0; not_cleared && i < plan->step_count; i++)
        if (!errors[i]) errors[i] = fr__error_retain(not_cleared);
    bool may_replay = plan->is_replayable && was_prepared && !not_cleared && !device->failure;
    launch_steps(&l, may_replay, errors);
    bool is_sound = !has_error(errors, plan->step_count);
    fr__error_release(not_cleared);
    if (is_sound && !was_prepared) plan->prepared_for = device->generation;
    return is_sound;
}
