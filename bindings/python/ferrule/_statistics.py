"""Statistics over any axes, and differences along one. Half types are computed in float32."""

from __future__ import annotations

from . import _core
from ._core import Array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._typing import Axes, Operand


def var(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The sum of squared distances from the mean, over the count less `correction`.

    It is NaN unless that divisor is positive. Integers and bools give float32, and complex numbers
    give real ones.
    """
    return _core.var(x, axis, correction, keepdims)


def std(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of var."""
    return _core.std(x, axis, correction, keepdims)


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """How many elements are true or not zero, as int64."""
    return _core.count_nonzero(x, axis, keepdims)


def logsumexp(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """log(sum(exp(x))) of real numbers, without overflow; -inf of no elements."""
    return _core.logsumexp(x, axis, keepdims)


def softmax(x: Array, /, axis: Axes = None) -> Array:
    """exp(x) / sum(exp(x)) of real numbers, without overflow; by default, over all axes.

    An element of -inf gives 0. Where the greatest is infinite or NaN, all that share its sum give
    NaN.
    """
    return _core.softmax(x, axis)


def log_softmax(x: Array, /, axis: Axes = None) -> Array:
    """The logarithm of softmax, which stays finite where that would round to 0."""
    return _core.log_softmax(x, axis)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """x[i + 1] - x[i] along an axis, n times over; for bools, whether they differ.

    Unless n is 0, `prepend` and `append` are joined on first. A scalar is broadcast to extent 1.
    """
    return _core.diff(x, axis, n, prepend, append)
