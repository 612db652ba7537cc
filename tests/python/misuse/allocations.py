"""Each of Python's allocations in a sound call fails in turn: alone, and with those that follow."""

import contextlib
import importlib
import io
import itertools
from types import SimpleNamespace

import numpy as np

from . import calls

# NumPy and CPython's ContextVar.set crash without memory, so no call here may reach them.
_LEFT_OUT = (":await", ":numpy", "__array__", "Stream.__enter__", "Stream.__exit__")
# Not for ever, since CPython then tries for ever to enter an exception's handler.
_LONG_SHORTAGE = 50
_NEVER_TRACING = SimpleNamespace(get=bool, set=bool, reset=bool)


def _gives_up(target, seed, first, stop):
    """Whether the call does, when the allocations from `first` to `stop` fail."""
    import _testcapi

    def starve(call, arguments):
        if any(isinstance(value, np.ndarray) for _, _, value in arguments):
            return None
        try:
            _testcapi.set_nomemory(first, stop)
            return call()
        finally:
            _testcapi.remove_mem_hooks()

    # Python complains there of each generator that it has no memory to close.
    with contextlib.redirect_stderr(io.StringIO()) as complaints:
        try:
            calls.in_own_context(calls.call_soundly, target, seed, starve)
            error = None
        except Exception as caught:
            error = repr(caught)
            if not isinstance(caught, MemoryError):
                calls.report(target, f"allocation {first}", error)
    if "SystemError" in complaints.getvalue():
        calls.report(target, f"allocation {first}", complaints.getvalue())
    return error is not None


def allocations(targets, rounds):
    importlib.import_module("ferrule._compile")._is_tracing = _NEVER_TRACING
    count = 0
    for target in filter(calls.can_work, targets):
        if any(part in target.name for part in _LEFT_OUT):
            continue
        calls.expect_progress()
        for seed in itertools.islice(calls.sound_cases(target), rounds):
            nth = 0
            while _gives_up(target, seed, nth, nth + _LONG_SHORTAGE):
                _gives_up(target, seed, nth, nth + 1)
                nth += 1
            count += 2 * nth
    return count
