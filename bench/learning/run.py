#!/usr/bin/env python3
"""Time generation and training on Ferrule and its peers, side by side, and check each result.

    run.py --device cuda --libs ferrule,torch-compile,torch-cudagraphs,jax-jit

Each library runs each model in a process of its own. They all compile at once, and then take turns
to be timed. A time is the wall time a step, called from Python, in the median of seven runs.
Results are checked against PyTorch in float64, by relative error in the 2-norm. The exit status is
1 if Ferrule fails a check.

torch-cudagraphs is torch.compile in its mode "reduce-overhead".
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from frameworks import NAMES, Framework, Function, load
from models import MODELS, Model

REFERENCE = "reference"
# Starts a worker's lines, since libraries print things of their own.
MARK = "worker: "


def seconds_a_step(f: Framework, model: Model, compiled: Function) -> float:
    state = model.new_state()
    f.wait(state)
    start = time.perf_counter()
    for _ in range(model.steps):
        state = compiled(state, model.constants)
    f.wait(state)
    return (time.perf_counter() - start) / model.steps


def work(options: argparse.Namespace, library: str, name: str, result: str) -> None:
    make, dtype, _ = MODELS[name]
    f = load("torch" if library == REFERENCE else library, options.device)
    model = make(f, "float64" if library == REFERENCE else dtype, options.small)
    f.wait(model.constants)
    compiled = f.compile(model.step)
    np.save(result, f.download(model.checked(compiled)))
    if library == REFERENCE:
        return
    seconds_a_step(f, model, compiled)
    print(MARK + "ready", flush=True)
    sys.stdin.readline()
    times = [seconds_a_step(f, model, compiled) for _ in range(7)]
    print(f"{MARK}{statistics.median(times)}", flush=True)


def answer_of(worker: "subprocess.Popen[str]") -> str | None:
    assert worker.stdout
    return next((x.removeprefix(MARK) for x in worker.stdout if x.startswith(MARK)), None)


def timed(worker: "subprocess.Popen[str]") -> float | None:
    assert worker.stdin
    with contextlib.suppress(BrokenPipeError):
        worker.stdin.close()
    answer = answer_of(worker)
    return float(answer) if worker.wait() == 0 and answer else None


def relative_error(folder: Path, library: str, name: str) -> float:
    got, want = (np.load(folder / f"{one}.{name}.npy") for one in (library, REFERENCE))
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def compare(libraries: list[str], names: list[str], folder: Path) -> bool:
    workers = {
        (library, name): subprocess.Popen(
            [sys.executable, *sys.argv, "--worker", library, name, folder / f"{library}.{name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name in names
        for library in (REFERENCE, *libraries)
    }
    for worker in workers.values():
        answer_of(worker)
    is_sound = True
    print("| Model | Library | µs a step | Steps a second | Error |\n|---|---|--:|--:|--:|")
    for name in names:
        if workers[REFERENCE, name].wait():
            sys.exit(f"there is no reference for {name}; it needs PyTorch")
        passed = {}
        for library in libraries:
            seconds = timed(workers[library, name])
            if seconds is None:
                print(f"| {name} | {library} | failed | | |", flush=True)
                continue
            error = relative_error(folder, library, name)
            print(
                f"| {name} | {library} | {seconds * 1e6:,.1f} | {1 / seconds:,.0f} | {error:.1e} |"
            )
            if error <= MODELS[name][2]:
                passed[library] = seconds
        ours = passed.pop("ferrule", None)
        is_sound &= ours is not None or "ferrule" not in libraries
        if ours and passed:
            print(f"| {name} | speed-up | {min(passed.values()) / ours:.2f} | | |", flush=True)
    return is_sound


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", required=True, help="cpu, cuda, opencl, or such as opencl:1")
    parser.add_argument("--libs", default="ferrule", help=", ".join(NAMES))
    parser.add_argument("--only", default=",".join(MODELS), help="%(default)s")
    parser.add_argument("--small", action="store_true", help="tiny models, to try this program")
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    libraries, names = options.libs.split(","), options.only.split(",")
    for words, known in ((libraries, NAMES), (names, MODELS)):
        for word in words:
            if word not in known:
                parser.error(f"{word!r} is not one of {', '.join(known)}")
    if options.worker:
        work(options, *options.worker)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        return 0 if compare(libraries, names, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
