"""What the models need of a framework, each in that framework's own best spelling."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Function = Callable[..., Any]

NAMES = ("ferrule", "torch", "torch-compile", "torch-cudagraphs", "jax-jit")


@dataclass
class Framework:
    xp: Any
    upload: Function  # (values, type's name)
    download: Function  # As float64.
    cast: Function  # (array, type's name)
    # Of step(state, constants), which gives the next state and may update the old one in place.
    compile: Callable[[Function], Function]
    wait: Function
    value_and_grad: Function
    assign: Function  # (old, new) gives new, which may have been written over old.
    put_row: Function  # (cache, position, row), for a cache (1, heads, positions, width).
    linear: Function  # (x, weight (out, in), bias)
    relu: Function
    gelu: Function
    layer_norm: Function
    attention: Function  # (q, k, v, mask), for (batch, heads, positions, width); None is causal.
    cross_entropy: Function  # The mean.
    hardware: str = ""


def _ferrule(mode: str, device: str) -> Framework:
    os.environ["FERRULE_DEVICE"] = device
    fr = importlib.import_module("ferrule")

    def put_row(cache: Array, position: Array, row: Array) -> Array:
        cache[:, :, position] = row
        return cache

    return Framework(
        fr,
        lambda values, dtype: fr.astype(fr.asarray(values), getattr(fr, dtype)),
        lambda x: np.asarray(fr.astype(x, fr.float32), np.float64),
        lambda x, dtype: fr.astype(x, getattr(fr, dtype)),
        fr.compile,
        lambda arrays: fr.eval(*arrays),
        fr.value_and_grad,
        lambda old, new: new,
        put_row,
        lambda x, weight, bias: x @ weight.T + bias,
        fr.nn.relu,
        lambda x: fr.nn.gelu(x, approximate=True),
        fr.nn.layer_norm,
        lambda q, k, v, mask: fr.nn.scaled_dot_product_attention(
            q, k, v, mask, causal=mask is None
        ),
        lambda logits, labels: fr.mean(fr.nn.cross_entropy(logits, labels)),
        fr.Device().info()["description"],
    )


def _torch(mode: str, device: str) -> Framework:
    torch: Any = importlib.import_module("torch")
    functional = torch.nn.functional

    def upload(values: Any, dtype: str) -> Array:
        x = torch.tensor(values, device=device, dtype=getattr(torch, dtype))
        if mode == "cudagraphs":  # Or each call would copy it, and could not update it.
            torch._dynamo.mark_static_address(x)
        return x

    def compile_afresh(step: Function) -> Function:
        torch.compiler.reset()
        options = {"mode": "reduce-overhead"} if mode == "cudagraphs" else {}
        compiled: Function = torch.compile(step, dynamic=False, fullgraph=True, **options)
        return compiled if mode else step

    def value_and_grad(f: Function) -> Function:
        return lambda *arguments: torch.func.grad_and_value(f)(*arguments)[::-1]

    return Framework(
        torch,
        upload,
        lambda x: x.double().cpu().numpy(),
        lambda x, dtype: x.to(getattr(torch, dtype)),
        compile_afresh,
        lambda arrays: device == "cpu" or torch.cuda.synchronize(),
        value_and_grad,
        lambda old, new: old.copy_(new),
        lambda cache, position, row: cache.index_copy_(2, position, row),
        functional.linear,
        functional.relu,
        lambda x: functional.gelu(x, approximate="tanh"),
        lambda x, weight, bias: functional.layer_norm(x, x.shape[-1:], weight, bias),
        lambda q, k, v, mask: functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=mask is None
        ),
        functional.cross_entropy,
    )


def _jax(mode: str, device: str) -> Framework:
    os.environ.update(JAX_PLATFORMS=device, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    jax = importlib.import_module("jax")
    jnp = jax.numpy

    def linear(x: Array, weight: Array, bias: Array) -> Array:
        precision = "highest" if x.dtype == jnp.float32 else None  # Not TF32, like the others.
        return jnp.matmul(x, weight.T, precision=precision) + bias

    def layer_norm(x: Array, weight: Array, bias: Array) -> Array:
        return (jax.nn.standardize(x.astype(jnp.float32)) * weight + bias).astype(x.dtype)

    def attention(q: Array, k: Array, v: Array, mask: Array) -> Array:
        if mask is not None:
            scores = (q @ k.mT).astype(jnp.float32) * q.shape[-1] ** -0.5
            return jax.nn.softmax(scores, where=mask).astype(v.dtype) @ v
        fused = "cudnn" if device == "cuda" else None
        operands = (x.swapaxes(1, 2) for x in (q, k, v))
        result = jax.nn.dot_product_attention(*operands, is_causal=True, implementation=fused)
        return result.swapaxes(1, 2)

    def cross_entropy(logits: Array, labels: Array) -> Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    return Framework(
        jnp,
        lambda values, dtype: jnp.asarray(values, "int32" if dtype == "int64" else dtype),
        lambda x: np.asarray(x.astype(jnp.float32), np.float64),
        lambda x, dtype: x.astype(dtype),
        lambda step: jax.jit(step, donate_argnums=0),
        jax.block_until_ready,
        jax.value_and_grad,
        lambda old, new: new,
        lambda cache, position, row: jax.lax.dynamic_update_slice_in_dim(
            cache, row, position[0], 2
        ),
        linear,
        jax.nn.relu,
        jax.nn.gelu,
        layer_norm,
        attention,
        cross_entropy,
    )


def load(name: str, device: str) -> Framework:
    """Whichever GPU Ferrule is on, and through whichever back end, peers use the first CUDA one."""
    library, _, mode = name.partition("-")
    loader = {"ferrule": _ferrule, "torch": _torch, "jax": _jax}[library]
    return loader(mode, device if library == "ferrule" or device == "cpu" else "cuda")
