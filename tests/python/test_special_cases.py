"""The standard's special cases, on a grid of every kind of number.

A rule reads `operands -> result`, with a word for each operand or complex part. In an operand, |
is "or", & is "and" and ! is "not". In a result, x and y are the operands, a leading ? leaves the
sign open, and `cos` or `sin` after a * gives the sign that this function of y has.
"""

import functools
import itertools
import math

import numpy as np
import pytest
from elementwise import TESTED_DTYPES, apply_all
from support import COMPLEXES, FLOATS, cpu_or_full, cpu_or_normal

import ferrule as fr

pytestmark = [cpu_or_normal, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

CLASSES = {
    "any": lambda x: np.full(x.shape, True),
    "nan": np.isnan,
    "inf": np.isinf,
    "finite": np.isfinite,
    "+": lambda x: ~np.signbit(x),
    "-": np.signbit,
    "0": lambda x: x == 0,
    "+0": lambda x: (x == 0) & ~np.signbit(x),
    "-0": lambda x: (x == 0) & np.signbit(x),
    "+inf": np.isposinf,
    "-inf": np.isneginf,
    "1": lambda x: x == 1,
    "-1": lambda x: x == -1,
    ">0": lambda x: x > 0,
    "<0": lambda x: x < 0,
    ">1": lambda x: x > 1,
    "<1": lambda x: x < 1,
    "<-1": lambda x: x < -1,
    "small": lambda x: abs(x) < 1,
    "pos": lambda x: np.isfinite(x) & (x > 0),
    "neg": lambda x: np.isfinite(x) & (x < 0),
    "nonzero": lambda x: np.isfinite(x) & (x != 0),
    "whole": lambda x: x % 1 == 0,
    "odd": lambda x: abs(x) % 2 == 1,
}
ANGLES = {"pi": math.pi, "pi/2": math.pi / 2, "pi/4": math.pi / 4, "3pi/4": 0.75 * math.pi}

ROUNDING = "whole|inf|nan -> x"
LOGARITHM = "nan|<0 -> nan; 0 -> -inf; 1 -> 0; +inf -> inf"
QUOTIENT = """
    nan any -> nan; any nan -> nan; inf inf -> nan; 0 0 -> nan
    0 >0 -> x; 0 <0 -> -x; >0 +0 -> inf; >0 -0 -> -inf; <0 +0 -> -inf; <0 -0 -> inf
    inf pos -> x; inf neg -> -x; pos +inf -> 0; pos -inf -> -0; neg +inf -> -0; neg -inf -> 0
"""

UNARY = {
    "abs": "+ -> x; - -> -x",
    "acos": "nan|>1|<-1 -> nan; 1 -> 0",
    "acosh": "nan|<1 -> nan; 1 -> 0; +inf -> inf",
    "asin": "nan|>1|<-1 -> nan; 0 -> x",
    "asinh": "nan|0|inf -> x",
    "atan": "nan|0 -> x; +inf -> pi/2; -inf -> -pi/2",
    "atanh": "nan|>1|<-1 -> nan; -1 -> -inf; 1 -> inf; 0 -> x",
    "ceil": ROUNDING,
    "cos": "nan|inf -> nan; 0 -> 1",
    "cosh": "nan -> nan; 0 -> 1; inf -> inf",
    "exp": "nan|+inf -> x; 0 -> 1; -inf -> 0",
    "expm1": "nan|0|+inf -> x; -inf -> -1",
    "floor": ROUNDING,
    "isfinite": "finite -> 1; !finite -> 0",
    "isinf": "inf -> 1; !inf -> 0",
    "isnan": "nan -> 1; !nan -> 0",
    "log": LOGARITHM,
    "log10": LOGARITHM,
    "log1p": "nan|<-1 -> nan; -1 -> -inf; 0|+inf -> x",
    "log2": LOGARITHM,
    "negative": "any -> -x",
    "reciprocal": "nan -> nan; +0 -> inf; -0 -> -inf; +inf -> 0; -inf -> -0",
    "round": ROUNDING,
    "sign": "nan -> nan; <0 -> -1; 0 -> 0; >0 -> 1",
    "signbit": "+ -> 0; - -> 1",
    "sin": "nan|inf -> nan; 0 -> x",
    "sinh": "nan|0|inf -> x",
    "sqrt": "nan|<0 -> nan; 0|+inf -> x",
    "square": "nan -> nan; 0 -> 0; inf -> inf",
    "tan": "nan|inf -> nan; 0 -> x",
    "tanh": "nan|0 -> x; +inf -> 1; -inf -> -1",
    "trunc": ROUNDING,
}

BINARY = {
    "add": """
        nan any -> nan; any nan -> nan; +inf -inf -> nan; -inf +inf -> nan
        +inf +inf -> inf; -inf -inf -> -inf; inf finite -> x; finite inf -> y
        -0 0 -> y; +0 0 -> 0; 0 nonzero -> y; nonzero 0 -> x; 1 -1 -> 0; -1 1 -> 0
    """,
    "atan2": """
        nan any -> nan; any nan -> nan; >0 0 -> pi/2; <0 0 -> -pi/2; 0 >0|+0 -> x
        +0 <0|-0 -> pi; -0 <0|-0 -> -pi; pos +inf -> 0; pos -inf -> pi; neg +inf -> -0
        neg -inf -> -pi; +inf finite -> pi/2; -inf finite -> -pi/2
        +inf +inf -> pi/4; +inf -inf -> 3pi/4; -inf +inf -> -pi/4; -inf -inf -> -3pi/4
    """,
    "copysign": "+ + -> x; - - -> x; + - -> -x; - + -> -x",
    "divide": QUOTIENT,
    "equal": "nan any -> 0; any nan -> 0; 0 0 -> 1; +inf +inf -> 1; -inf -inf -> 1; +inf -inf -> 0",
    "floor_divide": QUOTIENT,
    "hypot": """
        inf any -> inf; any inf -> inf; !inf nan -> nan; nan !inf -> nan
        0 + -> y; 0 - -> -y; + 0 -> x; - 0 -> -x
    """,
    "logaddexp": "nan any -> nan; any nan -> nan; +inf !nan -> inf; !nan +inf -> inf",
    "maximum": "nan any -> nan; any nan -> nan",
    "minimum": "nan any -> nan; any nan -> nan",
    "multiply": """
        nan any -> nan; any nan -> nan; inf 0 -> nan; 0 inf -> nan
        inf >0 -> x; inf <0 -> -x; >0 inf -> y; <0 inf -> -y; 0 finite&+ -> x; 0 finite&- -> -x
    """,
    "nextafter": "nan any -> nan; any nan -> nan; 0 0 -> y",
    "not_equal": "nan any -> 1; any nan -> 1; 0 0 -> 0; +inf -inf -> 1; -inf +inf -> 1",
    "pow": """
        !1 nan -> nan; any 0 -> 1; nan !0 -> nan; 1 !nan -> 1; -1 inf -> 1
        >1|<-1 +inf -> inf; >1|<-1 -inf -> 0; small +inf -> 0; small -inf -> inf
        +inf >0 -> inf; +inf <0 -> 0; +0 >0 -> 0; +0 <0 -> inf
        -inf >0&odd -> -inf; -inf >0&!odd -> inf; -inf <0&odd -> -0; -inf <0&!odd -> 0
        -0 >0&odd -> -0; -0 >0&!odd -> 0; -0 <0&odd -> -inf; -0 <0&!odd -> inf
        neg finite&!whole -> nan
    """,
    "remainder": """
        nan|inf any -> nan; any nan|0 -> nan; 0 >0 -> 0; 0 <0 -> -0
        pos +inf -> x; pos -inf -> y; neg +inf -> y; neg -inf -> x
    """,
    "subtract": """
        nan any -> nan; any nan -> nan; +inf +inf -> nan; -inf -inf -> nan
        inf finite -> x; finite inf -> -y; -0 0 -> -y; +0 0 -> 0; 1 1 -> 0
    """,
}

FAR_LOGARITHM = """
    finite +inf -> inf pi/2; finite nan -> nan nan; -inf pos -> inf pi; +inf pos -> inf 0
    -inf +inf -> inf 3pi/4; +inf +inf -> inf pi/4; inf nan -> inf nan
    nan finite|nan -> nan nan; nan +inf -> inf nan
"""
FAR_EXPONENTIAL = """
    finite +inf|nan -> nan nan; +inf +0 -> inf 0; +inf nonzero -> inf*cos inf*sin
    +inf +inf|nan -> ?inf nan; nan +0 -> nan 0; nan !0 -> nan nan
"""

COMPLEX = {
    "abs": "inf any -> inf; any inf -> inf; 0 + -> y; + 0 -> x; nan !inf -> nan; !inf nan -> nan",
    "acos": """
        0 +0 -> pi/2 -0; 0 nan -> pi/2 nan; finite +inf -> pi/2 -inf; nonzero nan -> nan nan
        -inf pos -> pi -inf; +inf pos -> 0 -inf; -inf +inf -> 3pi/4 -inf; +inf +inf -> pi/4 -inf
        inf nan -> nan ?inf; nan finite|nan -> nan nan; nan +inf -> nan -inf
    """,
    "acosh": "0 +0 -> 0 pi/2; +0 nan -> nan ?pi/2"
    + FAR_LOGARITHM.replace("finite nan", "nonzero nan"),
    "asinh": """
        +0 +0 -> 0 0; pos +inf -> inf pi/2; finite nan -> nan nan; +inf pos -> inf 0
        +inf +inf -> inf pi/4; nan +0 -> nan 0; nan nonzero|nan -> nan nan; nan +inf -> ?inf nan
    """,
    "atanh": """
        +0 +0 -> 0 0; +0 nan -> 0 nan; 1 +0 -> inf 0; pos +inf -> 0 pi/2; nonzero nan -> nan nan
        +inf pos|+inf -> 0 pi/2; +inf nan -> 0 nan; nan finite|nan -> nan nan; nan +inf -> ?0 pi/2
    """,
    "cosh": """
        +0 +0 -> 1 0; +0 +inf|nan -> nan ?0; nonzero +inf|nan -> nan nan; +inf +0 -> inf 0
        +inf nonzero -> inf*cos inf*sin; +inf +inf -> ?inf nan; +inf nan -> inf nan
        nan 0 -> nan ?0; nan nonzero|nan -> nan nan
    """,
    "exp": "0 +0 -> 1 0; -inf finite -> 0*cos 0*sin; -inf +inf|nan -> ?0 ?0" + FAR_EXPONENTIAL,
    "expm1": "0 +0 -> 0 0; -inf finite -> -1 0*sin; -inf +inf|nan -> -1 ?0" + FAR_EXPONENTIAL,
    "isfinite": "finite finite -> 1; !finite any -> 0; any !finite -> 0",
    "isinf": "inf any -> 1; any inf -> 1; !inf !inf -> 0",
    "isnan": "nan any -> 1; any nan -> 1; !nan !nan -> 0",
    "log": "-0 +0 -> -inf pi; +0 +0 -> -inf 0" + FAR_LOGARITHM,
    "log1p": "-1 +0 -> -inf 0" + FAR_LOGARITHM,
    "round": "whole|inf|nan whole|inf|nan -> x y",
    "sign": "0 0 -> 0 0; nan any -> nan nan; any nan -> nan nan",
    "sinh": """
        +0 +0 -> 0 0; +0 +inf|nan -> ?0 nan; pos +inf|nan -> nan nan; +inf +0 -> inf 0
        +inf pos -> inf*cos inf*sin; +inf +inf|nan -> ?inf nan; nan +0 -> nan 0
        nan nonzero|nan -> nan nan
    """,
    "sqrt": """
        0 +0 -> 0 0; any +inf -> inf inf; finite nan -> nan nan; -inf pos -> 0 inf
        +inf pos -> inf 0; -inf nan -> nan ?inf; +inf nan -> inf nan; nan !inf -> nan nan
    """,
    "tanh": """
        +0 +0 -> 0 0; nonzero +inf|nan -> nan nan; +0 +inf|nan -> 0 nan; +inf pos -> 1 0
        +inf +inf|nan -> 1 ?0; nan +0 -> nan 0; nan nonzero|nan -> nan nan
    """,
}

float_types = pytest.mark.parametrize("dtype", FLOATS)
complex_types = pytest.mark.parametrize("dtype", [t for t in TESTED_DTYPES if t in COMPLEXES])


def special_values(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.5, 1, 1.5, 2, 3, 4, 101, 1e3]
    sizes = np.array([*sizes, 1 / limits.eps + 1, 1e20, limits.max, np.inf, np.nan], limits.dtype)
    return np.concatenate([sizes, -sizes])


def grid(dtype):
    """Every pair of special values."""
    return [part.ravel() for part in np.meshgrid(*[special_values(dtype)] * 2)]


def complex_of(x, y):
    return np.stack([x, y], axis=-1).view(np.result_type(x, 1j))[..., 0]


@functools.cache
def results_on_grid(dtype, arity):
    x, y = grid(dtype)
    return apply_all(complex_of(x, y)) if dtype in COMPLEXES else apply_all(*(x, y)[:arity])


def belongs(x, word):
    def holds(term):
        return ~CLASSES[term[1:]](x) if term[0] == "!" else CLASSES[term](x)

    cases = (np.all([holds(term) for term in case.split("&")], 0) for case in word.split("|"))
    return functools.reduce(np.logical_or, cases)


def are_identical(got, want):
    return (np.isnan(got) & np.isnan(want)) | (got == want) & (np.signbit(got) == np.signbit(want))


def is_result(got, word, operands):
    if word[0] == "?":
        return is_result(abs(got), word[1:], operands)
    if word[0] == "-":
        return is_result(-got, word[1:], operands)
    if word in ANGLES:
        return np.isclose(got, ANGLES[word], rtol=8 * np.finfo(got.dtype).eps, atol=0)
    if word in ("x", "y"):
        return are_identical(got, operands["xy".index(word)])
    size, _, function = word.partition("*")
    sign = getattr(np, function)(operands[1].astype("float64")) if function else 1
    return are_identical(got, np.copysign(float(size), sign))


def check_rules(rules, got, operands):
    parts = [got.real, got.imag] if got.dtype.kind == "c" else [got]
    for rule in filter(str.strip, rules.replace("\n", ";").split(";")):
        conditions, results = (side.split() for side in rule.split("->"))
        applies = np.all([belongs(*pair) for pair in zip(operands, conditions, strict=True)], 0)
        assert applies.any(), rule
        for part, word in zip(parts, results, strict=True):
            wrong = applies & ~is_result(part, word, operands)
            assert not wrong.any(), (rule, [x[wrong] for x in operands], got[wrong])


@float_types
@pytest.mark.parametrize("name", UNARY)
def test_unary(name, dtype):
    check_rules(UNARY[name], results_on_grid(dtype, 1)[name], grid(dtype)[:1])


@float_types
@pytest.mark.parametrize("name", BINARY)
def test_binary(name, dtype):
    check_rules(BINARY[name], results_on_grid(dtype, 2)[name], grid(dtype))


@cpu_or_full
@float_types
@pytest.mark.parametrize("name", BINARY)
def test_binary_with_a_scalar(name, dtype):
    """Some scalars take another path: x ** 0.5 is a square root."""
    values, function = special_values(dtype), getattr(fr, name)
    x, scalars = fr.asarray(values), values.tolist()
    on_right = np.stack([np.asarray(function(x, scalar)) for scalar in scalars])
    on_left = np.stack([np.asarray(function(scalar, x)) for scalar in scalars], axis=1)
    for got in (on_right, on_left):
        check_rules(BINARY[name], got.ravel(), grid(dtype))


@complex_types
@pytest.mark.parametrize("name", COMPLEX)
def test_complex(name, dtype):
    check_rules(COMPLEX[name], results_on_grid(dtype, 1)[name], grid(dtype))


@complex_types
def test_complex_symmetries(dtype):
    """These give the rules for the lower half-plane, and for the circular functions."""
    x, y = grid(dtype)
    of_z = results_on_grid(dtype, 1)
    of_conjugate, of_turned = apply_all(complex_of(x, -y)), apply_all(complex_of(-y, x))
    pairs = [(name, of_conjugate[name], of_z[name].conj()) for name in COMPLEX.keys() - {"sign"}]
    pairs.append(("cos", of_z["cos"], of_turned["cosh"]))
    for name in ("sin", "tan", "asin", "atan"):
        turned = of_turned[name + "h"]
        pairs.append((name, of_z[name], complex_of(turned.imag, -turned.real)))
    for (name, got, want), part in itertools.product(pairs, (np.real, np.imag)):
        np.testing.assert_array_equal(part(got), part(want), err_msg=name)


@float_types
def test_halves_round_to_even(dtype):
    x = np.arange(-512, 512, dtype=dtype) + 0.5
    got = apply_all(x)["round"]
    assert (got % 2 == 0).all()
    assert (abs(got - x) == 0.5).all()


@float_types
def test_copysign_sets_the_sign_of_nan(dtype):
    assert (np.signbit(results_on_grid(dtype, 2)["copysign"]) == np.signbit(grid(dtype)[1])).all()
