#include "schedule/run/attempt.h"

#include "base/handle.h"
#include "base/memory.h"

#include <inttypes.h>

/* Hours on a processor's core, and minutes on one of a GPU's units. Nothing can stop a kernel. */
static const double most_work_a_unit = 0x1p46;

fr_error *fr__plan_build_unlocked(fr_signature signature, fr_text *explanation, fr_plan **plan)
{
    void *copy = fr__alloc(signature.length);
    if (!copy) return fr__no_memory();
    signature.bytes = memcpy(copy, signature.bytes, signature.length);
    fr_device_state *device = ((const fr_signature_head *)copy)->device;
    fr__hold_signed_variants(&signature);
    fr__unlock_handles();
    fr_error *error = fr__device_enter(device);
    if (!error) {
        error = fr__plan_build(&signature, explanation, plan);
        fr__device_leave(device);
    }
    fr__release_signed_variants(&signature);
    fr__free(copy);
    fr__lock_handles();
    return error;
}

void fr__attempt_end(fr_attempt *a)
{
    fr__run_cancel(a->run);
    fr__plan_release(a->plan);
    *a = (fr_attempt){0};
}

fr_error *fr__attempt_plan(fr_attempt *a, const fr_signature *signature, fr_plan **plan)
{
    if (a->plan && !fr__plan_matches(a->plan, signature)) fr__attempt_end(a);
    *plan = a->plan ? a->plan : fr__plan_cache_find(signature);
    if (*plan) return NULL;
    FR_TRY(fr__plan_build_unlocked(*signature, NULL, &a->plan));
    a->plan->device->plans_built++;
    if (!fr__plan_cache_find(&a->plan->signature)) fr__plan_cache_add(a->plan);
    return NULL;
}

/* What is never stored costs no memory, so nothing else would stop a sum of 2^56 ones. */
fr_error *fr__check_work(const fr_plan *plan)
{
    double work = plan->seconds * plan->work_rate;
    uint32_t units = plan->device->capabilities.compute_units;
    if (work <= most_work_a_unit * (units ? units : 1)) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "it is too much work: about %.1g operations, where the limit is 2^46 for each "
                     "of the %" PRIu32 " compute units of %s",
                     work, units, plan->device->name);
}

static fr_error *reserve(fr_attempt *a, fr_plan *plan, fr_stream_state *stream, bool *is_ready)
{
    if (a->plan && a->plan != plan) fr__attempt_end(a);
    if (a->run && a->stream != stream) {
        fr__run_cancel(a->run);
        a->run = NULL;
    }
    a->stream = stream;
    if (!a->run) a->run = fr__run_new(plan, stream);
    if (!a->run) return fr__no_memory();
    *is_ready = fr__run_reserve_cached(a->run);
    if (*is_ready) return NULL;
    if (!a->plan) a->plan = fr__plan_retain(plan);
    fr__unlock_handles();
    fr_error *error = fr__run_reserve(a->run);
    fr__lock_handles();
    return error;
}

/* Memory comes first: that an array cannot be stored is the more useful thing to hear. */
fr_error *fr__attempt_reserve(fr_attempt *a, fr_plan *plan, fr_stream_state *stream, bool *is_ready)
{
    FR_TRY(reserve(a, plan, stream, is_ready));
    fr_error *error = *is_ready ? fr__check_work(plan) : NULL;
    if (error) *is_ready = false;
    return error;
}
