/* Softmax and its kin, on nodes. As in ops/reduction.h. */
#ifndef FR_OPS_STATISTICS_H
#define FR_OPS_STATISTICS_H

#include "graph/rule.h"
#include "ops/reduction.h"

fr_reducer fr__logsumexp, fr__log_softmax;

/* Its setting is the axes. */
fr_tangent_rule fr__softmax_tangent;

#endif
