"""What speed must not cost, counted in bytes."""

import contextlib
import gc
import re
import types

import numpy as np
import pytest

import ferrule as fr


def stored(*shape):
    x = fr.asarray(np.random.default_rng(1).random(shape, dtype=np.float32))
    fr.eval(x)
    return x


@contextlib.contextmanager
def peak():
    """Gives the most bytes that the block needed, over those in use before it."""
    gc.collect()
    fr.reset_peak_memory()
    before, seen = fr.stats()["bytes_in_use"], types.SimpleNamespace()
    yield seen
    seen.bytes = fr.stats()["bytes_peak"] - before


def assign(x, i, row):
    x[i] = row


def add(x, i, row):
    x[i] += row


def recur(x, i, row):
    x[i] = x[i - 1] * 0.5 + row


@pytest.mark.parametrize("update", [assign, add, recur])
@pytest.mark.parametrize("between", ["nothing", "evaluate", "read"])
def test_updating_a_row_does_not_copy_the_array(update, between):
    x, row = stored(512, 64), stored(64)
    expected, host_row = np.array(x.tolist(), np.float32), np.array(row.tolist(), np.float32)
    with peak() as needed:
        for i in range(1, 9):
            update(x, i, row)
            update(expected, i, host_row)
            if between == "evaluate":
                fr.eval(x)
            if between == "read":
                assert float(fr.max(x[i])) == expected[i].max()
        fr.eval(x)
    assert needed.bytes <= 8 * row.nbytes
    assert x.tolist() == expected.tolist()


def n_body(position, mass):
    d = position[None, :, :] - position[:, None, :]
    r2 = fr.sum(d * d, axis=-1) + 0.01
    return fr.sum(d * (mass / (r2 * fr.sqrt(r2)))[:, :, None], axis=1)


def nearest_centre(points, centres):
    d = points[:, None, :] - centres[None, :, :]
    return fr.min(fr.sum(d * d, axis=-1), axis=1)


@pytest.mark.parametrize(
    ("program", "shapes"),
    [(n_body, [(1500, 3), (1500,)]), (nearest_centre, [(5000, 16), (64, 16)])],
)
def test_pairwise_programs_need_less_than_twice_their_arrays(program, shapes):
    inputs = [stored(*shape) for shape in shapes]
    with peak() as needed:
        result = program(*inputs)
        fr.eval(result)
    given = sum(x.nbytes for x in inputs)
    assert given + needed.bytes < 2 * (given + result.nbytes)


@pytest.mark.parametrize("growth", [0, 4096, -4096])
def test_a_chain_of_stored_values_needs_two_at_a_time(growth):
    first, links = 1 << 17, 20
    x = stored(2, first)
    for _ in range(links):
        x = fr.concat([x, x], axis=1)[:, : x.shape[1] + growth]
        x = fr.cumulative_sum(x * 0.5, axis=0)
    total = fr.max(x)
    del x
    temporaries = re.findall(r"  temporary .*", fr.explain(total))
    assert len(temporaries) >= links
    assert all(re.search(r" = .+: \w+ \w+", line) for line in temporaries)
    with peak() as needed:
        fr.eval(total)
    assert needed.bytes < 2.1 * 8 * max(first, first + links * growth)
