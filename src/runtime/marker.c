#include "runtime/marker.h"

#include "base/handle.h"
#include "base/memory.h"
#include "runtime/watch.h"

#include <ferrule/event.h>

static void free_job(fr_job *job)
{
    fr__free(job);
}

static fr_job marker_job(bool (*launch)(fr_job *job))
{
    return (fr_job){.is_prepared = true,
                    .is_quick = true,
                    .is_bare = true,
                    .uses_no_memory = true,
                    .launch = launch,
                    .finish = free_job};
}

static uint64_t submit(fr_stream_state *stream, fr_job *job, fr_pace pace)
{
    fr__lock_handles();
    uint64_t ticket = fr__stream_issue_ticket(stream, job);
    fr__stream_enqueue(stream, job);
    fr__unlock_handles();
    fr__stream_start(stream, ticket, pace);
    return ticket;
}

static bool launch_nothing(fr_job *job)
{
    (void)job;
    return false;
}

fr_error *fr__submit_marker(fr_stream_state *stream, uint64_t *ticket)
{
    fr_job *job = fr__alloc(sizeof *job);
    if (!job) return fr__no_memory();
    *job = marker_job(launch_nothing);
    job->is_bare = false;
    /* The host's work may use memory, unless the driver itself keeps that for it. */
    job->uses_no_memory = stream->device->backend->sharing->retain;
    *ticket = submit(stream, job, FR_PACE_STEADY);
    return NULL;
}

static fr_error *await_event(fr_job *job)
{
    fr_error *error = NULL;
    if (job->after) fr__event_await(job->after, FR_FOREVER, &error);
    return error;
}

static fr_error *failed_wait_at(fr_stream_state *stream, uint64_t ticket)
{
    fr_failed_wait *failed = &stream->failed_wait;
    if (!failed->error) return NULL;
    fr__lock(&stream->lock);
    if (failed->is_reported && ticket > failed->last_ticket) {
        fr__error_release(failed->error);
        failed->error = NULL;
    }
    failed->is_reported = true;
    fr_error *error = fr__error_retain(failed->error);
    fr__unlock(&stream->lock);
    return error;
}

static fr_error *take_failed_wait(fr_stream_state *stream)
{
    fr_failed_wait *failed = &stream->failed_wait;
    if (!failed->error) return NULL;
    fr__lock(&stream->lock);
    fr_error *error = failed->is_reported ? NULL : fr__error_retain(failed->error);
    failed->is_reported = true;
    fr__unlock(&stream->lock);
    return error;
}

void fr__note_unclaimed(fr_stream_state *stream, fr_error *error)
{
    fr_error *none = NULL;
    if (error &&
        !atomic_compare_exchange_strong(&stream->unclaimed, &none, fr__error_retain(error)))
        fr__error_release(error);
}

fr_error *fr__take_unclaimed(fr_stream_state *stream)
{
    fr_error *error = take_failed_wait(stream);
    fr__error_keep_first(&error, atomic_exchange(&stream->unclaimed, NULL));
    return error;
}

fr_error *fr__job_admit(fr_stream_state *stream, fr_job *job)
{
    for (int i = 0; i < job->input_count; i++) {
        const fr_storage *input = job->inputs[i];
        if (input->stream != stream)
            fr__error_release(fr__stream_wait(input->stream, input->ticket));
    }
    fr_error *error = await_event(job);
    fr__error_keep_first(&error, failed_wait_at(stream, job->ticket));
    return error;
}

typedef struct {
    fr_job job;
    fr_stream_state *stream;
    fr_event_state *event; /* Its watch keeps it. */
} marker;

static bool launch_marker(fr_job *job)
{
    const marker *m = (marker *)job;
    fr__event_note(m->event, fr__job_admit(m->stream, job));
    return false;
}

static fr_error *mark(fr_stream_state *stream, fr_event_state *event)
{
    marker *m = event ? fr__alloc(sizeof *m) : NULL;
    if (!m) return fr__no_memory();
    *m = (marker){marker_job(launch_marker), stream, event};
    fr_error *error = fr__submit_watched(stream, &m->job, event, NULL);
    if (error) fr__free(m);
    return error;
}

fr_event fr_stream_mark(fr_stream handle)
{
    fr_event_state *event = fr__event_new();
    fr_stream_state *stream;
    fr_error *error = fr__resolve_stream("stream_mark", handle, &stream);
    if (error) return fr__event_hand_out(event, error);
    error = mark(stream, event);
    stream->users--;
    return fr__event_hand_out(event, error);
}

typedef struct {
    fr_job job;
    fr_stream_state *stream;
    fr_listener listener;
    uint64_t last_ticket; /* That the stream had given out when the event ended. */
} gate;

/* Noted here, before the host can learn of a failure, so that what it submits afterwards is spared.
 */
static void note_last_ticket(fr_listener *listener, fr_error *error, bool is_last)
{
    (void)error;
    (void)is_last;
    gate *g = FR_CONTAINER(listener, gate, listener);
    g->last_ticket = g->stream->submitted;
}

static bool launch_gate(fr_job *job)
{
    gate *g = (gate *)job;
    fr_error *error = await_event(job);
    fr__lock_events();
    fr__list_remove(&g->listener.link); /* A forked child's event is over without having ended. */
    fr__unlock_events();
    if (!error) return false;

    fr_failed_wait *failed = &g->stream->failed_wait;
    fr__lock(&g->stream->lock);
    fr__error_release(failed->error);
    failed->error = error;
    failed->is_reported = false;
    if (failed->last_ticket < g->last_ticket) failed->last_ticket = g->last_ticket;
    fr__unlock(&g->stream->lock);
    return false;
}

static fr_error *add_gate(fr_stream_state *stream, fr_event handle)
{
    FR_TRY(fr__device_failure(stream->device));
    fr_event_state *event;
    FR_TRY(fr__resolve_event("stream_wait_event", handle, &event));
    gate *g = fr__alloc(sizeof *g);
    if (g) {
        *g = (gate){marker_job(launch_gate), stream, {.hear = note_last_ticket}, 0};
        g->job.after = event;
        fr__lock_events();
        fr__event_listen(event, &g->listener);
        fr__unlock_events();
        submit(stream, &g->job, FR_PACE_PROMPT);
    }
    fr__event_release(event);
    return g ? NULL : fr__no_memory();
}

fr_status fr_stream_wait_event(fr_stream handle, fr_event event)
{
    fr_stream_state *stream;
    fr_error *error = fr__resolve_stream("stream_wait_event", handle, &stream);
    if (error) return fr__report(error);
    error = add_gate(stream, event);
    stream->users--;
    return fr__report(error);
}
