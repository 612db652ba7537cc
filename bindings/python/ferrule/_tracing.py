"""What the transforms share: running a function on placeholders."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence

from . import _core
from ._core import Array
from ._errors import DTypeError


class _Thread(threading.local):
    order = 0  # How many derivatives will be taken of what is being traced.


current = _Thread()


@contextlib.contextmanager
def more_derivatives(count: int) -> Iterator[None]:
    outer = current.order
    try:
        current.order = outer + count
        yield
    finally:
        current.order = outer


def check_callable(operation: str, f: object) -> None:
    if not callable(f):
        raise DTypeError(f"{operation}: expected a function, not {type(f).__name__}")


def placeholders(models: Sequence[Array]) -> list[Array]:
    return [_core.placeholder(x.shape, x.dtype, x.device) for x in models]


def names_for(arrays: Sequence[Array]) -> list[Array]:
    """Other names for the arrays, to which a function may give new values."""
    return list(map(_core.copy, arrays))
