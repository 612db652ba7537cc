"""Working with the program's own CUDA streams and pointers, in a device's primary context.

A stream is an integer, PyTorch's or CuPy's object, or one with __cuda_stream__. ferrule.Lease gives
an array's pointer, and ferrule.copy_into writes to one.
"""

from __future__ import annotations

from . import _core, _memory
from ._core import Device
from ._errors import DTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._core import Array, Stream
    from ._dtypes import DType
    from ._typing import DeviceLike, Shape

__all__ = ["adopt", "from_pointer"]


def _device_for(device: DeviceLike, stream: object) -> DeviceLike:
    if device is not None:
        return device
    for name in ("device_index", "device_id"):  # PyTorch's and CuPy's.
        index = getattr(stream, name, None)
        if isinstance(index, int) and index >= 0:
            return f"cuda:{index}"
    current = Device()
    return current if current.name.startswith("cuda") else "cuda"


def adopt(stream: object, device: DeviceLike = None) -> Stream:
    """A Stream whose work runs on the given one. 0 and 1 are the legacy stream.

    `stream` is kept alive until the Stream and the arrays made on it have gone, and their work is
    done. For an integer that is up to the caller. The device is by default the stream object's,
    or else the current one if it is CUDA, or else the first.
    """
    if stream is None:
        raise DTypeError("cuda.adopt: expected a stream, not None")
    return _core.cuda_adopt(_memory.queue_handle(stream), stream, _device_for(device, stream))


def from_pointer(
    pointer: int,
    shape: Shape,
    dtype: DType,
    owner: object = None,
    *,
    device: DeviceLike = None,
    strides: Sequence[int] | None = None,
    queue: object = None,
    copy: bool = False,
) -> Array:
    """An array over device memory, whose first element is at `pointer`. `strides` are in bytes.

    Ferrule never writes the memory, and computes late. So leave it unchanged until the array, and
    all that is pending on it, is gone; `owner` is kept alive until then. With copy=True, Ferrule is
    done with it on return.

    The work so far on the stream `queue` comes first; by default, that on the legacy stream. The
    device is chosen as in adopt.
    """
    ownership = _memory.COPIED if copy else _memory.BORROWED
    memory = _memory.describe(_memory.CUDA, ownership, pointer, owner, strides=strides, queue=queue)
    return _core.from_buffer("cuda.from_pointer", memory, shape, dtype, _device_for(device, queue))
