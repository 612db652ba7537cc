/* Queues, buffers and copies. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/trace.h"

#include <inttypes.h>

static uint32_t count_references(fr_cl_queue queue)
{
    uint32_t count = 0;
    fr__cl.GetCommandQueueInfo(queue, FR_CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

fr_error *fr__opencl_retain_queue(fr_opencl_queue *q)
{
    q->other_references = count_references(q->queue);
    return fr__cl_check(fr__cl.RetainCommandQueue(q->queue), "clRetainCommandQueue",
                        FR_ERROR_DEVICE);
}

/* A command holds its queue, and so the context, until just after it has been reported done. The
 * host is promised its old counts, so this waits for that; not for long, since the host may have
 * added references of its own. */
void fr__opencl_release_queue(const fr_opencl_queue *q)
{
    static const double patience_seconds = 0.05;
    double *deadline = &q->context->closing_deadline;
    if (*deadline == 0) *deadline = fr__now() + patience_seconds;
    while (count_references(q->queue) > q->other_references + 1 && fr__now() < *deadline)
        fr__sleep_briefly();
    fr__cl.ReleaseCommandQueue(q->queue);
}

fr_error *fr__opencl_open_queue(void *context, void **queue)
{
    fr_opencl_context *c = context;
    fr_opencl_queue *q = fr__alloc(sizeof *q);
    *queue = NULL;
    if (!q) return fr__no_memory();
    /* It adds half to a small evaluation on NVIDIA's driver, whose waits end promptly enough for
     * the host to time events. On a processor they compete with the kernels. */
    uint64_t properties = fr__is_tracing() || !c->is_gpu ? FR_CL_QUEUE_PROFILING_ENABLE : 0;
    int32_t code;
    fr__opencl_enter(c);
    *q = (fr_opencl_queue){
        c, .queue = fr__cl.CreateCommandQueue(c->context, c->device, properties, &code)};
    fr_error *error = fr__opencl_check(c, code, "clCreateCommandQueue", FR_ERROR_DEVICE);
    fr__opencl_leave(c);
    if (error)
        fr__free(q);
    else
        *queue = q;
    return error;
}

void fr__opencl_flush(void *queue)
{
    const fr_opencl_queue *q = queue;
    fr__opencl_enter(q->context);
    fr__cl.Flush(q->queue);
    fr__opencl_leave(q->context);
}

/* Drivers find memory for a buffer only when a command first uses it, so one does, now. A fill
 * would be a kernel, and wait for room among those that are running. */
static int32_t commit(const fr_opencl_context *c, fr_cl_mem buffer)
{
    const uint8_t zero = 0;
    fr_cl_event event = NULL;
    int32_t code = fr__cl.EnqueueWriteBuffer(c->allocation_queue, buffer, true, 0, sizeof zero,
                                             &zero, 0, NULL, &event);
    return fr__opencl_conclude(c->allocation_queue, code, event);
}

fr_error *fr__opencl_allocate(void *context, uint64_t bytes, fr_memory *memory)
{
    fr_opencl_context *c = context;
    /* On a processor any command waits for a thread, but this flag has the memory found at once. */
    bool is_processor = !c->is_gpu && c->has_host_memory;
    uint64_t flags = FR_CL_MEM_READ_WRITE | (is_processor ? FR_CL_MEM_ALLOC_HOST_PTR : 0);
    const char *call = "clCreateBuffer";
    int32_t code;
    fr__opencl_enter(c);
    fr_cl_mem buffer = fr__cl.CreateBuffer(c->context, flags, bytes, NULL, &code);
    if (code == FR_CL_SUCCESS && !is_processor) {
        call = "clEnqueueWriteBuffer";
        code = commit(c, buffer);
        if (code != FR_CL_SUCCESS) fr__cl.ReleaseMemObject(buffer);
    }
    bool ran_out = code == FR_CL_INVALID_BUFFER_SIZE || code == FR_CL_OUT_OF_RESOURCES;
    fr_error *error =
        fr__opencl_check(c, code, call, ran_out ? FR_ERROR_NO_MEMORY : FR_ERROR_DEVICE);
    fr__opencl_leave(c);
    *memory = error ? 0 : (uintptr_t)buffer;
    return fr__error_within(error, "allocating %" PRIu64 " bytes", bytes);
}

void fr__opencl_free(void *context, fr_memory memory)
{
    fr__opencl_enter(context);
    fr__cl.ReleaseMemObject(fr__opencl_buffer(memory));
    fr__opencl_leave(context);
}

/* Even a blocking write may return before the device has the data; only its event tells. */
fr_error *fr__opencl_write(void *queue, fr_memory to, uint64_t offset, const void *from,
                           size_t bytes)
{
    const fr_opencl_queue *q = queue;
    fr_cl_event event = NULL;
    fr__opencl_enter(q->context);
    int32_t code = fr__opencl_keep_order(q);
    if (code == FR_CL_SUCCESS)
        code = fr__cl.EnqueueWriteBuffer(q->queue, fr__opencl_buffer(to), true, offset, bytes, from,
                                         0, NULL, &event);
    fr_error *error = fr__opencl_finish(q, code, "clEnqueueWriteBuffer", event);
    fr__opencl_leave(q->context);
    return error;
}

static int32_t enqueue_read(const fr_opencl_queue *q, fr_cl_mem from, const fr_row_copy *copy,
                            fr_cl_event *event)
{
    void *to = fr__pointer(copy->to + copy->to_offset);
    if (copy->rows == 1)
        return fr__cl.EnqueueReadBuffer(q->queue, from, event != NULL, copy->from_offset,
                                        copy->row_bytes, to, 0, NULL, event);
    const size_t origin[3] = {copy->from_offset}, start[3] = {0},
                 region[] = {copy->row_bytes, copy->rows, 1};
    return fr__cl.EnqueueReadBufferRect(q->queue, from, event != NULL, origin, start, region,
                                        copy->row_bytes, 0, copy->pitch, 0, to, 0, NULL, event);
}

/* For a buffer that the host has made with flags that keep it from reading. */
static int32_t enqueue_staged_read(const fr_opencl_queue *q, fr_row_copy copy, fr_cl_event *event)
{
    size_t bytes = copy.rows * copy.row_bytes;
    int32_t code;
    fr_cl_mem staging =
        fr__cl.CreateBuffer(q->context->context, FR_CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code != FR_CL_SUCCESS) return code;
    code = fr__cl.EnqueueCopyBuffer(q->queue, fr__opencl_buffer(copy.from), staging,
                                    copy.from_offset, 0, bytes, 0, NULL, NULL);
    if (code == FR_CL_SUCCESS) code = fr__opencl_keep_order(q);
    copy.from_offset = 0;
    if (code == FR_CL_SUCCESS) code = enqueue_read(q, staging, &copy, event);
    fr__cl.ReleaseMemObject(staging);
    return code;
}

/* With an event, a read blocks. */
static int32_t enqueue_copy(const fr_opencl_queue *q, const fr_row_copy *copy, fr_cl_event *event)
{
    fr_cl_mem from = fr__opencl_buffer(copy->from), to = fr__opencl_buffer(copy->to);
    int32_t code = fr__opencl_keep_order(q);
    if (code != FR_CL_SUCCESS) return code;
    if (copy->is_to_host) {
        code = enqueue_read(q, from, copy, event);
        return code == FR_CL_INVALID_OPERATION ? enqueue_staged_read(q, *copy, event) : code;
    }
    if (copy->rows == 1)
        return fr__cl.EnqueueCopyBuffer(q->queue, from, to, copy->from_offset, copy->to_offset,
                                        copy->row_bytes, 0, NULL, event);
    const size_t origin[3] = {copy->from_offset}, start[3] = {copy->to_offset},
                 region[] = {copy->row_bytes, copy->rows, 1};
    return fr__cl.EnqueueCopyBufferRect(q->queue, from, to, origin, start, region, copy->row_bytes,
                                        0, copy->pitch, 0, 0, NULL, event);
}

fr_error *fr__opencl_read(void *queue, fr_memory from, uint64_t offset, void *to, size_t bytes)
{
    const fr_opencl_queue *q = queue;
    const fr_row_copy copy = {from, (uintptr_t)to, offset, 0, 1, bytes, bytes, true};
    fr_cl_event event = NULL;
    fr__opencl_enter(q->context);
    int32_t code = enqueue_copy(q, &copy, &event);
    fr_error *error = fr__opencl_finish(q, code, "clEnqueueReadBuffer", event);
    fr__opencl_leave(q->context);
    return error;
}

fr_error *fr__opencl_copy_out(void *queue, const fr_row_copy *copy)
{
    const fr_opencl_queue *q = queue;
    fr__opencl_enter(q->context);
    int32_t code = enqueue_copy(q, copy, NULL);
    const char *call = copy->is_to_host ? "clEnqueueReadBuffer" : "clEnqueueCopyBuffer";
    fr_error *error = fr__opencl_check(q->context, code, call, FR_ERROR_DEVICE);
    fr__opencl_leave(q->context);
    return error;
}

fr_error *fr__opencl_zero(void *queue, fr_memory memory, size_t bytes)
{
    if (bytes == 0) return NULL;
    const fr_opencl_queue *q = queue;
    const uint32_t zero = 0;
    fr__opencl_enter(q->context);
    int32_t code = fr__opencl_keep_order(q);
    if (code == FR_CL_SUCCESS)
        code = fr__cl.EnqueueFillBuffer(q->queue, fr__opencl_buffer(memory), &zero, sizeof zero, 0,
                                        bytes, 0, NULL, NULL);
    fr_error *error = fr__opencl_check(q->context, code, "clEnqueueFillBuffer", FR_ERROR_DEVICE);
    fr__opencl_leave(q->context);
    return error;
}

/* Unlike clFinish, a marker reports failure, and does not wait for what other threads add later.
 * But being refused one must not lose the device, and free memory that it is still using. */
fr_error *fr__opencl_synchronize(void *queue)
{
    const fr_opencl_queue *q = queue;
    fr_cl_event event = NULL;
    fr__opencl_enter(q->context);
    int32_t code = fr__cl.EnqueueMarkerWithWaitList(q->queue, 0, NULL, &event);
    bool is_marked = code == FR_CL_SUCCESS;
    code = is_marked ? fr__opencl_conclude(q->queue, code, event) : fr__cl.Finish(q->queue);
    fr_error *error =
        fr__cl_check(code, is_marked ? "clWaitForEvents" : "clFinish", FR_ERROR_DEVICE_LOST);
    fr__opencl_leave(q->context);
    return error;
}
