#!/usr/bin/env python3
"""Print the figures that compare.py wrote as a Markdown table, and draw them as a chart."""

import argparse
import json
import math
import statistics
from html import escape
from pathlib import Path
from typing import TypedDict


class Measurement(TypedDict, total=False):
    """It has `failed`, or else all the rest."""

    us: float
    first_s: float
    bytes: int  # Each input and output once.
    hardware: str
    failed: str


class Results(TypedDict):
    device: str
    copy_bytes_per_second: float
    bounds: dict[str, str]  # What limits each workload.
    libraries: dict[str, dict[str, Measurement]]


def is_ours(library: str) -> bool:
    return library.startswith("ferrule")


def _fastest(results: Results, workload: str, ours: bool) -> tuple[float, str] | None:
    """The time and name of Ferrule's fastest mode, or of the fastest peer."""
    times = (
        (measurements[workload]["us"], name)
        for name, measurements in results["libraries"].items()
        if is_ours(name) == ours and name != "torch-graph" and "us" in measurements[workload]
    )
    return min(times, default=None)


def speedups(results: Results) -> dict[str, tuple[float, str]]:
    """The best peer's time over Ferrule's, and that peer. 0 where Ferrule failed."""
    found = {}
    for workload in results["bounds"]:
        ours, peer = _fastest(results, workload, True), _fastest(results, workload, False)
        if peer and any(map(is_ours, results["libraries"])):
            found[workload] = (peer[0] / ours[0] if ours else 0.0, peer[1])
    return found


def _geometric_mean(ratios: list[float]) -> float:
    return statistics.geometric_mean(ratios) if all(ratios) else 0.0


def _share_of_copy(results: Results, workload: str) -> str:
    ours = _fastest(results, workload, True)
    if not ours or results["bounds"][workload] != "memory":
        return ""
    rate = results["libraries"][ours[1]][workload]["bytes"] / ours[0] * 1e6
    return f"{rate / results['copy_bytes_per_second']:.0%}"


def _hardware(results: Results) -> str:
    named = (m.get("hardware") for each in results["libraries"].values() for m in each.values())
    return f"{next(filter(None, named), 'A device')} ({results['device']})"


def table(results: Results) -> str:
    """Times are in microseconds a call."""
    libraries, ratios = results["libraries"], speedups(results)
    rows = [["Workload", *libraries, "Speed-up", "Of copy"]]
    for workload in results["bounds"]:
        measurements = [each[workload] for each in libraries.values()]
        times = [f"{m['us']:,.1f}" if "us" in m else "failed" for m in measurements]
        ratio = f"{ratios[workload][0]:.2f}" if workload in ratios else ""
        rows.append([f"`{workload}`", *times, ratio, _share_of_copy(results, workload)])
    firsts = ([m["first_s"] for m in each.values() if "us" in m] for each in libraries.values())
    medians = [f"{1e3 * statistics.median(times):,.1f}" if times else "" for times in firsts]
    rows.append(["First call, median ms", *medians, "", ""])

    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    cells = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def summary(results: Results) -> str:
    bounds, ratios = results["bounds"], speedups(results)
    lines = [
        f"{_hardware(results)}. Times are in µs a call. A copy reads and writes "
        f"{results['copy_bytes_per_second'] / 1e9:,.0f} GB/s."
    ]
    for bound in (*dict.fromkeys(bounds.values()), "all"):
        group = [ratio for name, (ratio, _) in ratios.items() if bound in (bounds[name], "all")]
        if group:
            mean = _geometric_mean(group)
            lines.append(f"- Speed-up, {bound}: geometric mean {mean:.2f}, least {min(group):.2f}")
    for library, measurements in results["libraries"].items():
        failures = ((name, m["failed"]) for name, m in measurements.items() if "failed" in m)
        lines += (f"- {library} failed `{name}`: {cause}" for name, cause in failures)
    return "\n".join(lines)


def _text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def chart(results: Results) -> str:
    """A bar for each workload, from 1 to its speed-up, on a logarithmic scale."""
    width, left, right, top, pitch = 760, 200, 590, 64, 22
    bars = sorted(speedups(results).items(), key=lambda item: item[1], reverse=True)
    ratios = [ratio for _, (ratio, _) in bars]
    powers = [0.0, 1.0, *(math.log2(ratio) for ratio in ratios if ratio)]
    low, high = math.floor(min(powers)), math.ceil(max(powers))
    bottom = top + pitch * len(bars)

    def position(ratio: float) -> float:
        return left + (math.log2(ratio) - low) / (high - low) * (right - left)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 32}" '
        f'width="{width}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(16, 26, "Ferrule's speed over the fastest peer's", style=' font-size="17"'),
        _text(16, 46, f"{_hardware(results)}; geometric mean {_geometric_mean(ratios):.2f}"),
    ]
    for power in range(low, high + 1):
        x, colour = position(2**power), "#d8dee4" if power else "#1f2328"
        parts.append(f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}"/>')
        parts.append(_text(x, bottom + 18, f"{2.0**power:g}", "middle"))
    for row, (workload, (ratio, peer)) in enumerate(bars):
        y = top + pitch * row
        start, end = sorted((position(1), position(ratio or 1)))
        colour = "#2f6fb3" if ratio >= 1 else "#c8641e"
        parts += [
            _text(left - 10, y + 15, workload, "end"),
            f'<path d="M{start:.1f} {y + 4}H{end:.1f}v14H{start:.1f}z" fill="{colour}"/>',
            _text(end + 6, y + 15, f"{ratio:.2f} ({peer})" if ratio else "failed"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="from compare.py --json")
    parser.add_argument("--svg", type=Path, help="write the chart here")
    options = parser.parse_args()
    results: Results = json.loads(options.json.read_text())
    if options.svg:
        if not speedups(results):
            parser.error("a chart needs the figures of Ferrule and of a peer")
        options.svg.write_text(chart(results), encoding="utf-8")
    print(table(results), summary(results), sep="\n\n")


if __name__ == "__main__":
    main()
