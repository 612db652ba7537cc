#include "runtime/hold.h"

#include "runtime/event.h"
#include "runtime/storage.h"

size_t fr__held_streams;

/* Apart from the earlier jobs of its own stream. */
static bool is_held(const fr_stream_state *stream, const fr_job *job)
{
    for (int i = 0; i < job->input_count; i++) {
        const fr_storage *input = job->inputs[i];
        if (input->stream != stream && fr__is_held_at(input->stream, input->ticket)) return true;
    }
    return job->after && fr__event_is_held(job->after, stream);
}

static void hold_from(fr_stream_state *stream, fr_job *job)
{
    if (stream->first_held) fr__held_streams--;
    if (job) fr__held_streams++;
    stream->first_held = job;
    stream->held_from = job ? job->ticket : FR_NOT_HELD;
}

void fr__hold_if_needed(fr_stream_state *stream, fr_job *job)
{
    if (!stream->first_held && is_held(stream, job)) hold_from(stream, job);
}

void fr__forget_hold(fr_stream_state *stream)
{
    hold_from(stream, NULL);
}

/* Held jobs are linked under the handle lock and never taken, so the stream's lock is not needed.
 */
static bool advance(fr_stream_state *stream)
{
    fr_job *job = stream->first_held;
    while (job && !is_held(stream, job))
        job = job->next;
    if (job == stream->first_held) return false;
    hold_from(stream, job);
    stream->is_resumed = true;
    return true;
}

static bool advance_all(void)
{
    bool has_moved = false;
    for (fr_device_state *device = fr__open_devices(); device; device = device->next)
        for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
            has_moved |= advance(stream);
    return has_moved;
}

bool fr__advance_holds(void)
{
    bool has_moved = false;
    while (fr__held_streams && advance_all())
        has_moved = true;
    return has_moved;
}

void fr__resume_streams(bool may_compute)
{
    for (fr_device_state *device = fr__open_devices(); device; device = device->next) {
        fr_pace pace = may_compute && fr__is_interpreter(device) ? FR_PACE_PROMPT : FR_PACE_APART;
        for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
            if (stream->is_resumed && atomic_exchange(&stream->is_resumed, false))
                fr__stream_start(stream, fr__last_free_ticket(stream), pace);
    }
}
