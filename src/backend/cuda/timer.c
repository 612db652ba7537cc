/* Marks are events. */
#include "backend/cuda/state.h"

static fr_error *record_event(fr_cu_stream stream, void **made)
{
    fr_cu_event event;
    FR_TRY(FR_CUDA(cuEventCreate, &event, 0));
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

const fr_timer fr__cuda_timer = {mark, seconds_between, release};
