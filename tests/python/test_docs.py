"""The docs' examples in Python. Each test gives its example what that takes for granted."""

import asyncio
import re
import select
from pathlib import Path

import numpy as np
import pytest
from support import DEVICE, IS_CUDA, IS_OPENCL, cpu_or_normal

import ferrule as fr

pytestmark = cpu_or_normal

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.stem}_{n}": text
    for page in PAGES
    for n, text in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S), 1)
}
needs_cuda = pytest.mark.skipif(not IS_CUDA, reason="the default device is not CUDA")


def run(*examples, **given):
    """Gives the names that they leave. The device under test stands in for any that is named."""
    names = {"fr": fr, "ferrule": fr, "np": np, **given}
    for example in examples:
        exec(re.sub(r'(device=|Stream\()"cuda(:1)?"', rf'\1"{DEVICE}"', EXAMPLES[example]), names)
    return names


def test_every_example_is_run():
    assert set(re.findall(r'"(\w+_\d+)"', Path(__file__).read_text())) == set(EXAMPLES)


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if heading else [""]
            anchors = [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in titles]
            assert heading in anchors, f"{page.name}: {path}#{heading}"


def test_readme(capsys):
    run("README_1")
    assert re.findall(r"0\.\d\d", capsys.readouterr().out) == ["0.26", "0.73", "0.11", "0.88"]


def test_compile():
    moved = 0.1 * sum(10 * (1 - 0.9**step) for step in range(1, 101))
    assert np.allclose(run("compile_1")["state"]["weights"], 1 - moved, rtol=1e-4)


def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run("files_1", weight=fr.eye(2), bias=fr.arange(2))
    assert names["arrays"]["weight"].tolist() == [[1, 0], [0, 1]]
    assert {name: x.tolist() for name, x in names["some"].items()} == {"bias": [0, 1]}


def test_dlpack():
    torch = pytest.importorskip("torch")
    names = run("interop_1", torch=torch, tensor=torch.arange(3))
    assert (names["y"].tolist(), names["z"].tolist()) == ([0, 2, 4], [0, 1, 2])


def test_kernel():
    assert run("kernels_1")["y"].tolist() == list(range(1, 2000, 2))


@needs_cuda
def test_native_kernel():
    assert run("kernels_2")["y"].tolist() == [3] * 32


def test_learning():
    names = run("learning_1", "learning_2", "learning_3")
    assert float(names["value"]) < 1e-6
    assert fr.grad(lambda x: fr.sum(names["cube"](x)))(fr.arange(1.0, 3.0)).tolist() == [3, 12]
    assert all(fr.all(x > 0) for x in names["gradient"].values())


def test_migrating():
    names = run("migrating_1")
    assert names["counts"].tolist() == [1, 0, 2]
    assert names["means"].dtype == np.float64
    assert np.allclose(names["means"], [1.5, 2.5, 3.5], atol=0.05)


def test_laziness(capsys):
    assert np.allclose(run("python_1")["y"].std(axis=-1), 1, atol=1e-4)
    assert " on " + DEVICE.name in capsys.readouterr().out


def test_values():
    names = run("python_2", x=fr.zeros((2, 1)))
    assert (names["x"].tolist(), names["row"].tolist()) == ([[0], [0]], [1])


def test_streams_and_events():
    names = run("python_3", "python_4")
    assert names["y"].device.name == "cpu"
    assert names["z"].tolist() == [2] * 8
    assert names["done"].done()


def test_asyncio():
    handle = run("python_5", model=lambda request: fr.arange(request))["handle"]
    assert asyncio.run(handle(3)) == [0, 1, 2]


def test_port(capsys):
    run("python_6", select=select, y=fr.arange(3))
    assert "[0, 1, 2]" in capsys.readouterr().out


def test_pinned_memory():
    names = run("python_7", rgb=fr.full((600, 800, 3), 7, dtype=fr.uint8))
    names["done"].wait()
    assert np.all(names["frame"][:, :, :3] == 7)


@pytest.mark.skipif(not IS_OPENCL, reason="the default device is not OpenCL")
def test_pyopencl():
    cl = pytest.importorskip("pyopencl")
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(8, dtype=np.float32))
    seen = np.zeros(8, np.float32)

    def kernel(queue, grid, group, memory, offset):
        cl.enqueue_copy(queue, seen, memory, src_offset=int(offset))

    run("python_8", cl=cl, queue=queue, buffer=buffer, kernel=kernel)
    assert seen.tolist() == list(range(1, 9))
    fr.collect()
    assert buffer.get_info(cl.mem_info.REFERENCE_COUNT) == 1


@needs_cuda
def test_cuda_stream():
    torch = pytest.importorskip("torch")
    t, out = torch.arange(3.0, device="cuda"), torch.zeros(3, device="cuda")
    torch.cuda.synchronize()
    run("python_9", torch=torch, t=t, out=out)
    assert out.tolist() == [1, 2, 3]


def test_scikit_learn():
    sklearn = pytest.importorskip("sklearn")
    with sklearn.config_context():
        scores = run("python_10")["scores"]
    assert isinstance(scores, fr.Array)
    assert float(scores[:, 0].var(ddof=1)) == pytest.approx(179.007, abs=0.01)
