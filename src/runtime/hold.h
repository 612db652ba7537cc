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

/* After a user event has ended: starts what is no longer held. It calls no driver. With
 * `may_compute`, a little CPU work may be done on this thread. Call under no lock. */
void fr__resume_streams(bool may_compute);

/* For a stream that the child of a fork cannot use. Call under the handle lock. */
void fr__forget_hold(fr_stream_state *stream);

#endif
