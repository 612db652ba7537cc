/* Arrays made from nothing. They take no memory until they are evaluated themselves. */
#ifndef FERRULE_CREATION_H
#define FERRULE_CREATION_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* Untyped scalars, which behave as Python's do in the Array API: beside an array they take its
 * type where their kind allows, and its device. Alone they are bool, int64, uint64, float32 and
 * complex64. An integer that does not fit the integer type beside it is an error, except in a
 * comparison or as a bound of fr_clip. */
FR_API fr_array fr_bool(fr_scope scope, bool value);
FR_API fr_array fr_int(fr_scope scope, int64_t value);
FR_API fr_array fr_uint(fr_scope scope, uint64_t value);
FR_API fr_array fr_float(fr_scope scope, double value);
FR_API fr_array fr_complex(fr_scope scope, double real, double imag);

/* FR_DTYPE_DEFAULT is float32. The elements of fr_empty may be anything, so as the output of a
 * custom kernel, or the base of an update, it is not filled first. */
FR_API fr_array fr_empty(fr_scope scope, fr_ints shape, fr_dtype dtype);
FR_API fr_array fr_zeros(fr_scope scope, fr_ints shape, fr_dtype dtype);
FR_API fr_array fr_ones(fr_scope scope, fr_ints shape, fr_dtype dtype);

/* `value`, usually a scalar, converted and broadcast. FR_DTYPE_DEFAULT is the value's type. */
FR_API fr_array fr_full(fr_scope scope, fr_ints shape, fr_array value, fr_dtype dtype);

/* The same with x's shape, on x's device. FR_DTYPE_DEFAULT is x's type. */
FR_API fr_array fr_zeros_like(fr_scope scope, fr_array x, fr_dtype dtype);
FR_API fr_array fr_ones_like(fr_scope scope, fr_array x, fr_dtype dtype);
FR_API fr_array fr_full_like(fr_scope scope, fr_array x, fr_array value, fr_dtype dtype);

/* start, start + step, ... short of stop. All must fit the type. FR_DTYPE_DEFAULT is int64. */
FR_API fr_array fr_arange(fr_scope scope, int64_t start, int64_t stop, int64_t step,
                          fr_dtype dtype);

/* The same over finite reals, in a floating or complex type. FR_DTYPE_DEFAULT is float32. */
FR_API fr_array fr_arange_float(fr_scope scope, double start, double stop, double step,
                                fr_dtype dtype);

/* `count` evenly spaced numbers; the last is `stop` if `endpoint`. Types as for fr_arange_float. */
FR_API fr_array fr_linspace(fr_scope scope, double start, double stop, int64_t count, bool endpoint,
                            fr_dtype dtype);

/* The same between two complex numbers, in a complex type. FR_DTYPE_DEFAULT is complex64. */
FR_API fr_array fr_linspace_complex(fr_scope scope, double start_real, double start_imag,
                                    double stop_real, double stop_imag, int64_t count,
                                    bool endpoint, fr_dtype dtype);

/* Ones on one diagonal: 0 is the main one, positive ones lie above. FR_DTYPE_DEFAULT is float32. */
FR_API fr_array fr_eye(fr_scope scope, int64_t rows, int64_t columns, int64_t diagonal,
                       fr_dtype dtype);

/* Zeros above (tril) or below (triu) a diagonal of the last two axes. */
FR_API fr_array fr_tril(fr_scope scope, fr_array x, int64_t diagonal);
FR_API fr_array fr_triu(fr_scope scope, fr_array x, int64_t diagonal);

FR_END_DECLS

#endif
