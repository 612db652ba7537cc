"""The main suite: array programs, written once for any Array API namespace `xp`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Namespace = Any
Array = Any  # Of whichever library is being timed.
HostArray = NDArray[np.float32]
Outputs = tuple[Array, ...]
Run = Callable[..., Outputs]
Shape = int | tuple[int, ...]
# From a generator, and whether the device is a GPU, which gets larger arrays.
Inputs = Callable[[np.random.Generator, bool], list[HostArray]]


@dataclass(frozen=True)
class Workload:
    name: str
    bound: str  # What limits it: "memory", "compute", "launch", "library" or "program".
    inputs: Inputs
    run: Run
    tolerance: float
    dtype: str = "float32"


SUITE: list[Workload] = []


def workload(bound: str, inputs: Inputs, tolerance: float = 1e-4) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        SUITE.append(Workload(run.__name__, bound, inputs, run, tolerance))
        return run

    return register


def shapes(
    on_gpu: Sequence[Shape], on_cpu: Sequence[Shape], low: float = -1, high: float = 1
) -> Inputs:
    """Arrays that are uniform between `low` and `high`."""

    def uniform(generator: np.random.Generator, shape: Shape) -> HostArray:
        values = generator.random(shape, dtype=np.float32)
        values *= high - low
        values += low
        return values

    return lambda generator, is_gpu: [uniform(generator, s) for s in (on_gpu if is_gpu else on_cpu)]


@workload("memory", shapes([2**26] * 3, [2**22] * 3, 0.5, 2.0))
def black_scholes(xp: Namespace, spot: Array, strike: Array, years: Array) -> Outputs:
    def normal_cdf(d: Array) -> Array:
        k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
        poly = k * (0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274))))
        tail = 0.3989423 * xp.exp(-0.5 * d * d) * poly
        return xp.where(d > 0, 1.0 - tail, tail)

    spread = 0.3 * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + 0.065 * years) / spread
    n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
    discounted = strike * xp.exp(-0.02 * years)
    return spot * n1 - discounted * n2, discounted * (1.0 - n2) - spot * (1.0 - n1)


@workload("memory", shapes([(16384, 4096), 4096], [(2048, 4096), 4096]))
def bias_gelu(xp: Namespace, x: Array, bias: Array) -> Outputs:
    h = x + bias
    return (0.5 * h * (1.0 + xp.tanh(0.7978846 * (h + 0.044715 * h * h * h))),)


def _softmax(xp: Namespace, x: Array) -> Outputs:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return (e / xp.sum(e, axis=-1, keepdims=True),)


@workload("memory", shapes([(16384, 4096)], [(2048, 4096)], -8, 8))
def softmax(xp: Namespace, x: Array) -> Outputs:
    return _softmax(xp, x)


@workload("memory", shapes([(512, 151936)], [(64, 151936)], -8, 8))
def softmax_vocabulary(xp: Namespace, x: Array) -> Outputs:
    return _softmax(xp, x)


@workload("memory", shapes([(65536, 1024), 1024, 1024], [(8192, 1024), 1024, 1024]))
def layer_norm(xp: Namespace, x: Array, gain: Array, bias: Array) -> Outputs:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    variance = xp.mean(centred * centred, axis=-1, keepdims=True)
    return (centred / xp.sqrt(variance + 1e-5) * gain + bias,)


@workload("memory", shapes([2**27] * 2, [2**24] * 2))
def squared_error(xp: Namespace, a: Array, b: Array) -> Outputs:
    d = a - b
    return (xp.sum(d * d),)


@workload("memory", shapes([(2**20, 100)], [(2**17, 100)], 0, 4), tolerance=1e-3)
def standardise_columns(xp: Namespace, x: Array) -> Outputs:
    centred = x - xp.mean(x, axis=0, keepdims=True)
    return (centred / xp.sqrt(xp.mean(centred * centred, axis=0, keepdims=True)),)


@workload("memory", shapes([(2**24, 5)], [(2**21, 5)]))
def short_row_norm(xp: Namespace, x: Array) -> Outputs:
    return (x / xp.sqrt(xp.sum(x * x, axis=-1, keepdims=True)),)


@workload("memory", shapes([(8194, 8194)], [(2898, 2898)]))
def jacobi(xp: Namespace, u: Array) -> Outputs:
    return (0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]),)


@workload("memory", shapes([(8192, 8192)] * 2, [(2048, 2048)] * 2))
def add_transposed(xp: Namespace, a: Array, b: Array) -> Outputs:
    return (a + 2.0 * b.T,)


@workload("memory", shapes([2**26], [2**23], 0, 1), tolerance=1e-3)
def running_sum(xp: Namespace, x: Array) -> Outputs:
    return (xp.cumulative_sum(x * x, axis=0),)


@workload("compute", shapes([(16384, 3), 16384], [(2048, 3), 2048], 0, 1), tolerance=1e-3)
def n_body(xp: Namespace, position: Array, mass: Array) -> Outputs:
    d = position[None, :, :] - position[:, None, :]
    r2 = xp.sum(d * d, axis=-1) + 0.01
    return (xp.sum(d * (mass / (r2 * xp.sqrt(r2)))[:, :, None], axis=1),)


@workload("compute", shapes([(2**20, 16), (64, 16)], [(2**14, 16), (64, 16)]))
def nearest_centre(xp: Namespace, points: Array, centres: Array) -> Outputs:
    d = points[:, None, :] - centres[None, :, :]
    return (xp.min(xp.sum(d * d, axis=-1), axis=1),)


@workload("library", shapes([2**24], [2**21]))
def sort(xp: Namespace, x: Array) -> Outputs:
    return (xp.sort(x),)


@workload(
    "library",
    shapes([(256, 1024), (1024, 1024), 1024], [(128, 512), (512, 512), 512], -0.05, 0.05),
)
def mlp(xp: Namespace, x: Array, weight: Array, bias: Array) -> Outputs:
    for _ in range(4):
        x = xp.tanh(x @ weight + bias)
    return (x,)


def adam_state(sizes: Sequence[int]) -> Inputs:
    """Parameters, their gradient and two moments, of each size."""
    each = [size for size in sizes for _ in range(4)]
    return shapes(each, each, 0.1, 1.0)


@workload("launch", adam_state([256 * (1 + i % 7) ** 2 for i in range(40)]))
def adam_40_tensors(xp: Namespace, *state: Array) -> Outputs:
    updated = []
    for i in range(0, len(state), 4):
        p, g, m, v = state[i : i + 4]
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        updated += [p - 0.001 * m / (xp.sqrt(v) + 1e-8), m, v]
    return tuple(updated)


@workload("launch", shapes([1024] * 3, [1024] * 3))
def lorenz_10_steps(xp: Namespace, x: Array, y: Array, z: Array) -> Outputs:
    for _ in range(10):
        x, y, z = (
            x + 0.1 * (y - x),
            y + 0.01 * (x * (28.0 - z) - y),
            z + 0.01 * (x * y - 2.6667 * z),
        )
    return x, y, z


@workload("launch", shapes([(32, 128)], [(32, 128)]))
def small_softmax(xp: Namespace, x: Array) -> Outputs:
    return _softmax(xp, x)


def gpt2_state(positions: int) -> Inputs:
    """A token, the embedding, and each layer's four weights and its cached keys and values."""
    cache = (12, positions, 64)
    first: list[Shape] = [(1, 768), (50257, 768)]
    layer: list[Shape] = [(768, 2304), (768, 768), (768, 3072), (3072, 768), cache, cache]
    return shapes(first + layer * 12, first + layer * 4, -0.04, 0.04)


@workload("program", gpt2_state(positions=512), tolerance=1e-3)
def gpt2_token(xp: Namespace, x: Array, embedding: Array, *layers: Array) -> Outputs:
    """One token through GPT-2 small's shapes, attending to the cached positions."""

    def norm(h: Array) -> Array:
        c = h - xp.mean(h, axis=-1, keepdims=True)
        return c / xp.sqrt(xp.mean(c * c, axis=-1, keepdims=True) + 1e-5)

    new_cache_rows = []
    for i in range(0, len(layers), 6):
        w_qkv, w_out, w_up, w_down, keys, values = layers[i : i + 6]
        qkv = xp.reshape(norm(x) @ w_qkv, (3, 12, 1, 64))
        new_cache_rows.append(qkv[1, ...] + qkv[2, ...])
        (weights,) = _softmax(xp, qkv[0, ...] @ xp.permute_dims(keys, (0, 2, 1)) * 0.125)
        x = x + xp.reshape(weights @ values, (1, 768)) @ w_out
        h = norm(x) @ w_up
        x = x + (0.5 * h * (1.0 + xp.tanh(0.7978846 * (h + 0.044715 * h * h * h)))) @ w_down
    return norm(x) @ embedding.T, *new_cache_rows
