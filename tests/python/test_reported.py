"""Kinds of wrong answer that users have reported against other array libraries."""

import functools
import math
import operator

import numpy as np
import pytest
from support import INTEGERS, IS_CPU, IS_FULL, assert_same, cpu_or_full, full_only

import ferrule as fr


def some(*cases):
    """Where each needs kernels of its own, the first stands for the rest."""
    return cases if IS_CPU or IS_FULL else cases[:1]


@pytest.mark.parametrize("reads", some("each term", "nothing"))
def test_a_running_total_does_not_keep_its_terms(reads):
    size, terms = (1 << 21 if IS_FULL else 1 << 15), 200
    fr.trim_memory()
    # Pending work may keep a share of the whole limit, other tests' arrays included.
    fr.set_memory_limit(2 * fr.stats()["bytes_in_use"] + 32 * 4 * size)
    try:
        total = fr.asarray(np.zeros(size, np.int32))
        for step in range(terms):
            term = fr.asarray(np.full(size, step, np.int32))
            if reads == "each term":
                assert int(term[-1]) == step
            total = total + term
        assert_same(total, np.full(size, sum(range(terms)), np.int32))
    finally:
        fr.set_memory_limit(None)


@cpu_or_full
@pytest.mark.parametrize(
    "link",
    [lambda x: x[::-1], lambda x: x + x, lambda x: x - x[:1], lambda x: x.cumsum(dtype=x.dtype)],
    ids=["view", "shared", "broadcast", "scan"],
)
def test_deep_chains_of_any_link(link):
    """test_survival.py has the longest, of sums."""
    got, want = fr.asarray([1, 2, 3]), np.array([1, 2, 3])
    for _ in range(2500):
        got, want = link(got) + 1, link(want) + 1
    assert_same(got, want)


def balanced_sum(items):
    middle = len(items) // 2
    return balanced_sum(items[:middle]) + balanced_sum(items[middle:]) if middle else items[0]


@pytest.mark.parametrize(
    "join",
    [
        pytest.param(lambda xp, items: functools.reduce(operator.add, items), id="chain"),
        pytest.param(lambda xp, items: balanced_sum(items), id="tree", marks=cpu_or_full),
        pytest.param(lambda xp, items: xp.concat(items), id="concat", marks=cpu_or_full),
        pytest.param(lambda xp, items: xp.stack(items).sum(0), id="stack", marks=cpu_or_full),
    ],
)
def test_two_thousand_strided_inputs_in_one_expression(join):
    rows = np.arange(2000 * 6).reshape(2000, 6) ** 2
    got = join(fr, [fr.asarray(row)[::3] for row in rows])
    assert_same(got, join(np, [row[::3] for row in rows]))


@pytest.mark.parametrize("length", some(5003, 3, 300_007))
def test_extremes_agree_on_the_first_nan(length):
    values = np.tile(np.linspace(-9, 9, length, dtype=np.float32), (4, 1))
    for row, places in zip(values, ([0], [-1], [length // 2, -1], []), strict=True):
        row[places] = np.nan
    x, names = fr.asarray(values), ("max", "min", "argmax", "argmin")
    results = [getattr(fr, name)(x, axis=1) for name in names]
    fr.eval(results)
    for name, got in zip(names, results, strict=True):
        assert_same(got, getattr(np, name)(values, axis=1))


@pytest.mark.parametrize("dtype", some("uint8", *(name for name in INTEGERS if name != "uint8")))
def test_integers_wrap_at_every_step(dtype):
    def steps(xp, top):
        over = top + 3
        return [over // 2, over > top, xp.astype(over, xp.int64), (top * top) >> 1, -over % 5]

    limit = np.iinfo(dtype).max
    data, constant = fr.asarray([limit] * 2, dtype=dtype), fr.full(2, limit, dtype=dtype)
    results = steps(fr, data) + steps(fr, constant)
    fr.eval(results)
    for got, want in zip(results, steps(np, np.full(2, limit, dtype)) * 2, strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("dtype", some("int32", "int8", "int64"))
def test_integer_division_never_traps(dtype):
    least = int(np.iinfo(dtype).min)
    x = fr.asarray([-9, 7, 0, least, least], dtype=dtype)
    y = fr.asarray([4, 0, 0, -1, 0], dtype=dtype)
    results = [*divmod(x, y), *divmod(x, 0), x // -1]
    fr.eval(results)
    assert [one.tolist() for one in results] == [
        [-3, 0, 0, least, 0],
        [3, 0, 0, 0, 0],
        [0] * 5,
        [0] * 5,
        [9, -7, 0, least, least],
    ]


@pytest.mark.parametrize(
    "key", some(np.s_[::-1, ::-1], np.s_[:, ::-1], np.s_[-2::-2, 30:1:-3], np.s_[2, ::-1]), ids=str
)
def test_backward_views_fuse_and_are_written(key):
    values = np.arange(5 * 36, dtype=np.float32).reshape(5, 36)
    x, target, want = fr.asarray(values), fr.zeros((5, 36)), np.zeros_like(values)
    target[key] = x[key] * x[key] - 2
    want[key] = values[key] * values[key] - 2
    assert_same(x[key] * 2 + 1, values[key] * 2 + 1)
    assert_same(target, want)


@pytest.mark.parametrize("shape", some((2, 0, 5), (0, 3, 5), (2, 3, 0), (0, 0, 0)), ids=str)
def test_empty_operands_give_identities(shape):
    def results(xp):
        rows, inner, columns = shape
        a, b = xp.ones((rows, inner), dtype=xp.float32), xp.ones((inner, columns), dtype=xp.float32)
        flat = xp.reshape(a, (-1,))
        return [a @ b - 1.5, flat @ flat, xp.sum(a + 1, axis=1), xp.prod(b, axis=0), xp.all(a < 0)]

    ours = results(fr)
    fr.eval(ours)
    for got, want in zip(ours, results(np), strict=True):
        assert_same(got, np.asarray(want))


def test_positions_past_2_to_the_31_need_no_memory():
    row = np.arange(50_000)
    square = fr.broadcast_to(fr.asarray(row), (100_000, 50_000))
    assert square.size == 5 * 10**9
    for start in (2**31 - 2, 2**32 - 2):
        got = square.reshape(-1)[start : start + 4]
        assert_same(got, np.arange(start, start + 4) % 50_000)


@full_only
def test_a_sum_of_over_2_to_the_31_elements():
    x = fr.broadcast_to(fr.asarray(np.ones(46_400, np.uint32)), (46_400, 46_400))
    assert int(fr.sum(x, dtype=fr.uint32)) == x.size > 2**31


@full_only
def test_an_array_of_over_2_to_the_31_stored_elements():
    size = 2**31 + 64
    if fr.Device().info()["max_allocation_bytes"] < size:
        pytest.skip("the device allocates less at once")
    x = fr.astype(fr.arange(size), fr.uint8)
    fr.eval(x)
    assert x[-66:].tolist() == [254, 255, *range(64)]
    del x
    fr.trim_memory()


@pytest.mark.parametrize(
    ("dtype", "summed", "averaged"),
    some(("float32", 3 << 23, 3 << 23), ("float16", 6000, 90_000), ("bfloat16", 768, 90_000)),
)
def test_a_total_does_not_stall_at_its_types_precision(dtype, summed, averaged):
    ones = fr.broadcast_to(fr.asarray([1], dtype=dtype), (max(summed, averaged),))
    total, mean = fr.sum(ones[:summed]), fr.mean(ones[:averaged])
    fr.eval(total, mean)
    assert (float(total), float(mean)) == (summed, 1)


@pytest.mark.skipif(not fr.Device().info()["has_float64"], reason="the device has no float64")
def test_a_python_float_keeps_its_bits_beside_float64():
    x = fr.asarray([3.0], dtype=fr.float64)
    for number in (0.1, math.pi * 2**-45, 1e250, 5e-300, 2**53 - 1):
        results = [x * number, number - x, fr.full_like(x, number), fr.where(x < 0, x, number)]
        fr.eval(results)
        assert [one.item() for one in results] == [3.0 * number, number - 3.0, number, number]


def test_kernels_of_one_name_each_run_their_own_code():
    source = "kernel void same(global int *x) { x[0] = NUMBER; }"
    kernels = [fr.Kernel(source.replace("NUMBER", str(number))) for number in (1, 2)]
    x = fr.asarray([0], dtype=fr.int32)
    assert [kernel(x, grid=1)[0].item() for kernel in kernels * 2] == [1, 2, 1, 2]
