"""Arguments that are wrong, or that do harm while they are being read."""

import collections
import ctypes
import gc
import itertools
import mmap
import pathlib

import numpy as np

import ferrule as fr

from . import sound, targets

VAST = 1 << 50  # No address space holds so many bytes, however freely the system lends.


class Planted(BaseException):
    """Like KeyboardInterrupt, it must reach the caller."""


class Scene:
    """One call's arguments, for the objects among them to work on."""

    def __init__(self, random):
        self.random, self.subjects, self.gates = random, [], []
        self.has_planted = self.is_vast = False
        self.again = None

    def meddle(self):
        """What a hook does, before it answers."""
        choice = self.random.random()
        if choice < 0.15:
            self.has_planted = True
            raise Planted
        if choice < 0.3:
            raise self.random.choice([TypeError, ValueError, AttributeError, OverflowError])
        if choice < 0.4 and self.again:
            again, self.again = self.again, None
            again()
        if choice < 0.8:
            self.spoil()

    def spoil(self):
        for subject in list(self.subjects):
            spoil(subject)
        gc.collect(0)
        fr.collect()


def spoil(subject):
    """Takes from an object whatever a careless callee may have borrowed."""
    try:
        if isinstance(subject, fr.Array):
            subject[...] = subject.copy()
        elif type(subject) in (list, dict, bytearray):
            subject.clear()
        elif type(subject) in (memoryview, fr.Lease):
            subject.release()
        elif type(subject) in (fr.Port, mmap.mmap):
            subject.close()
        elif type(subject) is fr.Stream:
            subject.__exit__()
    except (fr.Error, AttributeError, BufferError):
        pass


def _used_capsule():
    capsule = np.ones(2).__dlpack__()
    np.from_dlpack(_Producer(capsule))
    return capsule


class _Producer:
    def __init__(self, capsule):
        self.__dlpack__ = lambda **_: capsule
        self.__dlpack_device__ = lambda: (1, 0)


def _interface():
    return {"shape": (2,), "typestr": "<f4", "data": (0, False), "strides": (VAST,), "version": 3}


# What each hook may answer: the truth first, then lies.
_ANSWERS = {
    "__index__": sound.constants(1, 0, -1, 1 << 64, 1.5),
    "__float__": sound.constants(1.5, float("nan"), "a"),
    "__bool__": sound.constants(True, False, 2),
    "__len__": sound.constants(2, 0, 3, VAST, -1),
    "__iter__": [lambda: iter((1, 2)), lambda: iter([sound.vector()]), lambda: 5],
    "__eq__": sound.constants(True, False, NotImplemented),
    "__hash__": sound.constants(1, "a"),
    "__repr__": sound.constants("a", 5),
    "__fspath__": sound.constants("a.npy", b"\xff.npy", 5),
    "__call__": [sound.vector, lambda: None],
    "__buffer__": [lambda: memoryview(bytearray(16)), lambda: 5],
    "__array__": [lambda: np.ones(2), lambda: 5],
    "__dlpack__": [lambda: np.ones(2).__dlpack__(), _used_capsule, lambda: 5],
    "__dlpack_device__": sound.constants((1, 0), (2, 99), (99, 0), (1 << 70, 0), 5),
    "items": [lambda: [("a", sound.vector())], lambda: [(1, 2, 3)]],
    "item": sound.constants(1, "a"),
    "view": [lambda: np.ones(1, np.uint16), lambda: bytearray(1)],
}
_ATTRIBUTES = {
    "__array_interface__": [dict],
    "__cuda_array_interface__": [_interface, dict],
    "dtype": sound.constants("bfloat16", fr.float32),
    "name": sound.constants("float32", 5),
    "ndim": sound.constants(0, 1),
}
_GROUPS = [
    *[("__index__",)] * 3,
    *[("__len__", "__iter__")] * 3,
    ("__float__", "__bool__", "item", "ndim"),
    ("__eq__", "__hash__", "__repr__"),
    ("__fspath__", "__call__", "items", "name"),
    ("__buffer__", "__array__"),
    ("__array_interface__", "dtype", "view"),
    ("__dlpack__", "__dlpack_device__"),
    ("__cuda_array_interface__",),
]
_BASES = [object] * 6 + [int, float, str, list, tuple, dict, bytearray]


class Meddler:
    """The base of objects whose hooks meddle, and then answer truly or not."""

    def __del__(self):
        self.scene.spoil()


def _hook(answers):
    def hook(self, *_, **__):
        self.scene.meddle()
        random = self.scene.random
        return (answers[0] if random.random() < 0.6 else random.choice(answers))()

    return hook


def _meddling_type(base, group):
    hooks = {name: _hook(_ANSWERS[name]) for name in group if name in _ANSWERS}
    hooks |= {name: property(_hook(_ATTRIBUTES[name])) for name in group if name in _ATTRIBUTES}
    name = f"{base.__name__} with {', '.join(group)}"
    return type(name, (Meddler,) if base is object else (Meddler, base), hooks)


_MEDDLING_TYPES = [_meddling_type(base, group) for base in _BASES for group in _GROUPS]


def meddler(scene):
    made = scene.random.choice(_MEDDLING_TYPES)()
    made.scene = scene
    return made


def _nested(item, width, depth):
    for _ in range(depth):
        item = [item] * width
    return item


def _recursive():
    items = [sound.vector()]
    items += [items, {"a": items}]
    return items


def _ended(thing, end):
    getattr(thing, end)()
    return thing


def _failed():
    event = fr.UserEvent()
    event.fail("on purpose")
    return event


def _placeholder():
    escaped = []
    fr.compile(escaped.append)(sound.matrix())
    return escaped[0]


_Pair = collections.namedtuple("_Pair", "first second")

NO_NUMBERS = [
    *sound.constants(None, ..., NotImplemented, 1.5, float("nan"), float("inf"), 1j, object, len),
    *sound.constants("", "a", "\0", "\ud800", "%s%n" * 3000, "cpu:9", "opencl:-1", b"", b"\xff"),
    *sound.constants((), ((),), (None,), (1.5,), slice(0, 1, 0), slice("a"), pathlib.Path(".")),
    *(object, list, set, lambda: {1: 2}, lambda: [[1], [2, 3]], lambda: [1, [2]], _recursive),
    lambda: _nested(1, 1, 40),
    lambda: _nested(1, 1, 2000),
    lambda: _Pair(sound.vector(), 1),
    lambda: (item for item in (1, sound.vector())),
    lambda: _ended(memoryview(b"abcd"), "release"),
    lambda: _ended(mmap.mmap(-1, 16), "close"),
    lambda: _ended(fr.Port(), "close"),
    lambda: _ended(fr.Lease(sound.vector()), "release"),
    lambda: memoryview(bytearray(32))[::-2],
    lambda: (ctypes.c_int.__ctype_be__ * 2 * 0)(),
    lambda: (ctypes.c_void_p * 2)(),
    lambda: np.array([None]),
    lambda: np.zeros(2, "i1,f4"),
    lambda: np.zeros(2, "M8[s]"),
    lambda: np.zeros((2, 2), ">f4").T,
    lambda: np.zeros(17, np.uint8)[1:].view(np.float32),
    lambda: np.zeros((1,) * 40),
    lambda: _Producer(_used_capsule()),
    lambda: sound.vector().__dlpack__(),
    lambda: fr.zeros((0, 3)),
    lambda: fr.zeros((1,) * 32),
    lambda: fr.zeros((2, 2), dtype=fr.bfloat16),
    lambda: fr.asarray([[True, False]] * 2, device="cpu"),
    lambda: fr.asarray([-(1 << 63), (1 << 63) - 1]),
    lambda: fr.take(sound.matrix(), fr.asarray([0, 7]), axis=0),
    *(_placeholder, _failed),
    *(makers[0] for kind, makers in sound.INSTANCES.items() if kind is not fr.UserEvent),
]
NUMBERS = [
    *sound.constants(True, 0, -1, -3, 33, -(1 << 63), (1 << 63) - 1, 1 << 64, 10**5000),
    *sound.constants((0, 0), (-1, -1), (1,) * 33, (1 << 62, 1 << 62), (1 << 62, 0), range(VAST)),
    *(lambda: np.int64(-2), lambda: fr.asarray(-2), itertools.count),
]
# Trees of 2**60 leaves. Python itself could not print one, so they only stand in for arrays.
ENDLESS_LISTS = [
    lambda: _nested(1, 4, 30),
    lambda: _nested([], 4, 30),
    lambda: [[1], _nested(1, 4, 30)],
]
# Computing with these may rightly take for ever.
VAST_VALUES = [
    *sound.constants(VAST, (VAST,), (VAST // 4, 4), 1e300),
    lambda: fr.zeros(VAST),
    lambda: fr.zeros((VAST, 0)),
    lambda: fr.zeros((VAST // 4, 4)),
]


def _gate(scene):
    scene.gates.append(fr.UserEvent())
    return scene.gates[-1]


def hostile_value(scene, parameter):
    """A number for a native stream would be taken at its word, so those get none."""
    random = scene.random
    choice = random.random()
    if parameter in ("stream", "queue") or choice < 0.3:
        return random.choice(NO_NUMBERS)()
    if choice < 0.5:
        return random.choice(NUMBERS)()
    if choice < 0.6:
        scene.is_vast = True
        return random.choice(VAST_VALUES)()
    if choice < 0.63:
        return random.choice(targets.uninitialised())
    if choice < 0.65 and parameter == "after":
        return _gate(scene)
    if choice < 0.65 and parameter in ("obj", "x1", "x2", "arrays", "values", "key"):
        return random.choice(ENDLESS_LISTS)()
    if choice < 0.85:
        return meddler(scene)
    items = [random.choice(sound.OPERANDS)(), hostile_value(scene, parameter), sound.vector()]
    return random.choice([list, tuple, lambda items: dict(zip("abc", items, strict=True))])(items)
