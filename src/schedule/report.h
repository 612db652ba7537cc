/* What a launch of a custom kernel has to tell, once it is done. */
#ifndef FR_SCHEDULE_REPORT_H
#define FR_SCHEDULE_REPORT_H

#include "schedule/plan.h"

/* Queues what the step has printed, and gives its mishap or NULL. `values` is the run's table, and
 * `checks` a copy of the checks' region. */
fr_error *fr__read_report(const fr_plan *plan, const fr_step *step, fr_stream_state *stream,
                          const uint64_t *values, const void *checks);

#endif
