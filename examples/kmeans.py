#!/usr/bin/env python3
"""Clusters the rows of a 2-D array by Lloyd's algorithm, starting from its first K rows.

Both steps are written over an N x K x D array, which Ferrule fuses away.
"""

import argparse
import sys

import ferrule as fr

MOST_ITERATIONS = 1000


@fr.compile
def step(points: fr.Array, centres: fr.Array) -> tuple[fr.Array, fr.Array]:
    """Each point's nearest centre, and the means of those clusters. An empty one stays put."""
    labels = fr.argmin(fr.sum((points[:, None] - centres) ** 2, axis=-1), axis=1)
    is_member = labels[:, None, None] == fr.arange(centres.shape[0])[:, None]
    sums = fr.sum(fr.where(is_member, points[:, None], 0), axis=0)
    counts = fr.sum(is_member, axis=0).astype(points.dtype)
    return labels, fr.where(counts > 0, sums / counts, centres)


def cluster(data: str, k: int, output: str) -> None:
    points = fr.load(data)
    if not isinstance(points, fr.Array) or points.ndim != 2 or not 1 <= k <= points.shape[0]:
        sys.exit(f"kmeans: '{data}' must hold a 2-D array, and K be from 1 to its rows")
    if points.dtype != fr.float64:
        points = points.astype(fr.float32)
    if not fr.all(fr.isfinite(points)):
        sys.exit(f"kmeans: '{data}' holds NaN or infinity")
    labels, centres = step(points, points[:k])
    for iteration in range(2, MOST_ITERATIONS + 1):
        previous = labels
        labels, centres = step(points, centres)
        if fr.all(labels == previous):
            print(f"iterations: {iteration}")
            break
    else:
        print(f"kmeans: the labels still change after {MOST_ITERATIONS} steps", file=sys.stderr)
    print(f"inertia: {float(fr.sum((points - centres[labels]) ** 2)):.8g}")
    fr.save(output, labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA.npy")
    parser.add_argument("k", metavar="K", type=int)
    parser.add_argument("labels", metavar="LABELS.npy", help="gets each row's cluster, as int64")
    options = parser.parse_args()
    try:
        cluster(options.data, options.k, options.labels)
    except fr.Error as error:
        sys.exit(f"kmeans: {error}")


if __name__ == "__main__":
    main()
