"""Streams, events and memory."""

from __future__ import annotations

from . import _core
from ._core import Event, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._typing import DeviceLike


def current_stream(device: DeviceLike = None) -> Stream:
    """The stream that new work on a device goes to: the one entered last, or else its default."""
    return _core.current_stream(device)


def submit(*arrays: object, after: Event | Iterable[Event] = ()) -> Event:
    """Start computing the arrays once the events in `after` have ended, and give an Event for it.

    The arrays may be inside lists, tuples and dicts. This waits for no compiler and no device, and
    the event carries the first error. If an event in `after` fails, so do the arrays started here.
    """
    return _core.submit(arrays, after)


def stats(device: DeviceLike = None) -> dict[str, int]:
    """A device's counters.

    They are kernels_launched, kernels_compiled, plans_built, temporary_bytes, bytes_in_use,
    bytes_peak and bytes_cached; and for the whole process, live_handles.
    """
    return _core.stats(device)


def reset_peak_memory(device: DeviceLike = None) -> None:
    """Set a device's bytes_peak to its bytes_in_use."""
    _core.reset_peak_memory(device)


def set_memory_limit(bytes: int | None, device: DeviceLike = None) -> None:
    """Cap the memory that Ferrule holds on a device, cache included. 0 or None removes the cap.

    Work that would pass it raises OutOfMemoryError, and its arrays stay pending.
    """
    _core.set_memory_limit(bytes or 0, device)


def trim_memory(device: DeviceLike = None) -> None:
    """Give a device's cached memory back to its driver."""
    _core.trim_memory(device)
