/* Launches of custom kernels, in a plan.
 *
 * The kernel writes into a copy of each output's first contents, as an update does into its base,
 * and the copy is likewise dropped where it can be. A RESULT is a fusion without a step, whose
 * memory is that copy's. */
#ifndef FR_SCHEDULE_CUSTOM_H
#define FR_SCHEDULE_CUSTOM_H

#include "schedule/fusion.h"

/* Adds a LAUNCH together with its ARGUMENTs, whose arrays become terms that are in memory. */
void fr__add_custom_launch(fr_scheduler *s, fr_term *launch);
void fr__add_custom_result(fr_scheduler *s, fr_term *result);

static inline fr_term *fr__next_argument_term(const fr_term *argument)
{
    return argument->input_count > 1 ? argument->in[1] : NULL;
}

/* The ARGUMENT that a RESULT comes from. */
const fr_term *fr__argument_behind(const fr_term *result);

/* Whether it is the RESULT of a launch that has none for the host. */
bool fr__is_hidden_result(const fr_term *term);

/* Finds room for the launches' reports: after the `check_bytes` of the checks' region, which it
 * lengthens, or in regions of their own. */
void fr__place_reports(fr_scheduler *s, uint64_t *check_bytes);

void fr__lower_custom_launch(fr_scheduler *s, const fr_fusion *fusion, fr_step *step);

/* In additions; a guess. */
double fr__custom_work(const fr_term *launch);

/* The same for all of a run's launches, from their grids. Infinite if any may loop. */
double fr__work_of_grids(const fr_plan *plan, const uint64_t *values);

/* The bytes of its arrays. */
uint64_t fr__custom_traffic(const fr_term *launch);

/* Sets the flag of each word that is an output's memory. */
void fr__mark_outputs(const fr_user_variant *variant, bool *is_output);

#endif
