/* Marks are events. */
#include "backend/cuda/state.h"
#include "base/processor.h"
#include "base/system.h"

/* Being woken by the driver takes up to 0.2 ms, so a wait polls until that is a tenth of it. The
 * gaps leave the driver's lock to threads that are launching. */
static const double polling_seconds = 2e-3, gap_seconds = 2e-6;

static fr_error *record_event(fr_cu_stream stream, void **made)
{
    fr_cu_event event;
    FR_TRY(FR_CUDA(cuEventCreate, &event, FR_CU_EVENT_BLOCKING_SYNC));
    fr_error *error = FR_CUDA(cuEventRecord, event, stream);
    if (error)
        fr__cuda.cuEventDestroy_v2(event);
    else
        *made = event;
    return error;
}

static fr_error *mark(void *opaque, void **made)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = record_event(queue->stream, made);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *await_event(fr_cu_event event)
{
    for (double until = fr__now() + polling_seconds; fr__now() < until;) {
        unsigned result = fr__cuda.cuEventQuery(event);
        if (result != FR_CUDA_ERROR_NOT_READY) return fr__cuda_check("cuEventQuery", result);
        for (double next = fr__now() + gap_seconds; fr__now() < next;)
            fr__relax();
    }
    return FR_CUDA(cuEventSynchronize, event);
}

static fr_error *wait(void *opaque, void *event)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = await_event(event);
    fr__cuda_leave(&entry);
    return error;
}

static bool seconds_between(void *opaque, void *earlier, void *later, double *seconds)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    if (!fr__cuda.cuEventElapsedTime_v2 || !fr__cuda_try_enter(queue->context->primary, &entry))
        return false;
    float milliseconds = 0;
    bool is_known = fr__cuda.cuEventElapsedTime_v2(&milliseconds, earlier, later) == 0;
    fr__cuda_leave(&entry);
    *seconds = 1e-3 * milliseconds;
    return is_known;
}

static void release(void *opaque, void *event)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    if (!fr__cuda_try_enter(queue->context->primary, &entry)) return;
    fr__cuda.cuEventDestroy_v2(event);
    fr__cuda_leave(&entry);
}

const fr_timer fr__cuda_timer = {mark, wait, seconds_between, release};
