"""Array's part in the standard's and Python's protocols. Each function here becomes a method."""

from __future__ import annotations

import sys

from . import _core
from ._core import Array, Stream
from ._dtypes import DType
from ._errors import ArgumentError, DeviceError, DTypeError, PlaceholderError, ShapeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import ModuleType
    from typing import Any

    from ._typing import DeviceLike

API_VERSION = "2025.12"
_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", API_VERSION)


def __array_namespace__(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The ferrule module, which meets this version of the standard and the earlier ones."""
    if api_version is not None and api_version not in _VERSIONS:
        raise ArgumentError(f"the version {api_version!r} is not one of {', '.join(_VERSIONS)}")
    return sys.modules["ferrule"]


def to_device(self: Array, device: DeviceLike, /, *, stream: Stream | None = None) -> Array:
    """The same value on a device. Between two devices, this computes the array and waits."""
    if stream is None:
        return _core.to_device(self, device)
    if not isinstance(stream, Stream) or stream.device is not _core.Device(device):
        raise ArgumentError(f"to_device: {stream!r} is not a Stream on {device}")
    with stream:
        return _core.to_device(self, device)


def T(self: Array) -> Array:
    """The transpose of a matrix. An array of fewer axes is its own; for more, use mT."""
    if self.ndim > 2:
        raise ShapeError(f"T: the shape {self.shape} has over two axes; use mT or permute_dims")
    return _core.matrix_transpose(self) if self.ndim == 2 else _core.copy(self)


def __array__(self: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    """A new NumPy array with the same values. bfloat16 needs the ml_dtypes package."""
    import numpy

    if copy is False:
        raise ArgumentError("NumPy gets a copy, and copy=False; numpy.from_dlpack can share")
    if self.dtype.name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401 (It teaches NumPy the name.)
        except ImportError:
            raise DTypeError("NumPy has no bfloat16: install ml_dtypes, or use astype") from None
    result = numpy.empty(self.shape, self.dtype.name)
    _core.read_into(self, result.reshape(-1).view(numpy.uint8))
    return result if dtype is None else result.astype(dtype, copy=False)


def __iter__(self: Array) -> Iterator[Array]:
    """The subarrays along the first axis."""
    count = len(self)
    # Otherwise each would be computed by itself.
    try:  # noqa: SIM105 (contextlib is slow to import.)
        _core.async_eval(self)
    except PlaceholderError:
        pass
    return (self[i] for i in range(count))


def __reversed__(self: Array) -> Iterator[Array]:
    return iter(self[::-1])


def __contains__(self: Array, value: Any) -> bool:
    return bool(_core.any(_core.equal(self, value), None, False))


def __copy__(self: Array) -> Array:
    return _core.copy(self)


def __deepcopy__(self: Array, memo: object) -> Array:
    return _core.copy(self)


def __reduce__(self: Array) -> tuple[object, ...]:
    data = bytearray(self.size * self.dtype.itemsize)
    _core.read_into(self, data)
    return _unpickle, (data, self.shape, self.dtype, self.device._key)


def _unpickle(data: bytearray, shape: tuple[int, ...], dtype: DType, device: str) -> Array:
    """Stored pickles name this function. Where their device is missing, the default one serves.

    After a fork neither may work, and a pool whose worker cannot read its task waits for ever.
    """
    for target in (device, None):
        try:
            return _core.from_bytes(data, shape, dtype, target)
        except DeviceError:
            continue
    return _core.from_bytes(data, shape, dtype, "cpu")


def _formatter() -> Any:
    """Imported on first use, and then kept for finalizers at exit, which cannot import."""
    if "ferrule._format" not in _core.sources:
        from . import _format

        _core.sources[_format.__name__] = _format
    return _core.sources["ferrule._format"]


def __repr__(self: Array) -> str:
    return str(_formatter().array_text(self))


def __str__(self: Array) -> str:
    return str(_formatter().values_text(self))


def __format__(self: Array, specification: str) -> str:
    if specification and self.ndim:
        raise DTypeError(f"format: {specification!r} suits a scalar, not the shape {self.shape}")
    return format(self.item(), specification) if specification else str(self)


METHODS = (
    __array_namespace__,
    to_device,
    __array__,
    __iter__,
    __reversed__,
    __contains__,
    __copy__,
    __deepcopy__,
    __reduce__,
    __repr__,
    __str__,
    __format__,
)
