/* Waiting for commands, and telling a lost device from a call that was only refused. */
#include "backend/opencl/opencl.h"

/* A wait that could not begin says nothing of the command, which may still be using its memory. */
int32_t fr__opencl_await(fr_cl_queue queue, fr_cl_event event)
{
    int32_t code = fr__cl.WaitForEvents(1, &event), status = 0;
    if (code == FR_CL_SUCCESS) return code;
    if (code == FR_CL_OUT_OF_HOST_MEMORY) code = fr__cl.Finish(queue);
    fr__cl.GetEventInfo(event, FR_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status < 0 ? status : code;
}

/* A blocking command that fails may have made its event all the same. */
int32_t fr__opencl_conclude(fr_cl_queue queue, int32_t code, fr_cl_event event)
{
    if (code == FR_CL_SUCCESS) code = fr__opencl_await(queue, event);
    if (event) fr__cl.ReleaseEvent(event);
    return code;
}

/* After a kernel has faulted, any call may fail with CL_OUT_OF_RESOURCES, as it might for lack of
 * memory. A command that needs nothing tells the two apart. */
static bool is_lost(const fr_opencl_context *c)
{
    fr_cl_event event = NULL;
    int32_t code = fr__cl.EnqueueMarkerWithWaitList(c->allocation_queue, 0, NULL, &event);
    if (code != FR_CL_SUCCESS)
        code = fr__cl.Finish(c->allocation_queue);
    else
        code = fr__opencl_conclude(c->allocation_queue, code, event);
    return code != FR_CL_SUCCESS && code != FR_CL_OUT_OF_HOST_MEMORY;
}

fr_error *fr__opencl_unless_lost(const fr_opencl_context *context, fr_error *error)
{
    if (!error || error->status == FR_ERROR_DEVICE_LOST || !is_lost(context)) return error;
    return fr__error_append(error, FR_ERROR_DEVICE_LOST, ", since the device was lost");
}

fr_error *fr__opencl_check(const fr_opencl_context *context, int32_t code, const char *call,
                           fr_status status)
{
    return code == FR_CL_SUCCESS
               ? NULL
               : fr__opencl_unless_lost(context, fr__cl_check(code, call, status));
}

fr_error *fr__opencl_finish(const fr_opencl_queue *q, int32_t code, const char *call,
                            fr_cl_event event)
{
    int32_t outcome = fr__opencl_conclude(q->queue, code, event);
    FR_TRY(fr__opencl_check(q->context, code, call, FR_ERROR_DEVICE));
    return fr__cl_check(outcome, "clWaitForEvents", FR_ERROR_DEVICE_LOST);
}
