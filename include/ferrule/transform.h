/* Transforms make one function of another: its derivatives, or the same work on a batch.
 *
 *     fr_function step;
 *     fr_value_and_grad(loss, FR_INTS(0, 1), &step);
 *     fr_function_call(s, step, weights_bias_and_data, 3, NULL, loss_and_two_gradients, 3);
 *
 * They compute nothing, and compose in any order. The new function does not need the old one's
 * handle. On failure its id is 0.
 *
 * `inputs` lists the different inputs to differentiate with respect to, which have floating or
 * complex types. Whatever else the outputs depend on is constant, and so is every integer. If a
 * derivative must pass through an operation that has none, the transform fails with
 * FR_ERROR_NO_DERIVATIVE, and names it. docs/learning.md has the conventions. */
#ifndef FERRULE_TRANSFORM_H
#define FERRULE_TRANSFORM_H

#include <ferrule/function.h>

FR_BEGIN_DECLS

/* Forward mode. It takes the function's inputs, and then a tangent like each one that is listed. It
 * gives the outputs, and then the tangent of each. */
FR_API fr_status fr_jvp(fr_function function, fr_ints inputs, fr_function *result);

/* Reverse mode. It takes the function's inputs, and then a cotangent like each output. It gives the
 * outputs, and then the cotangent of each input that is listed. */
FR_API fr_status fr_vjp(fr_function function, fr_ints inputs, fr_function *result);

/* The first output is a real floating number of rank 0. The result takes the same inputs, and gives
 * that output's gradient with respect to each one that is listed. */
FR_API fr_status fr_grad(fr_function function, fr_ints inputs, fr_function *result);

/* The same, but it gives all the function's outputs before the gradients. */
FR_API fr_status fr_value_and_grad(fr_function function, fr_ints inputs, fr_function *result);

/* x's value, with a derivative of zero. */
FR_API fr_array fr_stop_gradient(fr_scope scope, fr_array x);

/* The function, with derivatives of the host's own, as a custom kernel needs. Both rules take its
 * inputs and its outputs. Then `jvp` takes a tangent like each input, and gives one like each
 * output; `vjp` does the opposite. What they give for integers is ignored.
 *
 * One rule may be NULL. It is then the transpose of the other, whose operations must have
 * derivatives for that. Rules may have custom derivatives themselves, up to 16 deep.
 *
 * The rules cover only the inputs. Differentiating with respect to a constant of the function, as
 * an enclosing function's placeholder can be, is FR_ERROR_NO_DERIVATIVE. */
FR_API fr_status fr_custom_derivative(fr_function function, const fr_function *jvp,
                                      const fr_function *vjp, fr_function *result);

/* In place of an axis: the array is the same for the whole batch. */
#define FR_UNMAPPED INT64_MIN

/* The function on a batch of `size` examples at once. Each input and output gains an axis of that
 * extent, at the place that its item in the list gives, unless that is FR_UNMAPPED. An empty list
 * says 0 for all.
 *
 * Custom kernels, and searches in a mapped array, run once for each example, and then the size is
 * at most 16,384. */
FR_API fr_status fr_vmap(fr_function function, int64_t size, fr_ints input_axes,
                         fr_ints output_axes, fr_function *result);

FR_END_DECLS

#endif
