"""Every primitive's rules. The references are finite differences, loops, and JAX if it is there."""

import functools
import itertools

import numpy as np
import pytest
from derivative_cases import CASES
from support import IS_CPU, IS_FULL, cpu_or_normal

import ferrule as fr

pytestmark = cpu_or_normal

# Elsewhere every case waits for a compiler.
CHOSEN = CASES if IS_CPU or IS_FULL else CASES[::24]
each_case = pytest.mark.parametrize("case", CHOSEN, ids=lambda case: case.name)


def is_inexact(x):
    return x.dtype.kind in "fc"


def random_like(x, seed):
    rng = np.random.default_rng(seed)
    if not is_inexact(x):
        return np.zeros_like(x)
    numbers = rng.standard_normal(x.shape) + 1j * rng.standard_normal(x.shape)
    return np.asarray(numbers if x.dtype.kind == "c" else numbers.real)


def randoms_like(arrays, seed):
    return [random_like(x, seed + i) for i, x in enumerate(arrays)]


def on_device(arrays):
    return [fr.asarray(x) for x in arrays]


def pairing(cotangents, tangents):
    pairs = zip(cotangents, tangents, strict=True)
    return sum(np.sum(np.asarray(c) * np.asarray(t)).real for c, t in pairs)


def central_difference(f, arguments, tangents, step=1e-6):
    def moved(by):
        pairs = zip(arguments, tangents, strict=True)
        return np.asarray(f(*on_device(x + by * t if is_inexact(x) else x for x, t in pairs)))

    return (moved(step) - moved(-step)) / (2 * step)


def assert_close(got, want, tolerance):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert np.all(np.isfinite(want))
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * (1 + np.abs(want).max()))


def check_both_modes(f, arguments):
    tangents = randoms_like(arguments, 10)
    value, tangent = fr.jvp(f, on_device(arguments), on_device(tangents))
    assert_close(value, f(*on_device(arguments)), 1e-13)
    assert_close(tangent, central_difference(f, arguments, tangents), 1e-6)

    cotangent = random_like(np.asarray(value), 20)
    pulled = fr.vjp(f, *on_device(arguments))[1](fr.asarray(cotangent))
    assert [(x.shape, np.asarray(x).dtype) for x in pulled] == [
        (x.shape, x.dtype) for x in tangents
    ]
    assert pairing(pulled, tangents) == pytest.approx(pairing([cotangent], [tangent]), 1e-9, 1e-11)


def gradient_of(case):
    """A function of the same arguments: all the gradients of a real number that f leads to."""
    f = functools.partial(case.f, fr)
    arguments = case.arguments(0)
    weights = fr.asarray(random_like(np.asarray(f(*on_device(arguments))), 30))
    places = tuple(i for i, x in enumerate(arguments) if is_inexact(x))
    gradient = fr.grad(lambda *x: fr.sum(fr.sin(fr.real(f(*x) * weights) / 8)), places)
    return lambda *x: fr.concat([fr.reshape(g, (-1,)) for g in gradient(*x)])


@each_case
def test_first_derivatives(case):
    check_both_modes(functools.partial(case.f, fr), case.arguments(0))


@each_case
def test_second_derivatives(case):
    check_both_modes(gradient_of(case), case.arguments(0))


def check_mapped(f, case, axes):
    examples = [case.arguments(seed) for seed in range(3)]
    for example in examples:
        example[:] = [examples[0][i] if a is None else example[i] for i, a in enumerate(axes)]
    batches = [
        column[0] if axis is None else np.stack(column, axis)
        for column, axis in zip(zip(*examples, strict=True), axes, strict=True)
    ]
    want = np.stack([np.asarray(f(*on_device(example))) for example in examples])
    assert_close(fr.vmap(f, axes)(*on_device(batches)), want, 1e-11)


@each_case
def test_vmap(case):
    for axes in itertools.product((-1, None), repeat=len(case.makers)):
        if -1 in axes:
            check_mapped(functools.partial(case.f, fr), case, axes)


@each_case
def test_vmap_of_gradient(case):
    check_mapped(gradient_of(case), case, (0,) * len(case.makers))


@each_case
def test_derivatives_of_vmap(case):
    first, *others = case.arguments(0)
    mapped = fr.vmap(functools.partial(case.f, fr), (0, *[None] * len(others)))
    check_both_modes(mapped, [np.stack([first, case.arguments(1)[0]]), *others])


@pytest.mark.parametrize("case", [c for c in CHOSEN if c.like_jax], ids=lambda case: case.name)
def test_like_jax(case):
    jax = pytest.importorskip("jax")
    arguments = case.arguments(0)
    places = [i for i, x in enumerate(arguments) if is_inexact(x)]

    def in_namespace(xp):
        def f(*chosen):
            replaced = dict(zip(places, chosen, strict=True))
            return case.f(xp, *(replaced.get(i, xp.asarray(x)) for i, x in enumerate(arguments)))

        return f

    def derivatives(library, xp, primals, tangents, cotangent):
        f = in_namespace(xp)
        return [library.jvp(f, primals, tangents)[1], *library.vjp(f, *primals)[1](cotangent)]

    primals = [arguments[i] for i in places]
    tangents = randoms_like(primals, 10)
    cotangent = random_like(np.asarray(in_namespace(fr)(*on_device(primals))), 20)
    with jax.enable_x64(), jax.default_device(jax.devices("cpu")[0]):
        want = jax.jit(functools.partial(derivatives, jax, jax.numpy))(primals, tangents, cotangent)
    got = derivatives(fr, fr, on_device(primals), on_device(tangents), fr.asarray(cotangent))
    for pair in zip(got, want, strict=True):
        assert_close(*pair, 1e-9)
