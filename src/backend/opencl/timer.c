/* Marks are the events of markers, which can also enclose a library's several kernels. */
#include "backend/opencl/opencl.h"

static fr_error *mark(void *queue, void **made)
{
    const fr_opencl_queue *q = queue;
    fr_cl_event event = NULL;
    fr__opencl_enter(q->context);
    int32_t code = fr__cl.EnqueueMarkerWithWaitList(q->queue, 0, NULL, &event);
    if (code == FR_CL_SUCCESS) *made = event;
    fr_error *error =
        fr__opencl_check(q->context, code, "clEnqueueMarkerWithWaitList", FR_ERROR_DEVICE);
    fr__opencl_leave(q->context);
    return error;
}

static fr_error *wait(void *queue, void *event)
{
    const fr_opencl_queue *q = queue;
    fr__opencl_enter(q->context);
    int32_t code = fr__opencl_await(q->queue, event);
    fr__opencl_leave(q->context);
    return fr__cl_check(code, "clWaitForEvents", FR_ERROR_DEVICE_LOST);
}

static bool read_end(fr_cl_event event, uint64_t *nanoseconds)
{
    return fr__cl.GetEventProfilingInfo(event, FR_CL_PROFILING_COMMAND_END, sizeof *nanoseconds,
                                        nanoseconds, NULL) == FR_CL_SUCCESS;
}

static bool seconds_between(void *queue, void *earlier, void *later, double *seconds)
{
    const fr_opencl_queue *q = queue;
    uint64_t from = 0, to = 0;
    fr__opencl_enter(q->context);
    bool is_known = read_end(later, &to) && read_end(earlier, &from);
    fr__opencl_leave(q->context);
    *seconds = to > from ? 1e-9 * (double)(to - from) : 0;
    return is_known;
}

static void release(void *queue, void *event)
{
    const fr_opencl_queue *q = queue;
    fr__opencl_enter(q->context);
    fr__cl.ReleaseEvent(event);
    fr__opencl_leave(q->context);
}

const fr_timer fr__opencl_timer = {mark, wait, seconds_between, release};
