"""copy_into, and the kinds of destination that it takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from . import _core, _memory
from ._convert import buffer_of
from ._core import Array, Event
from ._errors import ArgumentError, DTypeError, ShapeError
from ._interop import cuda_typestr

# The array to copy, and the description of where it goes.
_Copy = tuple[Array, tuple[object, ...]]


def _check_writable(readonly: bool) -> None:
    if readonly:
        raise ArgumentError("copy_into: the destination is read-only")


def _check_alike(x: Array, shape: Sequence[int], has_type: bool, type_name: str) -> None:
    if not has_type:
        raise DTypeError(f"copy_into: the array is {x.dtype.name}, and the destination {type_name}")
    if tuple(shape) != x.shape:
        raise ShapeError(
            f"copy_into: the array has the shape {x.shape}, and the destination {tuple(shape)}"
        )


def _forwards(
    x: Array, address: int, strides: Sequence[int] | None
) -> tuple[Array, int, Sequence[int] | None]:
    """The same copy with no negative stride, since devices copy only forwards."""
    if not strides or min(strides) >= 0 or len(strides) != x.ndim or x.size == 0:
        return x, address, strides
    axes = [axis for axis, stride in enumerate(strides) if stride < 0]
    address += sum((x.shape[axis] - 1) * strides[axis] for axis in axes)
    return _core.flip(x, axes), address, [abs(stride) for stride in strides]


def _to_host(x: Array, destination: object) -> _Copy:
    buffer = buffer_of(destination, "copy_into")
    if buffer is None:
        raise DTypeError(
            "copy_into: expected a buffer, a CUDA array or a cl_mem, "
            f"not {type(destination).__name__}"
        )
    view, dtype = buffer
    _check_writable(view.readonly)
    strides = view.strides
    is_plain = view.format == "B" and view.ndim == 1 and view.c_contiguous
    if is_plain and not hasattr(destination, "dtype"):
        if view.nbytes != x.nbytes:
            raise ShapeError(
                f"copy_into: the array has {x.nbytes} bytes, and the destination {view.nbytes}"
            )
        strides = None
    elif view.format[0] in ">!":
        raise DTypeError("copy_into: the destination is big-endian")
    else:
        _check_alike(x, view.shape or (), dtype is x.dtype, dtype.name)
    x, address, steps = _forwards(x, _core.buffer_address(view), strides)
    return x, _memory.describe(_memory.HOST, _memory.BORROWED, address, view, strides=steps)


def _to_cuda_array(x: Array, destination: object, interface: Any, queue: object) -> _Copy:
    address, readonly = interface["data"]
    name = interface["typestr"]
    _check_writable(readonly)
    _check_alike(x, interface["shape"], name.replace("<", "|") == cuda_typestr(x.dtype), name)
    if interface.get("mask") is not None:
        raise ArgumentError("copy_into: the destination has a mask")
    x, address, strides = _forwards(x, address or 0, interface.get("strides"))
    queue = interface.get("stream") if queue is None else queue
    return x, _memory.describe(
        _memory.CUDA, _memory.BORROWED, address, destination, strides=strides, queue=queue
    )


def _to_handle(x: Array, destination: object, **layout: object) -> _Copy:
    if isinstance(destination, int) and x.device.name.startswith("cuda"):
        return x, _memory.describe(_memory.CUDA, _memory.BORROWED, destination, None, **layout)
    handle = _memory.opencl_handle(destination)
    return x, _memory.describe(_memory.OPENCL, _memory.RETAINED, handle, destination, **layout)


def copy_into(
    array: Array,
    destination: object,
    after: Event | Iterable[Event] = (),
    *,
    offset: int = 0,
    strides: Sequence[int] | None = None,
    queue: object = None,
) -> Event:
    """Start the array as submit does, and then a copy of it into memory that is not Ferrule's.

    The destination is kept alive, and must be left alone, until the event has ended. It is one of:

    - A writable buffer of the array's type and shape, with any strides. Plain bytes, such as a
      bytearray or a PinnedBuffer, need only have the array's size.
    - An object with __cuda_array_interface__, of the array's type, shape and device.
    - A cl_mem (an integer, or an object with int_ptr) or a CUDA pointer. Only these take an
      `offset` and positive `strides`, in bytes.

    The work so far on `queue`, an OpenCL queue or a CUDA stream, comes before the copy. If the
    array or an event in `after` fails, so does the event, and nothing is written.
    """
    if not isinstance(array, Array):
        raise DTypeError(f"copy_into: expected an Array, not {type(array).__name__}")
    if isinstance(destination, Array):
        raise DTypeError("copy_into: an Array is a value, and no destination; use x[...] = y")
    if isinstance(destination, int) or hasattr(destination, "int_ptr"):
        copy = _to_handle(array, destination, offset=offset, strides=strides, queue=queue)
    elif offset or strides is not None:
        raise ArgumentError("copy_into: only a cl_mem or a pointer takes an offset or strides")
    elif interface := getattr(destination, "__cuda_array_interface__", None):
        copy = _to_cuda_array(array, destination, interface, queue)
    elif queue is not None:
        raise ArgumentError("copy_into: host memory has no queue")
    else:
        copy = _to_host(array, destination)
    return _core.copy_into(*copy, after)
