"""The transforms' interface, and how they compose. test_derivative_rules.py has each primitive."""

import collections
import math
import re

import numpy as np
import pytest
from support import assert_same, cpu_or_full, cpu_or_normal

import ferrule as fr

pytestmark = cpu_or_normal

Pair = collections.namedtuple("Pair", "first second")


def floats(*values):
    return fr.asarray(values, dtype=fr.float32)


def test_gradients_are_like_their_arguments():
    def f(tree, scale, *, power):
        return fr.sum(tree["a"][0] ** power) * scale + tree["b"].second

    tree = {"a": [floats(1, 2), None], "b": Pair(floats(5), 3.0)}
    value, (of_scale, of_tree) = fr.value_and_grad(f, (1, 0))(tree, 2.0, power=2)
    assert (float(value), float(of_scale)) == (13, 5)
    assert of_tree["a"][0].tolist() == [4, 8]
    assert of_tree["a"][1] is None
    assert (of_tree["b"].first.tolist(), float(of_tree["b"].second)) == ([0], 1)


def test_one_array_as_two_arguments_has_two_gradients():
    x = floats(1, 2)
    first, second = fr.grad(lambda a, b: fr.sum(a * a * b * x), (0, 1))(x, x)
    assert (first.tolist(), second.tolist()) == ([2, 16], [1, 8])


def test_aux_is_passed_out_and_not_differentiated():
    def f(x):
        return fr.sum(x * x), {"next": fr.nextafter(x, x), "note": "text"}

    gradient, aux = fr.grad(f, has_aux=True)(floats(1, 2))
    assert (gradient.tolist(), aux["next"].tolist(), aux["note"]) == ([2, 4], [1, 2], "text")
    _, tangent, aux = fr.jvp(f, (floats(1, 2),), (floats(1, 1),), has_aux=True)
    assert (float(tangent), aux["note"]) == (6, "text")
    _, pullback, _ = fr.vjp(f, floats(1, 2), has_aux=True)
    assert [pullback(c)[0].tolist() for c in (1.0, 2.0)] == [[2, 4], [4, 8]]


def test_updates_inside_leave_the_argument_alone():
    def f(x):
        x[0] = 0
        x *= x
        return fr.sum(x)

    x = floats(3, 4)
    assert (fr.grad(f)(x).tolist(), x.tolist()) == ([0, 8], [3, 4])


@cpu_or_full
def test_any_order():
    f = fr.sin
    for order in range(1, 7):
        f = fr.grad(f)
        assert float(f(0.5)) == pytest.approx(math.sin(0.5 + order * math.pi / 2), 1e-6)


def test_nested_derivatives_keep_their_perturbations_apart():
    assert float(fr.grad(lambda x: x * fr.grad(lambda y: x + y)(x))(1.0)) == 1
    assert float(fr.grad(lambda x: x * fr.grad(lambda y: x * y)(x))(3.0)) == 6
    assert float(fr.jvp(lambda x: fr.jvp(lambda y: x * y, (x,), (x,))[1], (3.0,), (1.0,))[1]) == 6


def test_hessian():
    x = floats(1, 2, 3)
    gradient = fr.grad(lambda x: fr.prod(x) + fr.sum(x**3))
    hessian = fr.vmap(lambda direction: fr.jvp(gradient, (x,), (direction,))[1])(fr.eye(3))
    assert hessian.tolist() == [[6, 3, 2], [3, 12, 1], [2, 1, 18]]


@pytest.mark.parametrize("where", range(8))
def test_compile_goes_anywhere(where):
    def maybe_compiled(f, bit):
        return fr.compile(f) if where & bit else f

    gradient = maybe_compiled(fr.grad(maybe_compiled(lambda x: fr.sum(x * x * x), 1)), 2)
    mapped = maybe_compiled(fr.vmap(gradient), 4)
    for _ in range(2):
        assert mapped(fr.asarray([[1.0, 2.0], [3.0, 4.0]])).tolist() == [[3, 12], [27, 48]]


def test_an_elementwise_gradient_is_one_kernel():
    x = fr.linspace(-1, 1, 1000)
    fr.eval(x)
    gradient = fr.grad(lambda x: fr.sum(fr.tanh(x) * fr.exp(-x * x)))(x)
    before = fr.stats()["kernels_launched"]
    fr.eval(gradient)
    assert fr.stats()["kernels_launched"] == before + 1


def test_ties_share_the_gradient():
    assert fr.grad(fr.max)(floats(2, 1, 2)).tolist() == [0.5, 0, 0.5]
    assert float(fr.grad(lambda x: fr.maximum(x, 1.0))(1.0)) == 0.5


@pytest.mark.parametrize("dtype", [fr.float16, fr.bfloat16])
def test_gradients_have_their_argument_s_type(dtype):
    x = fr.asarray([1, 2], dtype=dtype)
    gradient = fr.grad(lambda x: fr.sum(fr.astype(x * x, fr.float32)))(x)
    assert (gradient.dtype, gradient.tolist()) == (dtype, [2, 4])


def test_vmap_axes_reach_into_containers():
    def f(tree, *, shift):
        return {"sum": tree["x"] + tree["y"] + shift, "y": tree["y"]}

    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    mapped = fr.vmap(f, ({"x": 1, "y": None},), {"sum": -1, "y": None})
    result = mapped({"x": x, "y": floats(1, 2, 3)}, shift=floats(10, 20))
    assert_same(result["sum"], x + np.float32([[11, 21], [12, 22], [13, 23]]))
    assert result["y"].tolist() == [1, 2, 3]


def test_nested_and_empty_batches():
    outer = fr.vmap(fr.vmap(fr.subtract, (None, 0)), (0, None))
    assert outer(floats(10, 20), floats(1, 2, 3)).tolist() == [[9, 8, 7], [19, 18, 17]]
    assert outer(floats(), floats(1, 2, 3)).shape == (0, 3)


@cpu_or_full
def test_mapped_random_numbers_are_those_of_each_key():
    keys = fr.random.split(fr.random.key(1), 3)
    each = [np.asarray(fr.random.normal(keys[i], (5,))) for i in range(3)]
    assert_same(fr.vmap(lambda key: fr.random.normal(key, (5,)))(keys), np.stack(each))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: fr.grad(fr.sin)(x), fr.ShapeError, r"shape \(2,\)"),
        (lambda x: fr.grad(fr.sum)(fr.arange(2)), fr.DTypeError, "int64"),
        (lambda x: fr.grad(fr.sum, 1)(x), fr.ArgumentError, "argnums"),
        (
            lambda x: fr.grad(lambda x: x[0] if x[1] else x[1])(x),
            fr.PlaceholderError,
            "placeholder",
        ),
        (lambda x: fr.jvp(fr.sin, (x,), (x[:1],)), fr.ShapeError, "tangents"),
        (lambda x: fr.jvp(fr.nextafter, (x, x), (x, x)), fr.DerivativeError, "nextafter"),
        (lambda x: fr.vjp(fr.linalg.eigvals, x * x[:, None]), fr.DerivativeError, "eigvals"),
        (lambda x: fr.vmap(fr.add)(x, x[:1]), fr.ShapeError, r"\[1, 2\]"),
        (lambda x: fr.vmap(fr.add, (0,))(x, x), fr.ArgumentError, "in_axes"),
        (lambda x: fr.vmap(fr.sin, 1)(x), fr.AxisError, "axis 1"),
        (lambda x: fr.vmap(fr.sin, None)(x), fr.ArgumentError, "no argument is mapped"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(floats(1, 2))


CUBE = """kernel void cube(const global float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] = x[i] * x[i] * x[i];
}"""


@pytest.fixture(scope="module")
def bare_cube():
    kernel = fr.Kernel(CUBE)
    return lambda x: kernel(x, fr.empty_like(x), grid=(x.size,))[0]


def test_a_kernel_without_a_rule_is_named(bare_cube):
    with pytest.raises(fr.DerivativeError, match="kernel cube"):
        fr.grad(lambda x: fr.sum(bare_cube(x)))(floats(1, 2))
    stopped = fr.grad(lambda x: fr.sum(x * bare_cube(fr.stop_gradient(x))))
    assert stopped(floats(1, 2)).tolist() == [1, 8]


@pytest.mark.parametrize("mode", ["jvp", "vjp"])
def test_one_rule_serves_every_transform(bare_cube, mode):
    cube = fr.custom_derivative(bare_cube)
    if mode == "jvp":
        cube.jvp(lambda primals, output, tangents: 3 * output / primals[0] * tangents[0])
    else:
        cube.vjp(lambda primals, output, cotangent: (3 * output / primals[0] * cotangent,))
    x, rows = floats(1, 2), fr.asarray([[1.0, 2.0], [4.0, 8.0]])
    gradient = fr.grad(lambda x: fr.sum(cube(x)))
    assert cube(x).tolist() == [1, 8]
    assert gradient(x).tolist() == [3, 12]
    assert fr.jvp(cube, (x,), (x,))[1].tolist() == [3, 24]
    assert fr.grad(lambda x: fr.sum(gradient(x)))(x).tolist() == [6, 12]
    assert fr.compile(fr.vmap(gradient))(rows).tolist() == [[3, 12], [48, 192]]
    assert fr.grad(lambda x: fr.sum(fr.vmap(cube)(x)))(rows).tolist() == [[3, 12], [48, 192]]


def test_a_function_that_was_compiled_earlier_keeps_its_rule():
    same = fr.custom_derivative(lambda x: x)
    same.vjp(lambda primals, output, cotangent: (-cotangent,))
    compiled = fr.compile(lambda x: same(x) * 2)
    assert float(compiled(fr.asarray(1.0))) == 2
    assert float(fr.grad(compiled)(1.0)) == -2


def test_a_rule_may_call_its_own_function():
    @fr.custom_derivative
    def doubling(x):
        return fr.stop_gradient(x)

    doubling.jvp(lambda primals, output, tangents: 2 * doubling(*primals) * tangents[0])
    assert float(fr.grad(fr.grad(fr.grad(doubling)))(3.0)) == 24


def test_rules_cover_containers_and_take_constants():
    @fr.custom_derivative
    def f(pair, count, *, scale):
        return {"a": pair[0] * scale, "b": pair[1], "count": count}

    @f.vjp
    def _(primals, output, cotangent, *, scale):
        return (cotangent["a"] * scale * 10, None), None

    def loss(pair):
        result = f(pair, fr.asarray(1), scale=2)
        return result["a"] + result["b"]

    assert [float(g) for g in fr.grad(loss)((1.0, 1.0))] == [20, 0]


def test_a_rule_may_capture_what_is_mapped_but_not_what_is_differentiated():
    def scaled(x, scale):
        f = fr.custom_derivative(lambda x: x * scale)
        f.vjp(lambda primals, output, cotangent: (cotangent * scale * 10,))
        return f(x)

    mapped = fr.vmap(scaled)
    assert fr.grad(lambda x: fr.sum(mapped(x, floats(2, 3))))(floats(1, 1)).tolist() == [20, 30]
    with pytest.raises(fr.DerivativeError, match=r"custom_derivative: .* not an input"):
        fr.grad(scaled, (0, 1))(1.0, 2.0)


def test_a_rule_of_the_wrong_shape_is_refused():
    f = fr.custom_derivative(fr.sum)
    with pytest.raises(fr.ArgumentError, match="neither"):
        fr.grad(f)(floats(1, 2))
    f.vjp(lambda primals, output, cotangent: (cotangent,))
    with pytest.raises(fr.ShapeError, match="vjp rule"):
        fr.grad(f)(floats(1, 2))


def test_each_weight_is_updated_with_its_moments():
    """A rate that all of them read must not fill a kernel with weights, and push moments out."""
    rate = floats(0.5)
    old = [fr.asarray(np.full((3, 50, 40), i + 1, np.float32)) for i in range(5)]
    fr.eval(rate, *old)
    means = [x[0] + 1 for x in old]
    squares = [x[1] * x[1] for x in old]
    weights = [x[2] - rate * m * v for x, m, v in zip(old, means, squares, strict=True)]
    parts = re.split(r"(?:kernel|part) \d+: .*\n", fr.explain(*weights, *means, *squares))
    stored = [part.count("it was asked for") for part in parts]
    assert sum(stored) == 15
    assert all(count % 3 == 0 for count in stored), stored
    fr.eval(*weights, *means, *squares)
    for i, weight in enumerate(weights, 1):
        assert np.all(np.asarray(weight) == i - 0.5 * (i + 1) * i * i)


@pytest.mark.parametrize("is_left", [True, False])
def test_the_gradient_of_a_transposed_operand_is_computed_in_its_layout(is_left):
    random = np.random.default_rng(0)
    x, c = (random.integers(-3, 4, (n, 33)).astype(np.float32) for n in (40, 24))
    expected = x @ c.T if is_left else c @ x.T

    def loss(w):
        product = w.T @ fr.asarray(x) if is_left else (fr.asarray(x.T) @ w.T).T
        return fr.sum(product * fr.asarray(c))

    gradient = fr.grad(loss)(fr.ones(expected.shape))
    assert f"result float32{expected.shape} = matmul" in fr.explain(gradient)
    assert np.array_equal(np.asarray(gradient), expected)
