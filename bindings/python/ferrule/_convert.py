"""Arrays from other objects."""

from __future__ import annotations

import sys

from . import _core
from ._core import Array, Device
from ._dtypes import (
    BY_NAME,
    INTEGER,
    DType,
    as_dtype,
    astype,
    bfloat16,
    complex64,
    float32,
    float64,
    real_if_needed,
)
from ._errors import ArgumentError, DTypeError, ExchangeError, RangeError
from ._interop import from_foreign, is_foreign
from ._memory import describe_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._typing import DeviceLike, Scalar

# The struct module's codes. An item's size comes from the buffer.
_KIND_OF_CODE = {
    **dict.fromkeys("bhilqn", "int"),
    **dict.fromkeys("BHILQN", "uint"),
    **dict.fromkeys("efd", "float"),
    **dict.fromkeys(("Zf", "Zd", "F", "D"), "complex"),
}


def _dtype_of_buffer(view: memoryview, operation: str) -> DType:
    code = view.format.lstrip("@=<>!")
    name = "bool" if code == "?" else f"{_KIND_OF_CODE.get(code)}{8 * view.itemsize}"
    if name not in BY_NAME:
        raise DTypeError(f"{operation}: Ferrule has no type for a buffer of format {view.format!r}")
    return BY_NAME[name]


def _byte_swapped(data: bytes, width: int) -> bytearray:
    swapped = bytearray(len(data))
    for byte in range(width):
        swapped[byte::width] = data[width - 1 - byte :: width]
    return swapped


def _from_buffer(view: memoryview, dtype: DType, device: DeviceLike) -> Array:
    shape = view.shape or ()
    if view.format[0] in ">!":
        data = _byte_swapped(view.tobytes(), _core.dtype_info(dtype)[0].itemsize)
        return _core.from_bytes(data, shape, dtype, device)
    if view.c_contiguous:
        return _core.from_bytes(view, shape, dtype, device)
    if view.f_contiguous:
        transpose = _core.from_bytes(view.tobytes("A"), shape[::-1], dtype, device)
        return _core.permute_dims(transpose, range(view.ndim)[::-1])
    return _core.from_bytes(view.tobytes(), shape, dtype, device)


def buffer_of(obj: Any, operation: str = "asarray") -> tuple[memoryview, DType] | None:
    """A view of the object and the type of its elements, if it has the buffer protocol."""
    # ml_dtypes's bfloat16 has no code in the buffer protocol.
    if hasattr(obj, "__array_interface__") and getattr(obj, "dtype", None) == "bfloat16":
        view = memoryview(obj.view("uint16"))
        return (view, bfloat16) if view.itemsize == bfloat16.itemsize else None
    try:
        view = memoryview(obj)
    except (TypeError, BufferError):
        return None
    except ValueError as error:
        raise DTypeError(f"{operation}: {error}") from None
    return view, _dtype_of_buffer(view, operation)


def _from_doubles(view: memoryview, stored: DType, dtype: DType, device: Device) -> Array:
    """Narrows float64 or complex128 on the host, for a device that has neither."""
    data = view.tobytes()
    if view.format[0] in ">!":
        data = bytes(_byte_swapped(data, float64.itemsize))
    is_integer = dtype._kind & INTEGER
    if stored is float64:
        narrow, wanted = dtype if is_integer else float32, dtype
    else:
        narrow, wanted = complex64, float32 if is_integer else dtype
    data = _core.narrow_doubles(data, wanted)
    return _core.astype(_core.from_bytes(data, view.shape or (), narrow, device), dtype)


def _from_buffer_as(
    view: memoryview, stored: DType, dtype: DType | None, device: DeviceLike
) -> Array:
    if dtype is None or dtype is stored:
        return _from_buffer(view, stored, device)
    target = Device(device)
    if _core.dtype_info(stored)[0] is float64 and not target.info()["has_float64"]:
        return _from_doubles(view, stored, dtype, target)
    return _core.astype(_from_buffer(view, stored, target), dtype)


def _over_buffer(view: memoryview, stored: DType, dtype: DType | None, device: DeviceLike) -> Array:
    if dtype is not None and dtype is not stored:
        raise ExchangeError(f"asarray: going to {dtype.name} needs a copy, and copy=False")
    if view.format[0] in ">!":
        raise ExchangeError("asarray: big-endian data needs a copy, and copy=False")
    return _core.from_buffer("asarray", describe_host(view), view.shape, stored, device)


def _from_sequence(obj: Any, dtype: DType | None, device: DeviceLike, depth: int) -> Array:
    """For lists that hold arrays, or scalars that are not exactly Python's own."""
    if depth == _core.max_rank:
        raise ArgumentError(f"asarray: the sequences nest more than {depth} deep")
    if _has_numpy_scalars(obj):
        return asarray(sys.modules["numpy"].asarray(obj), dtype=dtype, device=device)
    if device is None:
        device = next((item.device for item in obj if isinstance(item, Array)), None)
    parts: list[Array | Scalar] = []
    for item in obj:
        if isinstance(item, (list, tuple)):
            parts.append(_from_python(item, dtype, device, depth + 1))
        elif dtype is None and isinstance(item, (int, float, complex)):
            parts.append(item)  # Untyped, so that the arrays beside it decide.
        else:
            parts.append(asarray(item, dtype=dtype, device=device))
    return _core.to_device(_core.stack(parts, 0), device)


def _has_numpy_scalars(items: Any) -> bool:
    """Whether NumPy should gather them: one upload, instead of one for each."""
    numpy = sys.modules.get("numpy")
    kinds = (numpy.generic, int, float, complex) if numpy else ()
    return all(isinstance(item, kinds) for item in items)


def _from_scalar(value: Scalar, dtype: DType | None, device: DeviceLike) -> Array:
    """Without an upload; but the general way takes larger integers, and words its refusals."""
    try:
        return _core.full((), value, dtype, device)
    except (RangeError, DTypeError):
        pass
    return _from_python(value, dtype, device)


def _from_python(obj: Any, dtype: DType | None, device: DeviceLike, depth: int = 0) -> Array:
    made = _core.from_nested(obj, dtype, device)
    if made is None:
        return _from_sequence(list(obj), dtype, device, depth)
    is_half = dtype is not None and made.dtype is float32 and dtype is not float32
    return _core.astype(made, dtype) if is_half else made


def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """An array from an array, a scalar, nested sequences, a buffer, or another library's array.

    Python's bools, ints, floats and complex numbers give bool, int64, float32 and complex64. An
    Array of the right type and device is returned itself unless copy=True, which costs nothing.
    Anything else is copied, so that changing it later does not change the array. With
    copy=False a buffer or another library's array is shared instead, as by from_dlpack; that
    raises ValueError if the device cannot reach its memory.
    """
    if dtype is not None:
        dtype = as_dtype(dtype, "asarray")
    if isinstance(obj, Array):
        source = real_if_needed(obj, dtype, "asarray")
        result = astype(source, dtype or obj.dtype, copy=bool(copy), device=device)
        if copy is False and result is not obj:
            raise ArgumentError("asarray: another type or device needs a copy, and copy=False")
        return result
    if copy is False and (buffer := buffer_of(obj)):
        return _over_buffer(*buffer, dtype, device)
    if copy is False and is_foreign(obj):
        return from_foreign(obj, dtype, device, shares=True)
    if copy is False:
        raise ArgumentError(f"asarray: a {type(obj).__name__} needs a copy, and copy=False")

    if type(obj) in (bool, int, float, complex):
        return _from_scalar(obj, dtype, device)
    if type(obj) in (list, tuple):
        return _from_python(obj, dtype, device)
    if buffer := buffer_of(obj):
        return _from_buffer_as(*buffer, dtype, device)
    if isinstance(obj, (int, float, complex)):
        return _core.full((), obj, dtype, device)
    if is_foreign(obj):
        return from_foreign(obj, dtype, device, shares=False)
    if hasattr(obj, "__array__") and (buffer := buffer_of(obj.__array__())):
        return _from_buffer_as(*buffer, dtype, device)
    if hasattr(obj, "__len__") and hasattr(obj, "__getitem__") and not isinstance(obj, (str, dict)):
        return _from_python(list(obj), dtype, device)
    raise DTypeError(
        f"asarray: expected an array, a number or a sequence, not {type(obj).__name__}"
    )


def as_operand(obj: object, device: DeviceLike, operation: str) -> Array:
    """asarray, for an argument of another function."""
    if isinstance(obj, Array):
        return obj
    try:
        return asarray(obj, device=device)
    except DTypeError as error:
        raise DTypeError(operation + str(error).removeprefix("asarray")) from None
