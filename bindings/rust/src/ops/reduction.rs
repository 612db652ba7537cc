//! Reductions, and running totals and differences.

use crate::{Array, Axes};

methods! {
    /// The sum. With `keepdims`, the reduced axes stay, with an extent of 1. Bools and signed
    /// integers give `Int64`, and unsigned ones `UInt64`.
    sum = fr_sum(axes: impl Axes, keepdims: bool);
    /// The product, with the types of [`sum`](Self::sum).
    prod = fr_prod(axes: impl Axes, keepdims: bool);
    /// The mean. Integers and bools give `Float32`.
    mean = fr_mean(axes: impl Axes, keepdims: bool);
    /// The sum of squared distances from the mean, over the count less `correction`.
    var = fr_var(correction: f64, axes: impl Axes, keepdims: bool);
    /// The root of [`var`](Self::var).
    std = fr_std(correction: f64, axes: impl Axes, keepdims: bool);
    /// The greatest element. NaN propagates, and an empty axis is an error.
    max = fr_max(axes: impl Axes, keepdims: bool);
    /// The least element, likewise.
    min = fr_min(axes: impl Axes, keepdims: bool);
    /// The `Int64` position, row-major over the axes, of the first maximum or NaN.
    argmax = fr_argmax(axes: impl Axes, keepdims: bool);
    /// The same for the minimum.
    argmin = fr_argmin(axes: impl Axes, keepdims: bool);
    /// Whether no element is zero.
    all = fr_all(axes: impl Axes, keepdims: bool);
    /// Whether some element is not zero.
    any = fr_any(axes: impl Axes, keepdims: bool);
    /// How many elements are not zero, as `Int64`.
    count_nonzero = fr_count_nonzero(axes: impl Axes, keepdims: bool);
    /// `log(sum(exp(self)))`, without overflow.
    logsumexp = fr_logsumexp(axes: impl Axes, keepdims: bool);
    /// `exp(self) / sum(exp(self))`, without overflow.
    softmax = fr_softmax(axes: impl Axes);
    /// The logarithm of the softmax, which stays finite where that would round to 0.
    log_softmax = fr_log_softmax(axes: impl Axes);
    /// Running sums. `include_initial` puts a 0 first.
    cumulative_sum = fr_cumulative_sum(axis: isize, include_initial: bool);
    /// Running products. `include_initial` puts a 1 first.
    cumulative_prod = fr_cumulative_prod(axis: isize, include_initial: bool);
    /// Each element less the one before, `n` times over, after joining on `prepend` and `append`.
    diff = fr_diff(n: usize, axis: isize, prepend: Option<&Array>, append: Option<&Array>);
}
