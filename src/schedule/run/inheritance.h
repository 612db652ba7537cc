/* Which steps of a run read something that is known to have failed. */
#ifndef FR_SCHEDULE_RUN_INHERITANCE_H
#define FR_SCHEDULE_RUN_INHERITANCE_H

#include "runtime/storage.h"
#include "schedule/plan.h"

typedef struct {
    const fr_plan *plan;
    fr_storage *const *inputs;
    fr_error *const *step_errors;
    struct fr_lineage *flows; /* These two start as NULL. */
    int32_t *flow_of_step;
} fr_inheritance;

/* An error of something that the step reads, or NULL. Ask in the order of the steps, each when the
 * earlier ones have been launched. All the answers together cost one pass over the plan. */
fr_error *fr__inherited_error(fr_inheritance *inheritance, int step);

void fr__inheritance_free(fr_inheritance *inheritance);

#endif
