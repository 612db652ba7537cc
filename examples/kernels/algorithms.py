"""Four classic GPU algorithms, from the OpenCL C files beside this one, on any device.

FERRULE_DEVICE=cuda python algorithms.py
"""

import functools
from pathlib import Path

import ferrule as fr

GROUP = 256


@functools.cache
def load(file: str, name: str, checked: bool) -> fr.Kernel:
    return fr.Kernel(Path(__file__).with_name(file), name, checked=checked)


def whole_groups(extent: int, group: int) -> int:
    """Kernels with barriers need whole groups, so their grids are rounded up."""
    return -(-extent // group) * group


def matmul(a: fr.Array, b: fr.Array, *, checked: bool = True) -> fr.Array:
    """The product of two float32 matrices."""
    (m, k), n = a.shape, b.shape[1]
    grid = (whole_groups(n, 16), whole_groups(m, 16))
    room = fr.empty((m, n), device=a.device)
    (c,) = load("matmul.cl", "matmul", checked)(a, b, room, m, n, k, grid=grid)
    return c


def histogram_items(size: int) -> int:
    """Each work-item counts about 64 bytes."""
    return whole_groups(size // 64 + 1, GROUP)


def histogram(data: fr.Array, *, checked: bool = True) -> fr.Array:
    """How often each of the 256 values occurs in a uint8 array."""
    items = histogram_items(data.size)
    zeros = fr.zeros(256, dtype=fr.uint32, device=data.device)
    kernel = load("histogram.cl", "histogram", checked)
    (counts,) = kernel(data, zeros, data.size, grid=(items,), group=(GROUP,))
    return counts


def scan(values: fr.Array, *, checked: bool = True) -> fr.Array:
    """The running sums of an int32 vector."""
    n, items = values.size, whole_groups(values.size, GROUP)
    sums, totals = load("scan.cl", "scan_blocks", checked)(
        values,
        fr.empty_like(values),
        fr.empty(items // GROUP, dtype=fr.int32, device=values.device),
        fr.Local(2 * GROUP * 4),
        n,
        grid=(items,),
        group=(GROUP,),
    )
    if n > GROUP:
        add_totals = load("scan.cl", "add_totals", checked)
        (sums,) = add_totals(sums, scan(totals, checked=checked), n, grid=(items,), group=(GROUP,))
    return sums


def blur(image: fr.Array, *, checked: bool = True) -> fr.Array:
    """The mean of each pixel's 3 by 3 neighbourhood in a float32 image."""
    height, width = image.shape
    grid = (whole_groups(width, 32), whole_groups(height, 8))
    kernel = load("stencil.cl", "blur", checked)
    (blurred,) = kernel(image, fr.empty_like(image), width, height, grid=grid)
    return blurred


def main() -> None:
    square = fr.reshape(fr.arange(16, dtype=fr.float32), (4, 4))
    print("On", fr.Device().name)
    print("matmul:", matmul(square, square).tolist())
    print("histogram:", histogram(fr.asarray([1, 3, 3, 0, 3], dtype=fr.uint8))[:4].tolist())
    print("scan:", scan(fr.ones(1000, dtype=fr.int32))[-3:].tolist())
    print("blur:", fr.round(blur(9 * square))[1].tolist())


if __name__ == "__main__":
    main()
