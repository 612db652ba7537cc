#include "runtime/storage.h"

#include "base/fault.h"
#include "base/memory.h"
#include "base/trace.h"
#include "runtime/interrupt.h"
#include "runtime/watch.h"

fr_storage *fr__storage_new(fr_stream_state *stream, fr_block *future)
{
    fr_storage *storage = future && future->spare ? future->spare : fr__alloc(sizeof *storage);
    if (future) future->spare = NULL;
    if (storage) *storage = (fr_storage){.holders = 1, .observers = 1, .stream = stream};
    return storage;
}

/* Whether that was the last. Nobody can add to a count of one but its owner, so the usual case
 * needs no atomic update. */
static bool count_down(atomic_long *count)
{
    return *count == 1 || --*count == 0;
}

void fr__storage_drop(fr_storage *storage)
{
    if (!storage || !count_down(&storage->holders)) return;
    fr_block *block = storage->block;
    bool is_spare =
        storage->observers == 1 && !storage->error && block && !block->is_loan && !block->spare;
    if (is_spare) block->spare = storage;
    fr__pool_give(block);
    if (!is_spare) fr__storage_forget(storage);
}

void fr__storage_forget(fr_storage *storage)
{
    if (!storage || !count_down(&storage->observers)) return;
    fr__error_release(storage->error);
    fr__free(storage);
}

fr_error *fr__storage_wait(fr_storage *storage)
{
    fr_error *failure = fr__stream_wait_interruptibly(storage->stream, storage->ticket);
    if (!storage->error) return failure;
    fr__error_release(failure);
    return fr__error_retain(storage->error);
}

fr_error *fr__storage_precede(fr_storage *storage, const fr_native_queue *queue)
{
    fr_stream_state *stream = storage->stream;
    fr_device_state *device = stream->device;
    if (fr__is_held_at(stream, storage->ticket)) return fr__storage_wait(storage);
    FR_TRY(fr__stream_await_launch(stream, storage->ticket));
    if (storage->is_in_doubt || storage->error || stream->completed >= storage->ticket)
        return fr__storage_wait(storage);
    FR_TRY(fr__device_failure(device));
    if (!queue) return NULL;
    const fr_sharing *sharing = device->backend->sharing;
    /* Once the host has waited for its queue, this mark shows that Ferrule's work is done too. */
    if (sharing->has_passed) fr__error_release(fr__watch_once(stream, stream->launched));
    return fr__device_error(
        device, sharing->order(device->context, sharing->native_queue(stream->queue), *queue));
}

static fr_error *injected_copy_fault(void)
{
    return fr__fault(FR_FAULT_COPY) ? fr__error(FR_ERROR_DEVICE, "injected fault") : NULL;
}

static void trace_copy(const char *name, const fr_stream_state *stream, size_t bytes, double start)
{
    fr__trace_end((fr_span){"copy", name, stream->device->name, .bytes = bytes, .start = start});
}

fr_error *fr__storage_reserve(fr_stream_state *stream, size_t bytes, fr_storage **reserved)
{
    fr_storage *storage = fr__storage_new(stream, NULL);
    fr_error *error =
        storage ? fr__pool_take_idle(stream, bytes, &storage->block) : fr__no_memory();
    if (error) fr__storage_drop(storage);
    *reserved = error ? NULL : storage;
    return error;
}

fr_error *fr__storage_write(fr_storage *storage, uint64_t offset, const void *data, size_t bytes)
{
    FR_DEFER_CANCELLATION;
    fr_stream_state *stream = storage->stream;
    double start = fr__trace_begin();
    fr_error *error = injected_copy_fault();
    if (!error)
        error = stream->device->backend->write(stream->copy_queue, storage->block->memory, offset,
                                               data, bytes);
    trace_copy("copy from the host", stream, bytes, start);
    return fr__device_error(stream->device, error);
}

fr_error *fr__storage_upload(fr_stream_state *stream, const void *data, size_t bytes,
                             fr_storage **uploaded)
{
    FR_TRY(fr__storage_reserve(stream, bytes, uploaded));
    fr_error *error = fr__storage_write(*uploaded, 0, data, bytes);
    if (!error) return NULL;
    fr__storage_drop(*uploaded);
    *uploaded = NULL;
    return error;
}

fr_error *fr__storage_download(fr_storage *storage, uint64_t offset, void *data, size_t bytes)
{
    fr_stream_state *stream = storage->stream;
    FR_TRY(fr__storage_wait(storage));
    FR_DEFER_CANCELLATION;
    double start = fr__trace_begin();
    /* A driver may keep the queue that last used a buffer, and its context, while the buffer lives.
     * For the host's own buffer, that must not be a queue of Ferrule's. */
    bool is_the_hosts = storage->block->is_loan && stream->device->tenure != FR_LISTED;
    void *queue = is_the_hosts ? stream->device->default_stream->queue : stream->copy_queue;
    fr_error *error = injected_copy_fault();
    if (!error)
        error = stream->device->backend->read(queue, storage->block->memory, offset, data, bytes);
    trace_copy("copy to the host", stream, bytes, start);
    return fr__device_error(stream->device, error);
}
