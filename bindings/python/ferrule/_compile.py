"""compile: tracing, and the cache of traces. Calls that find one stay in src/compile.c."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Mapping, MutableSequence, MutableSet
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from . import _core, _tracing
from ._core import Array, Device
from ._errors import DTypeError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Arguments = tuple[tuple[Any, ...], dict[str, Any]]

_MOST_TRACES = 64
_CONTAINERS = "the containers that it looks into are tuples, named tuples, lists and dicts"


class _Trace(NamedTuple):
    """How f ran for one kind of arguments. src/compile.c reads the fields by position."""

    function: object  # First, so that comparing two traces goes no further.
    layout: bytes
    constants: tuple[object, ...]
    # For a constant that is compared by identity; `constants` then only watches or keeps it.
    addresses: tuple[int | None, ...]
    entered_address: int  # Of the entered stream's Device, or of None.
    result_layout: bytes
    result_constants: tuple[object, ...]
    # Watches on the adopted devices that it uses, which it would otherwise keep attached.
    attachments: tuple[object, ...]


class _Traces(list[_Trace]):
    """The one that was used last comes first."""


def _check_constants(constants: tuple[object, ...], role: str) -> None:
    """Refuse data, which would be frozen at its first value without a word."""
    for constant in constants:
        kind = type(constant)
        if hasattr(kind, "__dlpack__"):
            raise DTypeError(f"compile: {role} is a {kind.__name__}; convert it with asarray")
        if isinstance(constant, (Mapping, MutableSequence, MutableSet, tuple)):
            raise DTypeError(f"compile: {role} is a {kind.__name__}; {_CONTAINERS}")


def _check_results(results: tuple[object, ...], arguments: tuple[object, ...]) -> None:
    _check_constants(results, "a result")
    for result in results:
        attributes = getattr(result, "__dict__", {}).values()
        if any(isinstance(a, Array) for a in attributes) and id(result) not in map(id, arguments):
            raise DTypeError(
                f"compile: a result is a {type(result).__name__} that holds arrays; {_CONTAINERS}"
            )


def _is_value(constant: object) -> bool:
    if type(constant).__eq__ is object.__eq__:
        return False
    try:
        hash(constant.__reduce__() if isinstance(constant, slice) else constant)
    except TypeError:
        return False
    return True


def _watched(constant: object, traces: _Traces) -> object:
    """A weak reference that drops its trace when the constant goes; else the constant itself."""
    owner = weakref.ref(traces)

    def drop_trace(reference: object) -> None:
        # Other threads may change the list meanwhile, so no position in it can be trusted.
        living = owner() or _Traces()
        for trace in living.copy():
            if any(kept is reference for kept in trace.constants + trace.attachments):
                with contextlib.suppress(ValueError):
                    living.remove(trace)

    try:
        return weakref.ref(constant, drop_trace)
    except TypeError:
        return constant


def _record(
    f: Callable[..., object],
    layout: bytes,
    arrays: tuple[Array, ...],
    constants: tuple[object, ...],
) -> tuple[object, Device | None, bytes, tuple[object, ...]]:
    """Run f on placeholders. Gives the function, its device, the result's layout and constants."""
    inputs = _tracing.placeholders(arrays)
    names = tuple(_tracing.names_for(inputs))
    first_values = list(map(_core.value_id, names))
    args, kwargs = _core.unflatten(layout, names, constants)
    result = f(*args, **kwargs)
    result_layout, results, result_constants = _core.flatten(result, names)
    _check_results(result_constants, constants)
    updated = tuple(_core.value_id(x) != old for x, old in zip(names, first_values, strict=True))
    outputs = [*results[len(names) :], *(x for x, u in zip(names, updated, strict=True) if u)]
    device = results[0].device if results else None
    return _core.function(inputs, outputs, updated), device, result_layout, result_constants


def compile(f: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]:
    """A function that gives what f does, without running f's Python again.

    f runs once for each combination of shapes, types, devices and other arguments, on placeholders
    whose values cannot be read. Later calls only launch its kernels. Arguments and results may be
    nested tuples, lists and dicts. Whatever else f uses is fixed at its value during that run.

    `x[i] = v` or `x += v` on an argument updates the caller's array, as it does without compile.
    """
    _tracing.check_callable("compile", f)
    traces = _Traces()
    call, current = _core.call_compiled, _tracing.current

    def trace_and_run(arguments: _Arguments, entered_device: Device | None) -> object:
        layout, arrays, constants = _core.flatten(arguments, ())
        _check_constants(constants, "an argument")
        addresses = tuple(None if _is_value(c) else id(c) for c in constants)
        kept = (_watched(c, traces) if a else c for c, a in zip(constants, addresses, strict=True))
        function, device, result_layout, result_constants = _record(f, layout, arrays, constants)
        attachments = (d._attachment for d in (device, entered_device) if d is not None)
        trace = _Trace(
            function,
            layout,
            tuple(kept),
            addresses,
            id(entered_device),
            result_layout,
            result_constants,
            tuple(_watched(a, traces) for a in attachments if a is not None),
        )
        traces.insert(0, trace)
        del traces[_MOST_TRACES:]
        return _core.run_trace(trace, arrays)

    @functools.wraps(f)
    def compiled(*args: Any, **kwargs: Any) -> Any:
        if current.order:
            # Its traces have no custom derivatives, nor the arrays that it may now capture.
            return f(*args, **kwargs)
        return call(traces, trace_and_run, (args, kwargs))

    return cast("Callable[_Parameters, _Result]", compiled)
