/* Functions: a graph that is recorded once, over placeholders, and then called with real arrays.
 *
 *     fr_array x = fr_placeholder(s, FR_SHAPE(32, 128), FR_FLOAT32), y = fr_tanh(s, x);
 *     fr_function f;
 *     fr_function_create(&x, 1, &y, 1, &f);
 *     fr_function_call(s, f, &data, 1, NULL, &result, 1);
 *
 * A call gives what recording the same operations and starting their results would, at a fraction
 * of the host's time. A function is immutable, and keeps nothing of its calls alive. */
#ifndef FERRULE_FUNCTION_H
#define FERRULE_FUNCTION_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* clang-format off */
typedef struct fr_function { uint64_t id; } fr_function;
/* clang-format on */

/* An array on the scope's device that has a shape and a type, but no value. Operations take it like
 * any other. What depends on it never starts by itself, and whatever needs the value of that
 * (evaluating, reading, or a shape that depends on it) fails with FR_ERROR_PLACEHOLDER. */
FR_API fr_array fr_placeholder(fr_scope scope, fr_ints shape, fr_dtype dtype);

/* The function from `inputs`, which are different placeholders, to `outputs`. All are on one
 * device. It computes nothing, and needs none of the handles afterwards. On failure the function's
 * id is 0.
 *
 * Any other array that the outputs depend on is a constant, which the function keeps alive. If that
 * is pending and the host still holds it, it is computed once, by the first call. It may depend on
 * another function's placeholders, and then so do the results of calls. */
FR_API fr_status fr_function_create(const fr_array *inputs, size_t input_count,
                                    const fr_array *outputs, size_t output_count,
                                    fr_function *function);

FR_API fr_status fr_function_release(fr_function function);

typedef struct fr_function_info {
    uint32_t struct_size;
    size_t input_count, output_count;
} fr_function_info;

FR_API fr_status fr_function_get_info(fr_function function, fr_function_info *info);

/* Whether the arrays have the number, shapes, types and device of the function's inputs. For
 * choosing among several functions; it reports no error. */
FR_API bool fr_function_accepts(fr_function function, const fr_array *inputs, size_t input_count);

/* Starts the function on arrays that it accepts, of any layout, and gives `outputs` handles that
 * the scope owns. It waits only as fr_async_eval does. On failure every output carries the error.
 * The two lists may overlap.
 *
 * Pending inputs are started first. If the work cannot start, as when memory is short, the outputs
 * are left pending. If an input depends on a placeholder, the call is only recorded, so functions
 * nest.
 *
 * `given` is NULL, or has a flag for each input. A call that succeeds releases the flagged handles,
 * and so can update such an input in its own memory, when nothing else holds that. */
FR_API fr_status fr_function_call(fr_scope scope, fr_function function, const fr_array *inputs,
                                  size_t input_count, const bool *given, fr_array *outputs,
                                  size_t output_count);

/* The same, but it only records the function's operations. The outputs are pending like those of
 * any other operation, and fuse with what comes before and after. */
FR_API fr_status fr_function_apply(fr_scope scope, fr_function function, const fr_array *inputs,
                                   size_t input_count, fr_array *outputs, size_t output_count);

FR_END_DECLS

#endif
