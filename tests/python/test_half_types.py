"""A GPU has its own instructions for the half types. They must round as float32 arithmetic does."""

import numpy as np
import pytest
from support import IS_CPU, IS_FULL, cpu_or_normal

import ferrule as fr

pytestmark = cpu_or_normal

HALVES = pytest.mark.parametrize("dtype", [fr.float16, fr.bfloat16], ids=str)


def every_value(dtype):
    bits = np.arange(2**16, dtype=np.uint32)
    if dtype == fr.float16:
        return fr.asarray(bits.astype(np.uint16).view(np.float16))
    return fr.astype(fr.asarray((bits << 16).view(np.float32)), dtype)


def wide(x):
    return fr.astype(x, fr.float32)


@HALVES
def test_arithmetic_is_correctly_rounded(dtype):
    values = every_value(dtype)
    x, y = values[:, None], values[:: 1 if IS_FULL and not IS_CPU else 1021]
    wrong = []
    for function in fr.add, fr.subtract, fr.multiply, fr.divide, lambda a, _: fr.sqrt(a):
        got, want = function(x, y), fr.astype(function(wide(x), wide(y)), dtype)
        is_same = (got == want) & (fr.signbit(got) == fr.signbit(want))
        wrong.append(fr.count_nonzero(~fr.where(fr.isnan(want), fr.isnan(got), is_same)))
    fr.eval(*wrong)
    assert [int(count) for count in wrong] == [0] * len(wrong)


@HALVES
@pytest.mark.parametrize("name", ["exp", "log", "tanh"])
def test_functions_are_within_two_thirds_of_a_unit(dtype, name):
    values = every_value(dtype)
    x, got = (
        np.from_dlpack(wide(a).to_device(fr.Device("cpu")))
        for a in (values, getattr(fr, name)(values))
    )
    info = fr.finfo(dtype)
    with np.errstate(all="ignore"):
        want = getattr(np, name)(x.astype(np.float64))
        unit = info.eps * 2 ** np.floor(np.log2(np.maximum(abs(want), info.smallest_normal)))
        overflows = abs(want) >= info.max + unit / 2
        is_right = np.where(
            overflows, got == np.copysign(np.inf, want), abs(got - want) <= unit * 2 / 3
        )
    assert np.array_equal(np.isnan(got), np.isnan(want))
    assert x[~is_right & ~np.isnan(want)].tolist() == []
