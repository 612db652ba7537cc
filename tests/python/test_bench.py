"""The benchmark's scripts: that they run, and that a wrong result cannot pass for a fast one."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import IS_CPU, run_python

BENCH = Path(__file__).parents[2] / "bench"

pytestmark = pytest.mark.skipif(not IS_CPU, reason="the scripts choose their own device")


def run(script, *arguments):
    command = [sys.executable, BENCH / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def test_from_timing_to_chart(tmp_path):
    figures, chart = tmp_path / "cpu.json", tmp_path / "cpu.svg"
    options = ["--device=cpu", "--libs=ferrule-compile,numpy", "--suite=variations"]
    printed = run("compare.py", *options, "--only=small_softmax_odd", "--json", figures)
    assert run("report.py", figures, "--svg", chart) == printed
    ours, peer = (
        m["small_softmax_odd"] for m in json.loads(figures.read_text())["libraries"].values()
    )
    assert ours["bytes"] == 2 * 17 * 131 * 4
    assert f"{peer['us'] / ours['us']:.2f} (numpy)" in ElementTree.parse(chart).getroot().itertext()


def test_a_wrong_result_fails():
    printed = run_python(f"""
        import sys
        sys.path.insert(0, {str(BENCH)!r})
        import compare, libraries, workloads
        library = libraries.load("numpy", "cpu")
        library.xp.exp = library.xp.exp2
        (work,) = (work for work in workloads.SUITE if work.name == "small_softmax")
        print(compare.measure(library, work, "cpu"))
    """)
    assert printed.startswith("{'failed': 'relative error")
