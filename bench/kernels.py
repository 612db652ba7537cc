"""Times the custom kernels of examples/kernels beside the same algorithms without Ferrule.

On a CUDA GPU the peer is kernel_twins.cu, built by NVRTC and launched by CuPy. On the CPU it is
PoCL, given the same files by PyOpenCL. The peer's buffers are made beforehand; Ferrule's time
includes recording, allocating and checking for errors. Results are compared before any is timed.

    python bench/kernels.py --device cuda
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

import ferrule as fr

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "kernels"
sys.path.insert(0, str(EXAMPLES))
examples = importlib.import_module("algorithms")

Host = NDArray[Any]
Extents = tuple[int, ...]
GROUP: int = examples.GROUP
whole_groups: Callable[[int, int], int] = examples.whole_groups


class Peer(Protocol):
    name: str

    def upload(self, values: Host) -> Any: ...
    def download(self, buffer: Any) -> Host: ...
    def zero(self, buffer: Any) -> None: ...
    def launch(
        self, name: str, arguments: Sequence[Any], grid: Extents, group: Extents
    ) -> None: ...
    def wait(self) -> None: ...


class CudaC:
    name = "CUDA C"

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.module = self.cupy.RawModule(
            code=Path(__file__).with_name("kernel_twins.cu").read_text()
        )

    def upload(self, values: Host) -> Any:
        return self.cupy.asarray(values)

    def download(self, buffer: Any) -> Host:
        return np.asarray(buffer.get())

    def zero(self, buffer: Any) -> None:
        buffer.data.memset_async(0, buffer.nbytes)

    def launch(self, name: str, arguments: Sequence[Any], grid: Extents, group: Extents) -> None:
        blocks = tuple(items // size for items, size in zip(grid, group, strict=True))
        given = tuple(x for x in arguments if not isinstance(x, fr.Local))
        self.module.get_function(name)(blocks, group, given)

    def wait(self) -> None:
        self.cupy.cuda.Device().synchronize()


class PoCL:
    name = "PoCL"

    def __init__(self) -> None:
        self.cl = importlib.import_module("pyopencl")
        self.arrays = importlib.import_module("pyopencl.array")
        platform = next(p for p in self.cl.get_platforms() if "Portable" in p.name)
        context = self.cl.Context(platform.get_devices()[:1])
        self.queue = self.cl.CommandQueue(context)
        programs = [self.cl.Program(context, f.read_text()).build() for f in EXAMPLES.glob("*.cl")]
        self.kernels = {k.function_name: k for program in programs for k in program.all_kernels()}

    def upload(self, values: Host) -> Any:
        return self.arrays.to_device(self.queue, values)

    def download(self, buffer: Any) -> Host:
        return np.asarray(buffer.get())

    def zero(self, buffer: Any) -> None:
        self.cl.enqueue_fill_buffer(self.queue, buffer.data, np.uint32(0), 0, buffer.nbytes)

    def launch(self, name: str, arguments: Sequence[Any], grid: Extents, group: Extents) -> None:
        def given(x: Any) -> Any:
            if isinstance(x, fr.Local):
                return self.cl.LocalMemory(x.bytes)
            return x if isinstance(x, np.generic) else x.data

        self.kernels[name](self.queue, grid, group, *map(given, arguments))

    def wait(self) -> None:
        self.queue.finish()


# Each of these makes a peer's buffers, and gives a function that queues the work for its result.


def peer_matmul(peer: Peer, a: Host, b: Host) -> Callable[[], Any]:
    (m, k), n = a.shape, b.shape[1]
    buffers = [peer.upload(x) for x in (a, b, np.empty((m, n), np.float32))]
    grid = (whole_groups(n, 16), whole_groups(m, 16))

    def run() -> Any:
        peer.launch("matmul", [*buffers, *map(np.int32, (m, n, k))], grid, (16, 16))
        return buffers[2]

    return run


def peer_histogram(peer: Peer, data: Host) -> Callable[[], Any]:
    source, counts = peer.upload(data), peer.upload(np.empty(256, np.uint32))
    grid = (examples.histogram_items(data.size),)

    def run() -> Any:
        peer.zero(counts)
        peer.launch("histogram", [source, counts, np.int32(data.size)], grid, (GROUP,))
        return counts

    return run


def peer_scan(peer: Peer, values: Host) -> Callable[[], Any]:
    def plan(source: Any, n: int) -> Callable[[], Any]:
        items = whole_groups(n, GROUP)
        sums, totals = (peer.upload(np.empty(size, np.int32)) for size in (n, items // GROUP))
        scan_totals = plan(totals, items // GROUP) if n > GROUP else None
        arguments = [source, sums, totals, fr.Local(2 * GROUP * 4), np.int32(n)]

        def run() -> Any:
            peer.launch("scan_blocks", arguments, (items,), (GROUP,))
            if scan_totals:
                peer.launch("add_totals", [sums, scan_totals(), np.int32(n)], (items,), (GROUP,))
            return sums

        return run

    return plan(peer.upload(values), values.size)


def peer_blur(peer: Peer, image: Host) -> Callable[[], Any]:
    height, width = image.shape
    buffers = [peer.upload(image), peer.upload(np.empty_like(image))]
    grid = (whole_groups(width, 32), whole_groups(height, 8))

    def run() -> Any:
        peer.launch("blur", [*buffers, np.int32(width), np.int32(height)], grid, (32, 8))
        return buffers[1]

    return run


@dataclass
class Case:
    name: str
    for_peer: Callable[..., Callable[[], Any]]
    inputs: list[Host]


def cases(is_gpu: bool) -> list[Case]:
    random = np.random.default_rng(0)
    side, length, pixels = (2000, 60_000_000, 8000) if is_gpu else (500, 8_000_000, 2000)
    return [
        Case("matmul", peer_matmul, list(random.standard_normal((2, side, side), np.float32))),
        Case("histogram", peer_histogram, [random.integers(0, 256, 4 * length, np.uint8)]),
        Case("scan", peer_scan, [random.integers(-9, 10, length, np.int32)]),
        Case("blur", peer_blur, [random.random((pixels, pixels), np.float32)]),
    ]


def median_seconds(batches: Sequence[Callable[[], None]], seconds: float) -> list[float]:
    """They take turns, after as long a warm-up, so that a drifting machine affects all alike."""
    for _ in ("warming up", "timing"):
        times: list[list[float]] = [[] for _ in batches]
        end = time.perf_counter() + seconds
        while time.perf_counter() < end or len(times[0]) < 3:
            for batch, taken in zip(batches, times, strict=True):
                start = time.perf_counter()
                batch()
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def measure(case: Case, peer: Peer, device: str, calls: int, seconds: float) -> list[float]:
    """Seconds a call: the peer's, then Ferrule's unchecked and checked."""
    theirs = case.for_peer(peer, *case.inputs)
    ours = getattr(examples, case.name)
    inputs = [fr.asarray(x, device=device, copy=True) for x in case.inputs]
    wanted = peer.download(theirs())
    for checked in (False, True):
        np.testing.assert_allclose(np.asarray(ours(*inputs, checked=checked)), wanted, rtol=1e-6)

    def peer_batch() -> None:
        for _ in range(calls):
            theirs()
        peer.wait()

    def batch(checked: bool) -> None:
        for _ in range(calls - 1):
            fr.async_eval(ours(*inputs, checked=checked))
        fr.eval(ours(*inputs, checked=checked))

    batches = [peer_batch, lambda: batch(False), lambda: batch(True)]
    return [taken / calls for taken in median_seconds(batches, seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="cpu, cuda, or an NVIDIA GPU's opencl:N")
    parser.add_argument("--seconds", type=float, default=3, help="for timing each algorithm")
    options = parser.parse_args()
    is_gpu = options.device != "cpu"
    peer: Peer = CudaC() if is_gpu else PoCL()

    print(f"| Kernel | {peer.name}, ms | Unchecked, ms | Ratio | Checked, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in cases(is_gpu):
        theirs, *ours = measure(case, peer, options.device, 20 if is_gpu else 1, options.seconds)
        cells = " | ".join(f"{1e3 * taken:.4g} | {taken / theirs:.2f}" for taken in ours)
        print(f"| {case.name} | {1e3 * theirs:.4g} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
