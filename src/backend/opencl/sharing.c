/* Contexts, queues and buffers that the host uses too. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"

/* Buffers, six kinds of image, and pipes, numbered in a row. */
enum { MEMORY_TYPES = 8 };

typedef struct {
    uint32_t type;
    uint64_t flags;
    size_t bytes;
    void *host_address;
    fr_cl_context context;
} buffer_facts;

/* These leave the driver's code in `*code`. */
#define MEMORY_FACT(buffer, name, answer)                                                \
    ((*code = fr__cl.GetMemObjectInfo(buffer, name, sizeof(answer), &(answer), NULL)) == \
     FR_CL_SUCCESS)
#define QUEUE_FACT(queue, name, answer)                                                    \
    ((*code = fr__cl.GetCommandQueueInfo(queue, name, sizeof(answer), &(answer), NULL)) == \
     FR_CL_SUCCESS)

/* Drivers answer for an object of any kind with whatever lies at that place in it, and crash if
 * they must follow that. So each answer has to make sense before the next is asked for. */
static bool is_memory_object(void *object, uint32_t *type, int32_t *code)
{
    return fr__opencl_may_be_object(object) && MEMORY_FACT(object, FR_CL_MEM_TYPE, *type) &&
           *type - FR_CL_MEM_OBJECT_BUFFER < MEMORY_TYPES;
}

static bool read_buffer_facts(fr_cl_mem buffer, buffer_facts *f, int32_t *code)
{
    return is_memory_object(buffer, &f->type, code) &&
           MEMORY_FACT(buffer, FR_CL_MEM_FLAGS, f->flags) &&
           MEMORY_FACT(buffer, FR_CL_MEM_SIZE, f->bytes) &&
           MEMORY_FACT(buffer, FR_CL_MEM_HOST_PTR, f->host_address) &&
           MEMORY_FACT(buffer, FR_CL_MEM_CONTEXT, f->context);
}

static fr_error *inspect(void *context, fr_memory memory, bool is_written, fr_extent *extent)
{
    fr_opencl_context *c = context;
    fr_cl_mem buffer = fr__opencl_buffer(memory);
    buffer_facts f;
    fr__opencl_enter(c);
    int32_t code = FR_CL_SUCCESS;
    bool is_known = read_buffer_facts(buffer, &f, &code);
    fr__opencl_leave(c);
    if (fr__cl_lacks_memory(code))
        return fr__cl_check(code, "clGetMemObjectInfo", FR_ERROR_NO_MEMORY);
    if (!is_known || f.type != FR_CL_MEM_OBJECT_BUFFER)
        return fr__error(FR_ERROR_ARGUMENT, "%p is not the cl_mem of a buffer", (void *)buffer);
    if (f.context != c->context)
        return fr__error(FR_ERROR_ARGUMENT,
                         "the cl_mem is of another context; adopt a queue of that one");
    /* These flags bind only kernels, and Ferrule writes the host's buffers with copies. */
    if (!is_written && (f.flags & FR_CL_MEM_WRITE_ONLY))
        return fr__error(FR_ERROR_ARGUMENT, "the cl_mem is CL_MEM_WRITE_ONLY");
    /* A driver that works in the host's own memory does not align it. */
    *extent = (fr_extent){f.bytes, (uintptr_t)f.host_address % FR_BLOCK_ALIGNMENT == 0};
    return NULL;
}

static void retain(void *context, fr_memory memory)
{
    fr__opencl_enter(context);
    fr__cl.RetainMemObject(fr__opencl_buffer(memory));
    fr__opencl_leave(context);
}

static void release(void *context, fr_memory memory)
{
    fr_cl_mem buffer = fr__opencl_buffer(memory);
    if (context)
        fr__opencl_free(context, memory);
    else if (read_buffer_facts(buffer, &(buffer_facts){0}, &(int32_t){0}))
        fr__cl.ReleaseMemObject(buffer);
}

/* If the driver refuses, the caller copies. */
static fr_error *wrap_host(void *context, void *address, uint64_t skipped, uint64_t bytes,
                           fr_memory *memory)
{
    (void)skipped;
    fr_opencl_context *c = context;
    *memory = 0;
    if (!c->has_host_memory) return NULL;
    int32_t code;
    fr__opencl_enter(c);
    fr_cl_mem buffer = fr__cl.CreateBuffer(c->context, FR_CL_MEM_READ_ONLY | FR_CL_MEM_USE_HOST_PTR,
                                           bytes, address, &code);
    fr__opencl_leave(c);
    if (code == FR_CL_SUCCESS) *memory = (uintptr_t)buffer;
    return NULL;
}

/* Drivers pin the memory of such a buffer, and know it again in copies while it stays mapped. */
static fr_error *pin(void *context, size_t bytes, void **address, fr_memory *memory)
{
    fr_opencl_context *c = context;
    const char *call = "clCreateBuffer";
    int32_t code;
    fr__opencl_enter(c);
    fr_cl_mem buffer = fr__cl.CreateBuffer(
        c->context, FR_CL_MEM_READ_WRITE | FR_CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (code == FR_CL_SUCCESS) {
        call = "clEnqueueMapBuffer";
        *address = fr__cl.EnqueueMapBuffer(c->allocation_queue, buffer, true,
                                           FR_CL_MAP_READ | FR_CL_MAP_WRITE, 0, bytes, 0, NULL,
                                           NULL, &code);
        if (code != FR_CL_SUCCESS) fr__cl.ReleaseMemObject(buffer);
    }
    fr_error *error = fr__opencl_check(c, code, call, FR_ERROR_NO_MEMORY);
    fr__opencl_leave(c);
    *memory = (uintptr_t)buffer;
    return error;
}

static void unpin(void *context, void *address, fr_memory memory)
{
    fr_opencl_context *c = context;
    fr_cl_event event = NULL;
    fr__opencl_enter(c);
    int32_t code = fr__cl.EnqueueUnmapMemObject(c->allocation_queue, fr__opencl_buffer(memory),
                                                address, 0, NULL, &event);
    fr__opencl_conclude(c->allocation_queue, code, event);
    fr__opencl_leave(c);
    fr__opencl_free(c, memory);
}

static fr_cl_queue queue_of(fr_native_queue native)
{
    return (fr_cl_queue)(intptr_t)native;
}

static fr_native_queue native_queue(void *queue)
{
    return (fr_native_queue)(intptr_t)((const fr_opencl_queue *)queue)->queue;
}

static void *native_context(void *context)
{
    return ((const fr_opencl_context *)context)->context;
}

typedef struct {
    fr_cl_context context;
    fr_cl_device device;
    uint64_t properties;
} queue_facts;

static bool is_queue(fr_cl_queue queue, queue_facts *f, int32_t *code)
{
    return fr__opencl_may_be_object(queue) && !is_memory_object(queue, &(uint32_t){0}, code) &&
           !fr__cl_lacks_memory(*code) && QUEUE_FACT(queue, FR_CL_QUEUE_CONTEXT, f->context) &&
           fr__opencl_may_be_object(f->context) &&
           QUEUE_FACT(queue, FR_CL_QUEUE_DEVICE, f->device) &&
           fr__opencl_may_be_object(f->device) &&
           QUEUE_FACT(queue, FR_CL_QUEUE_PROPERTIES, f->properties);
}

static fr_error *read_queue_facts(fr_cl_queue queue, queue_facts *f)
{
    *f = (queue_facts){0};
    int32_t code = FR_CL_SUCCESS;
    if (is_queue(queue, f, &code)) return NULL;
    if (fr__cl_lacks_memory(code))
        return fr__cl_check(code, "clGetCommandQueueInfo", FR_ERROR_NO_MEMORY);
    return fr__error(FR_ERROR_ARGUMENT,
                     "%p is not a cl_command_queue of any driver that the loader lists",
                     (void *)queue);
}

static fr_error *examine_queue(fr_opencl_context *c, fr_native_queue native, queue_facts *f)
{
    fr__opencl_enter(c);
    fr_error *error = read_queue_facts(queue_of(native), f);
    fr__opencl_leave(c);
    if (error || f->context == c->context) return error;
    return fr__error(FR_ERROR_ARGUMENT, "the queue is of another context");
}

static fr_error *check_queue(void *context, fr_native_queue native)
{
    return examine_queue(context, native, &(queue_facts){0});
}

/* A queue that is not flushed may never reach the marker. The barrier also orders a queue that is
 * out of order behind itself. */
static fr_error *order_through_event(fr_cl_queue first, fr_cl_queue then)
{
    fr_cl_event event = NULL;
    if (first != then) {
        FR_TRY(fr__cl_check(fr__cl.EnqueueMarkerWithWaitList(first, 0, NULL, &event),
                            "clEnqueueMarkerWithWaitList", FR_ERROR_DEVICE));
    }
    fr_error *error = event ? fr__cl_check(fr__cl.Flush(first), "clFlush", FR_ERROR_DEVICE) : NULL;
    if (!error)
        error = fr__cl_check(
            fr__cl.EnqueueBarrierWithWaitList(then, event ? 1 : 0, event ? &event : NULL, NULL),
            "clEnqueueBarrierWithWaitList", FR_ERROR_DEVICE);
    if (event) fr__cl.ReleaseEvent(event);
    return error;
}

static bool keeps_order(fr_cl_queue queue, int32_t *code)
{
    uint64_t properties = 0;
    return QUEUE_FACT(queue, FR_CL_QUEUE_PROPERTIES, properties) &&
           !(properties & FR_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static fr_error *order(void *context, fr_native_queue first, fr_native_queue then)
{
    fr__opencl_enter(context);
    bool is_in_order = first == then && keeps_order(queue_of(then), &(int32_t){0});
    fr_error *error = is_in_order ? NULL : order_through_event(queue_of(first), queue_of(then));
    error = fr__opencl_unless_lost(context, error);
    fr__opencl_leave(context);
    return error;
}

/* Only a wait makes the commands' writes visible, so one follows, which ends at once. */
static bool has_passed(void *queue, void *mark)
{
    const fr_opencl_queue *q = queue;
    int32_t status = -1;
    fr__opencl_enter(q->context);
    fr__cl.GetEventInfo(mark, FR_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    bool is_done = status == FR_CL_COMPLETE && fr__opencl_await(q->queue, mark) == FR_CL_SUCCESS;
    fr__opencl_leave(q->context);
    return is_done;
}

static fr_error *bind_queue(void *context, fr_native_queue native, void **queue)
{
    queue_facts f;
    FR_TRY(examine_queue(context, native, &f));
    fr_opencl_queue *q = fr__alloc(sizeof *q);
    if (!q) return fr__no_memory();
    *q = (fr_opencl_queue){context, queue_of(native),
                           .is_out_of_order =
                               f.properties & FR_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    fr_error *error = fr__opencl_retain_queue(q);
    if (error)
        fr__free(q);
    else
        *queue = q;
    return error;
}

static fr_error *adopt(fr_native_queue native, void **context, fr_capabilities *capabilities)
{
    queue_facts f;
    FR_TRY(read_queue_facts(queue_of(native), &f));
    return fr__opencl_open_foreign(f.context, f.device, context, capabilities);
}

static void close_queue(void *queue)
{
    fr__opencl_release_queue(queue);
    fr__free(queue);
}

const fr_sharing fr__opencl_sharing = {
    .inspect = inspect,
    .retain = retain,
    .release = release,
    .wrap_host = wrap_host,
    .pin = pin,
    .unpin = unpin,
    .native_queue = native_queue,
    .native_context = native_context,
    .check_queue = check_queue,
    .order = order,
    .has_passed = has_passed,
    .bind_queue = bind_queue,
    .adopt = adopt,
    .close_queue = close_queue,
    .close = fr__opencl_close,
};
