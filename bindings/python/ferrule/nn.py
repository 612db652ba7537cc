"""The layers of neural networks, as functions. They fuse, and have derivatives.

Operands are real, and meet in their common type. Half types are rounded once at the end, and after
each matrix product. Arguments are laid out as in PyTorch: channels come before positions.
"""

from __future__ import annotations

from . import _core
from ._core import Array
from ._errors import ArgumentError, ShapeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._typing import Shape

    Padding = int | Sequence[int] | Sequence[Sequence[int]]

__all__ = [
    "avg_pool1d",
    "avg_pool2d",
    "conv1d",
    "conv2d",
    "cross_entropy",
    "gelu",
    "layer_norm",
    "max_pool1d",
    "max_pool2d",
    "relu",
    "rms_norm",
    "rotary_embedding",
    "scaled_dot_product_attention",
    "silu",
]


def relu(x: Array, /) -> Array:
    """maximum(x, 0), with a derivative of 0 at 0."""
    return _core.relu(x)


def silu(x: Array, /) -> Array:
    """x * sigmoid(x)."""
    return _core.silu(x)


def gelu(x: Array, /, *, approximate: bool | str = False) -> Array:
    """x times the normal distribution's share below x.

    `approximate` is True or "tanh" for GPT-2's approximation, and else False or "none".
    """
    if isinstance(approximate, str):
        if approximate not in ("tanh", "none"):
            raise ArgumentError(f"gelu: approximate is {approximate!r}, not 'tanh' or 'none'")
        approximate = approximate == "tanh"
    return _core.gelu(x, approximate)


def layer_norm(
    x: Array, /, weight: Array | None = None, bias: Array | None = None, *, eps: float = 1e-5
) -> Array:
    """(x - mean) / sqrt(variance + eps) * weight + bias, over the last axis."""
    return _core.layer_norm(x, weight, bias, eps)


def rms_norm(x: Array, /, weight: Array | None = None, *, eps: float = 1e-5) -> Array:
    """x / sqrt(mean(x * x) + eps) * weight, over the last axis."""
    return _core.rms_norm(x, weight, eps)


def cross_entropy(logits: Array, targets: Array, /) -> Array:
    """The loss of each example, whose classes lie along the last axis of `logits`.

    Integer targets are classes, and a negative one gives 0. Floating ones are probabilities, in the
    shape of the logits.
    """
    return _core.cross_entropy(logits, targets)


def rotary_embedding(
    x: Array,
    /,
    positions: Array | int | None = None,
    *,
    base: float = 10000.0,
    interleaved: bool = False,
) -> Array:
    """Turns the ith of the n pairs along the last axis by the angle position * base ** (-i / n).

    A pair is the elements i and n + i, or if `interleaved` 2 * i and 2 * i + 1. The positions
    broadcast to x.shape[:-1], and by default are arange(x.shape[-2]).
    """
    return _core.rotary_embedding(x, positions, base, interleaved)


def scaled_dot_product_attention(
    queries: Array,
    keys: Array,
    values: Array,
    /,
    mask: Array | None = None,
    *,
    causal: bool = False,
    scale: float | None = None,
) -> Array:
    """softmax(scale * queries @ keys.mT + mask) @ values; by default the scale is 1 / sqrt(D).

    The shapes are (..., heads, L, D), (..., heads, S, D) and (..., heads, S, E). The leading axes
    broadcast, and each head of the keys and values may serve several of the queries'.

    The mask broadcasts to (..., L, S). It is floating, or else bool and true where a key is seen.
    With `causal`, the queries are the last L of the S positions, and see no later one. A query that
    sees nothing gives zeros.
    """
    return _core.scaled_dot_product_attention(
        queries, keys, values, mask, causal, scale is not None, 0.0 if scale is None else scale
    )


def _for_each_axis(operation: str, name: str, value: Shape, count: int) -> Sequence[int]:
    items = value if isinstance(value, (tuple, list)) else (value,) * count
    if len(items) != count:
        raise ArgumentError(f"{operation}: {name} has {len(items)} items, and must have {count}")
    return items  # type: ignore[return-value]


def _sides(operation: str, padding: Padding, count: int) -> list[int]:
    """The padding before and after each axis."""
    margins = _for_each_axis(operation, "padding", padding, count)  # type: ignore[arg-type]
    return [side for x in margins for side in _for_each_axis(operation, "an axis's padding", x, 2)]


def _same_sides(
    operation: str, x: Array, weights: Array, stride: Shape, dilation: Shape
) -> list[int]:
    count = x.ndim - 2
    steps = _for_each_axis(operation, "stride", stride, count)
    gaps = _for_each_axis(operation, "dilation", dilation, count)
    if not all(isinstance(item, int) and item > 0 for item in (*steps, *gaps)):
        raise ArgumentError(f"{operation}: stride and dilation must be positive integers")
    sides = []
    for extent, taps, step, gap in zip(x.shape[2:], weights.shape[2:], steps, gaps, strict=True):
        total = max((taps - 1) * gap - (extent - 1) % step, 0)
        sides += [total // 2, total - total // 2]
    return sides


def _convolve(
    count: int,
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Shape,
    padding: Padding | str,
    dilation: Shape,
    groups: int,
) -> Array:
    operation = f"conv{count}d"
    x, weights = _core.copy(x), _core.copy(weights)
    if not x.ndim == weights.ndim == count + 2:
        raise ShapeError(
            f"{operation}: x is {x.shape} and the weights {weights.shape}; "
            f"each needs {count + 2} axes"
        )
    if not isinstance(padding, str):
        sides = _sides(operation, padding, count)
    elif padding in ("same", "valid"):
        sides = _same_sides(operation, x, weights, stride, dilation) if padding == "same" else []
    else:
        raise ArgumentError(f"{operation}: padding is {padding!r}, not 'same' or 'valid'")
    result = _core.conv(x, weights, stride, sides, dilation, groups)
    if bias is None:
        return result
    return result + _core.reshape(bias, (weights.shape[0], *[1] * count))


def conv1d(
    x: Array,
    weights: Array,
    /,
    bias: Array | None = None,
    *,
    stride: Shape = 1,
    padding: Padding | str = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Array:
    """As conv2d, for x (N, C, W) and weights (O, C // groups, K)."""
    return _convolve(1, x, weights, bias, stride, padding, dilation, groups)


def conv2d(
    x: Array,
    weights: Array,
    /,
    bias: Array | None = None,
    *,
    stride: Shape = 1,
    padding: Padding | str = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Array:
    """The cross-correlation of x (N, C, H, W) and weights (O, C // groups, KH, KW), plus bias (O,).

    `padding` is the zeros on every side; or for each axis, a number or a pair (before, after); or
    "valid" for none; or "same" for enough to give ceil(extent / stride) results.
    """
    return _convolve(2, x, weights, bias, stride, padding, dilation, groups)


def _pooling(
    operation: str, count: int, window: Shape, stride: Shape | None, padding: Padding
) -> tuple[Shape, Shape, Shape]:
    taps = _for_each_axis(operation, "window", window, count)
    return taps, () if stride is None else stride, _sides(operation, padding, count)


def max_pool1d(
    x: Array, /, window: Shape, *, stride: Shape | None = None, padding: Padding = 0
) -> Array:
    """As max_pool2d, along the last axis."""
    return _core.max_pool(x, *_pooling("max_pool1d", 1, window, stride, padding))


def max_pool2d(
    x: Array, /, window: Shape, *, stride: Shape | None = None, padding: Padding = 0
) -> Array:
    """The greatest element of each window along the last two axes. The stride defaults to it."""
    return _core.max_pool(x, *_pooling("max_pool2d", 2, window, stride, padding))


def avg_pool1d(
    x: Array, /, window: Shape, *, stride: Shape | None = None, padding: Padding = 0
) -> Array:
    """As avg_pool2d, along the last axis."""
    return _core.avg_pool(x, *_pooling("avg_pool1d", 1, window, stride, padding))


def avg_pool2d(
    x: Array, /, window: Shape, *, stride: Shape | None = None, padding: Padding = 0
) -> Array:
    """The mean of each window, as for max_pool2d. The padding counts as zeros."""
    return _core.avg_pool(x, *_pooling("avg_pool2d", 2, window, stride, padding))
