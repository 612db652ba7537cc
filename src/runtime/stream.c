#include "runtime/stream.h"

#include "base/lifecycle.h"
#include "base/memory.h"
#include "runtime/hold.h"
#include "runtime/timeline.h"
#include "runtime/watch.h"

#include <math.h>

enum {
    /* These bound the memory of a host that submits for ever and never waits. */
    MAX_QUEUED = 4096,
    MAX_UNFINISHED = 256,
    MAX_INLINE = 4,
    /* Further ahead than this, a launch may wait for room in the driver's queue. */
    MAX_PROMPT_LEAD = 32,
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

/* The device has done the jobs up to `ticket`. */
static void finish_jobs(fr_stream_state *stream, uint64_t ticket)
{
    fr__timeline_collect(stream);
    fr__lock(&stream->finishing);
    fr__lock(&stream->lock);
    for (fr_job *job; (job = pop(&stream->unfinished, ticket));) {
        fr__unlock(&stream->lock);
        job->finish(job);
        fr__lock(&stream->lock);
    }
    if (fr__list_first(&stream->watches.marked))
        fr__complete_watches(stream, ticket);
    else if (stream->completed < ticket)
        stream->completed = ticket;
    fr__unlock(&stream->lock);
    fr__unlock(&stream->finishing);
}

void fr__stream_complete(fr_stream_state *stream, uint64_t ticket, fr_error *error)
{
    if (error) {
        /* There is no telling which results are whole, so none can be trusted. */
        fr__error_release(
            fr__device_error(stream->device, fr__error(FR_ERROR_DEVICE_LOST,
                                                       "the device was lost: %s", error->message)));
        fr__error_release(error);
    }
    finish_jobs(stream, ticket);
}

/* Waits for the device to do all that has been launched, and finishes those jobs. */
static void complete_launched(fr_stream_state *stream)
{
    fr_device_state *device = stream->device;
    uint64_t ticket = stream->launched;
    if (fr__is_interpreter(device)) {
        finish_jobs(stream, ticket);
        return;
    }
    FR_DEFER_CANCELLATION;
    stream->visitors++;
    if (stream->completed < ticket)
        fr__stream_complete(stream, ticket,
                            device->failure ? NULL : device->backend->synchronize(stream->queue));
    stream->visitors--;
}

void fr__stream_poll(fr_stream_state *stream)
{
    const fr_sharing *sharing = stream->device->backend->sharing;
    uint64_t ticket = stream->launched;
    if (!sharing || stream->completed >= ticket || fr__is_forked(stream->device)) return;
    stream->visitors++;
    if (stream->completed < ticket && sharing->has_passed && !stream->device->failure)
        fr__poll_watches(stream);
    if (stream->completed < ticket) {
        if (stream->device->failure || (sharing->is_idle && sharing->is_idle(stream->queue)))
            finish_jobs(stream, ticket);
        else if (!sharing->is_idle)
            fr__error_release(fr__watch_once(stream, ticket));
    }
    stream->visitors--;
}

static const fr_job *first_free_job(const fr_stream_state *stream)
{
    const fr_job *job = stream->queued.first;
    return job && !fr__is_held_at(stream, job->ticket) ? job : NULL;
}

static const fr_job *next_to_launch(const fr_stream_state *stream)
{
    return stream->is_launching ? NULL : first_free_job(stream);
}

/* Whether an idle device has nothing queued for it but a few waits and markers that the host has
 * let go. With no work behind them to be timed, those need no trip through the driver. */
static bool is_next_instant(const fr_stream_state *stream)
{
    const fr_job *job = next_to_launch(stream);
    if (!job || !job->was_held || stream->queued.count > MAX_INLINE ||
        stream->completed != stream->launched || stream->held_from != FR_NOT_HELD ||
        stream->is_foreign || stream->is_lent || stream->timeline.count)
        return false;
    while (job && job->is_bare && (!job->after || job->after->has_ended))
        job = job->next;
    return !job;
}

static bool launch_in_driver(fr_job *job)
{
    FR_DEFER_CANCELLATION;
    return job->launch(job);
}

/* Call with the lock held, a job queued and nobody launching. Drops the lock meanwhile. */
static void launch_next(fr_stream_state *stream)
{
    bool is_instant = is_next_instant(stream);
    fr_job *job = pop(&stream->queued, UINT64_MAX);
    uint64_t ticket = job->ticket;
    stream->is_launching = true;
    fr__unlock(&stream->lock);
    bool is_kept = fr__is_interpreter(stream->device) ? job->launch(job) : launch_in_driver(job);
    if (job->after) fr__event_release(job->after);

    fr__lock(&stream->lock);
    bool is_followed =
        !stream->watches.unmarked.root || fr__mark_watches(stream, ticket, is_instant);
    if (is_kept) push(&stream->unfinished, job);
    stream->launched = ticket; /* Before its kernels can be evicted, which waits for this. */
    if (is_instant) {          /* Before the next job's turn, so that it can be instant too. */
        fr__unlock(&stream->lock);
        finish_jobs(stream, ticket);
        fr__lock(&stream->lock);
    }
    stream->is_launching = false;
    fr__wake_all(&stream->job_launched);
    if (stream->queued.first) fr__wake_all(&stream->work_queued);
    bool completes = fr__is_interpreter(stream->device) || !is_followed ||
                     stream->unfinished.count > MAX_UNFINISHED;
    fr__unlock(&stream->lock);

    if (!is_kept) job->finish(job);
    if (completes) complete_launched(stream);
    fr__lock(&stream->lock);
}

static void work(void *argument)
{
    fr_stream_state *stream = argument;
    bool has_driver = !fr__is_interpreter(stream->device);
    fr__lock(&stream->lock);
    for (bool is_wanted = true; is_wanted || first_free_job(stream);) {
        if (!next_to_launch(stream)) {
            is_wanted =
                fr__wait_for(&stream->work_queued, &stream->lock, FR_THREAD_IDLE_MILLISECONDS);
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

bool fr__stream_wake_thread(fr_stream_state *stream, bool *is_running, fr_condition *wanted,
                            const char *name, void (*run)(void *stream))
{
    if (!fr__is_interpreter(stream->device)) {
        if (fr__has_exit_begun()) return false;
        fr__watch_exit();
    }
    if (*is_running) {
        fr__wake_all(wanted);
        return true;
    }
    fr_error *error = fr__thread_start(name, run, stream, NULL);
    *is_running = !error;
    fr__error_release(error);
    return *is_running;
}

static bool wake_worker(fr_stream_state *stream)
{
    return fr__stream_wake_thread(stream, &stream->has_worker, &stream->work_queued,
                                  "ferrule-stream", work);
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

uint64_t fr__stream_issue_ticket(fr_stream_state *stream, fr_job *job)
{
    uint64_t last = stream->submitted;
    job->ticket = last + 1;
    if (job->after && !fr__event_retain(job->after)->has_ended) job->seconds = INFINITY;
    if (job->after || fr__held_streams) fr__hold_if_needed(stream, job);
    job->was_held = stream->first_held;
    double earlier = stream->completed == last ? 0 : stream->backlog_seconds;
    atomic_store_explicit(&stream->backlog_seconds, earlier + job->seconds, memory_order_relaxed);
    if (!job->uses_no_memory)
        atomic_store_explicit(&stream->last_work, job->ticket, memory_order_release);
    stream->submitted = job->ticket;
    return job->ticket;
}

void fr__stream_enqueue(fr_stream_state *stream, fr_job *job)
{
    fr__lock(&stream->lock);
    push(&stream->queued, job);
    fr__wake_all(&stream->job_launched); /* Someone may be waiting for its ticket already. */
    fr__unlock(&stream->lock);
}

/* Whether launching the jobs up to `ticket` costs the caller less than waking the worker. */
static bool launches_inline(const fr_stream_state *stream, uint64_t ticket, fr_pace pace)
{
    if (pace == FR_PACE_APART || ticket - stream->launched > MAX_INLINE ||
        (pace == FR_PACE_PROMPT && ticket - stream->completed > MAX_PROMPT_LEAD))
        return false;
    const fr_job *job = next_to_launch(stream);
    for (; job && job->is_quick && (!job->after || job->after->has_ended); job = job->next)
        if (job->ticket == ticket) return true;
    return false;
}

void fr__stream_start(fr_stream_state *stream, uint64_t ticket, fr_pace pace)
{
    fr__lock(&stream->lock);
    if (pace != FR_PACE_STEADY) fr__wake_all(&stream->job_launched); /* It may have been held. */
    while (pace == FR_PACE_APART && is_next_instant(stream))
        launch_next(stream);
    uint64_t last_free = fr__last_free_ticket(stream);
    if (ticket > last_free) ticket = last_free;
    if (stream->launched < ticket &&
        (launches_inline(stream, ticket, pace) || !wake_worker(stream)))
        await_launch(stream, ticket);
    else if (pace == FR_PACE_STEADY && last_free > stream->launched + MAX_QUEUED)
        await_launch(stream, stream->launched + MAX_QUEUED / 2);
    fr__unlock(&stream->lock);
}

fr_error *fr__stream_await_launch(fr_stream_state *stream, uint64_t ticket)
{
    /* A forked child has the parent's queue, but not the thread that was launching it. */
    if (fr__is_forked(stream->device)) return fr__device_failure(stream->device);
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

fr_error *fr__device_wait(fr_device_state *device)
{
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
        fr__error_release(fr__stream_wait(stream, fr__last_free_ticket(stream)));
    return fr__device_failure(device);
}
