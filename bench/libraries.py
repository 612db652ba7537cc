"""Ferrule and its peers behind one interface. A name is a library, or library-mode."""

import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from workloads import Array, HostArray, Namespace

Program = Callable[..., Sequence[Array]]

NAMES = (
    "ferrule",
    "ferrule-compile",
    "numpy",
    "cupy",
    "torch",
    "torch-compile",
    "torch-graph",
    "jax-jit",
)


@dataclass
class Library:
    xp: Namespace
    upload: Callable[[HostArray], Array]
    download: Callable[[Array], HostArray]
    cast: Callable[[Array, str], Array] = lambda x, dtype: x.astype(dtype, copy=False)
    compile: Callable[[Program], Program] = lambda program: program
    start: Callable[[Sequence[Array]], object] = lambda outputs: None  # For lazy outputs.
    wait: Callable[[Sequence[Array]], object] = lambda outputs: None
    hardware: str = ""


def _namespace(module: ModuleType, **spellings: object) -> Namespace:
    """The module's functions, with the Array API's spellings that it lacks."""
    names = (name for name in dir(module) if name[0].islower() and hasattr(module, name))
    return SimpleNamespace(**{name: getattr(module, name) for name in names} | spellings)


def _cast_like_numpy(x: Array, dtype: str) -> Array:
    if dtype == "bfloat16":
        importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
    return x.astype(dtype, copy=False)


def _numpy(mode: str, device: str) -> Library:
    return Library(
        _namespace(np, cumulative_sum=np.cumsum), np.asarray, np.asarray, _cast_like_numpy
    )


def _cupy(mode: str, device: str) -> Library:
    cupy = importlib.import_module("cupy")
    return Library(
        _namespace(cupy, cumulative_sum=cupy.cumsum, permute_dims=cupy.transpose),
        cupy.asarray,
        cupy.asnumpy,
        _cast_like_numpy,
        wait=lambda outputs: cupy.cuda.Device().synchronize(),
    )


def _torch(mode: str, device: str) -> Library:
    torch: Any = importlib.import_module("torch")

    def compile_afresh(program: Program) -> Program:
        torch.compiler.reset()  # Or its limit on recompiling would leave later programs eager.
        compiled: Program = torch.compile(program, dynamic=False, fullgraph=True)
        return compiled

    def compile_and_capture(program: Program) -> Program:
        """Replay the compiled kernels as one CUDA graph, on the first call's buffers."""
        compiled, graph = compile_afresh(program), torch.cuda.CUDAGraph()
        outputs: list[Array] = []

        def replay(*inputs: Array) -> Sequence[Array]:
            if not outputs:
                compiled(*inputs)
                with torch.cuda.graph(graph):
                    outputs.extend(compiled(*inputs))
            graph.replay()
            return outputs

        return replay

    xp = _namespace(
        torch,
        max=torch.amax,
        min=torch.amin,
        cumulative_sum=torch.cumsum,
        permute_dims=torch.permute,
        sort=lambda x: torch.sort(x).values,
    )
    library = Library(
        xp,
        lambda values: torch.from_numpy(values).to(device),
        lambda x: x.cpu().numpy(),
        lambda x, dtype: x.to(getattr(torch, dtype)),
    )
    if mode:
        library.compile = compile_and_capture if mode == "graph" else compile_afresh
    if device == "cuda":
        library.wait = lambda outputs: torch.cuda.synchronize()
    return library


def _jax(mode: str, device: str) -> Library:
    os.environ.update(JAX_PLATFORMS=device, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    jax = importlib.import_module("jax")
    jax.config.update("jax_default_matmul_precision", "highest")
    return Library(
        jax.numpy, jax.numpy.asarray, np.asarray, compile=jax.jit, wait=jax.block_until_ready
    )


def _ferrule(mode: str, device: str) -> Library:
    os.environ["FERRULE_DEVICE"] = device
    fr = importlib.import_module("ferrule")
    return Library(
        fr,
        fr.asarray,
        np.asarray,
        lambda x, dtype: fr.astype(x, getattr(fr, dtype)),
        fr.compile if mode else lambda program: program,
        lambda outputs: fr.async_eval(*outputs),
        lambda outputs: fr.eval(*outputs),
        fr.Device().info()["description"],
    )


_LOADERS = {"ferrule": _ferrule, "numpy": _numpy, "cupy": _cupy, "torch": _torch, "jax": _jax}


def load(name: str, device: str) -> Library:
    """Whichever GPU Ferrule is on, and through whichever back end, peers use the first CUDA one."""
    library, _, mode = name.partition("-")
    return _LOADERS[library](mode, device if library == "ferrule" or device == "cpu" else "cuda")
