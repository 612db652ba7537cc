"""Collective operations among the processes of `mpirun`. Without that, the world has one rank.

The first call waits for the other ranks. After that the operations are lazy, and work inside
compile, grad and vmap. Every rank must record the same ones, and evaluate them in the same order.
If the ranks disagree, or one has failed or exited, evaluating raises CollectiveError; and from
then on every collective does.
"""

from __future__ import annotations

from . import _core
from ._core import Array
from ._errors import ArgumentError

__all__ = ["all_gather", "all_reduce", "barrier", "broadcast", "rank", "size"]

_COMBINATIONS = ("sum", "mean", "max", "min")


def rank() -> int:
    """This process's place in the world, from 0."""
    return _core.world()[0]


def size() -> int:
    """The number of ranks."""
    return _core.world()[1]


def all_reduce(x: Array, /, combination: str = "sum") -> Array:
    """The "sum", "mean", "max" or "min" of every rank's x, element by element, in x's type."""
    if not isinstance(combination, str) or combination not in _COMBINATIONS:
        raise ArgumentError(f"all_reduce: {combination!r} is not one of {_COMBINATIONS}")
    return _core.all_reduce(x, _COMBINATIONS.index(combination))


def all_gather(x: Array, /) -> Array:
    """Every rank's x, stacked along a new first axis."""
    return _core.all_gather(x)


def broadcast(x: Array, /, root: int = 0) -> Array:
    """The x of the rank `root`."""
    return _core.broadcast_from(x, root)


def barrier(x: Array | int = 0, /) -> Array:
    """x, once every rank has computed its own. To wait for them, use `eval(barrier())`."""
    return _core.barrier(x)
