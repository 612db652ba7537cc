"""Everything that can be called: found by looking, so that a new name is misused at once."""

import asyncio
import copy
import inspect
import operator
import pickle
import weakref
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import ferrule as fr

MODULES = (fr, fr.linalg, fr.fft, fr.random, fr.nn, fr.distributed, fr.cuda, fr.opencl)
_IS_BASE_TYPE = 1 << 10
Info = type(fr.__array_namespace_info__())
_ONLY_SELF = inspect.signature(lambda self, /: None)


class Target(NamedTuple):
    name: str
    function: Callable[..., object]
    parameters: tuple[inspect.Parameter, ...]
    owner: type | None = None  # The type of the parameter `self`.


def _target(name, function, owner=None):
    try:
        signature = inspect.signature(function)
    except ValueError:
        signature = _ONLY_SELF
    return Target(name, function, tuple(signature.parameters.values()), owner)


def _is_own(name):
    """Whether a member is public, or takes part in a protocol."""
    is_special = name.startswith("__") and name not in ("__new__", "__dict__", "__weakref__")
    return is_special or not name.startswith("_")


def _accessors(name):
    yield "get", lambda self: getattr(self, name)
    yield "set", lambda self, value: setattr(self, name, value)
    yield "delete", lambda self: delattr(self, name)


def _bare(kind):
    """Instances whose __init__ has not run, where Python allows that."""
    subclass = type("Derived", (kind,), {}) if kind.__flags__ & _IS_BASE_TYPE else kind
    for maker, made in ((kind, kind), (object, kind), (kind, subclass), (object, subclass)):
        try:
            yield maker.__new__(made)
        except TypeError:
            continue


def _members(kind):
    for name, member in vars(kind).items():
        if not _is_own(name):
            continue
        if callable(member):
            yield _target(f"{kind.__name__}.{name}", member, kind)
        elif hasattr(member, "__get__"):
            for verb, access in _accessors(name):
                yield _target(f"{kind.__name__}.{name}:{verb}", access, kind)
    protocols = {
        "pickle": lambda self: pickle.loads(pickle.dumps(self)),
        "copy": lambda self: (copy.copy(self), copy.deepcopy(self)),
        "weakref": lambda self: weakref.ref(self, id),
    }
    for verb, use in protocols.items():
        yield _target(f"{kind.__name__}:{verb}", use, kind)


def _update(self, value):
    self += value
    return self, [value]


async def _awaited(awaitable):
    return await awaitable


def _dispatch(event, callback):
    with fr.Port() as port:
        port.watch(event, callback)
        port.dispatch()


def _call_again(x, value):
    compiled = fr.compile(_update)
    return [compiled(x, one) for one in (1, value, 1, value)]


# What takes more than one call, or a caller that is not Python's syntax.
_SEQUENCES = {
    "compile:call": lambda x, value: fr.compile(_update)(x, value),
    "compile:call again": _call_again,
    "compile:result": lambda obj: fr.compile(lambda: obj)(),
    "ready:await": lambda arrays: asyncio.run(fr.ready(arrays)),
    "Event:await": lambda event: asyncio.run(_awaited(event)),
    "Port:callback": _dispatch,
    "Array:numpy": lambda x: np.asarray(fr.asarray(x)),
    "Array:iterate": lambda x: next(iter(x), None),
    "Array:index": lambda x, value: operator.index(x) + value,
    "PinnedBuffer:view": lambda nbytes: memoryview(fr.PinnedBuffer(nbytes))[:1],
}


def _raising(kind):
    return lambda reason: fr.UserEvent().fail(kind(reason))


def public_types():
    found = (getattr(module, name) for module in MODULES for name in module.__all__)
    kinds = [one for one in found if isinstance(one, type)]
    return [kind for kind in kinds if not issubclass(kind, (Exception, tuple))] + [Info]


def uninitialised():
    # A new UserEvent is whole, and a wait for it would rightly last for ever.
    return [one for kind in public_types() if kind is not fr.UserEvent for one in _bare(kind)]


def find_targets():
    targets = [_target(name, function) for name, function in _SEQUENCES.items()]
    for module in MODULES:
        prefix = module.__name__.removeprefix("ferrule").lstrip(".")
        for name in module.__all__:
            member = getattr(module, name)
            if isinstance(member, type) and issubclass(member, Exception):
                member = _raising(member)
            if callable(member):
                targets.append(_target(f"{prefix}.{name}".lstrip("."), member))
    return targets + [target for kind in public_types() for target in _members(kind)]
