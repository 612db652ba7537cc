#include "runtime/event.h"

#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/system.h"
#include "runtime/hold.h"

/* A long wait looks this often for whether exit has stopped the threads that it relies on. */
static const double longest_sleep_seconds = 0.25;

static fr_mutex lock = FR_MUTEX_INIT;
static fr_condition some_ended = FR_CONDITION_INIT;

void fr__lock_events(void)
{
    fr__lock(&lock);
}

void fr__unlock_events(void)
{
    fr__unlock(&lock);
}

void fr__events_after_fork(void)
{
    some_ended = (fr_condition)FR_CONDITION_INIT;
}

static fr_cause *causes_of(const fr_event_state *event, size_t *count)
{
    *count = event->causes.length / sizeof(fr_cause);
    return (fr_cause *)(void *)event->causes.data;
}

fr_event_state *fr__event_new(void)
{
    fr__watch_forks();
    fr_event_state *event = fr__alloc(sizeof *event);
    if (!event) return NULL;
    *event = (fr_event_state){.refs = 2, .parts = 1};
    fr__list_clear(&event->listeners);
    fr__list_clear(&event->held_by_it);
    return event;
}

void fr__event_made(fr_event_state *event, fr_error *error)
{
    if (!event) {
        fr__error_release(error);
        return;
    }
    fr__lock_events();
    fr__event_end_part(event, error, NULL);
    fr__unlock_events();
}

void fr__event_release(fr_event_state *event)
{
    if (!event || --event->refs > 0) return;
    fr__text_free(&event->causes);
    fr__error_release(event->error);
    fr__free(event);
}

static bool is_past(const fr_cause *cause)
{
    return cause->stream->completed >= cause->ticket;
}

/* `error` is borrowed. */
static bool is_over(const fr_event_state *event, fr_error **error)
{
    *error = event->has_ended ? event->error : NULL;
    size_t count;
    const fr_cause *causes = causes_of(event, &count);
    for (size_t i = 0; !event->has_ended && i < count; i++)
        if (!is_past(&causes[i]) && fr__is_forked(causes[i].stream->device))
            *error = fr__static_error(FR_ERROR_FORKED);
    return event->has_ended || *error;
}

bool fr__event_add_cause(fr_event_state *event, fr_cause cause)
{
    if (is_past(&cause)) return true;
    size_t count;
    fr_cause *causes = causes_of(event, &count);
    for (size_t i = 0; i < count; i++) {
        if (causes[i].stream != cause.stream) continue;
        if (causes[i].ticket < cause.ticket) causes[i].ticket = cause.ticket;
        return true;
    }
    fr__text_append(&event->causes, &cause, sizeof cause);
    return !event->causes.failed;
}

static bool inherit_causes(fr_event_state *event, fr_event_state *earlier)
{
    size_t count;
    const fr_cause *causes = causes_of(earlier, &count);
    for (size_t i = 0; i < count; i++)
        if (!fr__event_add_cause(event, causes[i])) return false;
    return true;
}

typedef struct {
    fr_listener listener;
    fr_event_state *event;
} follower;

static bool awaits_host(const fr_event_state *event)
{
    return event->is_user ? !event->has_ended : event->open_gates > 0;
}

static void end_following(fr_listener *listener, fr_error *error, bool is_last)
{
    (void)is_last;
    follower *f = (follower *)listener;
    fr__event_end_part(f->event, fr__error_retain(error), &(fr_moment){.host = fr__now()});
    fr__free(f);
}

fr_error *fr__event_follow(fr_event_state *event, fr_event_state *earlier, bool is_implied)
{
    follower *f = is_implied || inherit_causes(event, earlier) ? fr__alloc(sizeof *f) : NULL;
    if (!f) return fr__no_memory();
    *f = (follower){{.hear = end_following}, event};
    fr__lock_events();
    fr__event_add_part(event);
    fr_error *outcome;
    if (awaits_host(earlier) && !is_over(earlier, &outcome)) event->open_gates++;
    fr__event_listen(earlier, &f->listener);
    fr__unlock_events();
    return NULL;
}

void fr__event_add_part(fr_event_state *event)
{
    fr__event_retain(event)->parts++;
}

void fr__event_note(fr_event_state *event, fr_error *error)
{
    if (!error) return;
    fr__lock_events();
    fr__error_keep_first(&event->error, error);
    fr__unlock_events();
}

static void tell_for_the_last_time(fr_link *listeners, fr_error *error)
{
    for (fr_link *link; (link = fr__list_first(listeners));) {
        fr__list_remove(link);
        ((fr_listener *)link)->hear((fr_listener *)link, error, true);
    }
}

/* Listeners end further events. Those join a queue, so that a long chain costs no stack. */
static void tell_listeners(fr_event_state *event)
{
    static fr_event_state *last_in_queue;
    bool is_nested = last_in_queue;
    if (is_nested) last_in_queue->next_ended = event;
    last_in_queue = event;
    if (is_nested) return;
    for (fr_event_state *next; event; event = next) {
        tell_for_the_last_time(&event->listeners, event->error);
        next = event->next_ended;
        fr__event_release(event);
    }
    last_in_queue = NULL;
    fr__wake_all(&some_ended);
}

/* Counts a user event's end among its followers, and among theirs if they had no other gate. */
static void pass_gate(fr_event_state *user)
{
    for (fr_event_state *event = user, *last = user; event; event = event->next_opened) {
        fr__review_holds(&event->held_by_it);
        for (fr_link *link = event->listeners.next; link != &event->listeners; link = link->next) {
            const follower *f = (follower *)link;
            if (f->listener.hear != end_following || --f->event->open_gates > 0) continue;
            last = last->next_opened = f->event;
            last->next_opened = NULL;
        }
    }
}

void fr__event_end_part(fr_event_state *event, fr_error *error, const fr_moment *moment)
{
    fr__error_keep_first(&event->error, error);
    if (moment) event->moment = *moment;
    if (--event->parts > 0) {
        fr__event_release(event);
        return;
    }
    if (event->moment.host == 0) event->moment.host = fr__now();
    event->has_ended = true;
    if (event->is_user) pass_gate(event);
    tell_listeners(event);
}

static void listen_unless_over(fr_link *listeners, fr_listener *listener, bool has_ended,
                               fr_error *error)
{
    fr__list_clear(&listener->link);
    if (has_ended)
        listener->hear(listener, error, true);
    else
        fr__list_append(listeners, &listener->link);
}

void fr__event_listen(fr_event_state *event, fr_listener *listener)
{
    fr_error *error;
    bool has_ended = is_over(event, &error);
    listen_unless_over(&event->listeners, listener, has_ended, error);
}

void fr__device_listen(fr_device_state *device, fr_listener *listener)
{
    fr_error *failure = device->failure;
    listen_unless_over(&device->listeners, listener, failure, failure);
}

void fr__device_announce(fr_device_state *device, fr_error *error, bool is_last)
{
    fr__lock_events();
    if (is_last) tell_for_the_last_time(&device->listeners, error);
    for (fr_link *link = device->listeners.next; link != &device->listeners; link = link->next)
        ((fr_listener *)link)->hear((fr_listener *)link, error, false);
    fr__unlock_events();
}

fr_link *fr__event_holder(fr_event_state *event, const fr_stream_state *ignored)
{
    if (event->has_ended) return NULL;
    if (awaits_host(event)) return &event->held_by_it;
    size_t count;
    const fr_cause *causes = causes_of(event, &count);
    for (const fr_cause *c = causes; count > 0; c++, count--)
        if (c->stream != ignored && fr__is_held_at(c->stream, c->ticket))
            return &c->stream->held_by_it;
    return NULL;
}

/* Once exit has begun, Ferrule's threads leave the drivers alone. So the host's own thread does
 * their work, and one of Ferrule's gives up. */
static fr_error *carry_on_at_exit(const fr_event_state *event)
{
    size_t count;
    const fr_cause *causes = causes_of(event, &count);
    for (size_t i = 0; i < count; i++) {
        const fr_cause *c = &causes[i];
        if (is_past(c) || fr__is_interpreter(c->stream->device)) continue;
        if (fr__is_own_thread()) return fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting");
        if (!fr__is_held_at(c->stream, c->ticket))
            fr__error_release(fr__stream_wait(c->stream, c->ticket));
    }
    return NULL;
}

bool fr__event_await(fr_event_state *event, double seconds, fr_error **error)
{
    double deadline = seconds > 0 ? fr__now() + seconds : 0;
    for (;;) {
        if (seconds > 0 && fr__has_exit_begun() && (*error = carry_on_at_exit(event))) return true;
        fr__lock_events();
        bool has_ended = is_over(event, error);
        double left = has_ended || seconds <= 0 ? 0 : deadline - fr__now();
        if (left > longest_sleep_seconds) left = longest_sleep_seconds;
        if (left > 0) fr__wait_for(&some_ended, &lock, (int)(1e3 * left) + 1);
        fr__unlock_events();
        if (left > 0) continue;
        fr__error_retain(*error);
        return has_ended;
    }
}
