/* Making streams, and handing released ones out again. */
#include "base/memory.h"
#include "base/trace.h"
#include "runtime/marker.h"
#include "runtime/pool.h"

void fr__stream_reset_threads(fr_stream_state *stream)
{
    stream->lock = stream->finishing = stream->timeline.lock = (fr_mutex)FR_MUTEX_INIT;
    stream->work_queued = stream->job_launched = stream->watches.added = stream->watches.ended =
        (fr_condition)FR_CONDITION_INIT;
    stream->is_launching = stream->has_worker = stream->watches.has_waiter = false;
}

static bool take_if_idle(fr_stream_state *stream, bool is_foreign)
{
    long none = 0;
    return stream->is_foreign == is_foreign && stream->completed == stream->submitted &&
           atomic_compare_exchange_strong(&stream->users, &none, 1);
}

/* Goes once round the list. */
static fr_stream_state *take_idle_stream(fr_device_state *device, bool is_foreign, long *searched)
{
    fr_stream_state *last = device->last_reused, *start = last ? last : device->streams;
    *searched = 0;
    for (fr_stream_state *stream = start; stream; ++*searched) {
        if (take_if_idle(stream, is_foreign)) {
            device->last_reused = stream;
            return stream;
        }
        stream = stream->next ? stream->next : device->streams;
        if (stream == start) break;
    }
    return NULL;
}

/* A stream that was released with work under way becomes idle only when someone waits for it. */
static bool reap_released_streams(fr_device_state *device)
{
    enum { MAX_RELEASED = 64 };
    int released = 0;
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
        bool is_only_running = stream->users == 0 && stream->launched == stream->submitted;
        if (is_only_running && ++released > MAX_RELEASED)
            fr__error_release(fr__stream_wait(stream, stream->launched));
    }
    return released > MAX_RELEASED;
}

/* After a long search in vain, the list may grow by a share of itself before the next. So making
 * many streams takes linear time. */
static fr_stream_state *reuse_stream(fr_device_state *device, bool is_foreign)
{
    enum { SEARCHED_FOR_EACH_ADDED = 32 };
    if (device->streams_to_add > 0 && device->streams_to_add-- > 0) return NULL;
    long searched;
    fr_stream_state *stream = take_idle_stream(device, is_foreign, &searched);
    if (!stream && reap_released_streams(device))
        stream = take_idle_stream(device, is_foreign, &searched);
    if (!stream) device->streams_to_add = searched / SEARCHED_FOR_EACH_ADDED;
    return stream;
}

static fr_stream_state *add_stream(fr_device_state *device, bool is_foreign)
{
    fr_stream_state *stream = fr__alloc(sizeof *stream);
    if (!stream) return NULL;
    *stream = (fr_stream_state){.device = device,
                                .next = device->streams,
                                .users = 1,
                                .is_foreign = is_foreign,
                                .held_from = FR_NOT_HELD};
    fr__list_clear(&stream->held_link);
    fr__list_clear(&stream->start_link);
    fr__list_clear(&stream->held_by_it);
    fr__list_clear(&stream->watches.marked);
    fr__stream_reset_threads(stream);
    while (!atomic_compare_exchange_weak(&device->streams, &stream->next, stream)) {
    }
    return stream;
}

static fr_error *open_if_missing(const fr_device_state *device, void **queue)
{
    void *opened;
    if (*queue) return NULL;
    FR_TRY(device->backend->open_queue(device->context, &opened));
    *queue = opened;
    return NULL;
}

/* A half-made stream stays in the list for the next try. */
static fr_error *open_queues(fr_stream_state *stream, const fr_native_queue *native)
{
    const fr_device_state *device = stream->device;
    FR_TRY(open_if_missing(device, &stream->copy_queue));
    if (!native) return open_if_missing(device, &stream->queue);
    return device->backend->sharing->bind_queue(device->context, *native, &stream->queue);
}

static fr_error *acquire(fr_device_state *device, const fr_native_queue *native,
                         fr_stream_state **acquired)
{
    fr__open_trace(); /* So that a program which computes nothing leaves an empty one. */
    fr_stream_state *stream = reuse_stream(device, native);
    if (!stream) stream = add_stream(device, native);
    if (!stream) return fr__no_memory();
    fr__error_release(fr__take_unclaimed(stream)); /* That was its last user's. */
    fr_error *error = open_queues(stream, native);
    if (fr__pool_relieves(device, error)) error = open_queues(stream, native);
    if (error)
        stream->users--;
    else
        *acquired = stream;
    return fr__device_error(device, error);
}

fr_error *fr__stream_acquire(fr_device_state *device, const fr_native_queue *native,
                             fr_stream_state **stream)
{
    FR_TRY(fr__device_enter(device));
    fr_error *error = acquire(device, native, stream);
    fr__device_leave(device);
    return error;
}
