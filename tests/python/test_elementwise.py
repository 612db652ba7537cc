"""Elementwise functions and operators: array_api_strict's types, and NumPy's values."""

import functools
import itertools
import operator

import array_api_strict as xp
import numpy as np
import pytest
from elementwise import BINARY, TESTED_DTYPES, apply_all, defined_for, standard_dtype
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    COMPLEXES,
    DTYPES,
    REALS,
    assert_same,
    cpu_or_full,
    cpu_or_normal,
    examples,
    strict,
)

import ferrule as fr

pytestmark = [cpu_or_normal, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# Kernels do not specialise on an extent this large, so later examples compile nothing.
LENGTH = 32
same_kernels = settings(max_examples=examples(cpu=12, compiled=12))

EXACT_ON_REALS = {
    *("abs", "add", "ceil", "conj", "copysign", "divide", "floor", "floor_divide", "maximum"),
    *("minimum", "multiply", "negative", "nextafter", "positive", "real", "reciprocal"),
    *("remainder", "round", "sign", "sqrt", "square", "subtract", "trunc"),
}
# The most that OpenCL allows any function.
ULPS = 16

OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}


@functools.cache
def elements(dtype):
    """Finite numbers from the type's whole range, and more of the small ones."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return st.builds(complex, *[elements(np.finfo(dtype).dtype)] * 2)
    anywhere = hnp.from_dtype(dtype, allow_nan=False, allow_infinity=False)
    if dtype.kind == "b":
        return anywhere
    return anywhere | hnp.from_dtype(dtype, min_value=0 if dtype.kind == "u" else -9, max_value=9)


@functools.cache
def vectors(dtype):
    return hnp.arrays(dtype, LENGTH, elements=elements(dtype), fill=st.nothing())


def complex_log1p(z):
    """NumPy's loses the digits of a small z."""
    near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.angle(1 + z)
    shifted = z.copy()
    shifted.real += 1
    return np.where(abs(z) < 0.5, near, np.log(shifted))


def reference(name, *operands):
    """NumPy's result: in extended precision, unless it is to be matched exactly."""
    kind = operands[0].dtype.kind
    if kind in "iu" and name == "pow":
        base, exponent = operands
        unit_power = np.where((base == 1) | (base == -1), base ** (exponent & 1), 0)
        return np.where(exponent < 0, unit_power, base ** np.maximum(exponent, 0))
    if kind == "c" or (kind == "f" and name not in EXACT_ON_REALS):
        operands = [x.astype(np.promote_types(x.dtype, np.longdouble)) for x in operands]
    return (complex_log1p if (kind, name) == ("c", "log1p") else getattr(np, name))(*operands)


def allowed_error(name, want, operands):
    limits = np.finfo(operands[0].dtype)
    scale = abs(want)
    if name == "logaddexp":
        scale = np.maximum(scale, abs(np.maximum(*operands)))  # Its two terms may cancel.
    elif name == "pow" and want.dtype.kind == "c":
        scale = scale * (1 + abs(reference("log", operands[0]) * operands[1]))
    return ULPS * (limits.eps * scale + limits.smallest_subnormal)


def check(name, got, *operands):
    want = reference(name, *operands)
    if want.dtype == got.dtype:
        np.testing.assert_array_equal(got, want, err_msg=name)
        return
    error = allowed_error(name, want, operands)
    is_right = (abs(got - want) <= error) | (got == want.astype(got.dtype))
    if got.dtype.kind == "c":
        # Poles are special cases. A power has no digits left if its exponent is huge.
        is_right |= ~(abs(want) < np.finfo(got.dtype).max / 2)
        if name == "pow":
            is_right |= (operands[0] == 0) | (abs(operands[1]) > 1000)
    else:
        is_right |= np.isnan(got) & np.isnan(want)
    wrong = ~is_right
    assert not wrong.any(), (name, [x[wrong] for x in operands], got[wrong], want[wrong])


@pytest.mark.parametrize("arity", [1, 2])
@pytest.mark.parametrize("dtype", TESTED_DTYPES)
@same_kernels
@given(st.data())
def test_values(dtype, arity, data):
    operands = [data.draw(vectors(dtype)) for _ in range(arity)]
    for name, got in apply_all(*operands).items():
        assert got.dtype.name == defined_for(*[dtype] * arity)[name], name
        check(name, got, *operands)


def test_every_function_is_tested():
    homes = {name: getattr(getattr(xp, name), "__module__", "") for name in xp.__all__}
    standard = {name for name, home in homes.items() if home.endswith("elementwise_functions")}
    tested = {name for t in TESTED_DTYPES for name in (*defined_for(t), *defined_for(t, t))}
    assert tested == standard - {"clip"}


def test_result_types_of_every_pair():
    for left, right in itertools.product(DTYPES, repeat=2):
        x, y = fr.ones((2, 1), dtype=left), fr.ones(3, dtype=right)
        for name, dtype in defined_for(left, right).items():
            result = getattr(fr, name)(x, y)
            assert (result.dtype.name, result.shape) == (dtype, (2, 3)), (name, left, right)


@cpu_or_full
@settings(max_examples=examples(cpu=40))
@given(st.data())
def test_operands_are_promoted_and_broadcast(data):
    pairs = [pair for pair in itertools.permutations(DTYPES, 2) if "add" in defined_for(*pair)]
    dtypes = data.draw(st.sampled_from(pairs))
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3))
    x, y = (
        data.draw(hnp.arrays(dtype, shape, elements=elements(dtype)))
        for dtype, shape in zip(dtypes, shapes.input_shapes, strict=True)
    )
    promoted = [
        np.broadcast_to(v, shapes.result_shape).astype(np.result_type(x, y)) for v in (x, y)
    ]
    for name, got in apply_all(x, y).items():
        assert got.shape == shapes.result_shape
        check(name, got.ravel(), *(v.ravel() for v in promoted))


def scalars(dtype):
    """The Python scalars that the standard lets stand beside an array."""
    kind = np.dtype(dtype).kind
    own = elements(dtype).map(lambda value: np.asarray(value).item())
    if kind in "biu":
        return own
    return own | st.integers(-(2**24), 2**24) | elements(np.finfo(dtype).dtype).map(float)


@pytest.mark.parametrize("is_left", [False, True], ids=["right", "left"])
@pytest.mark.parametrize(
    "dtype", [t if t == "float32" else pytest.param(t, marks=cpu_or_full) for t in DTYPES]
)
@settings(max_examples=examples(cpu=5))
@given(st.data())
def test_a_scalar_takes_the_type_of_the_array(dtype, is_left, data):
    x, scalar = data.draw(vectors(dtype)), data.draw(scalars(dtype))
    step = -1 if is_left else 1
    operands = (fr.asarray(x), scalar)[::step]
    results = {name: getattr(fr, name)(*operands) for name in defined_for(dtype, dtype)}
    fr.eval(*results.values())
    for name, got in results.items():
        assert got.dtype.name == defined_for(dtype, dtype)[name], name
        check(name, np.asarray(got), *(x, np.full_like(x, scalar))[::step])


@pytest.mark.parametrize("dtype", DTYPES)
def test_result_types_beside_every_kind_of_scalar(dtype):
    x = np.ones(1, dtype)
    cases = [*itertools.product(BINARY, [True, 1, 1.0])]
    cases += [(name, 1j) for name in defined_for("complex64", "complex64")]
    for (name, scalar), step in itertools.product(cases, [1, -1]):
        if want := standard_dtype(getattr(xp, name), *(x, scalar)[::step]):
            assert getattr(fr, name)(*(fr.asarray(x), scalar)[::step]).dtype.name == want, name


def test_a_scalar_is_rounded_once_to_the_type_of_the_array():
    assert (fr.zeros((), dtype=fr.float64) + 0.1).item() == 0.1
    assert (fr.zeros((), dtype=fr.uint64) + (2**64 - 1)).item() == 2**64 - 1
    assert (fr.ones((), dtype=fr.float64) * 10**30).item() == 1e30


@pytest.mark.parametrize("symbol", [*OPERATORS, *COMPARISONS])
@cpu_or_full
@settings(max_examples=examples(cpu=6, compiled=1))
@given(st.data())
def test_an_operator_is_its_function(symbol, data):
    name = {**OPERATORS, **COMPARISONS}[symbol]
    function, operate = getattr(fr, name), getattr(operator, f"__{symbol}__")
    dtype = data.draw(st.sampled_from([t for t in DTYPES if name in defined_for(t, t)]))
    x, y = (fr.asarray(data.draw(hnp.arrays(dtype, LENGTH))) for _ in range(2))
    scalar = data.draw(scalars(dtype))
    for left, right in [(x, y), (x, scalar), (scalar, x)]:
        assert_same(operate(left, right), function(left, right))
    if symbol in COMPARISONS:
        return
    assert_same(getattr(x, f"__r{symbol}__")(y), function(y, x))
    for right in (y, scalar):
        target = fr.asarray(x, copy=True)
        assert getattr(operator, f"__i{symbol}__")(target, right) is target
        assert_same(target, function(x, right))


@cpu_or_full
def test_unary_operators():
    values = np.arange(-16, 16, dtype="int8")
    operators = [operator.neg, operator.pos, operator.abs, operator.invert]
    results = [operate(fr.asarray(values)) for operate in operators]
    fr.eval(*results)
    for operate, got in zip(operators, results, strict=True):
        assert_same(got, operate(strict(values)))


def test_in_place_operators_keep_the_shape_and_type():
    x = fr.ones((2, 3), dtype=fr.int16)
    x += fr.arange(3, dtype=fr.uint8)
    assert_same(x, np.array([[1, 2, 3]] * 2, "int16"))
    with pytest.raises(ValueError, match="shape"):
        x += fr.ones((2, 2, 3), dtype=fr.int16)
    with pytest.raises(TypeError, match="int16"):
        x /= 2


@pytest.mark.parametrize("dtype", [t for t in TESTED_DTYPES if t in REALS])
@same_kernels
@given(st.data())
def test_clip_and_where(dtype, data):
    x, a, b = (data.draw(hnp.arrays(dtype, LENGTH)) for _ in range(3))
    condition = data.draw(hnp.arrays("bool", LENGTH))
    low, high, scalar = np.minimum(a, b), np.maximum(a, b), a[0].item()

    def calls(namespace, x, low, high, condition):
        bounds = [(low, high), (low, None), (None, high), (None, None), (scalar, None)]
        choices = [(x, low), (x, scalar), (scalar, x)]
        return [namespace.clip(x, *pair) for pair in bounds] + [
            namespace.where(condition, *pair) for pair in choices
        ]

    results = calls(fr, *map(fr.asarray, (x, low, high, condition)))
    fr.eval(*results)
    for got, want in zip(results, calls(np, x, low, high, condition), strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("dtype", [t for t in TESTED_DTYPES if t in COMPLEXES])
def test_complex_functions_across_the_range(dtype):
    limits = np.finfo(dtype)
    overflow = np.log(limits.max)
    sizes = [0, limits.smallest_subnormal, limits.tiny, limits.eps, 0.5, 1 - limits.eps, 1, 2, 25]
    sizes += [overflow - 1, overflow + 0.2, 1.9 * overflow, 1 / limits.eps, limits.max**0.5]
    sizes += [limits.max / 2, limits.max]
    parts = np.array([*sizes, *(-float(size) for size in sizes)], limits.dtype)
    z = np.stack(np.meshgrid(parts, parts), axis=-1).view(dtype).ravel()
    for operands in [(z,), (z, np.random.default_rng(0).permutation(z))]:
        for name, got in apply_all(*operands).items():
            check(name, got, *operands)
