/* Queues the steps of a plan on a device. */
#ifndef FR_SCHEDULE_RUN_LAUNCH_H
#define FR_SCHEDULE_RUN_LAUNCH_H

#include "runtime/storage.h"
#include "schedule/plan.h"

/* Builds what is not built, clears the regions that ask for it, and queues every step, with the
 * plan's table of `values` and the storage of its buffers. `errors` has a NULL for each step, and
 * gets the failures. Returns whether there was none. Call it only from a job's launch. */
bool fr__launch_plan(fr_plan *plan, fr_stream_state *stream, const uint64_t *values,
                     fr_storage *const *inputs, fr_error **errors);

#endif
