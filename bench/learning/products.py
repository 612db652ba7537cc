#!/usr/bin/env python3
"""Times a large matrix product in each floating type that models use, on the default device."""

import argparse
import statistics
import time

import ferrule as fr

RUNS, PRODUCTS_A_RUN = 7, 5


def seconds_a_product(a: fr.Array) -> float:
    start = time.perf_counter()
    for _ in range(PRODUCTS_A_RUN):
        product = a @ a.T
        fr.async_eval(product)
    fr.eval(product)
    return (time.perf_counter() - start) / PRODUCTS_A_RUN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", type=int, default=4096, help="of the square matrices")
    order = parser.parse_args().order
    print("| Type | TFLOP/s |\n|---|--:|")
    for dtype in (fr.float32, fr.float16, fr.bfloat16):
        a = fr.random.normal(fr.random.key(0), (order, order)).astype(dtype)
        fr.eval(a)
        seconds = statistics.median(seconds_a_product(a) for _ in range(RUNS))
        print(f"| {dtype.name} | {2 * order**3 / seconds / 1e12:.3g} |")


if __name__ == "__main__":
    main()
