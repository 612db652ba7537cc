#include "runtime/timeline.h"

#include "base/memory.h"

/* With this many spans not yet done, launching waits for the device. */
enum { MAX_PENDING = 1024 };

struct fr_timed_span {
    fr_timed_span *next;
    fr_stream_state *stream;
    fr_span span; /* Until it is written, its `start` is when it was queued. */
    void *before, *after;
    char text[];
};

static void free_span(fr_timed_span *timed)
{
    if (!timed) return;
    const fr_stream_state *stream = timed->stream;
    const fr_timer *timer = stream->device->backend->timer;
    if (timed->before) timer->release(stream->queue, timed->before);
    if (timed->after) timer->release(stream->queue, timed->after);
    fr__free(timed);
}

static bool set_mark(fr_stream_state *stream, void **mark)
{
    fr_error *error = stream->device->backend->timer->mark(stream->queue, mark);
    bool is_set = !error;
    fr__error_release(error);
    return is_set;
}

fr_timed_span *fr__timeline_begin(fr_stream_state *stream, fr_span span)
{
    size_t name_bytes = strlen(span.name) + 1,
           detail_bytes = span.detail ? strlen(span.detail) + 1 : 0;
    fr_timed_span *timed = fr__alloc(sizeof *timed + name_bytes + detail_bytes);
    if (!timed) return NULL;
    *timed = (fr_timed_span){.stream = stream, .span = span};
    timed->span.name = memcpy(timed->text, span.name, name_bytes);
    if (span.detail)
        timed->span.detail = memcpy(timed->text + name_bytes, span.detail, detail_bytes);
    timed->span.device = stream->device->name;
    timed->span.start = fr__now();
    if (!stream->device->backend->timer || set_mark(stream, &timed->before)) return timed;
    free_span(timed);
    return NULL;
}

/* The device's clock gives only intervals. A span follows the one before by the interval between
 * them, but lies after it was queued and before now, which keeps the two clocks together. */
static bool place_in_time(fr_timed_span *timed, const fr_timed_span *previous)
{
    const fr_timer *timer = timed->stream->device->backend->timer;
    void *queue = timed->stream->queue;
    double seconds, gap, start = timed->span.start;
    if (!timer->seconds_between(queue, timed->before, timed->after, &seconds)) return false;
    if (previous && timer->seconds_between(queue, previous->after, timed->before, &gap) &&
        start < previous->span.end + gap)
        start = previous->span.end + gap;
    double latest = fr__now() - seconds;
    if (start > latest) start = latest;
    if (previous && start < previous->span.end) start = previous->span.end;
    timed->span.start = start;
    timed->span.end = start + seconds;
    return true;
}

/* With `is_idle`, a span whose time is not known never will be. */
static void collect(fr_stream_state *stream, bool is_idle)
{
    fr_timeline *line = &stream->timeline;
    fr__lock(&line->lock);
    while (line->first) {
        fr_timed_span *timed = line->first;
        bool is_known = place_in_time(timed, line->written);
        if (!is_known && !is_idle) break;
        line->first = timed->next;
        line->count--;
        free_span(is_known ? line->written : timed);
        if (!is_known) continue;
        timed->span.track = fr__trace_track(&line->track, stream->device->name);
        fr__trace(&timed->span);
        line->written = timed;
    }
    fr__unlock(&line->lock);
}

void fr__timeline_collect(fr_stream_state *stream)
{
    if (stream->timeline.count && !stream->device->failure) collect(stream, false);
}

void fr__timeline_clear(fr_stream_state *stream)
{
    collect(stream, true);
    free_span(stream->timeline.written);
    stream->timeline.written = NULL;
}

static void keep_until_done(fr_timed_span *timed)
{
    fr_stream_state *stream = timed->stream;
    fr_timeline *line = &stream->timeline;
    fr__lock(&line->lock);
    *(line->first ? &line->last->next : &line->first) = timed;
    line->last = timed;
    bool is_full = ++line->count >= MAX_PENDING;
    fr__unlock(&line->lock);
    if (!is_full) return;
    /* A failure here is met again by whoever waits for the results. */
    fr__error_release(stream->device->backend->synchronize(stream->queue));
    collect(stream, true);
}

void fr__timeline_end(fr_timed_span *timed)
{
    fr_stream_state *stream = timed->stream;
    if (!stream->device->backend->timer) {
        timed->span.track = fr__trace_track(&stream->timeline.track, stream->device->name);
        fr__trace_end(timed->span);
        free_span(timed);
    } else if (set_mark(stream, &timed->after)) {
        keep_until_done(timed);
    } else {
        free_span(timed);
    }
}
