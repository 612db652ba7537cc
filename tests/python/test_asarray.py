"""asarray of lists and buffers."""

import array
import collections
import ctypes
import enum

import numpy as np
import pytest
from support import assert_same, cpu_or_full

import ferrule as fr


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ([True, False], "bool"),
        ([True, 2], "int64"),
        ([1, 2**63], "uint64"),
        ([[1, 2.5]], "float32"),
        ((1, 2j), "complex64"),
        ([], "float32"),
        ([[], []], "float32"),
        (range(3), "int64"),
        (collections.deque([0.5]), "float32"),
        ([np.float64(0.1), 1], "float64"),
        (np.int16(3), "int16"),
    ],
)
def test_default_types(value, dtype):
    assert_same(fr.asarray(value), np.asarray(value, dtype))


def test_python_numbers_round_once():
    # Through float32, the first would be a tie, and round down.
    values = [1 + 2**-11 + 2**-40, 1e-8, 1e39, 2**80]
    with np.errstate(over="ignore"):
        assert_same(fr.asarray(values, dtype=fr.float16), np.array(values, float).astype("e"))
    assert fr.asarray([0.1], dtype=fr.float64).item() == 0.1
    assert fr.asarray(2**80, dtype=fr.float64).item() == 2.0**80
    assert fr.asarray([-2.9, 2.9], dtype=fr.int8).tolist() == [-2, 2]


@cpu_or_full
def test_lists_of_arrays():
    row = fr.asarray([1, 2], dtype=fr.int8)
    assert_same(fr.asarray([row, np.int16([3, 4])]), np.int16([[1, 2], [3, 4]]))
    assert_same(fr.asarray([[row[0], 5], row]), np.int8([[1, 5], [1, 2]]))
    assert_same(fr.asarray([row[1], 0.5], dtype=fr.float64), np.array([2, 0.5]))
    assert fr.asarray([enum.IntEnum("Colour", "red green").green]).tolist() == [2]


@pytest.mark.parametrize(
    "source",
    [
        b"\x01\xff",
        array.array("d", [0.1, 2]),
        (ctypes.c_int16 * 2 * 1)((-1, 2)),
        np.arange(24, dtype="i4").reshape(2, 3, 4).T,
        np.arange(24, dtype="i4").reshape(4, 6)[::-2, 1::3],
        np.broadcast_to(np.float32(2), (2, 2)),
        np.array([1 + 2j, -3j], ">c8"),
        np.array([[1, 2]], ">u2"),
        np.frombuffer(bytes(range(9)), "i4", offset=1),
        np.zeros((0, 3), "f8"),
    ],
)
def test_buffers(source):
    want = np.asarray(memoryview(source))
    assert_same(fr.asarray(source), want.astype(want.dtype.newbyteorder("=")))


def test_a_buffer_is_copied():
    source = np.ones(3)
    x = fr.asarray(source)
    source[0] = 5
    assert x.tolist() == [1, 1, 1]


def test_an_array_is_itself_unless_copied():
    x = fr.ones(2)
    assert fr.asarray(x) is fr.asarray(x, copy=False) is fr.astype(x, x.dtype, copy=False) is x
    assert fr.asarray(x, copy=True) is not x


def endless():
    items = []
    items.append(items)
    return items


def endless_after_an_array():
    items = [fr.ones(1)]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "options", "error", "words"),
    [
        ([[1], [2, 3]], {}, ValueError, r"ragged.*length 2.*length 1"),
        ([[1], 2], {}, ValueError, "ragged"),
        ([1, [2]], {}, ValueError, "ragged"),
        ([[], [1]], {}, ValueError, "ragged"),
        (endless, {}, ValueError, "32 deep"),
        (endless_after_an_array, {}, ValueError, "32 deep"),
        ([300], {"dtype": fr.uint8}, OverflowError, "300 does not fit uint8"),
        (300, {"dtype": fr.uint8}, OverflowError, "300 does not fit uint8"),
        ([-1, 2**63], {}, OverflowError, "-1 does not fit uint64"),
        ([10**5000], {"dtype": fr.float64}, OverflowError, "huge integer"),
        (lambda: 10**5000, {"dtype": fr.float64}, OverflowError, "huge integer"),
        ([float("nan")], {"dtype": fr.int32}, ValueError, "nan does not fit int32"),
        ([1j], {"dtype": fr.float32}, TypeError, "complex"),
        ("12", {}, TypeError, "not str"),
        ([1, None], {}, TypeError, "not NoneType"),
        (np.array(["a"]), {}, TypeError, "format"),
        (np.array([None]), {}, TypeError, "format"),
        (np.zeros(1, "M8[s]"), {}, TypeError, "dtype"),
        ([1], {"dtype": "float128"}, TypeError, "float128"),
        ([1], {"copy": False}, ValueError, "copy=False"),
    ],
)
def test_refusals(value, options, error, words):
    with pytest.raises(error, match=f"asarray: .*{words}") as caught:
        fr.asarray(value() if callable(value) else value, **options)
    assert isinstance(caught.value, fr.Error)
