"""A device with a phone's capabilities. The switch is read as a device opens, so each test starts
an interpreter."""

import textwrap

import pytest
from support import IS_CPU, cpu_or_full, run_python

PRELUDE = """
import numpy as np, pytest
import ferrule as fr
"""


def on_phone(source):
    run_python(PRELUDE + textwrap.dedent(source), FERRULE_CAPABILITIES="phone")


def test_float64_is_not_offered_and_is_refused():
    on_phone("""
        device = fr.Device()
        info = device.info()
        assert not (info["has_float64"] or info["has_atomics64"] or info["subgroup_size"])
        assert (info["max_group_size"], info["local_memory_bytes"]) == (64, 16384)
        assert not {"float64", "complex128"} & set(fr.__array_namespace_info__().dtypes())
        for make in (
            lambda: fr.zeros(3, dtype=fr.float64),
            lambda: fr.astype(fr.ones(3), fr.complex128),
            lambda: fr.asarray([0.5], dtype=fr.float64),
            lambda: fr.asarray(np.ones(3)),
            lambda: fr.asarray(np.ones(3), dtype=fr.complex128),
        ):
            with pytest.raises(fr.DeviceError, match=f"{device.name} has no float64"):
                make()
    """)


def test_python_floats_need_no_float64():
    on_phone("""
        x = fr.asarray([0.5, 1.5])
        assert (x * 0.5 + np.float64(1)).tolist() == [1.25, 1.75]
        assert str(x) == "[0.5, 1.5]"
        assert fr.linspace(0, 1, 5).tolist() == [0, 0.25, 0.5, 0.75, 1]
    """)


@cpu_or_full
def test_doubles_convert_on_the_host():
    on_phone("""
        def converted(values, dtype):
            x = fr.asarray(values, dtype=dtype)
            assert (x.dtype, x.shape) == (dtype, np.shape(values))
            return x.tolist()

        table = np.arange(6).reshape(2, 3) / 7
        for source in (table, table.T, table[:, ::2], table.astype(">f8"), table[:0], table[1, 1]):
            assert converted(source, fr.float32) == source.astype(np.float32).tolist()
            assert converted(source, fr.complex64) == source.astype(np.complex64).tolist()
        z = table * (1 + 2j)
        assert converted(z, fr.complex64) == z.astype(np.complex64).tolist()
        with pytest.raises(fr.DTypeError):
            fr.asarray(z, dtype=fr.int32)

        # A detour through the nearest float32 would land on a tie, on zero, or on another integer.
        assert converted(np.array([1 + 2**-11 + 2**-40]), fr.float16) == [1 + 2**-10]
        assert converted(np.array([1 + 2**-8 + 2**-40]), fr.bfloat16) == [1 + 2**-7]
        assert converted(np.array([1e-300, -0.0, np.nan]), fr.bool) == [True, False, True]
        assert converted(np.array([1e-300j, 0]), fr.bool) == [True, False]
        edges = np.array([2.0**53 - 1, -1.9, np.nan, 2.0**63, np.inf, -1e300])
        assert converted(edges, fr.int8) == [127, -1, 0, 127, 127, -128]
        assert converted(edges, fr.int64) == [2**53 - 1, -1, 0, 2**63 - 1, 2**63 - 1, -(2**63)]
        assert converted(edges, fr.uint64) == [2**53 - 1, 0, 0, 2**63, 2**64 - 1, 0]
    """)


@cpu_or_full
def test_routines_and_composites_keep_within_the_limits():
    on_phone("""
        host = np.random.default_rng(1).standard_normal((40, 1009)).astype(np.float32)
        x = fr.asarray(host)
        for function in (
            lambda xp, x: xp.fft.fft(xp.astype(x, xp.complex64)),
            lambda xp, x: xp.fft.irfft(xp.fft.rfft(x, n=1000)),
            lambda xp, x: xp.linalg.solve(x @ x.mT, x),
            lambda xp, x: xp.linalg.svdvals(x),
            lambda xp, x: xp.std(x, axis=0),
            lambda xp, x: xp.unique_counts(xp.astype(x, xp.int64)).counts,
            lambda xp, x: xp.repeat(x[0, :4], xp.arange(4)),
        ):
            np.testing.assert_allclose(function(fr, x), function(np, host), rtol=1e-4, atol=1e-4)
        assert abs(float(fr.std(fr.random.normal(fr.random.key(1), (10000,)))) - 1) < 0.05
    """)


@pytest.mark.skipif(IS_CPU, reason="needs a second device")
def test_float64_is_made_on_the_device_that_has_it():
    on_phone("""
        import os
        x = fr.asarray([2**40 + 1])
        del os.environ["FERRULE_CAPABILITIES"]
        wide = fr.astype(x, fr.float64, device="cpu")
        assert wide.tolist() == [2**40 + 1]
        assert fr.astype(wide, fr.int64, device=x.device).tolist() == [2**40 + 1]
    """)
