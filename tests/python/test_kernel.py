"""Kernel and Local. The language and the launch have their own tests, in C."""

import gc
import pickle
import threading

import numpy as np
import pytest
from support import DEVICE, IS_CPU, IS_CUDA, IS_OPENCL, assert_same, cpu_or_full, run_python

import ferrule as fr

AXPY = """kernel void axpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}"""
axpy = fr.Kernel(AXPY, "axpy")


def test_a_launch_gives_new_arrays_and_changes_none():
    x, y = fr.arange(1000, dtype=fr.float32), fr.ones((10, 100))
    results = axpy(2, x, y, grid=(1000,), group=(64,))
    assert type(results) is tuple and len(results) == 1
    assert_same(results[0], 2 * np.arange(1000, dtype=np.float32).reshape(10, 100) + 1)
    assert_same(y, np.ones((10, 100), np.float32))
    assert repr(axpy) == "<Kernel axpy(float a, const global float *x, global float *y)>"


def test_a_kernel_can_be_pickled():
    again = pickle.loads(pickle.dumps(axpy))
    assert again(2, fr.ones(2), fr.ones(2), grid=2, group=64)[0].tolist() == [3, 3]


def test_arguments_of_other_libraries_are_converted():
    for a in (np.float32(3), np.int64(3), fr.asarray(3.0), np.float32(3).tobytes()):
        (y,) = axpy(a, np.float32([1, 2]), [10, 20], grid=2, group=64)
        assert y.tolist() == [13, 26]


def test_the_kernel_that_crashed_a_vendors_compiler():
    source = """kernel void store(global int *out, int value)
    {
        local int cell[1];
        atomic_xchg(cell + get_local_id(0), value);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = cell[0];
    }"""
    (out,) = fr.Kernel(source, "store")(fr.zeros(1, dtype=fr.int32), 42, grid=(1,), group=(1,))
    assert out.tolist() == [42]


def test_vectors_structs_and_local_memory():
    source = """typedef struct { char tag; ulong count; } pair;
    kernel void f(global ulong *out, int3 v, pair p, ulong big, local short *room)
    {
        room[3] = p.tag;
        out[0] = v.x + v.y * v.z + room[3];
        out[1] = p.count;
        out[2] = big;
    }"""
    kernel, out = fr.Kernel(source), fr.zeros(3, dtype=fr.uint64)
    pair = np.array((7, 2**40), np.dtype([("tag", "i1"), ("count", "u8")], align=True))
    for v in ((1, 2, 3), np.int32([1, 2, 3])):
        (got,) = kernel(out, v, pair, 2**64 - 1, fr.Local(8), grid=1, group=1)
        assert got.tolist() == [14, 2**40, 2**64 - 1]
    with pytest.raises(fr.DTypeError, match="'v' is int3"):
        kernel(out, (1, 2), pair, 0, fr.Local(8), grid=1)
    with pytest.raises(fr.DTypeError, match=r"room.*size of local memory"):
        kernel(out, (1, 2, 3), pair, 0, 8, grid=1)
    with pytest.raises(fr.RangeError):
        kernel(out, (1, 2, 3), pair, 2**64, fr.Local(8), grid=1)


@cpu_or_full
def test_defines_and_includes(tmp_path):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "a folder" / "far.h").write_text("#define FAR 100\n")
    (tmp_path / "near.h").write_bytes(b"\xef\xbb\xbf#define NEAR 20 // caf\xe9\r\n")
    path = tmp_path / "k.cl"
    path.write_text("""#include "near.h"
    #include <far.h>
    kernel void k(global T *x) { x[0] = FAR + NEAR + TWICE(N) + HALF + FLAG + ON + isinf(LOW); }""")
    defines = {"T": "float", "N": -3, "HALF": 0.5, "FLAG": None, "ON": True, "LOW": -np.inf}
    defines["TWICE(x)"] = "(2 * x)"
    kernel = fr.Kernel(path, defines=defines, include_folders=[tmp_path / "a folder"])
    assert kernel(fr.zeros(1), grid=1)[0].tolist() == [117.5]
    with pytest.raises(fr.SourceError, match=r"k\.cl:2:\d+: error: 'far\.h' file not found"):
        fr.Kernel(path, defines=defines)
    with pytest.raises(FileNotFoundError):
        fr.Kernel(tmp_path / "missing.cl")


def test_a_mistake_shows_its_place():
    source = "kernel void k(global int *g)\n{\n    local int *l = (local int *)g;\n}"
    with pytest.raises(fr.SourceError) as caught:
        fr.Kernel(source, "k")
    first, line, caret = str(caught.value).split("\n")
    assert first.startswith("<source>:3:20: error: ") and "global" in first and "local" in first
    assert (line, caret) == (source.split("\n")[2], " " * 19 + "^")
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: fr.Kernel(AXPY, "saxpy"), ValueError, "saxpy.*axpy"),
        (lambda: fr.Kernel(None), TypeError, "the source"),
        (lambda: fr.Kernel(AXPY + "\0"), ValueError, "NUL"),
        (lambda: fr.Kernel(AXPY, defines=["A"]), TypeError, "dict of defines"),
        (lambda: fr.Kernel(AXPY, defines={"A": []}), TypeError, "the define A"),
        (lambda: fr.Kernel(AXPY, defines={"A B": 1}), ValueError, "'A B'"),
        (lambda: fr.Kernel(AXPY, include_folders="."), TypeError, "list of include folders"),
        (lambda: fr.Kernel(AXPY, language="metal"), ValueError, "metal"),
        (lambda: fr.Kernel("(" * (5 << 20)), ValueError, "limit"),
        (lambda: fr.Local(0), ValueError, "not positive"),
        (lambda: fr.Local(1.5), TypeError, "float"),
        (lambda: axpy(1, fr.ones(1), grid=1), fr.Error, "3 arguments"),
        (lambda: axpy(1, fr.ones(1, dtype=fr.int32), fr.ones(1), grid=1), TypeError, r"x\).*int32"),
        (lambda: axpy(1, 2, fr.ones(1), grid=1), TypeError, r"x\).*an integer"),
        (lambda: axpy(1, None, fr.ones(1), grid=1), TypeError, "'x'"),
        (lambda: axpy(1, fr.Local(4), fr.ones(1), grid=1), TypeError, r"x\).*local memory"),
        (lambda: axpy("1", fr.ones(1), fr.ones(1), grid=1), TypeError, "'a'"),
        (lambda: axpy(fr.ones(2), fr.ones(1), fr.ones(1), grid=1), TypeError, "'a'"),
        (lambda: axpy(1, fr.ones(1), fr.ones(1), grid=1.5), TypeError, "integer"),
        (lambda: axpy(1, fr.ones(1), fr.ones(1), grid=(1, 1, 1, 1)), ValueError, "dimensions"),
        (lambda: axpy(1, fr.ones(1), fr.ones(1), grid=1 << 20, group=1 << 20), ValueError, "group"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message) as caught:
        make()
    assert isinstance(caught.value, fr.Error)


def test_a_stray_access_fails_only_what_depends_on_it():
    x = fr.ones(100)
    (y,) = axpy(1, x[:99], x, grid=100, group=64)
    with pytest.raises(fr.IndexingError, match=r":4:.*'axpy'.*'x'.*99.*work-item.*99"):
        float(fr.sum(y))
    assert float(fr.sum(axpy(1, x, x, grid=100, group=64)[0])) == 200


@pytest.mark.skipif(not IS_CPU, reason="only the CPU reports it")
def test_a_barrier_that_part_of_a_group_reaches():
    kernel = fr.Kernel("""kernel void k(global int *x)
    { if (get_local_id(0) < 3) barrier(CLK_LOCAL_MEM_FENCE); x[0] = 1; }""")
    with pytest.raises(fr.KernelError, match=r":2:.*barrier"):
        fr.eval(kernel(fr.zeros(1, dtype=fr.int32), grid=8, group=8))


@pytest.mark.skipif(IS_CPU or DEVICE.info()["is_gpu"], reason="for OpenCL on a processor")
def test_such_barriers_do_not_crash_pocl():
    kernel = fr.Kernel("""kernel void k(global int *x)
    {
        int i = get_local_id(0);
        if (i < 3) barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 6) return;
        for (int j = 0; j < i; j++) { barrier(CLK_LOCAL_MEM_FENCE); x[i] += 2; }
    }""")
    (x,) = kernel(fr.ones(8, dtype=fr.int32), grid=8, group=8)
    assert x.tolist() == [1, 3, 5, 7, 9, 11, 1, 15]


def test_launches_are_lazy_and_compile():
    def step(x, y):
        return axpy(0.5, x * 2, y + 1, grid=x.size, group=64)[0] - 1

    x = fr.asarray([1.0, 2.0, 3.0])
    launched = fr.stats()["kernels_launched"]
    pending = step(x, x)
    assert fr.stats()["kernels_launched"] == launched
    assert pending.tolist() == [2, 4, 6]
    compiled, y = fr.compile(step), x
    for _ in range(5):
        y = compiled(x, y)
    assert y.tolist() == [6, 12, 18]


@cpu_or_full
def test_a_launch_outlives_its_kernel_and_its_thread():
    results = []
    thread = threading.Thread(
        target=lambda: results.extend(fr.Kernel(AXPY)(3, fr.ones(2), fr.ones(2), grid=2, group=64))
    )
    thread.start()
    thread.join()
    gc.collect()
    assert results[0].tolist() == [4, 4]


def test_printf_reaches_standard_output_once():
    printed = run_python("""
        import ferrule as fr
        source = 'kernel void k(global int *x) { printf("%d and %.1f\\\\n", x[0]++, 2.5f); }'
        (x,) = fr.Kernel(source)(fr.full(1, 7, dtype=fr.int32), grid=1)
        print(int(x[0] + 1), int(x[0] + 2))
    """)
    assert printed == "7 and 2.5\n9 10\n"


@pytest.mark.parametrize(
    ("language", "source", "runs"),
    [
        (
            "opencl",
            "kernel void k(global int *x, int n) { x[get_global_id(0)] += n * N; }",
            IS_OPENCL,
        ),
        ("cuda", "__global__ void k(int *x, int n) { x[threadIdx.x] += n * N; }", IS_CUDA),
    ],
)
def test_native_sources_run_on_their_own_kind_of_device(language, source, runs):
    kernel, x = fr.Kernel(source, "k", {"N": 3}, language=language), fr.ones(2, dtype=fr.int32)
    if runs:
        assert kernel(x, 2, grid=2, group=2)[0].tolist() == [7, 7]
    else:
        with pytest.raises(fr.DeviceError, match="native"):
            kernel(x, 2, grid=2, group=2)


@pytest.mark.skipif(IS_CPU, reason="needs a second device")
def test_results_are_where_the_arrays_are():
    x = fr.ones(4)
    (y,) = axpy(fr.asarray(2.0, device="cpu"), x, x, grid=4)
    assert y.device == x.device
    assert axpy(2, x, x, grid=4, device=x.device.name)[0].device == x.device
    with pytest.raises(fr.ArgumentError, match=f"axpy: the arrays are on {x.device.name}, not cpu"):
        axpy(2, x, x, grid=4, device="cpu")
