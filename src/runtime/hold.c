/* A held stream is on the list of one thing that holds it, and is looked at again only when that
 * has moved. So ending a user event costs no more for there being other streams. */
#include "runtime/hold.h"

#include "base/handle.h"
#include "runtime/event.h"
#include "runtime/storage.h"

size_t fr__held_streams;

/* Under the handle lock: streams that may no longer be held, and those that are to be started. */
static fr_link to_review = {&to_review, &to_review}, to_start = {&to_start, &to_start};

/* The list of something that holds it, apart from the earlier jobs of its own stream; or NULL. */
static fr_link *holder_of(const fr_stream_state *stream, const fr_job *job)
{
    for (int i = 0; i < job->input_count; i++) {
        const fr_storage *input = job->inputs[i];
        if (input->stream != stream && fr__is_held_at(input->stream, input->ticket))
            return &input->stream->held_by_it;
    }
    return job->after ? fr__event_holder(job->after, stream) : NULL;
}

void fr__review_holds(fr_link *streams)
{
    for (fr_link *link; (link = fr__list_first(streams));) {
        fr__list_remove(link);
        fr__list_append(&to_review, link);
    }
}

static void hold_from(fr_stream_state *stream, fr_job *job)
{
    if (stream->first_held) fr__held_streams--;
    if (job) fr__held_streams++;
    stream->first_held = job;
    stream->held_from = job ? job->ticket : FR_NOT_HELD;
}

static bool joins_a_holder(fr_stream_state *stream, const fr_job *job)
{
    fr_link *holder = holder_of(stream, job);
    if (holder) fr__list_append(holder, &stream->held_link);
    return holder;
}

void fr__hold_if_needed(fr_stream_state *stream, fr_job *job)
{
    if (!stream->first_held && joins_a_holder(stream, job)) hold_from(stream, job);
}

void fr__forget_hold(fr_stream_state *stream)
{
    fr__list_remove(&stream->held_link);
    fr__list_remove(&stream->start_link);
    hold_from(stream, NULL);
    fr__review_holds(&stream->held_by_it);
}

/* Held jobs are linked under the handle lock and never taken, so the stream's lock is not needed.
 */
static void advance(fr_stream_state *stream)
{
    fr_job *job = stream->first_held;
    while (job && !joins_a_holder(stream, job))
        job = job->next;
    if (job == stream->first_held) return;
    hold_from(stream, job);
    fr__review_holds(&stream->held_by_it);
    fr__list_remove(&stream->start_link);
    fr__list_append(&to_start, &stream->start_link);
}

bool fr__advance_holds(void)
{
    for (fr_link *link; (link = fr__list_first(&to_review));) {
        fr__list_remove(link);
        advance(FR_CONTAINER(link, fr_stream_state, held_link));
    }
    return fr__list_first(&to_start);
}

void fr__resume_streams(bool may_compute)
{
    for (bool has_more = true; has_more;) {
        fr__lock_handles();
        fr_link *link = fr__list_first(&to_start);
        if (link) fr__list_remove(link);
        has_more = fr__list_first(&to_start);
        fr__unlock_handles();
        if (!link) return;
        fr_stream_state *stream = FR_CONTAINER(link, fr_stream_state, start_link);
        bool computes = may_compute && fr__is_interpreter(stream->device);
        fr__stream_start(stream, fr__last_free_ticket(stream),
                         computes ? FR_PACE_PROMPT : FR_PACE_APART);
    }
}
