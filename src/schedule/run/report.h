/* What a launch of a custom kernel has to tell, once it is done. */
#ifndef FR_SCHEDULE_RUN_REPORT_H
#define FR_SCHEDULE_RUN_REPORT_H

#include "schedule/plan.h"

/* Queues what the step has printed, and gives its mishap or NULL. `values` is the run's table, and
 * `checks` a copy of the checks' region. */
fr_error *fr__read_report(const fr_plan *plan, const fr_step *step, fr_stream_state *stream,
                          const uint64_t *values, const void *checks);

/* Whether a step prints. Its report is large, so it is only a temporary of the plan. */
static inline bool fr__has_log(const fr_plan *plan, const fr_step *step)
{
    return step->custom && step->custom->report_bytes &&
           !plan->regions[step->arguments[FR_WORD_REPORT].value - plan->buffer_count].is_read_back;
}

/* Launches such a step, waits for it, and reads its report before a later one can write there. */
fr_error *fr__launch_with_log(const fr_step *step, fr_stream_state *stream, const uint64_t *values,
                              const uint64_t *arguments);

/* Fails if a run that is being launched has met an error in its inputs or its first steps. It waits
 * for those. */
fr_error *fr__check_run_so_far(const fr_plan *plan, fr_stream_state *stream, const uint64_t *values,
                               fr_storage *const *inputs, fr_error *const *errors, int step_count);

#endif
