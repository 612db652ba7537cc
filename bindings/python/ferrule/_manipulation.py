"""Views, which copy nothing, and ways to join arrays."""

from __future__ import annotations

from . import _core
from ._convert import as_operand
from ._core import Array
from ._errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._typing import Axes, Operand, Shape


def reshape(x: Array, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """x's elements, in row-major order, in another shape. One extent may be -1.

    A reshape is index arithmetic, and no array sees another's updates, so `copy` changes nothing.
    """
    return _core.reshape(x, shape)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """x with its axes reordered: axis i of the result is axis axes[i] of x."""
    return _core.permute_dims(x, axes)


def broadcast_to(x: Array, /, shape: Shape) -> Array:
    """x repeated to fill a shape. It takes no more memory than x."""
    return _core.broadcast_to(x, shape)


def expand_dims(x: Array, /, axis: int | Sequence[int] = 0) -> Array:
    """x with axes of extent 1 inserted, at these positions in the result."""
    return _core.expand_dims(x, axis)


def squeeze(x: Array, /, axis: Axes) -> Array:
    """x without these axes, which must have extent 1; for None, without all such axes."""
    return _core.squeeze(x, axis)


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """x reversed along the axes; by default, along all."""
    return _core.flip(x, axis)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have; for None, flattened and joined."""
    if axis is None and isinstance(arrays, (list, tuple)):
        return _core.concat([_core.reshape(x, -1) for x in arrays], 0)
    return _core.concat(arrays, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return _core.stack(arrays, axis)


def pad(
    x: Array,
    /,
    pad_width: int | tuple[int, int] | Sequence[tuple[int, int]],
    *,
    constant_values: Operand = 0,
) -> Array:
    """x surrounded by a constant.

    `pad_width` is one width for every side, one (before, after) pair for every axis, or a pair for
    each axis.
    """
    x = as_operand(x, None, "pad")
    if not isinstance(pad_width, int) and len(pad_width) > _core.max_rank:
        raise ArgumentError(f"pad: {len(pad_width)} widths are more than any array has axes")
    widths = [pad_width, pad_width] if isinstance(pad_width, int) else list(pad_width)
    pairs = [widths] * x.ndim if widths and isinstance(widths[0], int) else widths
    if not all(isinstance(pair, (list, tuple)) and len(pair) == 2 for pair in pairs):
        raise ArgumentError(f"pad: the widths {pad_width!r:.80} are not (before, after) pairs")
    before, after = zip(*pairs, strict=True) if pairs else ((), ())
    return _core.pad(x, before, after, constant_values)
