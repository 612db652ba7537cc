#!/usr/bin/env python3
"""Times what speed must not cost: loops whose shapes grow, updates of a row, and first calls."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
from workloads import SUITE

import ferrule as fr

STEPS = 64
ROUNDS = 9
WIDTH = 64

Step = Callable[[int], fr.Array]


def filled(*shape: int) -> fr.Array:
    x = fr.ones(shape) * 0.01
    fr.eval(x)
    return x


def attend(query: fr.Array, keys: fr.Array, values: fr.Array) -> fr.Array:
    scores = keys @ query * 0.125
    weights = fr.exp(scores - fr.max(scores))
    return (weights / fr.sum(weights)) @ values


def scaling(most: int) -> Step:
    x = filled(most)
    return lambda n: x[:n] * 2.0 + 1.0


def prefix_sum(most: int) -> Step:
    x = filled(most)
    return lambda n: fr.sum(x[:n])


def sliced_attention(most: int) -> Step:
    query, keys, values = filled(WIDTH), filled(most, WIDTH), filled(most, WIDTH)
    return lambda n: attend(query, keys[:n], values[:n])


def joined_attention(most: int) -> Step:
    query, keys, values = filled(WIDTH), filled(most, WIDTH), filled(most, WIDTH)

    def step(n: int) -> fr.Array:
        longer = [fr.concat([cache[: n - 1], query[None]]) for cache in (keys, values)]
        result = attend(query, *longer)
        fr.async_eval(result, *longer)
        return result

    return step


def microseconds_a_step(step: Step, lengths: list[int]) -> float:
    start = time.perf_counter()
    for n in lengths:
        fr.eval(step(n))
    return (time.perf_counter() - start) / len(lengths) * 1e6


def report_growth(make: Callable[[int], Step], least: int) -> None:
    """The quickest round. Each length is new as it grows; some are then repeated as fixed."""
    step = make(least + ROUNDS * STEPS)
    rounds = []
    for start in range(least, least + ROUNDS * STEPS, STEPS):
        lengths = list(range(start, start + STEPS))
        growing = microseconds_a_step(step, lengths)
        fixed = microseconds_a_step(step, [n for n in lengths[::21] for _ in range(16)])
        rounds.append((growing, fixed))
    growing, fixed = min(rounds)
    ratio = growing / fixed
    print(f"{make.__name__:<20}{least:>9}{fixed:10.1f}{growing:10.1f}{ratio:8.2f}", flush=True)


def microseconds_an_update(rows: int, adds: bool, reads: bool) -> float:
    x, row = filled(rows, 1024), filled(1024)
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for i in range(STEPS):
            if adds:
                x[i] += row
            else:
                x[i] = row
            if reads:
                float(x[i, 0])
        fr.eval(x)
        times.append(time.perf_counter() - start)
    return min(times) / STEPS * 1e6


def report_loops() -> None:
    print(f"\n{'microseconds a step':<20}{'from':>9}{'fixed':>10}{'growing':>10}{'ratio':>8}")
    for make, large in (
        (scaling, 500_000),
        (prefix_sum, 500_000),
        (sliced_attention, 2000),
        (joined_attention, 2000),
    ):
        for least in (100, large):
            report_growth(make, least)


def report_updates() -> None:
    print(f"\n{'microseconds, with rows':<29}{'256':>10}{'65,536':>10}")
    for adds in (False, True):
        for reads in (False, True):
            name = f"x[i] {'+=' if adds else '='} row{', then read' if reads else ''}"
            few, many = (microseconds_an_update(n, adds, reads) for n in (256, 65536))
            print(f"{name:<29}{few:10.1f}{many:10.1f}", flush=True)


def report_first_calls_here() -> None:
    times = []
    for work in SUITE:
        inputs = work.inputs(np.random.default_rng(), fr.Device().info()["is_gpu"])
        arrays = [fr.asarray(each) for each in inputs]
        fr.eval(arrays)
        start = time.perf_counter()
        fr.eval(work.run(fr, *arrays))
        times.append(time.perf_counter() - start)
    print(f"{1e3 * statistics.median(times):10.1f}")


def report_first_calls() -> None:
    """In two new processes, which share a cache that starts empty."""
    print("\nmilliseconds, median of the suite's first calls")
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            print(f"{state + ' disk cache':<29}", end="", flush=True)
            environment = {**os.environ, "FERRULE_CACHE_DIR": cache}
            subprocess.run([sys.executable, __file__, "--here"], env=environment, check=True)


def main() -> None:
    parts = {"loops": report_loops, "updates": report_updates, "first-calls": report_first_calls}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        report_first_calls_here()
        return
    print(f"Python {sys.version.split()[0]} on {fr.Device()}", flush=True)
    for name, report in parts.items():
        if options.only in (None, name):
            report()


if __name__ == "__main__":
    main()
