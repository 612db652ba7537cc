/* What rewriting is made of, for the files that rewrite products or one family of routines. */
#ifndef FR_SCHEDULE_REWRITE_H
#define FR_SCHEDULE_REWRITE_H

#include "schedule/scheduler.h"

/* One item does a reduction this short. */
enum { FR_SHORT_REDUCTION = 16 };

static inline int64_t fr__elements_in(fr_ints shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.items[axis];
    return count;
}

/* `shape` with an axis inserted, in `extents`. */
fr_ints fr__with_axis(fr_ints shape, int position, int64_t extent, int64_t *extents);

/* A term of one input that stands for no node, and is not added yet. */
fr_term *fr__new_term(fr_scheduler *s, fr_node_kind kind, fr_op op, fr_dtype dtype, fr_ints shape,
                      fr_term *input);

/* Adds `term` as a reshape of x, which has its elements. */
void fr__add_as_reshape(fr_scheduler *s, fr_term *term, fr_term *x);

fr_term *fr__add_stored_copy(fr_scheduler *s, fr_term *x, fr_reason reason);
void fr__add_with_own_kernel(fr_scheduler *s, fr_term *term);

void fr__add_reduction(fr_scheduler *s, fr_term *term);
void fr__add_matmul(fr_scheduler *s, fr_term *term);

/* The term whose memory holds x's elements, dense and row-major: data, or one that is stored. */
fr_term *fr__dense_operand(fr_scheduler *s, fr_term *x);

/* Adds a ROUTINE term as one launch. Its inputs become the terms that hold their elements, dense
 * and row-major: from the start of their memory, or if they have an offset_class, from the offset
 * that is bound to their node. The term needs `lower`, or else `call`. */
void fr__add_launch(fr_scheduler *s, fr_term *term);

/* Adds a routine: as a call to the back end's library, as generated kernels, or else as a call to
 * the host's library. */
void fr__add_routine(fr_scheduler *s, fr_term *term);

#endif
