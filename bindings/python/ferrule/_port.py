"""Port: callbacks that run on the thread that asks for them."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from . import _core
from ._core import Event
from ._errors import ArgumentError, DTypeError, Error, error_for

if TYPE_CHECKING:
    from ._typing import DeviceLike

_Callback = Callable[[Error | None], object]


class Port:
    """A queue of callbacks, with a descriptor that is readable while some are due.

    Have an event loop watch fileno(), and call dispatch() when it is readable. Callbacks run only
    there and in close(), on that thread. A port that is dropped unclosed drops them uncalled.
    """

    __module__ = "ferrule"

    def __init__(self) -> None:
        self._handle: object | None
        self._handle, self._descriptor = _core.port_open()
        self._numbers = itertools.count()
        # By number: the callback, and whether it watches a device.
        self._watches: dict[int, tuple[_Callback, bool]] = {}
        # What the library has noted: the number, its status's name or None, and the message.
        self._due: deque[tuple[int, str | None, str]] = deque()

    def fileno(self) -> int:
        """The descriptor. Poll it for reading, and neither read nor close it."""
        self._open_handle("fileno")
        return self._descriptor

    def watch(self, event: Event, callback: _Callback) -> None:
        """Have callback(error) run once, after the event has ended. The error is None if it went
        well."""
        self._add("watch", _core.port_watch_event, event, callback, is_device=False)

    def watch_device(self, device: DeviceLike, callback: Callable[[Error], object]) -> None:
        """Have callback(error) run with a DeviceError for each report of the device's driver.

        Its last call is for the loss of the device, or has an EventError: the port was closed, or
        the device was detached.
        """
        self._add("watch_device", _core.port_watch_device, device, callback, is_device=True)

    def dispatch(self) -> int:
        """Run the callbacks that are due, oldest first, and give their number. Never waits.

        They all run even if some raise. Then it raises that exception, or a group of several.
        """
        _core.port_dispatch(self._open_handle("dispatch"))
        return self._run_due()

    def close(self) -> None:
        """Run every callback that is left, with an EventError if its event has not ended.

        Stop polling the descriptor first. Closing again does nothing.
        """
        handle, self._handle = self._handle, None
        if handle is not None:
            _core.port_close(handle)
            self._run_due()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_handle(self, operation: str) -> object:
        handle = self._handle
        if handle is None:
            raise ArgumentError(f"Port.{operation}: the port is closed")
        return handle

    def _add(
        self,
        operation: str,
        register: Callable[..., None],
        subject: object,
        callback: Any,
        is_device: bool,
    ) -> None:
        if not callable(callback):
            raise DTypeError(
                f"Port.{operation}: expected a function, not {type(callback).__name__}"
            )
        number = next(self._numbers)
        self._watches[number] = (callback, is_device)  # First, since another thread may dispatch.
        try:
            register(self._open_handle(operation), subject, (self._due.append, number))
        except Error:
            del self._watches[number]
            raise

    def _run_due(self) -> int:
        count = 0
        raised: list[BaseException] = []
        while True:
            try:
                note = self._due.popleft()
            except IndexError:  # Asking first would race with other threads.
                break
            count += 1
            try:
                self._run(*note)
            except BaseException as error:
                raised.append(error)
        if len(raised) > 1:
            raise BaseExceptionGroup("several of a Port's callbacks raised", raised)
        if raised:
            raise raised.pop()  # Left in the list, it would be in a cycle with this frame.
        return count

    def _run(self, number: int, cause: str | None, message: str) -> None:
        # A device's report may be overtaken by its last call, on another thread.
        if watch := self._watches.get(number):
            callback, is_device = watch
            if not (is_device and cause == "FR_ERROR_DEVICE"):
                del self._watches[number]
            callback(None if cause is None else error_for(cause, message, 0))
