"""Other libraries' memory and queues, described as src/buffer.c reads them."""

from __future__ import annotations

from . import _core
from ._errors import DTypeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Memory: TypeAlias = tuple[object, ...]

# The values of fr_memory_kind and fr_ownership.
HOST, CUDA, OPENCL = 0, 1, 2
COPIED, BORROWED, RETAINED, GIVEN = 0, 1, 2, 3

_LEGACY_STREAM = 1


def opencl_handle(obj: object) -> Any:
    """The number of a PyOpenCL object. Anything else is left for the extension to judge."""
    return getattr(obj, "int_ptr", obj)


def queue_handle(queue: Any) -> Any:
    """The number of an OpenCL queue or a CUDA stream, or 0 for None."""
    if queue is None:
        return 0
    if hasattr(queue, "__cuda_stream__"):
        pair = queue.__cuda_stream__
        pair = pair() if callable(pair) else pair  # It was an attribute at first.
        if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] != 0:
            raise DTypeError(f"__cuda_stream__ gave {pair!r:.80}, not (0, a stream's handle)")
        return pair[1] or _LEGACY_STREAM
    for name in ("cuda_stream", "ptr"):  # PyTorch's and CuPy's.
        if hasattr(queue, name):
            return getattr(queue, name) or _LEGACY_STREAM
    return opencl_handle(queue)


def describe(
    kind: int,
    ownership: int,
    address: object,
    owner: object,
    *,
    offset: object = 0,
    strides: object = None,
    queue: object = None,
) -> Memory:
    """`owner` is kept until Ferrule is done with the memory. Offset and strides are in bytes."""
    return (kind, ownership, address, owner, offset, strides, queue_handle(queue))


def describe_host(view: memoryview) -> Memory:
    """Holding the view also keeps its exporter from moving the memory."""
    return describe(HOST, BORROWED, _core.buffer_address(view), view, strides=view.strides)
