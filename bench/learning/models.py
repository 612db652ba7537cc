"""The models, written once for every framework. Each is a step from one state to the next."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from frameworks import Array, Framework, Function

Arrays = list[Array]


@dataclass
class Model:
    step: Callable[[Arrays, Arrays], Arrays]  # Of the state and the constants.
    new_state: Callable[[], Arrays]
    constants: Arrays
    steps: int  # In one timed run.
    checked: Callable[[Function], Array]  # Runs the compiled step, and gives what is compared.


class Weights:
    """Random weights, the same in every framework and on every run."""

    def __init__(self, f: Framework, dtype: str) -> None:
        self.f, self.dtype, self.random = f, dtype, np.random.default_rng(0)

    def normal(self, *shape: int, mean: float = 0, scale: float = 0.02) -> Array:
        values = self.random.standard_normal(shape, np.float32) * np.float32(scale)
        return self.f.upload(values + np.float32(mean), self.dtype)

    def linear(self, inputs: int, outputs: int, scale: float = 0.02) -> Arrays:
        return [self.normal(outputs, inputs, scale=scale), self.normal(outputs)]

    def norm(self, width: int) -> Arrays:
        return [self.normal(width, mean=1), self.normal(width)]

    def block(self, width: int) -> Arrays:
        attention = self.norm(width) + self.linear(width, 3 * width) + self.linear(width, width)
        mlp = self.norm(width) + self.linear(width, 4 * width) + self.linear(4 * width, width)
        return attention + mlp


BLOCK_ARRAYS, HEAD_WIDTH = 12, 64


def block(f: Framework, w: Arrays, x: Array, attend: Function) -> Array:
    """GPT-2's, on x (batch, positions, width)."""
    projected = f.linear(f.layer_norm(x, *w[0:2]), *w[2:4])
    parts = f.xp.reshape(projected, (*x.shape[:2], 3, -1, HEAD_WIDTH))
    mixed = attend(*(f.xp.moveaxis(parts[:, :, i], 2, 1) for i in range(3)))
    x = x + f.linear(f.xp.reshape(f.xp.moveaxis(mixed, 1, 2), x.shape), *w[4:6])
    return x + f.linear(f.gelu(f.linear(f.layer_norm(x, *w[6:8]), *w[8:10])), *w[10:12])


def gpt2_decode(f: Framework, dtype: str, is_small: bool) -> Model:
    """Greedy generation, from one token, into a cache that is written in place."""
    layers, width, words, tokens = (2, 128, 1000, 32) if is_small else (12, 768, 50257, 256)
    weights = Weights(f, dtype)
    constants = [weights.normal(words, width), weights.normal(1024, width), *weights.norm(width)]
    constants += [f.upload(np.arange(tokens), "int64")]
    constants += [x for _ in range(layers) for x in weights.block(width)]

    def new_state() -> Arrays:
        shapes = [(words,), *[(1, width // HEAD_WIDTH, tokens, HEAD_WIDTH)] * (2 * layers)]
        token_and_position = [f.upload(np.zeros(1, np.int64), "int64") for _ in range(2)]
        return token_and_position + [f.upload(np.zeros(x, np.float32), dtype) for x in shapes]

    def step(state: Arrays, constants: Arrays) -> Arrays:
        token, position, old_logits, *cache = state
        embedding, offsets, gain, shift, places, *blocks = constants
        is_seen = (places <= position)[None]
        written: Arrays = []

        def attend(q: Array, k: Array, v: Array) -> Array:
            for row in (k, v):
                written.append(f.put_row(cache[len(written)], position, row))
            return f.attention(q, written[-2], written[-1], is_seen)

        x = (embedding[token] + offsets[position])[None]
        for first in range(0, len(blocks), BLOCK_ARRAYS):
            x = block(f, blocks[first : first + BLOCK_ARRAYS], x, attend)
        logits = f.layer_norm(x[0], gain, shift) @ embedding.T
        return [
            f.assign(token, f.xp.argmax(logits, axis=-1)),
            f.assign(position, position + 1),
            f.assign(old_logits, logits[0]),
            *written,
        ]

    def checked(compiled: Function) -> Array:
        """The logits after given tokens, since greedy ones would part ways at a near-tie."""
        state = new_state()
        for token in range(8):
            state[0] = f.assign(state[0], f.upload(np.array([token]), "int64"))
            state = compiled(state, constants)
        return state[2]

    return Model(step, new_state, constants, tokens, checked)


def training(
    f: Framework, loss: Function, new_weights: Callable[[], Arrays], data: Arrays
) -> Model:
    """Adam. The state is the count of steps, the loss, the weights, and their two moments."""
    count = len(new_weights())

    def new_state() -> Arrays:
        weights = new_weights()
        dtype = str(weights[0].dtype).rpartition(".")[2]
        shapes = [(), (), *[tuple(w.shape) for w in weights] * 2]
        zeros = [f.upload(np.zeros(shape, np.float32), dtype) for shape in shapes]
        return zeros[:2] + weights + zeros[2:]

    def step(state: Arrays, data: Arrays) -> Arrays:
        weights, means, squares = (state[2 + i * count : 2 + (i + 1) * count] for i in range(3))
        value, gradients = f.value_and_grad(loss)(weights, *data)
        steps = state[0] + 1
        rate = 1e-4 * f.xp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        means = [0.9 * m + 0.1 * g for m, g in zip(means, gradients, strict=True)]
        squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, gradients, strict=True)]
        moves = [rate * m / (f.xp.sqrt(v) + 1e-8) for m, v in zip(means, squares, strict=True)]
        weights = [w - move for w, move in zip(weights, moves, strict=True)]
        pairs = zip(state, [steps, value, *weights, *means, *squares], strict=True)
        return [f.assign(old, new) for old, new in pairs]

    def checked(compiled: Function) -> Array:
        """All the gradients of the first step, as its means have them."""
        means = compiled(new_state(), data)[2 + count : 2 + 2 * count]
        return f.xp.concat([f.xp.reshape(x, (-1,)) for x in means])

    return Model(step, new_state, data, 50, checked)


def mlp_step(f: Framework, dtype: str, is_small: bool) -> Model:
    layers, width, batch = 4, *((64, 16) if is_small else (1024, 256))

    def new_weights() -> Arrays:
        weights = Weights(f, dtype)
        return [x for _ in range(layers) for x in weights.linear(width, width, width**-0.5)]

    def loss(weights: Arrays, x: Array, labels: Array) -> Array:
        for first in range(0, len(weights), 2):
            x = f.linear(f.relu(x) if first else x, *weights[first : first + 2])
        return f.cross_entropy(x, labels)

    labels = f.upload(np.arange(batch) * 7 % width, "int64")
    return training(f, loss, new_weights, [Weights(f, dtype).normal(batch, width, scale=1), labels])


def block_step(f: Framework, dtype: str, is_small: bool) -> Model:
    """In mixed precision: the weights and Adam's moments stay in float32."""
    batch, positions, width = (2, 64, 128) if is_small else (8, 1024, 768)
    stored = dtype if dtype == "float64" else "float32"

    def loss(weights: Arrays, x: Array, targets: Array) -> Array:
        narrow = [f.cast(w, dtype) for w in weights]
        y = block(f, narrow, x, lambda q, k, v: f.attention(q, k, v, None))
        return f.xp.mean((f.cast(y, stored) - f.cast(targets, stored)) ** 2)

    source = Weights(f, dtype)
    data = [source.normal(batch, positions, width, scale=1) for _ in range(2)]
    return training(f, loss, lambda: Weights(f, stored).block(width), data)


# Each model, its type, and the relative error that it may have.
MODELS = {
    "gpt2_decode": (gpt2_decode, "float16", 1e-2),
    "mlp_step": (mlp_step, "float32", 2e-3),
    "block_step": (block_step, "bfloat16", 3e-2),
}
