/* Reductions over any axes (or FR_ALL_AXES), and running totals and differences along one. */
#ifndef FERRULE_REDUCTION_H
#define FERRULE_REDUCTION_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* Bools and signed integers give int64, unsigned ones uint64. Half types accumulate in float32. */
FR_API fr_array fr_sum(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);
FR_API fr_array fr_prod(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* Integers and bools give float32. The mean of nothing is NaN. */
FR_API fr_array fr_mean(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* The sum of squared distances from the mean, over the count less `correction`; and its root. NaN
 * unless that divisor is positive. Types are as for fr_mean, but complex numbers give real ones. */
FR_API fr_array fr_var(fr_scope scope, fr_array x, double correction, fr_ints axes, bool keepdims);
FR_API fr_array fr_std(fr_scope scope, fr_array x, double correction, fr_ints axes, bool keepdims);

/* NaN propagates. Reducing an empty axis is an error. */
FR_API fr_array fr_max(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);
FR_API fr_array fr_min(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* The int64 position, row-major over the reduced axes, of the first extreme or the first NaN. */
FR_API fr_array fr_argmax(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);
FR_API fr_array fr_argmin(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

FR_API fr_array fr_all(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);
FR_API fr_array fr_any(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* Gives int64. NaN is not zero. */
FR_API fr_array fr_count_nonzero(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* log(sum(exp(x))) without overflow; minus infinity over nothing. x is real, and types are as for
 * fr_mean. */
FR_API fr_array fr_logsumexp(fr_scope scope, fr_array x, fr_ints axes, bool keepdims);

/* exp(x) / sum(exp(x)), in x's shape and otherwise likewise. Minus infinity gives 0, but where the
 * greatest element is infinite or NaN, all that share its sum give NaN. */
FR_API fr_array fr_softmax(fr_scope scope, fr_array x, fr_ints axes);

/* Its logarithm, which stays finite where the softmax itself would round to 0. */
FR_API fr_array fr_log_softmax(fr_scope scope, fr_array x, fr_ints axes);

/* Types are as for fr_sum. `include_initial` puts the empty sum or product first. */
FR_API fr_array fr_cumulative_sum(fr_scope scope, fr_array x, int64_t axis, bool include_initial);
FR_API fr_array fr_cumulative_prod(fr_scope scope, fr_array x, int64_t axis, bool include_initial);

/* x[i + 1] - x[i] along an axis, `n` times over; for bools, whether they differ. `prepend` and
 * `append`, unless NULL or `n` is 0, are joined on first as by fr_concat, and one of rank 0 is
 * broadcast to extent 1 on the axis. `n` is at most 1,024, unless it leaves nothing. */
FR_API fr_array fr_diff(fr_scope scope, fr_array x, int64_t n, int64_t axis,
                        const fr_array *prepend, const fr_array *append);

FR_END_DECLS

#endif
