"""Checks many expressions of the kernel language against NumPy, in one kernel."""

from typing import NamedTuple

import numpy as np
import pytest
from support import DEVICE, FLOATS, INTEGERS, cpu_or_full

import ferrule as fr

NAMES = ["char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "float", "double"]
C_NAMES = dict(zip(INTEGERS + FLOATS, NAMES, strict=True))
HAS_FLOAT64 = DEVICE.info()["has_float64"]
needs_float64 = pytest.mark.skipif(not HAS_FLOAT64, reason="needs float64")


def each_dtype(dtypes, everywhere=()):
    """Parametrizes a test. Devices that compile try only `everywhere`, short of the full level."""

    def marks(dtype):
        return [cpu_or_full] * (dtype not in everywhere) + [needs_float64] * (dtype == "float64")

    return pytest.mark.parametrize("dtype", [pytest.param(d, marks=marks(d)) for d in dtypes])


class Case(NamedTuple):
    """`want` has a row for each item. With `ulps`, it is more exact than the result's `dtype`."""

    expression: str
    want: np.ndarray
    dtype: object = None
    ulps: float = 0


def launch(source, *arguments, grid, group=None):
    results = fr.Kernel(source)(*arguments, grid=grid, group=group)
    return [np.asarray(result) for result in results]


def type_name(dtype, shape):
    return C_NAMES[np.dtype(dtype).name] + (str(shape[1]) if len(shape) > 1 else "")


@np.errstate(all="ignore")
def wrong_places(got, want, ulps):
    if got.dtype.kind != "f":
        return got != want
    rounded = want.astype(got.dtype)
    is_same = (got == rounded) & (np.signbit(got) == np.signbit(rounded))
    is_same |= np.isnan(got) & np.isnan(rounded)
    below_greatest = np.nextafter(np.finfo(got.dtype).max, got.dtype.type(0))
    ulp = np.spacing(np.minimum(np.abs(rounded), below_greatest)).astype(want.dtype)
    is_close = (np.abs(got - want) <= ulps * ulp) & (want != 0) & (ulps > 0)
    return ~(is_same | is_close)


def check(cases, prelude="", group=None, **inputs):
    """Each input is a variable, a vector if it has two axes. `i` is the item's number."""
    count = len(next(iter(inputs.values())))
    cases = [Case(*case) for case in cases]
    parameters, lines, layout, size = [], [], [], 0
    for name, values in inputs.items():
        c_type = type_name(values.dtype, values.shape)
        parameters.append(f"global const {c_type} *all_{name}")
        lines.append(f"{c_type} {name} = all_{name}[i];")
    lines.append(prelude)
    for case in cases:
        dtype, shape = np.dtype(case.dtype or case.want.dtype), case.want.shape
        c_type = type_name(dtype, shape)
        lines.append(f"((global {c_type} *)(out + {size}))[i] = {case.expression};")
        padded = (count, 4) if shape[1:] == (3,) else shape
        layout.append((padded, dtype, size))
        size += -(-int(np.prod(padded)) * dtype.itemsize // 128) * 128
    body = "\n".join(lines)
    source = f"""kernel void cases(global uchar *out, {", ".join(parameters)}) {{
        int i = get_global_id(0);
        {body}
    }}"""
    (out,) = launch(source, np.zeros(size, np.uint8), *inputs.values(), grid=count, group=group)

    faults = []
    for case, (padded, dtype, offset) in zip(cases, layout, strict=True):
        got = np.ndarray(padded, dtype, out, offset)[tuple(map(slice, case.want.shape))]
        wrong = np.argwhere(wrong_places(got, case.want, case.ulps))
        if len(wrong):
            i = wrong[0][0]
            given = ", ".join(f"{name} = {values[i]!r}" for name, values in inputs.items())
            faults.append(
                f"{case.expression} is wrong {len(wrong)} times: "
                f"{got[i]!r}, not {case.want[i]!r}, for {given}"
            )
    assert not faults, "\n".join(faults)


def combinations(*values):
    """An array for each of `values`, which together hold every combination."""
    return [axis.ravel() for axis in np.meshgrid(*values)]


def edge_integers(dtype, extra=6):
    info = np.iinfo(dtype)
    edges = [0, 1, 2, 7, info.max, info.max - 1, info.max // 2, info.max // 2 + 1]
    edges += [info.min, info.min + 1, -1, -2] if info.min else [2 ** (info.bits // 2)]
    drawn = np.random.default_rng(1).integers(info.min, info.max, extra, dtype)
    return np.concatenate([np.array(edges, dtype), drawn])


def edge_floats(dtype):
    info = np.finfo(dtype)
    whole = 2.0**info.nmant
    sizes = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, 1e-20, 0.25, 0.5 - info.eps / 4]
    sizes += [0.5, 1 - info.epsneg, 1, 1 + info.eps, 1.5, 2, 2.5, 3, 3.7, 100.5, 1000]
    sizes += [whole - 0.5, whole + 1, 2 * whole, 1e30, info.max, np.inf]
    sizes = np.array(sizes, dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


def drawn_floats(dtype, count, seed):
    """A third are near 0, a third of moderate size, and a third of any."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    reach = rng.choice([1, 8, info.maxexp - 1], count)
    return (rng.uniform(-1, 1, count) * 2.0 ** (rng.uniform(-1, 1, count) * reach)).astype(dtype)
