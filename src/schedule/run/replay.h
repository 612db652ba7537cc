/* A plan that runs again and again on a stream has its stretches of kernels recorded, where the
 * back end can do that. Nothing here fails: what is not replayed is launched step by step. */
#ifndef FR_SCHEDULE_RUN_REPLAY_H
#define FR_SCHEDULE_RUN_REPLAY_H

#include "schedule/plan.h"

typedef struct fr_replay fr_replay;

/* Whether the plan has anything worth recording on its device. */
bool fr__has_stretch_to_replay(const fr_plan *plan);

/* Counts a run of a plan whose kernels are all built, and gives its replay on the stream, or NULL.
 * Call these two only from a job's launch, which the result does not outlast. */
fr_replay *fr__replay_of(fr_plan *plan, fr_stream_state *stream);

/* Queues the stretch that begins at step `first`, if there is one, with the plan's table of
 * `values`. Returns how many steps it has queued. */
int fr__replay_from(fr_replay *replay, int first, const uint64_t *values);

/* Drops the replays of a stream that has no work. */
void fr__replays_clear(fr_stream_state *stream);

#endif
