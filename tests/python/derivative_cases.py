"""Functions that between them use every primitive, written for any Array API namespace."""

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np

import ferrule as fr
from ferrule import nn


@dataclasses.dataclass
class Case:
    name: str
    f: Callable  # f(xp, *arrays) gives an array.
    makers: tuple  # For each argument, a function of a random generator.
    like_jax: bool = True

    def arguments(self, seed):
        rng = np.random.default_rng(seed)
        return [np.asarray(make(rng)) for make in self.makers]


def real(*shape, low=-2.0, high=2.0):
    return lambda rng: rng.uniform(low, high, shape)


def positive(*shape):
    return real(*shape, low=0.5, high=2.5)


def small(*shape):
    return real(*shape, low=-0.8, high=0.8)


def complex_(*shape):
    return lambda rng: rng.uniform(-1, 1, shape) + 1j * rng.uniform(-1, 1, shape)


def on_real_axis(*shape):
    return lambda rng: rng.uniform(0.2, 0.8, shape) + 0j


def indices(extent, *shape):
    return lambda rng: rng.integers(-extent, extent, shape)


def regular(make):
    def dominant(rng):
        x = make(rng)
        return x + 5 * np.eye(x.shape[-1])

    return dominant


def with_zeros(rng):
    x = rng.uniform(0.5, 2, (3, 5))
    x[0, 1] = x[1, 0] = x[1, 3] = 0
    return x


def assign(xp, x, key, values):
    if xp is not fr:
        return x.at[key].set(values)
    x = fr.asarray(x, copy=True)
    x[key] = values
    return x


def add_at(xp, x, places, values):
    return fr.index_add(x, places, values) if xp is fr else x.at[places].add(values)


def adjoint(xp, x):
    return xp.conj(xp.matrix_transpose(x))


def hermitian(xp, x):
    return x @ adjoint(xp, x) + xp.eye(x.shape[-2], dtype=x.dtype)


def flat(xp, *arrays):
    return xp.concat([xp.reshape(x, (-1,)) for x in arrays])


def from_eigh(xp, x):
    """Of the vectors, only what their signs and phases do not change."""
    values, vectors = xp.linalg.eigh(hermitian(xp, x))
    return (vectors * xp.sqrt(values)[..., None, :]) @ adjoint(xp, vectors)


def from_svd(xp, x):
    u, s, vh = xp.linalg.svd(x, full_matrices=False)
    return flat(xp, (u * xp.sin(s)[..., None, :]) @ vh, xp.abs(u) ** 2, xp.abs(vh) ** 2)


def elsewhere(xp, name):
    """A function that JAX keeps outside its NumPy namespace."""
    if xp is fr:
        return getattr(fr, name)
    import jax

    spaces = (jax.nn, jax.scipy.special, jax.lax)
    return next(getattr(space, name) for space in spaces if hasattr(space, name))


CASES = []


def case(name, f, *makers, like_jax=True):
    CASES.append(Case(name, f, makers, like_jax))


def named(name, *more, **keywords):
    def call(xp, *arrays):
        space, _, function = name.rpartition(".")
        return getattr(getattr(xp, space) if space else xp, function)(*arrays, *more, **keywords)

    return call


ANYWHERE = "negative positive abs square exp expm1 sin cos sinh cosh tanh atan asinh sign"
IF_POSITIVE = "sqrt log log1p log2 log10 reciprocal"
IF_SMALL = "tan asin acos atanh"
for names, maker in ((ANYWHERE, real(5)), (IF_POSITIVE, positive(5)), (IF_SMALL, small(5))):
    for name in names.split():
        case(name, named(name), maker)
        # JAX takes the complex sign to be constant.
        case(f"complex {name}", named(name), complex_(5), like_jax=name != "sign")
for name in f"{IF_POSITIVE} {IF_SMALL} exp sin sinh tanh asinh atan".split():
    case(f"{name} on the real axis", named(name), on_real_axis(3))
for name in ("floor", "ceil", "trunc", "round"):
    case(name, lambda xp, x, name=name: getattr(xp, name)(x) * x, real(5))
for name in ("erf", "sigmoid", "rsqrt"):
    case(name, lambda xp, x, name=name: elsewhere(xp, name)(x), positive(5))
for name in ("real", "imag", "conj"):
    case(name, named(name), complex_(4))
case("acosh", named("acosh"), real(5, low=1.2, high=3))
# In the left half-plane JAX has the opposite sign to finite differences.
case("complex acosh", named("acosh"), complex_(5), like_jax=False)

for name in ["add", "subtract", "multiply", "divide", "pow"]:
    case(name, named(name), positive(2, 1, 3), positive(4, 1))
    case(f"complex {name}", named(name), complex_(2, 3), complex_(3))
    case(f"{name} of real and complex", named(name), positive(2, 3), complex_(3))
    case(f"{name} of complex and real", named(name), complex_(3), positive(2, 3))
for name in [
    "maximum",
    "minimum",
    "atan2",
    "hypot",
    "copysign",
    "logaddexp",
    "remainder",
    "floor_divide",
]:
    case(name, named(name), real(2, 3), real(3))
case("simple powers", lambda xp, x: x**2 + x**0.5 + x**-1 + x**3 + 2**x, positive(4))
case("complex simple powers", lambda xp, z: z**2 + z**0.5 + z**-1, complex_(4))
case("where", lambda xp, x, y: xp.where(x > y, x * y, y), real(2, 3), real(3))
case("clip", named("clip"), real(8), real(low=-1, high=-0.5), real(8, low=0.5, high=1))
case("astype", lambda xp, x: xp.astype(x, xp.complex128) * (1 + 2j), real(3))
case("through integers", lambda xp, x: xp.astype(xp.astype(x, xp.int32), x.dtype) * x, real(4))

case("reshape", named("reshape", (3, 4)), real(2, 6))
case("permute_dims", named("permute_dims", (1, 2, 0)), real(2, 3, 4))
case("broadcast_to", named("broadcast_to", (2, 3, 4)), complex_(3, 1))
case("large slices", lambda xp, x: x[1:, :-1] * x[:-1, 1:], real(4, 5))
case("small slices", lambda xp, x: x[2] * x[3] + x[2, ::-1] + x[::2, 0][:3], real(9, 3))
case("reversed slice", lambda xp, x: x[4:0:-1, ::-2], real(6, 5))
case("flip", named("flip"), real(3, 4))
case("roll", named("roll", 2, axis=1), real(3, 4))
case("tile", named("tile", (2, 3)), real(2, 2))
case("triangles", lambda xp, x: xp.tril(x) * 2 + xp.triu(x, k=1), real(3, 4))
case("concat", lambda xp, x, y: xp.concat([x, y, x * x], axis=1), real(2, 3), real(2, 1))
case("long stack", lambda xp, x, y: xp.stack([x, y, x * y, xp.ones_like(x), y, x]), *[real(3)] * 2)
case("diff", named("diff", n=2), real(2, 6))
case("take", named("take", axis=1), real(2, 4), indices(4, 6))
case("take_along_axis", named("take_along_axis", axis=1), real(3, 4), indices(4, 3, 5))
case("take_along_axis of one row", named("take_along_axis", axis=1), real(1, 4), indices(4, 3, 5))
case("index", lambda xp, x, i, j: x[i, j], complex_(3, 4, 2), indices(3, 5, 1), indices(4, 2))
case("assign a slice", lambda xp, x, y: assign(xp, x, np.s_[1::2], y), real(5, 2), real(2))
case("assign", assign, real(4, 2), indices(4, 7), real(7, 2), like_jax=False)
case("assign one row", assign, real(4, 2), indices(4, 7), real(2))
case("add at", add_at, real(4, 2), indices(4, 7), real(7, 2))

for name in ["sum", "prod", "mean", "max", "min", "var", "std"]:
    case(name, named(name, axis=(0, 2)), real(2, 3, 4))
for name in ["sum", "prod", "mean", "var"]:
    case(f"complex {name}", named(name, axis=1), complex_(2, 3))
for name in ("cumulative_sum", "cumulative_prod"):
    case(name, named(name, axis=1), real(2, 7))
    case(f"complex {name}", named(name, axis=0), complex_(5, 2))
for name in ("prod", "cumulative_prod"):
    case(f"{name} of zeros", named(name, axis=1), with_zeros)
for name in ("softmax", "logsumexp"):
    case(name, lambda xp, x, name=name: elsewhere(xp, name)(x, axis=1), real(2, 4, 3))
case("argmax", lambda xp, x: x * xp.astype(xp.argmax(x, axis=0), x.dtype), real(3, 4))
case("sort", named("sort", axis=0), real(5, 2))
case("sort descending", named("sort", descending=True), real(2, 5))
case("searchsorted", lambda xp, x, y: y * xp.searchsorted(xp.sort(x), y), real(5), real(4))

case("matmul", named("matmul"), real(5, 3), real(3, 6))
case("matmul of batches", named("matmul"), real(2, 1, 3, 4), real(3, 4, 2))
case("matmul of a batch by one", named("matmul"), real(2, 3, 4), real(4, 5))
case("matmul of vectors", lambda xp, x, a: x @ a @ x, real(3), real(3, 3))
case("complex matmul", named("matmul"), complex_(2, 3), complex_(3, 4))
case("einsum", lambda xp, x, y: xp.einsum("bij,jkb->ik", x, y), real(2, 3, 4), real(4, 5, 2))
case("vecdot", named("vecdot"), complex_(2, 3), complex_(3))
case("trace", named("linalg.trace"), real(2, 3, 3))
case("cross", named("linalg.cross"), real(2, 3), real(3))
for order in (1, 2, 3, np.inf):
    case(f"vector_norm {order}", named("linalg.vector_norm", ord=order, axis=1), real(2, 4))

for length in (6, 7):
    for name in ("fft", "ifft", "irfft", "hfft"):
        case(f"{name} {length}", named(f"fft.{name}", n=length), complex_(2, 5))
    for name in ("rfft", "ihfft"):
        case(f"{name} {length}", named(f"fft.{name}"), real(2, length))
case("rfftn", named("fft.rfftn", norm="ortho"), real(3, 4))

for kind, numbers in (("", real), ("complex ", complex_)):
    square = regular(numbers(2, 3, 3))
    case(f"{kind}solve", named("linalg.solve"), square, numbers(2, 3, 2))
    case(f"{kind}solve of a vector", named("linalg.solve"), regular(numbers(3, 3)), numbers(3))
    case(f"{kind}inv", named("linalg.inv"), square)
    case(f"{kind}det", named("linalg.det"), regular(numbers(4, 4)))
    case(f"{kind}slogdet", lambda xp, x: flat(xp, *xp.linalg.slogdet(x)), regular(numbers(3, 3, 3)))
    case(f"{kind}cholesky", lambda xp, x: xp.linalg.cholesky(hermitian(xp, x)), numbers(2, 3, 3))
    # JAX first averages the two triangles.
    case(f"{kind}upper cholesky", named("linalg.cholesky", upper=True), square, like_jax=False)
    case(f"{kind}eigvalsh", named("linalg.eigvalsh"), numbers(3, 3), like_jax=False)
    case(f"{kind}eigh", from_eigh, numbers(3, 3, 3))
    case(f"{kind}qr", lambda xp, x: flat(xp, *xp.linalg.qr(x)), numbers(2, 4, 3))
    case(f"{kind}svdvals", named("linalg.svdvals"), numbers(3, 4))
    for shape in ((3, 3), (4, 2), (2, 2, 3)):
        case(f"{kind}svd {shape}", from_svd, numbers(*shape))
    case(f"{kind}pinv", named("linalg.pinv"), numbers(4, 2))


def layer(name, ours, jax_s, *makers):
    """`jax_s` takes the package and the arrays, or is None."""

    def f(xp, *arrays):
        if xp is fr:
            return ours(*arrays)
        import jax

        return jax_s(jax, *arrays)

    case(name, f, *makers, like_jax=jax_s is not None)


def jax_convolution(stride, padding, dilation, groups):
    return lambda jax, x, w: jax.lax.conv_general_dilated(
        x, w, stride, padding, rhs_dilation=dilation, feature_group_count=groups
    )


layer("relu", nn.relu, lambda jax, x: jax.nn.relu(x), real(5))
layer("silu", nn.silu, lambda jax, x: jax.nn.silu(x), real(5))
layer("gelu", nn.gelu, lambda jax, x: jax.nn.gelu(x, approximate=False), real(5))
layer("tanh gelu", partial(nn.gelu, approximate=True), lambda jax, x: jax.nn.gelu(x), real(5))
layer(
    "log_softmax",
    partial(fr.log_softmax, axis=0),
    lambda jax, x: jax.nn.log_softmax(x, 0),
    real(3, 4),
)
layer(
    "layer_norm",
    nn.layer_norm,
    lambda jax, x, weight, bias: jax.nn.standardize(x) * weight + bias,
    *(real(3, 4), real(4), real(4)),
)
layer("rms_norm", nn.rms_norm, None, real(3, 4), real(4))
layer("cross_entropy of classes", nn.cross_entropy, None, real(5, 4), indices(4, 5))
layer("cross_entropy of shares", nn.cross_entropy, None, real(3, 4), positive(3, 4))
layer("rotary_embedding", nn.rotary_embedding, None, real(2, 3, 4), real(3))
layer(
    "attention",
    partial(nn.scaled_dot_product_attention, causal=True),
    None,
    *(real(4, 3, 2), real(2, 5, 2), real(2, 5, 3), real(3, 5)),
)
for filters in (2, 10):
    layer(
        f"conv2d with {filters} filters",
        partial(nn.conv2d, stride=(2, 1), padding=((1, 2), 0), dilation=(2, 3), groups=2),
        jax_convolution((2, 1), ((1, 2), (0, 0)), (2, 3), 2),
        *(real(2, 4, 5, 6), real(filters, 2, 3, 2)),
    )
layer("max_pool2d", partial(nn.max_pool2d, window=3, stride=2, padding=1), None, real(2, 5, 6))
layer("avg_pool1d", partial(nn.avg_pool1d, window=2, stride=3), None, real(2, 9))
