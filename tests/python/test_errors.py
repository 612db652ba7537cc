"""Mistakes raise errors that name the operation and the values."""

import inspect
import re

import numpy as np
import pytest

import ferrule as fr

X = fr.ones((2, 3))
N = fr.ones((2, 3), dtype=fr.int8)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: X + fr.ones(4), ValueError, ["add", "(2, 3)", "(4,)"]),
        (lambda: X @ X, ValueError, ["matmul", "(2, 3)"]),
        (lambda: X.reshape(4, -1), ValueError, ["reshape", "(4, -1)"]),
        (lambda: fr.concat([X, X.T]), ValueError, ["concat", "(3, 2)", "(2, 3)"]),
        (lambda: fr.zeros((2, -3)), ValueError, ["zeros", "-3"]),
        (lambda: fr.zeros((1,) * 33), ValueError, ["zeros", "33", "32"]),
        (lambda: fr.zeros(2**70), OverflowError, ["zeros", str(2**70)]),
        (lambda: fr.zeros((2.0,)), TypeError, ["zeros", "integer", "float"]),
        (lambda: fr.sum(X, axis=2), IndexError, ["sum", "axis 2", "rank 2"]),
        (lambda: fr.max(X, axis=(0, 0)), ValueError, ["max", "0"]),
        (lambda: fr.sum("text"), TypeError, ["sum", "str"]),
        (lambda: fr.cumulative_sum(X), ValueError, ["cumulative_sum", "(2, 3)", "axis"]),
        (lambda: X & X, TypeError, ["bitwise_and", "float32"]),
        (lambda: N + 300, OverflowError, ["add", "300", "int8"]),
        (lambda: N + 2**70, OverflowError, ["add", str(2**70)]),
        (lambda: N + N.astype(fr.uint64), TypeError, ["add", "int8", "uint64"]),
        (lambda: X.astype("text"), TypeError, ["astype", "text"]),
        (lambda: fr.astype([1], fr.int8), TypeError, ["astype", "list"]),
        (lambda: fr.linspace(0, None, 3), TypeError, ["linspace", "NoneType"]),
        (lambda: fr.arange(X), TypeError, ["arange", "number"]),
        (lambda: fr.iinfo(X), TypeError, ["iinfo", "float32"]),
        (lambda: X[2], IndexError, ["index", "2", "extent 2"]),
        (lambda: X[0, 0, 0], IndexError, ["index", "3"]),
        (lambda: X["a"], IndexError, ["index", "str"]),
        (lambda: X[::0], ValueError, ["index", "step"]),
        (lambda: X[[7]].tolist(), IndexError, ["index", "7", "extent 2"]),
        (lambda: fr.ones(1, device="tpu"), ValueError, ["tpu"]),
        (lambda: fr.ones(1, device=3), TypeError, ["ones", "Device", "int"]),
        (lambda: fr.Device("cuda:99"), OSError, ["cuda:99"]),
        (lambda: fr.eval(fr.ones(2**45)), MemoryError, ["eval", str(2**47)]),
        (lambda: fr.eval(object()), TypeError, ["eval", "object"]),
    ],
)
def test_mistakes(mistake, error, words):
    with pytest.raises(error, match=".*".join(map(re.escape, words))) as caught:
        mistake()
    assert isinstance(caught.value, fr.Error)


@pytest.mark.parametrize(
    "key",
    [[0, 2], np.array([[-3]]), (..., [3]), (fr.asarray([True, False]), None, True, range(4))],
)
def test_a_bad_list_of_indices_leaves_the_array_as_it_was(key):
    x = fr.ones((2, 3))
    with pytest.raises(IndexError, match="out of range"):
        x[key] = 5
    assert x.tolist() == [[1] * 3] * 2


def test_a_late_error_stays_with_its_array():
    bad, good = fr.take(X, fr.asarray([5]), axis=0), X + 1
    for _ in range(2):
        with pytest.raises(IndexError, match="take"):
            fr.eval(bad, good)
    with pytest.raises(IndexError, match="take"):
        (bad * 2).tolist()
    assert good.tolist() == [[2] * 3] * 2


@pytest.mark.parametrize("name", ["", "linalg", "fft", "random", "cuda", "opencl"])
def test_public_names_are_documented(name):
    module = getattr(fr, name) if name else fr
    members = {name: getattr(module, name) for name in module.__all__}
    assert [
        name for name, one in members.items() if callable(one) and not inspect.getdoc(one)
    ] == []
