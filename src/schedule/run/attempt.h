/* Getting a plan and its memory together. Whatever takes long is done with the handle lock dropped,
 * after which the caller must look at the graph afresh; an attempt keeps what was gained meanwhile.
 * Start it zeroed, and call these with the lock held. */
#ifndef FR_SCHEDULE_RUN_ATTEMPT_H
#define FR_SCHEDULE_RUN_ATTEMPT_H

#include "schedule/run/run.h"

typedef struct {
    fr_plan *plan;
    fr_run *run; /* Set it to NULL once it is submitted. */
    fr_stream_state *stream;
} fr_attempt;

/* Lends the signature's plan; or gives NULL, after dropping the lock to build it. */
fr_error *fr__attempt_plan(fr_attempt *attempt, const fr_signature *signature, fr_plan **plan);

/* Makes the run, and sets its memory aside. `is_ready` stays false if the lock was dropped. */
fr_error *fr__attempt_reserve(fr_attempt *attempt, fr_plan *plan, fr_stream_state *stream,
                              bool *is_ready);

void fr__attempt_end(fr_attempt *attempt);

/* As fr__plan_build, but it drops the lock meanwhile. */
fr_error *fr__plan_build_unlocked(fr_signature signature, fr_text *explanation, fr_plan **plan);

/* FR_ERROR_LIMIT for a plan that would keep its device busy for far too long. */
fr_error *fr__check_work(const fr_plan *plan);

#endif
