"""Lease: an array's memory, for the program's own kernels."""

from __future__ import annotations

from typing import NamedTuple, Self

from . import _core
from ._core import Array
from ._errors import ArgumentError, DTypeError
from ._memory import queue_handle


class _Terms(NamedTuple):
    capsule: object  # Dropping it ends the lease.
    memory: int
    offset: int
    nbytes: int
    queue: int
    context: int


class Lease:
    """Computes an array, and holds its native memory, row-major and without gaps.

    The memory stays alive and unchanged until the lease is released, left as a context, or
    dropped. Work on it may still be queued then. It must not be written unless `writable`, which
    leases a copy. The values are complete on return; or if `queue` names an OpenCL queue or a CUDA
    stream, that waits for them instead.
    """

    __module__ = "ferrule"
    __slots__ = ("__weakref__", "_terms")

    def __init__(self, array: Array, /, *, writable: bool = False, queue: object = None) -> None:
        if not isinstance(array, Array):
            raise DTypeError(f"Lease: expected an Array, not {type(array).__name__}")
        self._terms: _Terms | None = _Terms(*_core.lease(array, writable, queue_handle(queue)))

    @property
    def memory(self) -> int:
        """The cl_mem, CUDA pointer or host address; 0 for an empty array."""
        return self._held().memory

    @property
    def offset(self) -> int:
        """The bytes before the first element. Only a cl_mem has any."""
        return self._held().offset

    @property
    def nbytes(self) -> int:
        """The size of the elements."""
        return self._held().nbytes

    @property
    def queue(self) -> int:
        """The array's cl_command_queue or CUstream, to queue work on; 0 on the CPU."""
        return self._held().queue

    @property
    def context(self) -> int:
        """The cl_context or CUcontext; 0 on the CPU."""
        return self._held().context

    def release(self) -> None:
        """End the lease. Releasing again does nothing."""
        self._terms = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _held(self) -> _Terms:
        if self._terms is None:
            raise ArgumentError("the lease has been released")
        return self._terms
