#!/usr/bin/env python3
"""Time array programs on Ferrule and its peers, side by side, and check each result.

    compare.py --device cuda --libs ferrule,ferrule-compile,torch-compile,jax-jit,cupy
    compare.py --device cpu --libs ferrule,numpy --suite variations --json cpu.json

Each library runs in a process of its own. A time is the median, over five batches, of the wall time
a call, with the device drained at the end of each batch. A result is checked against the same
program in float64, by relative error in the 2-norm. The exit status is 1 if Ferrule fails a check.

torch-graph is torch.compile captured by hand as a CUDA graph. It cannot take new inputs, so it is
shown as a ceiling and not counted as a peer.
"""

import argparse
import importlib.util
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import variations
import workloads
from libraries import NAMES, Library, load
from report import Measurement, Results, is_ours, summary, table
from workloads import Array, HostArray, Workload

SUITES = {"main": workloads.SUITE, "variations": variations.SUITE}
# Starts a worker's lines, since libraries print things of their own.
MARK = "measured "


def seconds_a_call(library: Library, call: Callable[[], Sequence[Array]]) -> float:
    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            outputs = call()
            library.start(outputs)
        library.wait(outputs)
        return (time.perf_counter() - start) / calls

    batch(3)
    calls = max(1, min(2000, int(0.05 / batch(3))))
    return statistics.median(batch(calls) for _ in range(5))


def has_cupy(device: str) -> bool:
    return device != "cpu" and importlib.util.find_spec("cupy") is not None


def relative_error(
    work: Workload, inputs: list[HostArray], results: list[HostArray], device: str
) -> float:
    exact = load("cupy" if has_cupy(device) else "numpy", device)
    wanted = work.run(exact.xp, *(exact.cast(exact.upload(x), "float64") for x in inputs))
    norm = exact.xp.linalg.norm
    errors = [
        float(norm((exact.upload(got) - want).ravel()) / norm(want.ravel()))
        if got.shape == want.shape
        else math.inf
        for got, want in zip(results, wanted, strict=True)
    ]
    if has_cupy(device):
        del wanted
        exact.xp.get_default_memory_pool().free_all_blocks()
    return math.inf if any(map(math.isnan, errors)) else max(errors)


def measure(library: Library, work: Workload, device: str) -> Measurement:
    def download(arrays: Sequence[Array]) -> list[HostArray]:
        return [library.download(library.cast(x, "float32")) for x in arrays]

    inputs = work.inputs(np.random.default_rng(0), device != "cpu")
    arrays = [library.cast(library.upload(x), work.dtype) for x in inputs]
    library.wait(arrays)
    if work.dtype != "float32":
        inputs = download(arrays)  # As they were rounded.
    program = library.compile(lambda *arguments: work.run(library.xp, *arguments))
    start = time.perf_counter()
    library.wait(program(*arrays))
    first = time.perf_counter() - start
    seconds = seconds_a_call(library, lambda: program(*arrays))

    outputs = program(*arrays)
    library.wait(outputs)
    results = download(outputs)
    error = relative_error(work, inputs, results, device)
    if error > work.tolerance:
        return {"failed": f"relative error {error:.1e}"}
    moved = sum(x.size for x in inputs + results) * arrays[0].dtype.itemsize
    return {"us": seconds * 1e6, "first_s": first, "bytes": moved, "hardware": library.hardware}


def copy_bytes_a_second(device: str) -> float:
    """Read and written: by one thread on a CPU; on a GPU by CUDA, or else by a Ferrule kernel."""
    name = "numpy" if device == "cpu" else "cupy" if has_cupy(device) else "ferrule"
    library = load(name, device)
    values = np.random.default_rng(0).random(2**25 if device == "cpu" else 2**27, dtype=np.float32)
    source, target = library.upload(values), library.upload(values.copy())

    def copy() -> Sequence[Array]:
        if name == "ferrule":
            return [-source]
        if name == "cupy":
            target.data.copy_from_device_async(source.data, source.nbytes)
        else:
            np.copyto(target, source)
        return []

    return 2 * values.nbytes / seconds_a_call(library, copy)


def run_worker(name: str, suite: list[Workload], device: str) -> None:
    library = load(name, device)
    for work in suite:
        try:
            measurement = measure(library, work, device)
        except Exception as error:
            measurement = {"failed": f"{type(error).__name__}: {error}"[:200]}
        print(MARK + json.dumps([work.name, measurement]), flush=True)


def collect(name: str, suite: list[Workload]) -> dict[str, Measurement]:
    command = [sys.executable, *sys.argv, "--worker", name]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(f"{name} exited with {done.returncode}: {done.stderr[-300:]}", file=sys.stderr)
    lines = (line for line in done.stdout.splitlines() if line.startswith(MARK))
    found = dict(json.loads(line.removeprefix(MARK)) for line in lines)
    return {work.name: found.get(work.name, {"failed": "no result"}) for work in suite}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", required=True, help="cpu, cuda, opencl, or such as opencl:1")
    parser.add_argument("--libs", default="ferrule,ferrule-compile", help=", ".join(NAMES))
    parser.add_argument("--suite", choices=SUITES, default="main")
    parser.add_argument("--only", help="workloads' names, separated by commas")
    parser.add_argument("--json", type=Path, help="write every figure here, for report.py")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    by_name = {work.name: work for work in SUITES[options.suite]}
    chosen, names = options.only.split(",") if options.only else by_name, options.libs.split(",")
    for words, known in ((chosen, by_name), (names, NAMES)):
        for word in words:
            if word not in known:
                parser.error(f"{word!r} is not one of {', '.join(known)}")
    suite = [by_name[name] for name in chosen]
    if options.worker:
        run_worker(options.worker, suite, options.device)
        return 0

    libraries = {name: collect(name, suite) for name in names}
    results: Results = {
        "device": options.device,
        "copy_bytes_per_second": copy_bytes_a_second(options.device),
        "bounds": {work.name: work.bound for work in suite},
        "libraries": libraries,
    }
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    print(table(results), summary(results), sep="\n\n")
    ours = (m for name in filter(is_ours, names) for m in libraries[name].values())
    return int(any("failed" in measurement for measurement in ours))


if __name__ == "__main__":
    sys.exit(main())
