/* One run of a plan: the memory set aside for it, and the job that launches it. */
#ifndef FR_SCHEDULE_RUN_RUN_H
#define FR_SCHEDULE_RUN_RUN_H

#include "runtime/event.h"
#include "runtime/storage.h"
#include "schedule/plan.h"

typedef struct fr_run fr_run;

/* NULL without memory. Safe under the handle lock. */
fr_run *fr__run_new(fr_plan *plan, fr_stream_state *stream);

/* Sets aside all the memory that the run writes. Running out therefore happens before any node has
 * changed. The first takes only what the pool has cached, says whether that was enough, and is safe
 * under the handle lock. */
bool fr__run_reserve_cached(fr_run *run);
fr_error *fr__run_reserve(fr_run *run);

/* Under the handle lock, with a walk of the plan's signature: turns the results' nodes into data,
 * hands the run to its stream, and returns its ticket. It waits for `after`, unless that is NULL.
 * This cannot fail. */
uint64_t fr__run_submit(fr_run *run, const fr_walk *walk, fr_event_state *after);

/* A run can also be filled in by hand, from what an earlier walk of the signature gave. */
typedef struct {
    fr_storage **inputs; /* For each buffer. */
    uint64_t *bindings;
    const char **operations;    /* For messages. */
    fr_storage *const *outputs; /* For each region that lasts, to be held before submitting. */
} fr_run_slots;

fr_run_slots fr__run_slots(fr_run *run);
uint64_t fr__run_submit_filled(fr_run *run);

/* There is one for each result, each check and each step. */
static inline size_t fr__operation_count(const fr_plan *plan)
{
    return (size_t)plan->result_count + (size_t)plan->check_count + (size_t)plan->step_count;
}

/* Fills in bindings and operations. The latter start as NULL. */
void fr__read_walk(const fr_plan *plan, const fr_walk *walk, uint64_t *bindings,
                   const char **operations);

/* Frees a run that was not submitted. Accepts NULL, and is safe under the handle lock. */
void fr__run_cancel(fr_run *run);

#endif
