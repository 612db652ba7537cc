#include "runtime/stream.h"

#include "base/lifecycle.h"
#include "base/memory.h"
#include "runtime/timeline.h"

enum {
    WORKER_IDLE_MILLISECONDS = 2000,
    /* These bound the memory of a host that submits for ever and never waits. */
    MAX_QUEUED = 4096,
    MAX_UNFINISHED = 256,
};

static void push(fr_job_list *list, fr_job *job)
{
    job->next = NULL;
    *(list->first ? &list->last->next : &list->first) = job;
    list->last = job;
    list->count++;
}

/* The first job, if its ticket is at most `ticket`. */
static fr_job *pop(fr_job_list *list, uint64_t ticket)
{
    fr_job *job = list->first;
    if (!job || job->ticket > ticket) return NULL;
    list->first = job->next;
    list->count--;
    return job;
}

void fr__stream_reset_threads(fr_stream_state *stream)
{
    stream->lock = stream->finishing = stream->timeline.lock = (fr_mutex)FR_MUTEX_INIT;
    stream->work_queued = stream->job_launched = stream->wait_ended =
        (fr_condition)FR_CONDITION_INIT;
    stream->is_launching = stream->has_worker = false;
}

static fr_stream_state *take_idle_stream(fr_device_state *device)
{
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
        long none = 0;
        if (stream->completed == stream->submitted &&
            atomic_compare_exchange_strong(&stream->users, &none, 1))
            return stream;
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

fr_error *fr__stream_acquire(fr_device_state *device, fr_stream_state **acquired)
{
    FR_TRY(fr__device_failure(device));
    fr__open_trace(); /* So that a program which computes nothing leaves an empty one. */
    fr_stream_state *stream = take_idle_stream(device);
    if (!stream && reap_released_streams(device)) stream = take_idle_stream(device);
    if (!stream) {
        stream = fr__alloc(sizeof *stream);
        if (!stream) return fr__no_memory();
        *stream = (fr_stream_state){.device = device, .users = 1, .next = device->streams};
        fr__stream_reset_threads(stream);
        while (!atomic_compare_exchange_weak(&device->streams, &stream->next, stream)) {
        }
    }
    /* Queues are never closed, so a half-made stream stays in the list for the next try. */
    fr_error *error = NULL;
    void **queues[] = {&stream->queue, &stream->copy_queue};
    for (size_t i = 0; i < FR_COUNT(queues) && !error; i++) {
        void *queue = *queues[i];
        if (!queue) error = device->backend->open_queue(device->context, &queue);
        if (!error && !*queues[i]) *queues[i] = queue;
    }
    if (error)
        stream->users--;
    else
        *acquired = stream;
    return fr__device_error(device, error);
}

/* The device has done the jobs up to `ticket`. */
static void finish_jobs(fr_stream_state *stream, uint64_t ticket)
{
    fr__timeline_collect(stream);
    fr__lock(&stream->finishing);
    for (;;) {
        fr__lock(&stream->lock);
        fr_job *job = pop(&stream->unfinished, ticket);
        fr__unlock(&stream->lock);
        if (!job) break;
        job->finish(job);
    }
    if (stream->completed < ticket) stream->completed = ticket;
    fr__unlock(&stream->finishing);
}

/* Waits for the device to do all that has been launched, and finishes those jobs. */
static void complete_launched(fr_stream_state *stream)
{
    fr_device_state *device = stream->device;
    uint64_t ticket = stream->launched;
    fr_error *error = device->failure ? NULL : device->backend->synchronize(stream->queue);
    if (error) {
        /* There is no telling which results are whole, so none can be trusted. */
        fr__error_release(fr__device_error(
            device, fr__error(FR_ERROR_DEVICE_LOST, "the device was lost: %s", error->message)));
        fr__error_release(error);
    }
    finish_jobs(stream, ticket);
}

void fr__stream_poll(fr_stream_state *stream)
{
    const fr_sharing *sharing = stream->device->backend->sharing;
    uint64_t ticket = stream->launched;
    if (sharing && stream->completed < ticket && !stream->device->failure &&
        sharing->is_idle(stream->queue))
        finish_jobs(stream, ticket);
}

/* Call with the lock held, a job queued and nobody launching. Drops the lock meanwhile. */
static void launch_next(fr_stream_state *stream)
{
    fr_job *job = pop(&stream->queued, UINT64_MAX);
    uint64_t ticket = job->ticket;
    stream->is_launching = true;
    fr__unlock(&stream->lock);
    bool is_kept = job->launch(job);
    if (!is_kept) {
        stream->launched = ticket; /* Before its kernels can be evicted, which waits for this. */
        job->finish(job);
    }

    fr__lock(&stream->lock);
    if (is_kept) push(&stream->unfinished, job);
    stream->launched = ticket;
    stream->is_launching = false;
    fr__wake_all(&stream->job_launched);
    if (stream->queued.first) fr__wake_all(&stream->work_queued);
    if (fr__is_interpreter(stream->device) || stream->unfinished.count > MAX_UNFINISHED) {
        fr__unlock(&stream->lock);
        complete_launched(stream);
        fr__lock(&stream->lock);
    }
}

static const fr_job *next_to_launch(const fr_stream_state *stream)
{
    return stream->is_launching ? NULL : stream->queued.first;
}

static void work(void *argument)
{
    fr_stream_state *stream = argument;
    bool has_driver = !fr__is_interpreter(stream->device);
    fr__lock(&stream->lock);
    for (bool is_wanted = true; is_wanted || stream->queued.first;) {
        if (!next_to_launch(stream)) {
            is_wanted = fr__wait_for(&stream->work_queued, &stream->lock, WORKER_IDLE_MILLISECONDS);
            continue;
        }
        if (has_driver && !fr__begin_background_work()) break;
        launch_next(stream);
        if (has_driver) fr__end_background_work();
    }
    stream->has_worker = false;
    fr__wake_all(&stream->job_launched);
    fr__unlock(&stream->lock);
}

/* False if no thread can be started, or exit has begun; the caller then does the work itself. */
static bool wake_worker(fr_stream_state *stream)
{
    if (!fr__is_interpreter(stream->device)) {
        if (fr__has_exit_begun()) return false;
        fr__watch_exit();
    }
    if (stream->has_worker) {
        fr__wake_all(&stream->work_queued);
        return true;
    }
    fr_error *error = fr__thread_start("ferrule-stream", work, stream, NULL);
    stream->has_worker = !error;
    fr__error_release(error);
    return stream->has_worker;
}

/* Call with the lock held. */
static void await_launch(fr_stream_state *stream, uint64_t ticket)
{
    while (stream->launched < ticket) {
        const fr_job *job = next_to_launch(stream);
        if (job && (job->is_prepared || !wake_worker(stream)))
            launch_next(stream);
        else
            fr__wait(&stream->job_launched, &stream->lock);
    }
}

void fr__stream_enqueue(fr_stream_state *stream, fr_job *job)
{
    fr__lock(&stream->lock);
    push(&stream->queued, job);
    fr__wake_all(&stream->job_launched); /* Someone may be waiting for its ticket already. */
    fr__unlock(&stream->lock);
}

void fr__stream_start(fr_stream_state *stream, uint64_t ticket)
{
    fr__lock(&stream->lock);
    const fr_job *job = next_to_launch(stream);
    bool is_inline = job && job->ticket == ticket && job->is_quick;
    if (stream->launched < ticket && (is_inline || !wake_worker(stream)))
        await_launch(stream, ticket);
    else if (stream->queued.count > MAX_QUEUED)
        await_launch(stream, stream->launched + MAX_QUEUED / 2);
    fr__unlock(&stream->lock);
}

fr_error *fr__stream_await_launch(fr_stream_state *stream, uint64_t ticket)
{
    /* A forked child has the parent's queue, but not the thread that was launching it. */
    fr_error *failure = stream->device->failure;
    if (failure && failure->status == FR_ERROR_FORKED) return fr__error_retain(failure);
    if (stream->launched < ticket) {
        fr__lock(&stream->lock);
        await_launch(stream, ticket);
        fr__unlock(&stream->lock);
    }
    return NULL;
}

fr_error *fr__stream_wait(fr_stream_state *stream, uint64_t ticket)
{
    FR_TRY(fr__stream_await_launch(stream, ticket));
    if (stream->completed < ticket) complete_launched(stream);
    return fr__device_failure(stream->device);
}

void fr__stream_follow(fr_stream_state *stream, uint64_t ticket)
{
    fr__lock(&stream->lock);
    while (stream->launched < ticket)
        fr__wait(&stream->job_launched, &stream->lock);
    fr__unlock(&stream->lock);
    if (stream->completed < ticket && !fr__has_exit_begun()) complete_launched(stream);
}

fr_error *fr__device_wait(fr_device_state *device)
{
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
        fr__error_release(fr__stream_wait(stream, stream->submitted));
    return fr__device_failure(device);
}
