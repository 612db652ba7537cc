#include "backend/cuda/memory.h"

#include "backend/cuda/state.h"
#include "base/memory.h"

#include <inttypes.h>

enum {
    MOST_HEADROOM = 256 << 20,
    HEADROOM_SHARE = 16,
    /* Asking what is free costs more than a small allocation, so those share one look. */
    BYTES_A_LOOK = 1 << 20,
};

uint64_t fr__cuda_headroom(uint64_t memory_bytes)
{
    return (uint64_t)fr__lesser((int64_t)(memory_bytes / HEADROOM_SHARE), MOST_HEADROOM);
}

/* A device that shares the host's memory can have more than it calls free, so only a trial refuses.
 */
static fr_error *check_headroom(fr_cuda_context *context, uint64_t bytes)
{
    if (atomic_fetch_add(&context->bytes_since_look, bytes) + bytes < BYTES_A_LOOK) return NULL;
    size_t free_bytes, total_bytes;
    FR_TRY(FR_CUDA(cuMemGetInfo_v2, &free_bytes, &total_bytes));
    if (free_bytes < bytes + context->headroom_bytes) {
        fr_cu_pointer trial;
        FR_TRY(fr__error_within(FR_CUDA(cuMemAlloc_v2, &trial, bytes + context->headroom_bytes),
                                "%zu are free, of which %" PRIu64 " are left to the driver",
                                free_bytes, context->headroom_bytes));
        FR_TRY(FR_CUDA(cuMemFree_v2, trial));
    }
    context->bytes_since_look = 0;
    return NULL;
}

fr_error *fr__cuda_allocate(void *opaque, uint64_t bytes, fr_memory *memory)
{
    fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    fr_cu_pointer pointer = 0;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = check_headroom(context, bytes);
    if (!error) error = FR_CUDA(cuMemAlloc_v2, &pointer, bytes);
    fr__cuda_leave(&entry);
    *memory = pointer;
    return error;
}

void fr__cuda_free(void *opaque, fr_memory memory)
{
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    if (!fr__cuda_try_enter(context->primary, &entry)) return;
    fr__cuda.cuMemFree_v2(memory);
    fr__cuda_leave(&entry);
}

/* The driver pipelines pageable memory through pinned buffers of its own, here and in reads. */
fr_error *fr__cuda_write(void *opaque, fr_memory to, uint64_t offset, const void *from,
                         size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemcpyHtoDAsync_v2, to + offset, from, bytes, queue->stream);
    if (!error) error = FR_CUDA(cuStreamSynchronize, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

fr_error *fr__cuda_read(void *opaque, fr_memory from, uint64_t offset, void *to, size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemcpyDtoHAsync_v2, to, from + offset, bytes, queue->stream);
    if (!error) error = FR_CUDA(cuStreamSynchronize, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *copy_row(const fr_row_copy *copy, uint64_t row, fr_cu_stream stream)
{
    fr_cu_pointer from = copy->from + copy->from_offset + row * copy->row_bytes;
    fr_cu_pointer to = copy->to + copy->to_offset + row * copy->pitch;
    return copy->is_to_host
               ? FR_CUDA(cuMemcpyDtoHAsync_v2, fr__pointer(to), from, copy->row_bytes, stream)
               : FR_CUDA(cuMemcpyDtoDAsync_v2, to, from, copy->row_bytes, stream);
}

static fr_error *copy_rows(const fr_row_copy *copy, fr_cu_stream stream)
{
    if (copy->rows == 1 || copy->pitch > INT32_MAX) { /* The driver's largest pitch. */
        for (uint64_t row = 0; row < copy->rows; row++)
            FR_TRY(copy_row(copy, row, stream));
        return NULL;
    }
    fr_cu_copy_2d rows = {
        .srcMemoryType = FR_CU_MEMORYTYPE_DEVICE,
        .srcDevice = copy->from + copy->from_offset,
        .srcPitch = copy->row_bytes,
        .dstMemoryType = copy->is_to_host ? FR_CU_MEMORYTYPE_HOST : FR_CU_MEMORYTYPE_DEVICE,
        .dstHost = fr__pointer(copy->to + copy->to_offset),
        .dstDevice = copy->to + copy->to_offset,
        .dstPitch = copy->pitch,
        .WidthInBytes = copy->row_bytes,
        .Height = copy->rows,
    };
    return FR_CUDA(cuMemcpy2DAsync_v2, &rows, stream);
}

fr_error *fr__cuda_copy_out(void *opaque, const fr_row_copy *copy)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = copy_rows(copy, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

fr_error *fr__cuda_zero(void *opaque, fr_memory memory, size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemsetD32Async, memory, 0, bytes / 4, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}
