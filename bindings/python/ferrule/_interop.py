"""Sharing memory with other libraries: DLPack and __cuda_array_interface__, both ways."""

from __future__ import annotations

from . import _core
from ._core import Array, Device
from ._dtypes import astype, bfloat16
from ._errors import DTypeError, ExchangeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._dtypes import DType
    from ._typing import DeviceLike

_VERSION = (1, 0)
_CPU, _CUDA, _CUDA_HOST = 1, 2, 3
_IN_PLACE = (0, 0)  # No device: wherever the data is.
_NO_STREAM, _LEGACY_STREAM = 0, 1
_CODE_OF_KIND = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_KIND_OF_CODE = {code: kind for kind, code in _CODE_OF_KIND.items()}


def _destination(device: DeviceLike) -> tuple[int, int]:
    return _IN_PLACE if device is None else _core.dlpack_device(device)


def _checked_stream(stream: object, operation: str) -> int:
    if not isinstance(stream, int):
        raise DTypeError(f"{operation}: a stream is an integer, not {type(stream).__name__}")
    if stream == 0:
        raise ExchangeError(f"{operation}: stream 0 is ambiguous; CUDA's default ones are 1 and 2")
    if stream.bit_length() > 63:
        raise ExchangeError(f"{operation}: {stream:#x} is not a stream")
    return stream


def _is_pair(value: object) -> bool:
    if not isinstance(value, tuple) or len(value) != 2:
        return False
    first, second = value
    return isinstance(first, int) and isinstance(second, int) and abs(first) | abs(second) < 1 << 31


def __dlpack_device__(self: Array, /) -> tuple[int, int]:
    """DLPack's type and number for the array's device. The CPU is 1, CUDA 2 and OpenCL 4."""
    return _core.dlpack_device(self.device)


def __dlpack__(
    self: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Compute the array, and give a DLPack capsule for another library's from_dlpack.

    The memory is shared unless copy=True, `dl_device` is another device, or a stride is negative.
    Shared memory must not be written. On CUDA, `stream` is made to wait for the values: None and 1
    are the legacy stream, 2 is the thread's own, and -1 is none.
    """
    for name, pair in (("max_version", max_version), ("dl_device", dl_device)):
        if pair is not None and not _is_pair(pair):
            raise DTypeError(f"__dlpack__: {name} is two integers, not {pair!r:.80}")
    if dl_device is not None and dl_device[0] == _IN_PLACE[0]:
        raise ExchangeError("__dlpack__: DLPack has no device type 0")
    if stream is not None:
        stream = _checked_stream(stream, "__dlpack__")
    else:
        stream = _LEGACY_STREAM if __dlpack_device__(self)[0] == _CUDA else _NO_STREAM
    is_versioned = max_version is not None and max_version[0] >= _VERSION[0]
    return _core.to_capsule(self, is_versioned, (copy, dl_device or _IN_PLACE, stream))


def _capsule_of(x: Any, may_move: bool, copy: bool | None) -> object:
    required: dict[str, object] = {}
    optional: dict[str, object] = {"max_version": _VERSION}
    device_type, number = x.__dlpack_device__()
    try:
        if device_type != _CPU and (stream := _core.dlpack_stream(device_type, number)):
            required["stream"] = stream
    except ExchangeError:
        if not may_move:
            raise
        optional["dl_device"] = (_CPU, 0)  # Only the producer can reach its device.
    if copy is False:
        optional["copy"] = False
    try:
        return x.__dlpack__(**required, **optional)
    except TypeError:  # It may be older than those arguments.
        return x.__dlpack__(**required)


def from_dlpack(x: object, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of another library's array, on that one's device.

    Ferrule never writes that memory, and computes late. So leave it unchanged until the array, and
    all that is pending on it, is gone; or pass copy=True. Another `device` takes a copy too. What
    cannot be exchanged, or needs a copy with copy=False, raises BufferError.
    """
    if isinstance(x, Array) and not copy and (device is None or Device(device) is x.device):
        return _core.copy(x)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__; use asarray")
    destination = _destination(device)
    capsule = _capsule_of(x, device is not None, copy)
    return _core.from_capsule(capsule, (copy, destination, _NO_STREAM))


# The protocol's consumer keeps only the Array alive, which may be given another value meanwhile. So
# each value that it has shown stays leased for as long as it lives.
_shown: dict[int, dict[int, object]] = {}


def _lease(x: Array) -> object:
    if id(x) not in _shown:
        import weakref

        weakref.finalize(x, _shown.pop, id(x), None).atexit = False
    leases = _shown.setdefault(id(x), {})
    value = _core.value_id(x)
    if value not in leases:
        # The host waits, since some consumers ignore the stream.
        return leases.setdefault(value, _core.to_capsule(x, True, (None, _IN_PLACE, _NO_STREAM)))
    return leases[value]


def _is_dense(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    step = 1
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if stride != step:
            return 0 in shape
        step *= extent
    return True


def cuda_typestr(dtype: DType) -> str:
    """The protocol's name for a type, with | for the byte order; for bfloat16, PyTorch's."""
    return "|V2" if dtype is bfloat16 else f"|{dtype.name[0]}{dtype.itemsize}"


def cuda_array_interface(self: Array) -> dict[str, Any]:
    """The computed array's memory, read-only, in version 3 of the CUDA Array Interface."""
    if __dlpack_device__(self)[0] != _CUDA:
        raise AttributeError(f"__cuda_array_interface__: the array is on {self.device}, not CUDA")
    if self.dtype is bfloat16:
        raise AttributeError("__cuda_array_interface__ has no name for bfloat16; DLPack has")
    address, strides, code = _core.capsule_layout(_lease(self))
    shape, size = self.shape, self.dtype.itemsize
    return {
        "version": 3,
        "shape": shape,
        "typestr": f"{'<' if size > 1 else '|'}{_KIND_OF_CODE[code]}{size}",
        "data": (address, True),
        "strides": None if _is_dense(shape, strides) else tuple(size * step for step in strides),
        "stream": None,
    }


def _from_cuda_interface(obj: Any, /, *, device: DeviceLike, copy: bool | None) -> Array:
    interface = obj.__cuda_array_interface__
    shape, name, strides = tuple(interface["shape"]), interface["typestr"], interface.get("strides")
    order, kind, digits = name[:1], name[1:2], name[2:]
    if order == ">" or kind not in _CODE_OF_KIND or digits not in ("1", "2", "4", "8", "16"):
        raise ExchangeError(f"asarray: Ferrule has no type for CUDA data of type {name!r}")
    if interface.get("mask") is not None:
        raise ExchangeError("asarray: Ferrule has no masked arrays")
    size = int(digits)
    if strides is not None and (
        len(strides) != len(shape)
        or any(extent > 1 and step % size for extent, step in zip(shape, strides, strict=True))
    ):
        raise ExchangeError(
            f"asarray: the strides {strides} do not suit {size}-byte elements in the shape {shape}"
        )
    steps = [step // size for step in strides or ()]
    # Before version 3 no stream was named, and producers mostly used the legacy one.
    stream = interface.get("stream", _LEGACY_STREAM)
    stream = _NO_STREAM if stream is None else _checked_stream(stream, "asarray")
    options = (copy, _destination(device), stream)
    address = interface["data"][0] or 0
    return _core.from_cuda_pointer(
        obj, address, shape, steps, _CODE_OF_KIND[kind], 8 * size, options
    )


def is_foreign(obj: object) -> bool:
    """Whether from_foreign takes it."""
    return hasattr(obj, "__dlpack__") or hasattr(obj, "__cuda_array_interface__")


def from_foreign(obj: Any, dtype: DType | None, device: DeviceLike, shares: bool) -> Array:
    """asarray for another library's array. Host data goes to the current device; a GPU's stays."""
    has_dlpack = hasattr(obj, "__dlpack__")
    take = from_dlpack if has_dlpack else _from_cuda_interface
    if has_dlpack and obj.__dlpack_device__()[0] in (_CPU, _CUDA_HOST):
        device = Device(device)
    if shares:
        shared = take(obj, device=device, copy=False)
        if dtype is not None and dtype is not shared.dtype:
            raise ExchangeError(f"asarray: going to {dtype.name} needs a copy, and copy=False")
        return shared
    if dtype is not None and (shared := take(obj, device=None, copy=None)).dtype is not dtype:
        converted = astype(shared, dtype, device=device)
        _core.eval(converted)
        return converted
    return take(obj, device=device, copy=True)
