/* Random numbers from explicit keys, by the Philox4x32-10 cipher. They are not fit for secrets.
 *
 * A key is a uint32 array of shape (2). A draw is a function of its key and arguments, so two draws
 * from one key are related: give each its own key, from fr_random_split or fr_random_fold_in.
 * Keys, bits, integers, uniform numbers and permutations are the same on every device. Normal and
 * categorical draws use the device's logarithm and sine, and so may differ by their rounding.
 *
 * The key's words are the cipher's key. Block i of a stream is the counter (i, i >> 32, 0, use)
 * enciphered, where `use` is 0 for draws, 1 for splitting and 2 for folding. A draw's elements take
 * the stream's words in row-major order, low word first, so a short draw begins a longer one.
 *
 * Bounds, means and deviations broadcast to `shape`. Those that are untyped scalars are checked;
 * others that break the rules give unspecified numbers. */
#ifndef FERRULE_RANDOM_H
#define FERRULE_RANDOM_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* The seed's low and high words, on the scope's device. */
FR_API fr_array fr_random_key(fr_scope scope, uint64_t seed);

/* New keys, as the rows of an array of shape (count, 2): the first two words of each block. */
FR_API fr_array fr_random_split(fr_scope scope, fr_array key, int64_t count);

/* A new key for each value, modulo 2^64, of the rank-0 integer `data`. */
FR_API fr_array fr_random_fold_in(fr_scope scope, fr_array key, fr_array data);

/* An unsigned type; FR_DTYPE_DEFAULT is uint32. Narrower ones take the high bits of a word. */
FR_API fr_array fr_random_bits(fr_scope scope, fr_array key, fr_ints shape, fr_dtype dtype);

/* From `low`, and short of `high`, which are rounded to the type first, and must then be finite
 * and apart. A real floating type; FR_DTYPE_DEFAULT is float32. */
FR_API fr_array fr_random_uniform(fr_scope scope, fr_array key, fr_ints shape, fr_array low,
                                  fr_array high, fr_dtype dtype);

/* Types are as for fr_random_uniform. `stddev` is not negative. Draws lie within 6.8 standard
 * deviations of the mean, or 9.5 in float64. */
FR_API fr_array fr_random_normal(fr_scope scope, fr_array key, fr_ints shape, fr_array mean,
                                 fr_array stddev, fr_dtype dtype);

/* From `low`, and short of `high`, or up to it if `endpoint`. All of those must fit the type;
 * FR_DTYPE_DEFAULT is int64. Their probabilities differ by at most one part in 2^32. */
FR_API fr_array fr_random_integers(fr_scope scope, fr_array key, fr_ints shape, fr_array low,
                                   fr_array high, bool endpoint, fr_dtype dtype);

/* The int64 numbers 0 to count - 1, in random order. */
FR_API fr_array fr_random_permutation(fr_scope scope, fr_array key, int64_t count);

/* x, with its slices along `axis` in that order. */
FR_API fr_array fr_random_shuffle(fr_scope scope, fr_array key, fr_array x, int64_t axis);

/* int64 positions along `axis`, each with a probability proportional to exp(logit). The result's
 * shape is `shape` broadcast with that of the other axes, so FR_SCALAR_SHAPE gives one draw from
 * each distribution. */
FR_API fr_array fr_random_categorical(fr_scope scope, fr_array key, fr_ints shape, fr_array logits,
                                      int64_t axis);

FR_END_DECLS

#endif
