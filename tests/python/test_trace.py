"""The timeline that FERRULE_TRACE writes."""

import itertools
import json
import os
import textwrap

import pytest
from support import DEVICE, IS_CPU, run_python

cpu_only = pytest.mark.skipif(not IS_CPU, reason="it does not depend on the device")

PRELUDE = """
import os
import ferrule as fr

def work(count=1):
    x = fr.asarray([1.0, 2.0, 3.0, 4.0])
    for _ in range(count):
        y = fr.exp(x)
        fr.async_eval(y)
    assert len(y.tolist()) == 4
"""


def trace(path, source, **environment):
    program = PRELUDE + textwrap.dedent(source)
    return run_python(program, FERRULE_TRACE=str(path), **environment)


def events(path):
    return json.loads(path.read_text())["traceEvents"]


def spans(path, category):
    return [event for event in events(path) if event.get("cat") == category]


def test_a_trace_has_each_kind_of_work(tmp_path):
    path = tmp_path / 'a "trace" $HOME é.json'
    path.write_text("old contents " * 10000)
    source = """
        x = fr.asarray([[1.0] * 256] * 64)
        e = fr.exp(x - fr.max(x, axis=-1, keepdims=True))
        p = e / fr.sum(e, axis=-1, keepdims=True)
        del e
        p.tolist()
        fr.eval(x @ p.T)
        print(fr.stats()["kernels_launched"])
    """
    launched = int(trace(path, source))
    kernels = sorted(spans(path, "kernel") + spans(path, "library"), key=lambda span: span["ts"])
    assert len(kernels) == launched
    softmax, product = kernels[0], kernels[-1]
    assert softmax["name"] == "float32(64, 256) = reduce max, sub, exp, reduce add, div"
    assert "it was asked for" in softmax["args"]["detail"]
    assert softmax["args"]["bytes"] == 2 * 64 * 256 * 4
    assert softmax["args"]["device"] == DEVICE.name
    rate = softmax["args"]["bytes"] / softmax["dur"] / 1e3
    assert softmax["args"]["GB/s"] == pytest.approx(rate, abs=0.002)
    assert product["name"] == "float32(64, 64) = matmul"
    assert product["args"]["bytes"] == (2 * 64 * 256 + 64 * 64) * 4

    upload = spans(path, "copy")[0]
    assert (upload["name"], upload["args"]["bytes"]) == ("copy from the host", 64 * 256 * 4)
    for earlier in upload, spans(path, "plan")[0], spans(path, "compile")[0]:
        assert earlier["ts"] + earlier["dur"] <= softmax["ts"]
    names = {e["tid"]: e["args"]["name"] for e in events(path) if e["ph"] == "M"}
    assert names[softmax["tid"]] == f"{DEVICE.name} stream 0"


def test_a_merged_launch_is_one_span(tmp_path):
    trace(tmp_path / "t", "fr.eval([fr.exp(fr.asarray([1.0] * n)) for n in (100, 200, 300)])")
    (merged,) = spans(tmp_path / "t", "kernel")
    assert merged["name"].endswith("= exp (and 2 more)")
    assert merged["args"]["bytes"] == 2 * 600 * 4


def test_each_stream_has_a_row_whose_spans_do_not_overlap(tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor

        def work_on(stream):
            with stream:
                work(50)

        list(ThreadPoolExecutor(3).map(work_on, [fr.Stream() for _ in range(3)]))
        os._exit(0)
    """
    trace(tmp_path / "t", source)
    kernels = spans(tmp_path / "t", "kernel")
    rows = [[k for k in kernels if k["tid"] == tid] for tid in {k["tid"] for k in kernels}]
    assert [len(row) for row in rows] == [50] * 3
    for row in rows:
        assert all(a["ts"] + a["dur"] <= b["ts"] + 0.01 for a, b in itertools.pairwise(row))


@cpu_only
def test_other_processes_write_files_of_their_own(tmp_path):
    source = """
        import subprocess, sys
        work(2)
        child = os.fork()
        work(5 if child else 3)
        if not child:
            os._exit(0)
        os.waitpid(child, 0)
        program = "import ferrule as fr; fr.eval(-fr.asarray([1]))"
        with subprocess.Popen([sys.executable, "-c", program]) as spawned:
            print(child, spawned.pid)
    """
    child, spawned = trace(tmp_path / "t", source).split()
    counts = {path.name: len(spans(path, "kernel")) for path in tmp_path.iterdir()}
    assert counts == {"t": 7, f"t.{child}": 3, f"t.{spawned}": 1}


@cpu_only
def test_a_trace_outlives_a_kill(tmp_path):
    source = """
        if not os.fork():
            work(4)
            os.kill(os.getpid(), 9)
        print(os.wait()[1])
    """
    assert trace(tmp_path / "t", source) == "9\n"
    assert sum(len(spans(path, "kernel")) for path in tmp_path.iterdir()) == 4


@cpu_only
def test_a_trace_that_runs_out_of_room_ends_whole(tmp_path):
    source = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))
        work(100)
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)  # For line counts.
    """
    trace(tmp_path / "t", source)
    assert 0 < len(spans(tmp_path / "t", "kernel")) < 100


@cpu_only
@pytest.mark.parametrize("name", ["missing/t", ".", "pipe"])
def test_a_path_that_cannot_be_written_is_only_logged(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    log = trace(tmp_path / name, "os.dup2(1, 2); work()", FERRULE_LOG="1")
    assert f"FERRULE_TRACE: cannot open '{tmp_path / name}'" in log
