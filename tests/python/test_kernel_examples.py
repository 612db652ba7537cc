import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import IS_CPU, IS_FULL, assert_same

import ferrule as fr

FOLDER = Path(__file__).parents[2] / "examples" / "kernels"
examples = SimpleNamespace(**runpy.run_path(str(FOLDER / "algorithms.py")))
random = np.random.default_rng(6)
both_ways = pytest.mark.parametrize("checked", [True, False] if IS_CPU or IS_FULL else [True])


@both_ways
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (32, 16, 48), (37, 50, 19), (3, 0, 2)])
def test_matmul(m, k, n, checked):
    a, b = (random.integers(-9, 10, shape).astype(np.float32) for shape in [(m, k), (k, n)])
    assert_same(examples.matmul(fr.asarray(a), fr.asarray(b), checked=checked), a @ b)


def test_matmul_of_shapes_that_do_not_fit_is_an_error():
    with pytest.raises(IndexError, match=r"matmul\.cl:\d+:.*'b'"):
        fr.eval(examples.matmul(fr.ones((16, 16)), fr.ones((15, 16))))


@both_ways
@pytest.mark.parametrize("size", [0, 1, 1000, 100_003])
def test_histogram(size, checked):
    data = random.integers(0, 256, size, np.uint8)
    counts = np.bincount(data, minlength=256).astype(np.uint32)
    assert_same(examples.histogram(fr.asarray(data), checked=checked), counts)


@both_ways
@pytest.mark.parametrize("size", [0, 1, 256, 257, 70_001])
def test_scan(size, checked):
    values = random.integers(-99, 100, size, np.int32)
    assert_same(examples.scan(fr.asarray(values), checked=checked), values.cumsum(dtype=np.int32))


@both_ways
@pytest.mark.parametrize("shape", [(1, 1), (8, 32), (21, 70)])
def test_blur(shape, checked):
    image = random.random(shape, np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
    assert_same(examples.blur(fr.asarray(image), checked=checked), windows.mean((2, 3)), rtol=1e-6)


def test_the_script(capsys):
    examples.main()
    printed = capsys.readouterr().out
    assert "matmul: [[56.0, 62.0, 68.0, 74.0]," in printed
    assert (
        "histogram: [1, 1, 0, 3]\nscan: [998, 999, 1000]\nblur: [39.0, 45.0, 54.0, 60.0]" in printed
    )
