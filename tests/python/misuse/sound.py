"""Arguments that make sense, by the name of their parameter. Wrong ones go deeper among those."""

import numpy as np

import ferrule as fr

from .targets import Info

SOURCE = """kernel void f(global float *y, const global float *x, float2 a, local int *room, int n)
{
    y[0] = x[0] * a.y + n;
}"""
_kernel = fr.Kernel(SOURCE)


def matrix():
    return fr.asarray([[2.0, 1.0], [1.0, 3.0]])


def vector():
    return fr.asarray([1.0, 2.0, 3.0])


def indices():
    return fr.asarray([1, 0])


def ended():
    event = fr.UserEvent()
    event.complete()
    return event


def entered():
    return fr.Stream().__enter__()


def saved():
    fr.save("kept.safetensors", {"a": fr.asarray([1], device="cpu")}, metadata={"b": "c"})
    return "kept.safetensors"


def constants(*values):
    return [lambda value=value: value for value in values]


ARRAYS = [matrix, matrix, vector, indices, lambda: fr.asarray(1), lambda: fr.asarray([1j, 2])]
OPERANDS = [*ARRAYS, *constants(1, 2.5), lambda: np.ones(2, np.float32)]
FLAGS = constants(False, True)
COUNTS = constants(1, 2)
SHAPES = [*constants((2, 2), 4, (), (2,)), lambda: [2, 2]]
AXES = constants(0, -1)
DTYPES = constants(fr.float32, fr.int32, fr.complex64)
EVENTS = [ended, fr.submit]

INSTANCES = {
    fr.Array: ARRAYS,
    fr.Device: [fr.Device],
    fr.DType: [lambda: fr.DType("float32", 8, 4), *DTYPES],
    fr.Event: EVENTS,
    fr.Kernel: [lambda: fr.Kernel(SOURCE)],
    fr.Lease: [lambda: fr.Lease(vector())],
    fr.Local: [lambda: fr.Local(4)],
    fr.PinnedBuffer: [lambda: fr.PinnedBuffer(16)],
    fr.Port: [fr.Port],
    fr.Stream: [fr.Stream, entered],
    fr.UserEvent: [fr.UserEvent],
    fr.custom_derivative: [lambda: fr.custom_derivative(lambda *arguments: 0)],
    fr.finfo: [lambda: fr.finfo(fr.float32)],
    fr.iinfo: [lambda: fr.iinfo(fr.int8)],
    Info: [Info],
}

_BY_NAMES = {
    "x x1 x2 array logits sorter prepend append eigenvalues eigenvectors Q R U S Vh sign "
    "logabsdet queries keys targets weights": ARRAYS,
    "weight bias mask positions scale": [*constants(None, None, 1.0), matrix],
    "value values other min max fill_value constant_values low high mean stddev rtol": OPERANDS,
    "arrays": [*ARRAYS, lambda: [vector(), vector()], lambda: (matrix(),)],
    "operands": [matrix],
    "obj": [*OPERANDS, lambda: [[1, 2.5], [3, 4]], lambda: [vector(), vector()], lambda: bytes(2)],
    "condition": [lambda: fr.asarray([True, False])],
    "indices repeats data": [indices, *COUNTS],
    "key": [lambda: fr.random.key(1), indices, lambda: [0], *constants(0, (..., slice(1), None))],
    "keepdims descending stable invert endpoint upper largest full_matrices include_initial "
    "compress checked writable optimize has_aux approximate causal interleaved": FLAGS,
    "copy": constants(None, False, True),
    "n k num count seed n_rows n_cols step stop d ddof correction itemsize shift repetitions "
    "pad_width ord timeout window stride dilation groups eps base": COUNTS,
    "nbytes bytes": constants(1 << 26),
    "start": [*COUNTS, *EVENTS],
    "shape shapes s grid group": SHAPES,
    "axis axis1 axis2 offset": AXES,
    "axes": [*AXES, *constants((1, 0), ((0,), (1,)))],
    "source": [*AXES, *constants(SOURCE)],
    "destination": [*AXES, lambda: bytearray(16), lambda: np.zeros(6, np.float32)[::-2]],
    "dtype from_ to type arrays_and_dtypes": DTYPES,
    "kind": constants("numeric", 8),
    "device": [fr.Device, lambda: fr.Device().name],
    "name": constants("cpu", "f"),
    "event": EVENTS,
    "after": [*EVENTS, lambda: [ended(), ended()]],
    "f": constants(type, fr.sum),
    "callback rule": constants(type),
    "primals tangents": [lambda: (vector(),), matrix],
    "argnums in_axes out_axes": constants(0, (0,)),
    "path": [saved, *constants("one.npy", "some.npz")],
    "names": [lambda: ["a"]],
    "metadata defines memo": [lambda: {"A": "1"}],
    "include_folders": [lambda: ["."]],
    "recipe": [_kernel.__getstate__],
    "subscripts": constants("ij", "ij,jk"),
    "reason field": constants("name"),
    "specification": constants("", ".2f"),
    "api_version": constants("2025.12"),
    "max_version": constants((1, 0)),
    "dl_device": constants((1, 0)),
    "language": constants("portable"),
    "indexing": constants("ij"),
    "side": constants("right"),
    "mode": constants("complete"),
    "norm": constants("ortho"),
    "ownership": constants("retained", "given", "borrowed", "copied"),
    "combination": constants("sum", "max"),
    "padding": constants(0, 1),
    "pointer buffer flags root": constants(0),
    "out mod stream queue strides owner exception args kwargs instance": constants(None),
}
BY_NAME = {name: makers for names, makers in _BY_NAMES.items() for name in names.split()}

# For a parameter whose name says too little, in one function.
SPECIAL = {
    ("save", "value"): [matrix, lambda: {"a": matrix(), "b": [1]}],
    ("Kernel.__call__", "grid"): constants(1),
    ("nn.conv1d", "x"): [lambda: fr.ones((1, 2, 3))],
    ("nn.conv1d", "weights"): [lambda: fr.ones((1, 2, 1))],
    ("nn.conv2d", "x"): [lambda: fr.ones((1, 2, 3, 3))],
    ("nn.conv2d", "weights"): [lambda: fr.ones((1, 2, 1, 2))],
    ("nn.scaled_dot_product_attention", "values"): [matrix],
    ("squeeze", "x"): [lambda: fr.asarray([[1]])],
    ("from_dlpack", "x"): [matrix, lambda: np.ones(3)],
}


def kernel_arguments():
    return [vector(), [1.0], (1, 2), fr.Local(4), 1]
