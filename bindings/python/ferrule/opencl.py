"""Working in the program's own OpenCL contexts, queues and buffers.

A handle is an integer, or an object with int_ptr, as PyOpenCL's are. ferrule.Lease gives an array's
cl_mem, and ferrule.copy_into writes to one.
"""

from __future__ import annotations

import gc

from . import _core, _memory
from ._errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from ._core import Array, Device
    from ._dtypes import DType
    from ._typing import DeviceLike, Shape

__all__ = ["adopt", "detach", "from_buffer"]

_OWNERSHIPS = {
    "retained": _memory.RETAINED,
    "given": _memory.GIVEN,
    "borrowed": _memory.BORROWED,
    "copied": _memory.COPIED,
}


def _collect_too(phase: str, info: dict[str, int]) -> None:
    """What was dropped while its work still ran would otherwise wait for Ferrule's next call."""
    if phase == "stop" and info["generation"] == 2:
        _core.collect()


def adopt(queue: object) -> Device:
    """A Device in the queue's context, whose default stream is that queue, in order or not.

    Ferrule retains both. It releases them when the Device and all that is on it have gone, and
    their work is done. Until then, adopting the queue again gives the same Device.
    """
    device = _core.opencl_adopt(_memory.opencl_handle(queue))
    if _collect_too not in gc.callbacks:
        gc.callbacks.append(_collect_too)
    return device


def detach(device: Device) -> None:
    """Wait for an adopted device's work, and release its queue and context. It is then unusable.

    Raises BusyError while arrays, streams, leases or pinned buffers are on it.
    """
    _core.opencl_detach(device)


def from_buffer(
    buffer: object,
    shape: Shape,
    dtype: DType,
    device: DeviceLike = None,
    *,
    ownership: Literal["retained", "given", "borrowed", "copied"] = "retained",
    offset: int = 0,
    strides: Sequence[int] | None = None,
    queue: object = None,
    owner: object = None,
) -> Array:
    """An array over a cl_mem of the device's context. `offset` and `strides` are in bytes.

    Ferrule never writes the buffer, and computes late. So leave it unchanged until the array, and
    all that is pending on it, is gone. `buffer` and `owner` are kept alive until then.

    retained   Ferrule takes a reference of its own, and gives it up again.
    given      Ferrule takes over the caller's reference, even if this raises.
    borrowed   Ferrule takes none; the caller keeps the buffer alive.
    copied     Ferrule is done with the buffer on return.

    The work so far on `queue` comes first; by default, that on the queue that was adopted.
    """
    if not isinstance(ownership, str) or ownership not in _OWNERSHIPS:
        raise ArgumentError(
            f"opencl.from_buffer: the ownership {ownership!r:.80} is not one of "
            + ", ".join(_OWNERSHIPS)
        )
    handle = _memory.opencl_handle(buffer)
    if ownership == "given" and handle is not buffer:
        raise ArgumentError(
            f"opencl.from_buffer: a {type(buffer).__name__} releases its own reference, "
            "so only an integer can be given"
        )
    memory = _memory.describe(
        _memory.OPENCL,
        _OWNERSHIPS[ownership],
        handle,
        (buffer, owner),
        offset=offset,
        strides=strides,
        queue=queue,
    )
    return _core.from_buffer("opencl.from_buffer", memory, shape, dtype, device)
