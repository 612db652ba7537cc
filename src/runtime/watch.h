/* A watch sees to it that a ticket's completion is noticed without the host's asking, and may then
 * end a part of an event.
 *
 * On a GPU it gets a mark in the driver's queue as its ticket is launched, and a thread that lives
 * while there are watches waits for those in turn. Drivers' own callbacks would not do: CUDA skips
 * them after an error, and PoCL drops them or reports success. */
#ifndef FR_RUNTIME_WATCH_H
#define FR_RUNTIME_WATCH_H

#include "runtime/event.h"
#include "runtime/storage.h"

typedef struct fr_watch fr_watch;

/* Watches the ticket. `event`, which may be NULL, gets a part and a cause; the part fails with the
 * device or with the first of `outcomes`, which are observed by the caller. Call under no lock. */
fr_error *fr__watch(fr_stream_state *stream, uint64_t ticket, fr_event_state *event,
                    fr_storage *const *outcomes, size_t outcome_count);

/* The same for no event, unless the ticket is the last that has a mark already. */
fr_error *fr__watch_once(fr_stream_state *stream, uint64_t ticket);

/* Submits a job that is watched for the event, and starts it promptly. `written` is NULL, or
 * storage whose hold is given up once the job has its ticket. After a failure nothing has changed.
 * Call under no lock. */
fr_error *fr__submit_watched(fr_stream_state *stream, fr_job *job, fr_event_state *event,
                             fr_storage *written);

/* The stream's side. Call these two under its lock, which they may drop meanwhile. */

/* Marks the watches up to a ticket that has just been launched. False if no thread will wait for
 * them, so that the caller must. If the ticket `is_instant`, they need neither. */
bool fr__mark_watches(fr_stream_state *stream, uint64_t ticket, bool is_instant);

/* Makes `ticket` the last completed, and ends the watches up to it in the same instant. */
void fr__complete_watches(fr_stream_state *stream, uint64_t ticket);

/* Releases the last mark of an idle stream, before its queue goes. */
void fr__stop_clock(fr_stream_state *stream);

#endif
