/* Memory and streams that other CUDA libraries use too. */
#include "backend/cuda/state.h"
#include "base/memory.h"
#include "base/system.h"

#include <inttypes.h>

/* All zero for an address that the driver does not know. */
typedef struct {
    unsigned type;
    int ordinal;
    fr_cu_context context; /* NULL for pools' and mapped memory, which belong to no context. */
    fr_cu_pointer on_device, start;
    size_t bytes;
} allocation;

static fr_error *find_allocation(uint64_t address, allocation *a)
{
    unsigned attributes[] = {
        FR_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      FR_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        FR_CU_POINTER_ATTRIBUTE_CONTEXT,          FR_CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        FR_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, FR_CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&a->type, &a->ordinal, &a->context, &a->on_device, &a->start, &a->bytes};
    *a = (allocation){0};
    return FR_CUDA(cuPointerGetAttributes, FR_COUNT(attributes), attributes, values, address);
}

/* A host pointer's address on the device depends on the current context. */
static fr_error *find_allocation_in(const fr_cuda_context *context, uint64_t address, allocation *a)
{
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = find_allocation(address, a);
    fr__cuda_leave(&entry);
    return error;
}

static bool is_on_device(const allocation *a)
{
    return a->type == FR_CU_MEMORYTYPE_DEVICE || a->type == FR_CU_MEMORYTYPE_UNIFIED;
}

static fr_error *locate(uint64_t address, int *index)
{
    allocation a;
    FR_TRY(find_allocation(address, &a));
    *index = is_on_device(&a) ? a.ordinal : -1;
    return NULL;
}

static fr_error *inspect(void *opaque, fr_memory address, bool is_written, fr_extent *extent)
{
    (void)is_written;
    const fr_cuda_context *context = opaque;
    allocation a;
    FR_TRY(find_allocation_in(context, address, &a));
    if (!is_on_device(&a))
        return fr__error(FR_ERROR_ARGUMENT, "the address 0x%" PRIx64 " is not memory of cuda:%d",
                         address, context->index);
    if (a.ordinal != context->index)
        return fr__error(FR_ERROR_ARGUMENT,
                         "the address 0x%" PRIx64 " is memory of cuda:%d, not of cuda:%d", address,
                         a.ordinal, context->index);
    if (a.context && a.context != context->primary.handle)
        return fr__error(FR_ERROR_ARGUMENT,
                         "the address 0x%" PRIx64 " is of another context than the primary one",
                         address);
    *extent = (fr_extent){a.start + a.bytes - address, true};
    return NULL;
}

static fr_error *wrap_host(void *context, void *address, uint64_t skipped, uint64_t bytes,
                           fr_memory *memory)
{
    uint64_t first = (uintptr_t)address + skipped;
    allocation a;
    FR_TRY(find_allocation_in(context, first, &a));
    bool is_pinned = a.type == FR_CU_MEMORYTYPE_HOST && a.on_device &&
                     (uintptr_t)address + bytes <= a.start + a.bytes;
    *memory = is_pinned ? a.on_device - skipped : 0;
    return NULL;
}

static fr_error *pin(void *opaque, size_t bytes, void **address, fr_memory *memory)
{
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    *memory = 0;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemHostAlloc, address, bytes,
                              FR_CU_MEMHOSTALLOC_PORTABLE | FR_CU_MEMHOSTALLOC_DEVICEMAP);
    fr__cuda_leave(&entry);
    return error;
}

static void unpin(void *opaque, void *address, fr_memory memory)
{
    (void)memory;
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    if (!fr__cuda_try_enter(context->primary, &entry)) return;
    fr__cuda.cuMemFreeHost(address);
    fr__cuda_leave(&entry);
}

static void *native_context(void *opaque)
{
    return ((const fr_cuda_context *)opaque)->primary.handle;
}

static fr_native_queue native_queue(void *opaque)
{
    const fr_cuda_queue *queue = opaque;
    return (fr_native_queue)(intptr_t)queue->stream;
}

static fr_cu_stream stream_of(fr_native_queue queue)
{
    return (fr_cu_stream)(intptr_t)queue;
}

/* The driver reads through a stream's handle unchecked, so only a wild one can be caught. */
static fr_error *check_queue(void *opaque, fr_native_queue native)
{
    const fr_cuda_context *context = opaque;
    if (native == FR_CU_STREAM_LEGACY || native == FR_CU_STREAM_PER_THREAD) return NULL;
    if (!fr__peek(stream_of(native), &(char){0}, 1))
        return fr__error(FR_ERROR_ARGUMENT, "0x%" PRIx64 " is not a CUDA stream", (uint64_t)native);
    fr_cu_context owner = NULL;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = FR_CUDA(cuStreamGetCtx, stream_of(native), &owner);
    fr__cuda_leave(&entry);
    if (error && error->status == FR_ERROR_DEVICE)
        return fr__error_append(error, FR_ERROR_ARGUMENT, "; that is no usable stream");
    if (error || owner == context->primary.handle) return error;
    return fr__error(FR_ERROR_ARGUMENT, "the stream is of another context than the primary one");
}

static fr_error *bind_queue(void *context, fr_native_queue native, void **bound)
{
    if (native == FR_CU_STREAM_PER_THREAD)
        return fr__error(FR_ERROR_ARGUMENT,
                         "a thread's own default stream cannot be adopted, since "
                         "other threads launch work too");
    FR_TRY(check_queue(context, native));
    fr_cuda_queue *queue = *bound ? *bound : fr__alloc_zeroed(1, sizeof *queue);
    if (!queue) return fr__no_memory();
    queue->context = context;
    queue->stream = stream_of(native);
    *bound = queue;
    return NULL;
}

/* The event would draw the second stream into the first one's capture, or ruin the second one's. It
 * may be destroyed while a stream still waits for it. */
static fr_error *order_through_event(fr_cu_stream first, fr_cu_stream then)
{
    FR_TRY(fr__cuda_check_not_captured(first));
    FR_TRY(fr__cuda_check_not_captured(then));
    fr_cu_event event;
    FR_TRY(FR_CUDA(cuEventCreate, &event, FR_CU_EVENT_DISABLE_TIMING));
    fr_error *error = FR_CUDA(cuEventRecord, event, first);
    if (!error) error = FR_CUDA(cuStreamWaitEvent, then, event, 0);
    fr__cuda.cuEventDestroy_v2(event);
    return error;
}

static fr_error *order(void *opaque, fr_native_queue first, fr_native_queue then)
{
    const fr_cuda_context *context = opaque;
    if (first == then) return NULL;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = order_through_event(stream_of(first), stream_of(then));
    fr__cuda_leave(&entry);
    return error;
}

static bool is_idle(void *opaque)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    fr_error *error = fr__cuda_enter_relaxed(queue->context->primary, &entry);
    bool is_done = !error && fr__cuda.cuStreamQuery(queue->stream) == 0;
    if (!error) fr__cuda_leave(&entry);
    fr__error_release(error);
    return is_done;
}

static fr_error *synchronize_all(void *opaque)
{
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = fr__cuda_check("cuCtxSynchronize", fr__cuda.cuCtxSynchronize());
    fr__cuda_leave(&entry);
    return error;
}

const fr_sharing fr__cuda_sharing = {
    .locate = locate,
    .inspect = inspect,
    .wrap_host = wrap_host,
    .pin = pin,
    .unpin = unpin,
    .default_queue = FR_CU_STREAM_LEGACY,
    .native_queue = native_queue,
    .native_context = native_context,
    .check_queue = check_queue,
    .order = order,
    .is_idle = is_idle,
    .synchronize_all = synchronize_all,
    .bind_queue = bind_queue,
};
