"""What the transforms share: running a function on placeholders."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from . import _core
from ._core import Array
from ._errors import DTypeError

# How many derivatives will be taken of what is being traced; None if nothing is.
order: ContextVar[int | None] = ContextVar("ferrule.order", default=None)


@contextlib.contextmanager
def tracing(more_derivatives: int = 0) -> Iterator[None]:
    token = order.set((order.get() or 0) + more_derivatives)
    try:
        yield
    finally:
        order.reset(token)


def check_callable(operation: str, f: object) -> None:
    if not callable(f):
        raise DTypeError(f"{operation}: expected a function, not {type(f).__name__}")


def placeholders(models: Sequence[Array]) -> list[Array]:
    return [_core.placeholder(x.shape, x.dtype, x.device) for x in models]


def names_for(arrays: Sequence[Array]) -> list[Array]:
    """Other names for the arrays, to which a function may give new values."""
    return list(map(_core.copy, arrays))
