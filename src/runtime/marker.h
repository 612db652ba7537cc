/* Jobs that do no work: they give a ticket to a place in a stream, or make it wait. */
#ifndef FR_RUNTIME_MARKER_H
#define FR_RUNTIME_MARKER_H

#include "runtime/stream.h"

/* A ticket for what the stream's native queue has been given so far, also by the host. Call under
 * no lock. */
fr_error *fr__submit_marker(fr_stream_state *stream, uint64_t *ticket);

/* For a job's launch. Waits for its event and for its inputs from other streams, and gives the
 * error of that event or of a wait before it on the stream, which the job must then fail with. */
fr_error *fr__job_admit(fr_stream_state *stream, fr_job *job);

/* Keeps the error, which may be NULL, of work that has no results to carry it. Borrows it. */
void fr__note_unclaimed(fr_stream_state *stream, fr_error *error);

/* The error of a failed wait that no job has got, or else the first that was noted so. */
fr_error *fr__take_unclaimed(fr_stream_state *stream);

#endif
