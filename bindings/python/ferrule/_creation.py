"""Arrays made from nothing. They take no memory until they are evaluated themselves."""

from __future__ import annotations

from . import _core
from ._convert import as_operand, asarray
from ._core import Array
from ._dtypes import COMPLEX, INTEGER, DType, as_dtype, iinfo, int64, uint64
from ._errors import DTypeError, RangeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._typing import DeviceLike, Scalar, Shape


def zeros(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array of zeros, of float32 by default."""
    return _core.zeros(shape, dtype, device)


def ones(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array of ones, of float32 by default."""
    return _core.ones(shape, dtype, device)


def empty(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array of any contents, which spares filling a custom kernel's output."""
    return _core.empty(shape, dtype, device)


def full(
    shape: Shape, fill_value: Scalar, *, dtype: DType | None = None, device: DeviceLike = None
) -> Array:
    """An array of one value, in that value's default type unless `dtype` is given."""
    return _core.full(shape, _fill(fill_value, dtype, device), dtype, device)


def _fill(value: Scalar | Array, dtype: DType | None, device: DeviceLike) -> Scalar | Array:
    if isinstance(value, Array):
        return _core.to_device(value, device)
    is_huge = isinstance(value, int) and value.bit_length() > 63 and dtype is not None
    return asarray(value, dtype=dtype, device=device) if is_huge else value


def _like(x: Array, dtype: DType | None, device: DeviceLike) -> Array:
    """An array with x's shape, and the type and device that the result should have."""
    if device is None:
        return x
    x = as_operand(x, device, "asarray")
    return _core.zeros(x.shape, dtype or x.dtype, device)


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Zeros with x's shape, and by default its type and device."""
    return _core.zeros_like(_like(x, dtype, device), dtype)


def ones_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Ones with x's shape, and by default its type and device."""
    return _core.ones_like(_like(x, dtype, device), dtype)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Any contents, with x's shape, and by default its type and device."""
    x = as_operand(x, device, "empty_like")
    return _core.empty(x.shape, dtype or x.dtype, x.device if device is None else device)


def full_like(
    x: Array, /, fill_value: Scalar, *, dtype: DType | None = None, device: DeviceLike = None
) -> Array:
    """One value with x's shape, and by default its type and device."""
    like = as_operand(_like(x, dtype, device), None, "full_like")
    return _core.full_like(like, _fill(fill_value, dtype or like.dtype, like.device), dtype)


def _number(value: object, operation: str) -> Scalar:
    """A Python scalar, also for an array of no axes or one of NumPy's scalars."""
    number = value.item() if hasattr(value, "item") and not getattr(value, "ndim", 0) else value
    if not isinstance(number, (int, float, complex)):
        raise DTypeError(f"{operation}: expected a number, not {type(value).__name__}")
    return number


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """start, start + step, and so on, short of stop; or with one argument, from 0 short of it.

    The default type is int64 if all three are integers, and float32 otherwise.
    """
    if stop is None:
        start, stop = 0, start
    bounds = [_number(value, "arange") for value in (start, stop, step)]
    integers = [n for n in bounds if isinstance(n, int)]
    if len(integers) == 3:
        if all(n.bit_length() <= 63 for n in integers):
            return _core.arange(*integers, dtype, device)
        dtype = int64 if dtype is None else as_dtype(dtype, "arange")
        if dtype._kind & INTEGER and step != 0:
            return _wide_arange(range(*integers), dtype, device)
    return _core.arange_float(*bounds, dtype, device)


def _wide_arange(values: range, dtype: DType, device: DeviceLike) -> Array:
    """For bounds past int64, which the library does not take, though the elements may fit."""
    if not values:
        return _core.zeros(0, dtype, device)
    limits = iinfo(dtype)
    for end in (values[0], values[-1]):
        if not limits.min <= end <= limits.max:
            raise RangeError(f"arange: an integer of {end.bit_length()} bits does not fit {dtype}")
    positions = _core.arange(0, values.index(values[-1]) + 1, 1, uint64, device)
    return _core.astype(positions * (values.step % 2**64) + values.start % 2**64, dtype)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers from start, of which the last is stop if `endpoint`."""
    start, stop = _number(start, "linspace"), _number(stop, "linspace")
    is_complex = dtype is not None and as_dtype(dtype, "linspace")._kind & COMPLEX
    if is_complex or isinstance(start, complex) or isinstance(stop, complex):
        ends = (start.real, start.imag, stop.real, stop.imag)
        return _core.linspace_complex(*ends, num, endpoint, dtype, device)
    return _core.linspace(start, stop, num, endpoint, dtype, device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """A matrix with ones on diagonal k, which lies above the main one if k is positive."""
    return _core.eye(n_rows, n_rows if n_cols is None else n_cols, k, dtype, device)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """x with zeros above diagonal k of its last two axes."""
    return _core.tril(x, k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """x with zeros below diagonal k of its last two axes."""
    return _core.triu(x, k)
