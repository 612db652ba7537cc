/* What the layers of neural networks share. As in graph/builder.h, failure is sticky. */
#ifndef FR_OPS_LAYER_H
#define FR_OPS_LAYER_H

#include "ops/call.h"

/* NULL for none. */
static inline fr_node *fr__optional_operand(fr_call *call, const fr_array *array)
{
    return array ? fr__operand(call, *array) : NULL;
}

/* The real floating type that the operands meet in, of which some may be NULL; or FR_DTYPE_DEFAULT
 * once the builder has failed. */
fr_dtype fr__layer_type(fr_builder *b, fr_node *const *operands);

bool fr__check_least_rank(fr_builder *b, const fr_node *x, int rank, const char *name);

/* Of x, which has one. */
static inline uint32_t fr__last_axis(const fr_node *x)
{
    return 1U << (x->rank - 1);
}

#endif
