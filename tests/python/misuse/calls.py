"""Making one call, and judging how it ended."""

import contextlib
import contextvars
import faulthandler
import inspect
import os
import pickle
import reprlib
import sys
from random import Random

import ferrule as fr

from . import sound
from .hostile import Planted, Scene, hostile_value

IS_TRACED = os.environ.get("FERRULE_TEST_TRACE") == "1"
MEMORY_LIMIT = 1 << 28
ORDINARY = (
    *(fr.Error, TypeError, ValueError, LookupError, AttributeError, ArithmeticError),
    *(MemoryError, RecursionError, BufferError, OSError, pickle.PickleError),
)
HANG_SECONDS = 100
# These must fail, or need another library's objects: test_opencl.py and test_cuda.py have those.
_NEVER_WORK = (
    *(":set", ":delete", ":pickle", ":copy", ":weakref", "__delitem__", "attr__", "DType.__init__"),
    *("cuda.", "opencl.", "__cuda_array_interface__", "__release_buffer__"),
)
_Kind = inspect.Parameter


def report(target, case, fault):
    print(f"fault: {target.name}, {case}: {fault}", flush=True)


def expect_progress():
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)


def can_work(target):
    is_made_by_library = target.name in ("Array", "Event")
    return not is_made_by_library and not any(part in target.name for part in _NEVER_WORK)


def _sound_value(target, name, random):
    makers = sound.SPECIAL.get((target.name, name))
    if name == "self":
        makers = sound.INSTANCES[target.owner]
    return random.choice(makers or sound.BY_NAME[name])()


def sound_arguments(target, random):
    """A list of [the parameter's name, whether to pass it by that, a value]."""
    arguments, has_skipped = [], False
    for p in target.parameters:
        if target.name == "Kernel.__call__" and p.kind is _Kind.VAR_POSITIONAL:
            arguments += [[p.name, False, value] for value in sound.kernel_arguments()]
        elif p.kind is _Kind.VAR_POSITIONAL:
            count = random.randrange(3)
            arguments += [
                [p.name, False, _sound_value(target, p.name, random)] for _ in range(count)
            ]
        elif p.kind is _Kind.VAR_KEYWORD or (p.default is not p.empty and random.random() < 0.6):
            has_skipped = True
        elif not (has_skipped and p.kind is _Kind.POSITIONAL_ONLY):
            is_named = has_skipped or p.kind is _Kind.KEYWORD_ONLY
            arguments.append([p.name, is_named, _sound_value(target, p.name, random)])
    return arguments


def bind(target, arguments):
    by_place = [value for _, is_named, value in arguments if not is_named]
    by_name = {name: value for name, is_named, value in arguments if is_named}
    return lambda: target.function(*by_place, **by_name)


def in_own_context(function, *arguments):
    """So that a stream that was entered, or a limit that was set, does not outlast the call."""
    try:
        return contextvars.Context().run(function, *arguments)
    finally:
        fr.set_memory_limit(MEMORY_LIMIT)


def call_soundly(target, seed, make=lambda call, arguments: call()):
    arguments = sound_arguments(target, Random(seed))
    _use(make(bind(target, arguments), arguments), None, False)


def sound_cases(target):
    """The seeds of calls that work. Without one, wrong calls may never pass the first check."""
    for attempt in range(300):
        seed = f"{target.name} {attempt}"
        with contextlib.suppress(*ORDINARY):
            in_own_context(call_soundly, target, seed)
            yield seed


def _describe(value):
    is_plain = type(value) in (bool, float, str, bytes, type(None))
    if isinstance(value, fr.Array):
        return f"{value.dtype.name}{value.shape}"
    if type(value) in (tuple, list) and not any(type(item) is list for item in value):
        return f"{type(value).__name__}({', '.join(map(_describe, value[:4]))})"
    if type(value) is int:
        return str(value) if value.bit_length() < 99 else "a huge int"
    return reprlib.repr(value) if is_plain else f"<{type(value).__name__}>"


def _use(result, scene, computes):
    if inspect.iscoroutine(result):
        result.close()
    elif type(result) is fr.Array and computes and not scene.is_vast and 0 < result.size < 10000:
        assert len(result.tobytes()) == result.nbytes


def _call(target, arguments, scene, computes):
    call = bind(target, arguments)
    scene.again = lambda: _use(call(), scene, False)
    try:
        result = call()
    finally:
        while scene.gates:
            scene.gates.pop().complete()
    _use(result, scene, computes)


def _misuse(target, scene, computes, shared):
    random = scene.random
    arguments = sound_arguments(target, random)
    for argument in arguments:
        if type(argument[2]) in shared and random.random() < 0.5:
            argument[2] = random.choice(shared[type(argument[2])])
    for argument in random.sample(arguments, min(len(arguments), random.choice([0, 1, 1, 1, 2]))):
        argument[2] = hostile_value(scene, argument[0])
    if random.random() < 0.03:
        arguments.insert(0, ["", False, hostile_value(scene, "stream")])
    scene.subjects += [value for _, _, value in arguments]
    if IS_TRACED:
        texts = (f"{name}={_describe(value)}" for name, _, value in arguments)
        print(f"{target.name}({', '.join(texts)})", file=sys.stderr, flush=True)
    if not (scene.is_vast and target.name == "Array.__contains__"):
        _call(target, arguments, scene, computes)


def misuse(target, random, computes, shared):
    """Makes a wrong call. Gives what was wrong with its end, or None."""
    scene = Scene(random)
    try:
        in_own_context(_misuse, target, scene, computes, shared)
    except Planted:
        return None
    except Exception as error:
        if not isinstance(error, ORDINARY):
            return f"{type(error).__name__}: {error}"
        if isinstance(error, fr.Error) and "is stale" in str(error):
            return f"a released handle was used: {error}"
    finally:
        scene.again = None
        scene.subjects.clear()
    return "an exception like KeyboardInterrupt was lost" if scene.has_planted else None
