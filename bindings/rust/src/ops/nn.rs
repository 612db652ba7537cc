//! The layers of neural networks. They are functions, which fuse and have derivatives.
//!
//! A stride, padding or dilation has an item for each axis that the window slides along, or one for
//! all, or none for the default. A padding may also have two for each: before, and after.

use crate::Array;

functions! {
    /// `max(x, 0)`.
    relu = fr_relu(x);
    /// `x * sigmoid(x)`.
    silu = fr_silu(x);
    /// `x` times the normal distribution's share below it; or GPT-2's approximation of that.
    gelu = fr_gelu(x, approximate: bool);
    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, over the last axis.
    layer_norm = fr_layer_norm(x, weight: Option<&Array>, bias: Option<&Array>, epsilon: f64);
    /// `x / sqrt(mean(x * x) + epsilon) * weight`, over the last axis.
    rms_norm = fr_rms_norm(x, weight: Option<&Array>, epsilon: f64);
    /// The loss of each example, whose classes lie along the last axis. Integer targets are
    /// classes, of which a negative one gives 0; floating ones are probabilities.
    cross_entropy = fr_cross_entropy(logits, targets: &Array);
    /// Turns the ith of the n pairs along the last axis by `position * base^(-i / n)`. By default
    /// the positions count from 0 along the axis before it.
    rotary_embedding =
        fr_rotary_embedding(x, positions: Option<&Array>, base: f64, interleaved: bool);
    /// `softmax(scale q kᵀ + mask) v`, for queries (..., L, D), keys (..., S, D) and values
    /// (..., S, E). A bool mask is true where a key is seen. The default scale is `1 / sqrt(D)`.
    scaled_dot_product_attention = fr_scaled_dot_product_attention(
        queries, keys: &Array, values: &Array, mask: Option<&Array>, causal: bool,
        scale: Option<f64>
    );
    /// The cross-correlation of `x` (N, C, ...) with the weights (O, C / groups, ...).
    conv = fr_conv(
        x, weights: &Array, stride: &[usize], padding: &[usize], dilation: &[usize], groups: usize
    );
    /// The greatest element of each window along the last axes. The default stride is the window.
    max_pool = fr_max_pool(x, window: &[usize], stride: &[usize], padding: &[usize]);
    /// The mean of each window, likewise. Padding counts as zeros.
    avg_pool = fr_avg_pool(x, window: &[usize], stride: &[usize], padding: &[usize]);
}
