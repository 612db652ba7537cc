/* The layers of neural networks. They are compositions, so they fuse and have derivatives.
 *
 * Operands are real. They meet in their common type, where integers and bools give float32. Half
 * types are rounded once at the end, and after each matrix product. An operand that is given by a
 * pointer may be NULL. */
#ifndef FERRULE_NN_H
#define FERRULE_NN_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* max(x, 0), with a derivative of 0 at 0. Integers keep their type. */
FR_API fr_array fr_relu(fr_scope scope, fr_array x);

/* x sigmoid(x). */
FR_API fr_array fr_silu(fr_scope scope, fr_array x);

/* x times the normal distribution's share below x; or GPT-2's approximation of that by tanh. */
FR_API fr_array fr_gelu(fr_scope scope, fr_array x, bool approximate);

/* (x - mean) / sqrt(variance + epsilon) * weight + bias, over the last axis. The weight and the
 * bias broadcast to x's shape. */
FR_API fr_array fr_layer_norm(fr_scope scope, fr_array x, const fr_array *weight,
                              const fr_array *bias, double epsilon);

/* x / sqrt(mean(x x) + epsilon) * weight, likewise. */
FR_API fr_array fr_rms_norm(fr_scope scope, fr_array x, const fr_array *weight, double epsilon);

/* The loss of each example, whose classes lie along the last axis of `logits`.
 *
 * Integer targets are classes, in the shape of the result. A negative one gives 0, and one past the
 * last class is FR_ERROR_INDEX. Floating targets are probabilities, in the shape of the logits. */
FR_API fr_array fr_cross_entropy(fr_scope scope, fr_array logits, fr_array targets);

/* Turns the ith of the n pairs along x's last axis by the angle position * base^(-i / n). A pair is
 * the elements i and n + i, or if `interleaved` 2 i and 2 i + 1. The positions broadcast to x's
 * shape without that axis. By default they count from 0 along the axis before it. */
FR_API fr_array fr_rotary_embedding(fr_scope scope, fr_array x, const fr_array *positions,
                                    double base, bool interleaved);

/* softmax(scale q k^T + mask) v, for queries (..., L, D), keys (..., S, D) and values (..., S, E).
 * The scale is 1 / sqrt(D) by default. The leading axes broadcast; and along the last of them,
 * which counts heads, each key and value may serve several neighbouring queries.
 *
 * The mask broadcasts to (..., L, S). It is floating, or else bool and true where a key is seen.
 * With `causal`, the queries are the last L of the S positions, and see no later one. A query that
 * sees nothing gives zeros. */
FR_API fr_array fr_scaled_dot_product_attention(fr_scope scope, fr_array queries, fr_array keys,
                                                fr_array values, const fr_array *mask, bool causal,
                                                const double *scale);

/* Below, a list has an item for each axis that the window slides along, or one for all, or none for
 * the default. `padding` may also have two for each axis: before it, and after. */

/* The cross-correlation of x (N, C, ...) with the weights (O, C / groups, ...), which is
 * (N, O, ...), along one to three axes. It pads with zeros. By default the stride and the dilation
 * are 1, and the padding is 0. */
FR_API fr_array fr_conv(fr_scope scope, fr_array x, fr_array weights, fr_ints stride,
                        fr_ints padding, fr_ints dilation, int64_t groups);

/* The greatest element, or the mean, of each window along x's last axes. `window` has an extent for
 * each of those, from one to three. The default stride is the window, and the padding is less than
 * it. A maximum passes over the padding and keeps the type; a mean counts it as zeros. */
FR_API fr_array fr_max_pool(fr_scope scope, fr_array x, fr_ints window, fr_ints stride,
                            fr_ints padding);
FR_API fr_array fr_avg_pool(fr_scope scope, fr_array x, fr_ints window, fr_ints stride,
                            fr_ints padding);

FR_END_DECLS

#endif
