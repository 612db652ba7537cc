"""Waiting for events without blocking an asyncio loop."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import os
import weakref
from collections.abc import Generator
from typing import Any, TypeVar, overload

from . import _core
from ._core import Event
from ._port import Port

_T = TypeVar("_T")
# For each event that is watched, the futures to wake. A dict keeps them in order.
_Sleepers = dict[int, dict["asyncio.Future[None]", None]]


def _wake(sleepers: _Sleepers, event_id: int, error: object) -> None:
    for future in sleepers.pop(event_id):
        if not future.done():
            future.set_result(None)


class _LoopPort(Port):
    """Only its loop's reader holds it, so it goes, descriptor and all, when the loop is closed."""

    def __init__(self) -> None:
        super().__init__()
        self._sleepers: _Sleepers = {}

    def futures_for(self, event: Event) -> dict[asyncio.Future[None], None]:
        """A watch cannot be taken back. Waits share one, so that time-outs leave nothing behind."""
        if event._id not in self._sleepers:
            self.watch(event, functools.partial(_wake, self._sleepers, event._id))
        return self._sleepers.setdefault(event._id, {})


_ports: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, weakref.ref[_LoopPort]]
_ports = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_ports.clear)


def _port_of(loop: asyncio.AbstractEventLoop) -> _LoopPort:
    known = _ports.get(loop)
    port = known() if known else None
    if port is None:
        port = _LoopPort()
        # The reader would keep this task's context, and so its entered stream, for good.
        contextvars.Context().run(loop.add_reader, port.fileno(), port.dispatch)
        _ports[loop] = weakref.ref(port)
    return port


def await_event(event: Event) -> Generator[Any, None, None]:
    """Event.__await__. It yields even if the event has ended, so that no task hogs the loop."""
    loop = asyncio.get_running_loop()
    futures = _port_of(loop).futures_for(event)
    future = loop.create_future()
    futures[future] = None
    try:
        yield from future
    finally:
        del futures[future]
    event.wait(0)


@overload
async def ready(array: _T, /) -> _T: ...
@overload
async def ready(*arrays: object) -> tuple[Any, ...]: ...
async def ready(*arrays: object) -> object:
    """Compute the arrays as eval does, while the event loop runs other tasks.

    Gives back its one argument, or else a tuple of them. Raises the first error that any array
    carries. Cancelling the wait does not stop the work.
    """
    await _core.submit(arrays, ())
    return arrays[0] if len(arrays) == 1 else arrays
