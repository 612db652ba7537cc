/* Arrays: ownership, properties, evaluation, and transfer to and from the host.
 *
 * An array is an immutable value. An operation records it and returns at once; it is computed when
 * something needs it. An operation that fails returns an array that carries the error, to be
 * released like any other, and operations on that array pass the error along. Results live on
 * their operands' device; an array made from nothing lives on the scope's. */
#ifndef FERRULE_ARRAY_H
#define FERRULE_ARRAY_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

FR_API fr_status fr_array_release(fr_array array);

/* A second handle to the same value, owned by `scope`. */
FR_API fr_array fr_array_dup(fr_scope scope, fr_array array);

/* The error known so far, without waiting: one from recording, or from a finished evaluation. */
FR_API fr_status fr_array_status(fr_array array);

/* Copies that error's message, or "", into `text` as snprintf would, and returns its length. */
FR_API size_t fr_array_error(fr_array array, char *text, size_t capacity);

typedef struct fr_array_info {
    uint32_t struct_size;
    fr_dtype dtype;
    int64_t rank;
    int64_t size; /* Elements. */
    int64_t shape[FR_MAX_RANK];
    char device[32]; /* What fr_device_open takes. */
} fr_array_info;

/* Never waits. Fails for an array whose recording failed. */
FR_API fr_status fr_array_get_info(fr_array array, fr_array_info *info);

/* Computes the arrays together, waits, and returns the first error. If there is no memory for them
 * they are still pending, after FR_ERROR_NO_MEMORY: free something and try again. */
FR_API fr_status fr_eval(const fr_array *arrays, size_t count);

/* Starts computing the arrays. It waits for no compiler, and for the device only when memory is
 * short or the stream is hundreds of evaluations behind. */
FR_API fr_status fr_async_eval(const fr_array *arrays, size_t count);

/* Describes the kernels that evaluating the arrays would launch, and why each value is stored.
 * Runs nothing. Writes `text` as snprintf would; `length`, if not NULL, gets the full length. */
FR_API fr_status fr_explain(const fr_array *arrays, size_t count, char *text, size_t capacity,
                            size_t *length);

/* Copies row-major host data into a new array. `bytes` must be exactly the array's size. */
FR_API fr_array fr_from_host(fr_scope scope, const void *data, size_t bytes, fr_ints shape,
                             fr_dtype dtype);

/* Computes the array, waits, and copies it out in row-major order. `bytes` must be exactly the
 * array's size. */
FR_API fr_status fr_to_host(fr_array array, void *data, size_t bytes);

/* The same value on the scope's device. Between two devices, it computes `array` and waits. */
FR_API fr_array fr_to_device(fr_scope scope, fr_array array);

FR_END_DECLS

#endif
