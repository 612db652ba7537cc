/* A job is held while it depends, by any path, on a user event that the host has not ended. It and
 * the rest of its stream then stay in the queue. So whatever is launched can finish without the
 * host, and Ferrule's own waits, which stop short of held tickets, cannot deadlock it. */
#ifndef FR_RUNTIME_HOLD_H
#define FR_RUNTIME_HOLD_H

#include "runtime/stream.h"

/* How many streams have a held job. Under the handle lock. */
extern size_t fr__held_streams;

/* For a job that has its ticket, before the stream shows that as submitted. */
void fr__hold_if_needed(fr_stream_state *stream, fr_job *job);

/* Empties a list of held streams, since what held them has moved. Under the handle lock. */
void fr__review_holds(fr_link *streams);

/* Lets go of what is no longer held, and says whether there was any. Call it in the same hold of
 * the handle lock as a user event ends, so that a fork sees both or neither. */
bool fr__advance_holds(void);

/* Then, under no lock, starts those streams. It calls no driver. With `may_compute`, a little CPU
 * work may be done on this thread. */
void fr__resume_streams(bool may_compute);

/* For a stream that the child of a fork cannot use. */
void fr__forget_hold(fr_stream_state *stream);

#endif
