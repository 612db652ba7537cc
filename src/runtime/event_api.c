/* Events' handles, and user events. */
#include "base/handle.h"
#include "base/output.h"
#include "base/system.h"
#include "runtime/event.h"
#include "runtime/hold.h"
#include "runtime/interrupt.h"
#include "runtime/loan.h"

#include <ferrule/event.h>
#include <math.h>

fr_error *fr__resolve_event(const char *operation, fr_event handle, fr_event_state **event)
{
    fr__lock_handles();
    *event = fr__event_retain(fr__handle_object(handle.id, FR_HANDLE_EVENT));
    fr__unlock_handles();
    return *event ? NULL : fr__handle_error(operation, handle.id, FR_HANDLE_EVENT);
}

static fr_error *follow_handle(const char *operation, fr_event_state *event, fr_event handle)
{
    fr_event_state *earlier;
    FR_TRY(fr__resolve_event(operation, handle, &earlier));
    fr_error *error = fr__event_follow(event, earlier, false);
    fr__event_release(earlier);
    return error;
}

fr_error *fr__resolve_wait_list(const char *operation, const fr_event *handles, size_t count,
                                fr_event_state **after)
{
    *after = NULL;
    if (count == 0) return NULL;
    if (!handles)
        return fr__error(FR_ERROR_ARGUMENT, "%s: the list of %zu events is NULL", operation, count);
    if (count == 1) return fr__resolve_event(operation, handles[0], after);
    fr_event_state *all = fr__event_new();
    fr_error *error = all ? NULL : fr__no_memory();
    for (size_t i = 0; i < count && !error; i++)
        error = follow_handle(operation, all, handles[i]);
    fr__event_made(all, NULL);
    if (error)
        fr__event_release(all);
    else
        *after = all;
    return error;
}

/* Under the handle lock. Gives 0 without memory. */
static uint64_t open_handle(fr_event_state *event)
{
    uint64_t id = event ? fr__handle_open(FR_HANDLE_EVENT, event, 0) : 0;
    if (id) fr__event_retain(event)->handles++;
    return id;
}

/* Swaps the reference for a handle, or else for a stand-in. */
static fr_event take_handle(fr_event_state *event)
{
    fr__lock_handles();
    uint64_t id = open_handle(event);
    fr__unlock_handles();
    fr__event_release(event);
    return (fr_event){id ? id : fr__status_handle(fr__report(fr__no_memory()))};
}

fr_event fr__event_hand_out(fr_event_state *event, fr_error *error)
{
    fr__report(fr__error_retain(error));
    fr__event_made(event, error);
    return take_handle(event);
}

fr_event fr_event_dup(fr_event handle)
{
    fr__lock_handles();
    fr_event_state *event = fr__handle_object(handle.id, FR_HANDLE_EVENT);
    uint64_t id = open_handle(event);
    fr__unlock_handles();
    if (id) return (fr_event){id};
    return fr__event_hand_out(fr__event_new(),
                              event ? fr__no_memory()
                                    : fr__handle_error("event_dup", handle.id, FR_HANDLE_EVENT));
}

/* Its making is its only part, which the host ends. */
fr_event fr_user_event_create(void)
{
    fr_event_state *event = fr__event_new();
    if (event) event->is_user = true;
    fr_event handle = take_handle(fr__event_retain(event));
    if (fr__is_status_handle(handle.id)) fr__event_made(event, NULL);
    fr__event_release(event);
    return handle;
}

/* Consumes `outcome`. False if it had ended already. */
static bool end_user_event(fr_event_state *event, fr_error *outcome, bool may_compute)
{
    fr__lock_handles();
    fr__lock_events();
    bool was_open = !event->has_ended;
    if (was_open) fr__event_end_part(event, outcome, NULL);
    fr__unlock_events();
    bool has_let_go = was_open && fr__advance_holds();
    fr__unlock_handles();
    if (has_let_go) fr__resume_streams(may_compute);
    if (!was_open) fr__error_release(outcome);
    return was_open;
}

static fr_status end_by_handle(const char *operation, fr_event handle, fr_error *outcome)
{
    fr_event_state *event;
    fr_error *error = fr__resolve_event(operation, handle, &event);
    if (!error && !event->is_user)
        error = fr__error(FR_ERROR_ARGUMENT, "%s: the event is not a user event", operation);
    if (error)
        fr__error_release(outcome);
    else if (!end_user_event(event, outcome, true))
        error = fr__error(FR_ERROR_ARGUMENT, "%s: the event has ended already", operation);
    fr__event_release(event);
    return fr__report(error);
}

fr_status fr_user_event_complete(fr_event event)
{
    return end_by_handle("user_event_complete", event, NULL);
}

fr_status fr_user_event_fail(fr_event event, fr_status status, const char *message)
{
    if (status <= FR_OK || status > FR_LAST_STATUS || status == FR_ERROR_TIMEOUT ||
        status == FR_ERROR_INTERRUPTED)
        return fr__report(fr__error(FR_ERROR_ARGUMENT,
                                    "user_event_fail: an event cannot fail with %s (%d)",
                                    fr_status_name(status), (int)status));
    return end_by_handle("user_event_fail", event,
                         fr__error(status, "%s", message ? message : "the host failed an event"));
}

fr_status fr_event_release(fr_event handle)
{
    static fr_error abandoned = {0, FR_ERROR_CANCELLED,
                                 "a user event was released before it was completed", 0};
    if (fr__is_status_handle(handle.id)) return FR_OK;
    fr__lock_handles();
    fr_event_state *event = fr__handle_close(handle.id, FR_HANDLE_EVENT);
    bool was_last = event && --event->handles == 0;
    fr__unlock_handles();
    if (!event) return fr__report(fr__handle_error("event_release", handle.id, FR_HANDLE_EVENT));
    if (was_last && event->is_user) end_user_event(event, &abandoned, false);
    fr__event_release(event);
    return FR_OK;
}

static fr_error *known_error(const char *operation, fr_event handle, bool *has_ended)
{
    fr_event_state *event;
    fr_error *error = fr__resolve_event(operation, handle, &event);
    *has_ended = error || fr__event_await(event, 0, &error);
    fr__event_release(event);
    return error;
}

fr_status fr_event_poll(fr_event event, bool *has_ended)
{
    if (!has_ended)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "event_poll: the result pointer is NULL"));
    return fr__report(known_error("event_poll", event, has_ended));
}

size_t fr_event_error(fr_event event, char *text, size_t capacity)
{
    bool has_ended;
    fr_error *error = known_error("event_error", event, &has_ended);
    size_t length = fr__copy_string(text, capacity, error ? error->message : "");
    fr__error_release(error);
    return length;
}

static fr_error *wait_until(fr_event_state *event, double seconds)
{
    double deadline = fr__now() + seconds;
    for (;;) {
        double left = deadline - fr__now(), turn = 1e-3 * FR_INTERRUPT_MILLISECONDS;
        bool is_last_turn = left <= turn || !fr__is_interruptible();
        fr_error *error;
        if (fr__event_await(event, is_last_turn ? left : turn, &error)) return error;
        if (is_last_turn)
            return fr__error(FR_ERROR_TIMEOUT, "event_wait: the event has not ended after %g s",
                             seconds);
        FR_TRY(fr__interruption());
    }
}

fr_status fr_event_wait(fr_event handle, double seconds)
{
    if (isnan(seconds))
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "event_wait: the time-out is NaN"));
    fr_event_state *event;
    fr_error *error = fr__resolve_event("event_wait", handle, &event);
    if (!error) error = wait_until(event, seconds);
    fr__event_release(event);
    if (!error || error->status != FR_ERROR_INTERRUPTED) {
        fr__write_output();
        fr__collect(false);
    }
    return fr__report(error);
}

static fr_error *moment_of(fr_event handle, fr_moment *moment)
{
    fr_event_state *event;
    FR_TRY(fr__resolve_event("event_elapsed", handle, &event));
    fr_error *error;
    if (!fr__event_await(event, 0, &error))
        error = fr__error(FR_ERROR_BUSY, "event_elapsed: an event has not ended yet");
    if (!error) *moment = event->moment;
    fr__event_release(event);
    return error;
}

fr_status fr_event_elapsed(fr_event start, fr_event end, double *seconds)
{
    if (!seconds)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "event_elapsed: the result pointer is NULL"));
    fr_moment from = {0}, to = {0};
    fr_error *error = moment_of(start, &from);
    if (!error) error = moment_of(end, &to);
    bool share_a_clock = from.clock && from.clock == to.clock;
    *seconds = error ? 0 : share_a_clock ? to.device - from.device : to.host - from.host;
    return fr__report(error);
}
