/* Neither a driver's wait nor a CPU kernel can be broken off. So another thread does a long wait,
 * while the host's own looks up now and then. */
#include "runtime/interrupt.h"

#include "base/lifecycle.h"
#include "base/output.h"
#include "base/system.h"
#include "runtime/watch.h"

#include <ferrule/stream.h>

/* A shorter backlog is waited for directly, which saves starting a thread. */
static const double brief_seconds = 0.1;

static fr_thread_slot interrupt_slot;

fr_status fr_set_interrupt(const fr_interrupt *interrupt)
{
    if (interrupt && !interrupt->is_requested)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "set_interrupt: is_requested is NULL"));
    return fr__thread_slot_set(&interrupt_slot, (void *)interrupt) ? FR_OK
                                                                   : fr__report(fr__no_memory());
}

bool fr__is_interruptible(void)
{
    return fr__thread_slot_get(&interrupt_slot);
}

fr_error *fr__interruption(void)
{
    const fr_interrupt *set = fr__thread_slot_get(&interrupt_slot);
    return set && set->is_requested(set->context) ? fr__static_error(FR_ERROR_INTERRUPTED) : NULL;
}

static bool is_over(const fr_stream_state *stream, uint64_t ticket)
{
    return stream->completed >= ticket || stream->device->failure || fr__has_exit_begun();
}

/* A backlog of unknown length is mostly brief. Where the driver can be asked, that is quicker than
 * hearing from another thread. */
static bool ends_while_polled(fr_stream_state *stream, uint64_t ticket)
{
    const fr_sharing *sharing = stream->device->backend->sharing;
    if (!sharing || !sharing->is_idle) return false;
    double deadline = fr__now() + 1e-3 * FR_INTERRUPT_MILLISECONDS;
    while (stream->launched >= ticket && !is_over(stream, ticket) && fr__now() < deadline)
        fr__stream_poll(stream);
    return is_over(stream, ticket);
}

static bool delegate_wait(fr_stream_state *stream, uint64_t ticket)
{
    fr__stream_start(stream, ticket, FR_PACE_PROMPT);
    if (ends_while_polled(stream, ticket)) return false;
    fr_error *error = fr__watch_once(stream, ticket);
    fr__error_release(error);
    return !error;
}

static bool ends_soon(fr_stream_state *stream, uint64_t ticket)
{
    fr__lock(&stream->lock);
    if (!is_over(stream, ticket))
        fr__wait_for(&stream->watches.ended, &stream->lock, FR_INTERRUPT_MILLISECONDS);
    fr__unlock(&stream->lock);
    return is_over(stream, ticket);
}

fr_error *fr__stream_wait_interruptibly(fr_stream_state *stream, uint64_t ticket)
{
    bool is_long = !is_over(stream, ticket) && stream->backlog_seconds > brief_seconds;
    if (is_long && fr__is_interruptible() && delegate_wait(stream, ticket))
        while (!ends_soon(stream, ticket))
            FR_TRY(fr__interruption());
    fr_error *error = fr__stream_wait(stream, ticket);
    fr__write_output();
    return error;
}
