/* What can be known of an integer or a bool without running the kernel. */
#ifndef FR_IR_CUSTOM_RANGES_H
#define FR_IR_CUSTOM_RANGES_H

#include "ir/custom/passes.h"

/* The numbers from `low` to `high`, as fr__integer_value gives them, whose lowest `zeros` bits are
 * 0. So a uint64 that may be 2^63 or more has a negative `low`. */
typedef struct {
    int64_t low, high;
    int zeros;
} fr_range;

/* Every value of a type. Floats have one too, which says nothing. */
fr_range fr__range_of_type(fr_dtype type);
fr_range fr__range_of_number(int64_t number);

/* The values that are in either, and those that are in both, of which there may be none. */
fr_range fr__range_union(fr_range x, fr_range y);
fr_range fr__range_intersection(fr_range x, fr_range y);

static inline bool fr__range_is_empty(fr_range x)
{
    return x.low > x.high;
}

static inline bool fr__range_contains(fr_range x, fr_range y)
{
    return x.low <= y.low && y.high <= x.high && x.zeros <= y.zeros;
}

/* Of an instruction on one or two operands, of the type `from`, that lie in x and y. */
fr_range fr__range_of_result(const fr_instruction *at, fr_dtype from, fr_range x, fr_range y);

/* Narrows x and y, of `type`, to the values for which the comparison `x op y` can be `outcome`. */
void fr__range_compare(fr_op op, bool outcome, fr_dtype type, fr_range *x, fr_range *y);

#endif
