//! Random numbers from explicit keys. They are not fit for secrets.
//!
//! [`Array::random_key`](crate::Array::random_key) makes a key. A draw is a function of its key and
//! arguments, so give each draw its own key, from [`split`] or [`fold_in`].

use crate::{Array, DType, Operand};

functions! {
    /// New keys, as the rows of an array.
    split = fr_random_split(key, count: usize);
    /// A new key for each value of the integer `data`.
    fold_in = fr_random_fold_in(key, data: impl Operand);
    /// Random bits, in an unsigned type.
    bits = fr_random_bits(key, shape: &[usize], dtype: DType);
    /// Real numbers from `low`, and short of `high`.
    uniform = fr_random_uniform(
        key, shape: &[usize], low: impl Operand, high: impl Operand, dtype: DType
    );
    /// Real numbers from a normal distribution.
    normal = fr_random_normal(
        key, shape: &[usize], mean: impl Operand, stddev: impl Operand, dtype: DType
    );
    /// Integers from `low`, and short of `high`, or up to it if `endpoint`.
    integers = fr_random_integers(
        key, shape: &[usize], low: impl Operand, high: impl Operand, endpoint: bool, dtype: DType
    );
    /// The `Int64` numbers below `count`, in random order.
    permutation = fr_random_permutation(key, count: usize);
    /// `x`, with its slices along an axis in that order.
    shuffle = fr_random_shuffle(key, x: &Array, axis: isize);
    /// `Int64` positions along an axis, each with a probability proportional to `exp(logit)`. The
    /// shape broadcasts with the other axes, so `&[]` draws once from each distribution.
    categorical = fr_random_categorical(key, shape: &[usize], logits: &Array, axis: isize);
}
