"""What the tests share. They run on the device that FERRULE_DEVICE names."""

import inspect
import os
import re
import subprocess
import sys
import textwrap
import time

import array_api_strict
import numpy as np
import pytest

import ferrule as fr

DEVICE = fr.Device()
IS_CPU = DEVICE.name == "cpu"
IS_CUDA = DEVICE.name.startswith("cuda")
IS_OPENCL = DEVICE.name.startswith("opencl")
IS_FULL = os.environ.get("FERRULE_TEST_LEVEL") == "full"

IS_SANITIZED = "libasan" in os.environ.get("LD_PRELOAD", "")

full_only = pytest.mark.skipif(not IS_FULL, reason="needs FERRULE_TEST_LEVEL=full")
# For what costs kernels to compile, and that other tests cover well enough on the other devices.
cpu_or_full = pytest.mark.skipif(not (IS_CPU or IS_FULL), reason="needs FERRULE_TEST_LEVEL=full")
# For whole files that cost many. CI's `opencl` stage and the GPU's check ask for the normal level.
cpu_or_normal = pytest.mark.skipif(
    not (IS_CPU or IS_FULL or os.environ.get("FERRULE_TEST_LEVEL") == "normal"),
    reason="needs FERRULE_TEST_LEVEL=normal",
)

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEXES
DTYPES = ["bool", *NUMBERS]


def examples(cpu=25, compiled=2):
    """How many examples to draw. On a device that compiles, nearly each needs a new kernel."""
    return (cpu if IS_CPU else compiled) * (8 if IS_FULL else 1)


def strict(value):
    """A NumPy array as array_api_strict's; anything else as it is."""
    return array_api_strict.asarray(value) if isinstance(value, np.ndarray) else value


def to_numpy(x):
    return np.from_dlpack(x) if type(x).__module__.startswith("array_api_strict") else np.asarray(x)


def assert_same(got, want, rtol=0.0, atol=0.0):
    """That a Ferrule array has the type, shape and values of NumPy's or array_api_strict's."""
    assert isinstance(got, fr.Array), type(got)
    want = to_numpy(want)
    assert (got.dtype.name, got.shape) == (want.dtype.name, want.shape)
    if rtol or atol:
        np.testing.assert_allclose(np.asarray(got), want, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(np.asarray(got), want)


def run_interpreter(*arguments, folder=None, **environment):
    """The output of a new interpreter, which must succeed and complain of nothing."""
    # From 3.12 on, Python warns of every fork in a process that has threads.
    done = subprocess.run(
        [sys.executable, "-W", "ignore:This process:DeprecationWarning", *arguments],
        env={**os.environ, **environment},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    complaints = re.sub(r".*AddressSanitizer failed to allocate.*\n", "", done.stderr)
    assert (done.returncode, complaints) == (0, ""), f"status {done.returncode}: {complaints}"
    return done.stdout


def run_python(source, **environment):
    return run_interpreter("-c", textwrap.dedent(source), **environment)


def run_apart(function, *arguments, **environment):
    """Calls a function in a new interpreter, where its only global is `fr`. Gives the output."""
    call = f"{function.__name__}(*{arguments!r})"
    source = textwrap.dedent(inspect.getsource(function))
    return run_python(f"import ferrule as fr\n{source}\n{call}", **environment)


def slow_sum(rows):
    """The number 4096 * rows, the slow way."""
    angles = fr.arange(rows, dtype=fr.float32)[:, None] + fr.arange(4096, dtype=fr.float32)
    return fr.sum(fr.astype(fr.sin(angles) < 2, fr.int64))


def failing_late():
    """A pending array whose IndexError shows only when it runs."""
    return fr.take(fr.asarray([1, 2]), fr.asarray([5]))


def eventually(condition):
    """Whether it comes to hold, with no call of Ferrule's but those that it makes."""
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


def assert_like_standard(function, *arguments, rtol=0.0, atol=0.0):
    """That function(namespace, *arguments) is the same in Ferrule as in array_api_strict."""
    ours = [fr.asarray(value) if isinstance(value, np.ndarray) else value for value in arguments]
    with np.errstate(all="ignore"):
        want = function(array_api_strict, *map(strict, arguments))
    assert_same(function(fr, *ours), want, rtol, atol)
