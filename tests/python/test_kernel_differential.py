"""Random kernels give the same bits through Ferrule as when PoCL compiles them itself."""

import numpy as np
import plain_opencl
import pytest
from random_kernels import random_launch
from support import DEVICE, IS_CPU, IS_FULL

import ferrule as fr

# Seeds and lengths. Compilers take most of the time, and all but the CPU need two more builds.
CASES = [(0, 16), (1, 12)] if IS_CPU else [(2, 4)]
if IS_FULL:
    CASES += [(seed, 8) for seed in range(100, 140 if IS_CPU else 112)]


@pytest.fixture(scope="module")
def pocl():
    try:
        device = plain_opencl.find_platform_device("Portable Computing Language")
    except (OSError, LookupError):
        pytest.skip("needs PoCL")
    context = plain_opencl.Context(device)
    queue = plain_opencl.Queue(context)
    yield queue
    queue.release()
    context.release()


def through_pocl(queue, launch):
    options = " ".join(f"-D{name}={value}" for name, value in launch.defines.items())
    arrays = queue.run(
        launch.source, f"-w -cl-std=CL1.2 {options}", launch.arguments, launch.grid, launch.group
    )
    return arrays[-3:]


def through_ferrule(launch, checked):
    kernel = fr.Kernel(launch.source, "test", defines=launch.defines, checked=checked)
    arguments = [fr.asarray(a) if a.ndim else a.item() for a in launch.arguments]
    return [np.asarray(x) for x in kernel(*arguments, grid=launch.grid, group=launch.group)]


@pytest.mark.parametrize(("seed", "length"), CASES)
def test_a_random_kernel_agrees_with_pocl(pocl, seed, length):
    launch = random_launch(seed, length, has_double=DEVICE.info()["has_float64"])
    # Shown only after a failure.
    print(f"seed {seed}, grid {launch.grid}, group {launch.group}, {launch.defines}")
    print(launch.source)
    expected = through_pocl(pocl, launch)
    assert expected[0].any()
    for checked in (True, False):
        for got, want in zip(through_ferrule(launch, checked), expected, strict=True):
            np.testing.assert_array_equal(got, want, err_msg=f"seed {seed}, checked={checked}")


def test_rounding_a_huge_constant():
    """PoCL's own rint makes nonsense of these."""
    source = "kernel void f(global float *x) { x[0] = rint(-5.9e18f); x[1] = rint(x[1]); }"
    (x,) = fr.Kernel(source, "f")(fr.asarray(np.float32([0, 8388607.5])), grid=(1,), group=(1,))
    np.testing.assert_array_equal(np.asarray(x), np.float32([-5.9e18, 8388608]))
