/* An event has parts, and ends with the last of them. Its error is the first that one had.
 *
 * One lock guards all events, their listeners and the ports. It is the innermost, and is never held
 * across a driver call or the host's code, so a driver's own thread may take it. */
#ifndef FR_RUNTIME_EVENT_H
#define FR_RUNTIME_EVENT_H

#include "runtime/stream.h"

typedef struct fr_listener {
    fr_link link;
    /* Called under the lock. `error` is borrowed. After the last call it is on no list. */
    void (*hear)(struct fr_listener *listener, fr_error *error, bool is_last);
} fr_listener;

/* When something ended. `device` counts on the clock with that number, unless it is 0. */
typedef struct {
    double host, device;
    uint64_t clock;
} fr_moment;

/* A ticket that an event cannot end before. */
typedef struct {
    fr_stream_state *stream;
    uint64_t ticket;
} fr_cause;

typedef struct fr_event_state {
    atomic_long refs; /* Each part has one. */
    bool is_user;
    size_t handles; /* Under the handle lock. */
    fr_text causes; /* Of fr_cause. Only its maker adds to them, before anyone else sees it. */

    /* The events that it follows which are, or wait in turn for, a user event that has not ended.
     * Once it is made, this only falls, under the handle lock too. */
    atomic_size_t open_gates;
    fr_link held_by_it; /* Streams that wait for that. Under the handle lock. */
    struct fr_event_state *next_opened;

    atomic_bool has_ended; /* From then on the rest no longer changes. */
    size_t parts;
    fr_error *error;
    fr_moment moment;
    fr_link listeners;
    struct fr_event_state *next_ended;
} fr_event_state;

void fr__lock_events(void);
void fr__unlock_events(void);

/* In the child of a fork. */
void fr__events_after_fork(void);

/* Making an event. It has one reference, and one part that stands for its making, which
 * fr__event_made ends. Both accept NULL, which is what the first gives without memory. */
fr_event_state *fr__event_new(void);
void fr__event_made(fr_event_state *event, fr_error *error);

/* False without memory. */
bool fr__event_add_cause(fr_event_state *event, fr_cause cause);

/* Adds the end of `earlier` as a part. Its causes are added too, unless `is_implied` by the others.
 */
fr_error *fr__event_follow(fr_event_state *event, fr_event_state *earlier, bool is_implied);

static inline fr_event_state *fr__event_retain(fr_event_state *event)
{
    if (event) event->refs++;
    return event;
}

/* Accepts NULL, and is safe under any lock. */
void fr__event_release(fr_event_state *event);

/* Consumes `error`, which may be NULL, as that of a part that has not ended yet. Takes the lock. */
void fr__event_note(fr_event_state *event, fr_error *error);

/* These need the lock. The second consumes `error`, which may be NULL; so may `moment`. To end
 * a user event that has had a handle, it needs the handle lock too. */
void fr__event_add_part(fr_event_state *event);
void fr__event_end_part(fr_event_state *event, fr_error *error, const fr_moment *moment);

/* These need it too. A listener to what is over already is heard at once. */
void fr__event_listen(fr_event_state *event, fr_listener *listener);
void fr__device_listen(fr_device_state *device, fr_listener *listener);

/* Tells the device's listeners of an error, which it borrows. Takes the lock. */
void fr__device_announce(fr_device_state *device, fr_error *error, bool is_last);

/* If it cannot end before the host has ended a user event: the list of held streams of something
 * that it waits for. Else NULL. Tickets of `ignored` do not count. Call under the handle lock. */
fr_link *fr__event_holder(fr_event_state *event, const fr_stream_state *ignored);

/* Waits for up to `seconds`, and gives whether it is over, and then its error. In the child of a
 * fork, one that needs the parent's GPU is over. Call under no lock. */
bool fr__event_await(fr_event_state *event, double seconds, fr_error **error);

/* event_api.c. Call these under no lock. */

/* Gives the caller a reference. */
fr_error *fr__resolve_event(const char *operation, fr_event handle, fr_event_state **event);

/* One event for all of a wait list; NULL for an empty one. */
fr_error *fr__resolve_wait_list(const char *operation, const fr_event *handles, size_t count,
                                fr_event_state **after);

/* The way out of a function that gives an event: ends its making with `error`, which it consumes
 * and reports, and swaps the reference for a handle. Accepts NULL. */
fr_event fr__event_hand_out(fr_event_state *event, fr_error *error);

#endif
