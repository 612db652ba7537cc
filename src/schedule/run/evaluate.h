/* Evaluation: from pending nodes to jobs on their streams. */
#ifndef FR_SCHEDULE_RUN_EVALUATE_H
#define FR_SCHEDULE_RUN_EVALUATE_H

#include "base/text.h"
#include "graph/node.h"
#include "runtime/event.h"

/* Starts the arrays, and if `waits`, waits for them. An array that has failed does not stop the
 * others; the first error is returned. Call under no lock. */
fr_error *fr__evaluate(const char *operation, const fr_array *arrays, size_t count, bool waits);

/* Starts them behind `after`, which may be NULL, and does not wait however far behind their streams
 * are. If it submits anything, it sets `last_run`, unless that is NULL. */
fr_error *fr__evaluate_after(const char *operation, const fr_array *arrays, size_t count,
                             fr_event_state *after, fr_cause *last_run);

/* Describes what fr__evaluate would launch. Call under no lock. */
fr_error *fr__explain(const fr_array *arrays, size_t count, fr_text *text);

/* What evaluating `target` computes: itself, or what a view of a broadcast spreads, since the view
 * becomes strides once that is evaluated. A scalar is not such: whoever evaluates an array of zeros
 * wants the memory. */
fr_node *fr__node_to_compute(fr_node *target);

/* Whether so much is pending behind the node that it should start by itself. Call under the
 * handle lock. */
bool fr__is_overdue(fr_node *node);

#endif
