"""The kernel language's functions of floats, within the errors that OpenCL C allows."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
from kernel_cases import check, combinations, drawn_floats, each_dtype, edge_floats, type_name
from support import FLOATS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

PI = np.arctan(np.longdouble(1)) * 4
# The reference, and the error that is allowed in ulp.
OF_ONE = {
    "sqrt": (np.sqrt, 3),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 2),
    "cbrt": (np.cbrt, 2),
    "exp": (np.exp, 3),
    "exp2": (np.exp2, 3),
    "exp10": (lambda x: 10**x, 3),
    "expm1": (np.expm1, 3),
    "log": (np.log, 3),
    "log2": (np.log2, 3),
    "log10": (np.log10, 3),
    "log1p": (np.log1p, 2),
    "sin": (np.sin, 4),
    "cos": (np.cos, 4),
    "tan": (np.tan, 5),
    "asin": (np.arcsin, 4),
    "acos": (np.arccos, 4),
    "atan": (np.arctan, 5),
    "asinpi": (lambda x: np.arcsin(x) / PI, 5),
    "acospi": (lambda x: np.arccos(x) / PI, 5),
    "atanpi": (lambda x: np.arctan(x) / PI, 5),
    "sinh": (np.sinh, 4),
    "cosh": (np.cosh, 4),
    "tanh": (np.tanh, 5),
    "asinh": (np.arcsinh, 4),
    "acosh": (np.arccosh, 4),
    "atanh": (np.arctanh, 5),
    "erf": (np.vectorize(math.erf), 16),
    "erfc": (np.vectorize(math.erfc), 16),
    "degrees": (lambda x: x * 180 / PI, 2),
    "radians": (lambda x: x * PI / 180, 2),
}
WITH_FAST_FORMS = ["sqrt", "rsqrt", "exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos"]


def pairs(dtype):
    x, y = combinations(edge_floats(dtype), edge_floats(dtype))
    return np.append(x, drawn_floats(dtype, 3000, 1)), np.append(y, drawn_floats(dtype, 3000, 2))


def sin_cos_pi(x):
    quarters = np.rint(2 * x)
    rest, quadrant = (x - quarters / 2) * PI, np.nan_to_num(quarters % 4).astype(int)
    sine, cosine = np.sin(rest), np.cos(rest)
    sin_pi = np.choose(quadrant, [sine, cosine, -sine, -cosine])
    cos_pi = np.choose(quadrant, [cosine, -sine, -cosine, sine])
    return np.where(sin_pi == 0, np.copysign(0, x), sin_pi), cos_pi + 0


@each_dtype(FLOATS, everywhere=["float32"])
def test_functions_that_round(dtype):
    x, y = pairs(dtype)
    wide_x, wide_y = x.astype(np.longdouble), y.astype(np.longdouble)
    sin_pi, cos_pi = sin_cos_pi(wide_x)
    is_undefined = np.isnan(wide_y * np.log(wide_x))
    references = {f"{name}(x)": (f(wide_x), ulps) for name, (f, ulps) in OF_ONE.items()} | {
        "sinpi(x)": (sin_pi, 4),
        "cospi(x)": (cos_pi, 4),
        "tanpi(x)": (sin_pi / cos_pi, 6),
        "sincos(x, &cosine)": (np.sin(wide_x), 4),
        "cosine": (np.cos(wide_x), 4),
        "atan2(x, y)": (np.arctan2(wide_x, wide_y), 6),
        "atan2pi(x, y)": (np.arctan2(wide_x, wide_y) / PI, 6),
        "hypot(x, y)": (np.hypot(wide_x, wide_y), 4),
        "pow(x, y)": (wide_x**wide_y, 16),
        "powr(x, y)": (np.where(is_undefined, np.nan, np.abs(wide_x) ** wide_y), 16),
    }
    if dtype == "float32":
        for prefix in "native_", "half_":
            references |= {f"{prefix}{f}(x)": references[f"{f}(x)"] for f in WITH_FAST_FORMS}
            references[f"{prefix}powr(x, y)"] = references["powr(x, y)"]
            references[f"{prefix}divide(x, y)"] = wide_x / wide_y, 3
            references[f"{prefix}recip(x)"] = 1 / wide_x, 3
    cases = [(text, want, dtype, ulps) for text, (want, ulps) in references.items()]
    check(cases, f"{type_name(dtype, x.shape)} cosine;", x=x, y=y)


@each_dtype(FLOATS)
def test_quarter_turns_are_exact(dtype):
    y = np.array([0, -0.0, 0, -0.0, 1, -1, 1, -1, np.inf, -np.inf, np.inf, np.inf], dtype)
    x = np.array([-0.0, -1, 0, 1, 0, -0.0, -np.inf, np.inf, 1, -np.inf, np.inf, -np.inf], dtype)
    turns = np.array([1, -1, 0, -0.0, 0.5, -0.5, 1, -0.0, 0.5, -0.75, 0.25, 0.75], dtype)
    unit = np.copysign(1, y)
    cases = [
        ("atan2pi(y, x)", turns),
        ("atanpi(unit * INFINITY)", unit / 2),
        ("acospi(unit)", (1 - unit) / 2),
        ("cospi(unit - 1)", np.ones_like(x)),
        ("sinpi(unit * 2.5f)", unit),
    ]
    check(cases, x=x, y=y, unit=unit)


@each_dtype(FLOATS)
def test_gamma(dtype):
    x = np.array([0.3, 3, 4.5, 20, -0.5, -1.5, -6.25, -7.25, 0, -0.0, -1, -2, np.inf], dtype)
    wide = x.astype(np.float64)
    cases = [
        ("tgamma(x)", scipy.special.gamma(wide), dtype, 16),
        ("lgamma(x)", scipy.special.gammaln(wide), dtype, 64),
        ("lgamma_r(x, &sign)", scipy.special.gammaln(wide), dtype, 64),
        ("sign", np.array([1, 1, 1, 1, -1, 1, -1, 1, 0, 0, 0, 0, 1], np.int32)),
    ]
    check(cases, "int sign;", x=x)


@each_dtype(FLOATS)
def test_integer_exponents(dtype):
    near_one = 1 + np.array([-9, -2, 3, 11], dtype) * np.finfo(dtype).eps
    sizes = np.array([1, 2, 3, 4, 7, 24, 127, 150, 277, 1075, 2098, 2**24 + 1, 2**27 + 7])
    x, n = combinations(
        np.concatenate([edge_floats(dtype), near_one, -near_one, drawn_floats(dtype, 120, 3)]),
        np.concatenate([sizes, -sizes, [0, 2**31 - 1, -(2**31)]]).astype(np.int32),
    )
    wide = x.astype(np.longdouble)
    root = np.abs(wide) ** (1 / n.astype(np.longdouble))
    root = np.where(n % 2, np.copysign(root, wide), np.where((n == 0) | (x < 0), np.nan, root))
    cases = [
        ("pown(x, n)", wide ** n.astype(np.longdouble), dtype, 16),
        ("rootn(x, n)", root, dtype, 16),
        ("ldexp(x, n)", np.ldexp(x, n)),
    ]
    check(cases, x=x, n=n)


def remainder_and_quotient(x, y):
    if not math.isfinite(x) or math.isnan(y) or y == 0:
        return math.nan, 0
    quotient = round(Fraction(x) / Fraction(y)) if math.isfinite(y) else 0
    return math.remainder(x, y), abs(quotient) % 128 * (-1 if quotient < 0 else 1)


@each_dtype(FLOATS, everywhere=["float32"])
def test_exact_functions(dtype):
    x, y = pairs(dtype)
    info, zero, one = np.finfo(dtype), np.zeros_like(x), np.ones_like(x)
    significand, exponent = np.frexp(x)
    has_exponent = np.isfinite(x) & (x != 0)
    fraction = np.minimum(x - np.floor(x), 1 - info.epsneg)
    remainder, quotient = np.transpose([*map(remainder_and_quotient, x.tolist(), y.tolist())])
    size_x, size_y = np.abs(x), np.abs(y)
    # Adding 0 hides which zero is the greater, which C leaves open.
    cases = [
        ("fabs(x)", size_x),
        ("floor(x)", np.floor(x)),
        ("ceil(x)", np.ceil(x)),
        ("trunc(x)", np.trunc(x)),
        ("rint(x)", np.rint(x)),
        ("round(x)", np.copysign(np.floor(size_x) + (size_x % 1 >= 0.5), x)),
        ("fract(x, &whole)", np.where(np.isinf(x) | (x == 0), np.copysign(zero, x), fraction)),
        ("whole", np.floor(x)),
        ("modf(x, &whole)", np.modf(x)[0]),
        ("whole", np.trunc(x)),
        ("frexp(x, &n)", significand),
        ("n", np.where(has_exponent, exponent, 0)),
        ("ilogb(x)", np.select([has_exponent, x == 0], [exponent - 1, -(2**31)], 2**31 - 1)),
        ("logb(x)", np.where(has_exponent, exponent - one, np.log2(size_x)), dtype),
        ("copysign(x, y)", np.copysign(x, y)),
        ("nextafter(x, y)", np.nextafter(x, y)),
        ("fdim(x, y)", np.where(x <= y, zero, x - y)),
        ("fmin(x, y) + 0", np.fmin(x, y) + 0),
        ("fmax(x, y) + 0", np.fmax(x, y) + 0),
        (
            "maxmag(x, y) + 0",
            np.select([size_x > size_y, size_y > size_x], [x, y], np.fmax(x, y)) + 0,
        ),
        (
            "minmag(x, y) + 0",
            np.select([size_x < size_y, size_y < size_x], [x, y], np.fmin(x, y)) + 0,
        ),
        ("clamp(x, (T)-2, (T)3)", np.fmin(np.fmax(x, -2), 3)),
        ("fmod(x, y)", np.fmod(x, y)),
        ("remainder(x, y)", remainder, dtype),
        ("remquo(x, y, &n)", remainder, dtype),
        ("n", quotient.astype(np.int32)),
        ("sign(x)", np.select([np.isnan(x), x == 0], [zero, x], np.sign(x))),
        ("step(x, y)", np.where(y < x, zero, one)),
        (f"nan((u{'int' if info.bits == 32 else 'long'})i)", zero + np.nan),
    ]
    check(cases, f"typedef {type_name(dtype, x.shape)} T; T whole; int n;", x=x, y=y)


@each_dtype(FLOATS)
def test_blends_and_fused_products(dtype):
    x, y, z = np.random.default_rng(4).uniform(0, 1, (3, 200, 4)).astype(dtype)
    t = np.clip((x - 0.25) / 0.5, 0, 1)
    exact = np.vectorize(lambda a, b: float(Fraction(a) * Fraction(b) - Fraction(a * b)), [float])
    lost = x.astype(float) * y - x * y if dtype == "float32" else exact(x.astype(object), y)
    cases = [
        ("mix(x, y, z)", x + (y - x) * z),
        ("mix(x, y, z.x)", x + (y - x) * z[:, :1]),
        ("smoothstep(0.25f, 0.75f, x)", t * t * (3 - 2 * t)),
        ("fma(x, y, -(x * y))", lost, dtype),
        ("mad(x, y, -(x * y))", lost, dtype),
    ]
    check(cases, x=x, y=y, z=z)


@each_dtype(FLOATS)
def test_geometry(dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(5)
    p, q = rng.integers(-9, 10, (2, 300, 4)).astype(dtype)
    p[0] = 0
    scales = [1, info.max / 16, info.tiny, info.smallest_subnormal, 1e-25, 1e25]
    scale = np.resize(np.array(scales, dtype), len(p))
    ends = np.array([[np.inf, -2, -np.inf, 0], [1, np.nan, np.inf, 0], [0, -0.0, 0, 0]], dtype)
    directions = np.array([[0.5**0.5, -0.0, -(0.5**0.5), 0], [np.nan] * 4, ends[2]])
    scaled = (p * scale[:, None]).astype(np.longdouble)

    def length(v):
        return np.hypot.reduce(np.abs(v).astype(np.longdouble), axis=1)

    def direction(v):
        return v / np.where(length(v) == 0, 1, length(v))[:, None]

    crossed = np.cross(p[:, :3], q[:, :3])
    cases = [
        ("dot(p, q) + 0", (p * q).sum(axis=1) + 0),
        ("dot(p.x, q.x)", p[:, 0] * q[:, 0]),
        ("cross(p.xyz, q.xyz) + 0", crossed + 0),
        ("cross(p, q) + 0", np.pad(crossed, [(0, 0), (0, 1)]) + 0),
        ("length(p.x)", np.abs(p[:, 0])),
        ("length(p * scale)", length(scaled), dtype, 2),
        ("length(p.xyz * scale)", length(scaled[:, :3]), dtype, 2),
        ("distance(p.xy, q.xy)", length((p - q)[:, :2]), dtype, 2),
        ("normalize(p * scale)", direction(scaled), dtype, 6),
        ("normalize(p.x)", np.sign(p[:, 0])),
        ("normalize(ends)", np.resize(directions, p.shape), dtype, 6),
    ]
    if dtype == "float32":
        cases += [
            ("fast_length(p)", length(p), dtype, 4),
            ("fast_distance(p, q)", length(p - q), dtype, 4),
            ("fast_normalize(p)", direction(p), dtype, 6),
        ]
    check(cases, p=p, q=q, scale=scale, ends=np.resize(ends, p.shape))


@each_dtype(FLOATS)
def test_relations(dtype):
    x, y = (np.stack([v, v[::-1]], 1) for v in combinations(*[edge_floats(dtype)] * 2))
    is_unordered = np.isnan(x) | np.isnan(y)
    relations = {
        "isequal(X, Y)": x == y,
        "isnotequal(X, Y)": x != y,
        "isless(X, Y)": x < y,
        "islessequal(X, Y)": x <= y,
        "isgreater(X, Y)": x > y,
        "isgreaterequal(X, Y)": x >= y,
        "islessgreater(X, Y)": (x < y) | (x > y),
        "isordered(X, Y)": ~is_unordered,
        "isunordered(X, Y)": is_unordered,
        "isnan(X)": np.isnan(x),
        "isinf(X)": np.isinf(x),
        "isfinite(X)": np.isfinite(x),
        "isnormal(X)": np.isfinite(x) & (np.abs(x) >= np.finfo(dtype).tiny),
        "signbit(X)": np.signbit(x),
    }
    cases = [
        ("select(x, y, x < y)", np.where(x < y, y, x)),
        ("select(x.x, y.x, (long)(x.x < y.x) << 40)", np.where(x < y, y, x)[:, 0]),
        ("bitselect(x, y, -0.0f)", np.copysign(x, y)),
        ("any(x < y)", (x < y).any(axis=1).astype(np.int32)),
        ("all(x < y)", (x < y).all(axis=1).astype(np.int32)),
    ]
    for text, truth in relations.items():
        cases += [
            (text.lower(), -truth.astype(f"i{x.itemsize}")),
            (text.replace("X", "x.x").replace("Y", "y.x"), truth[:, 0].astype(np.int32)),
        ]
    check(cases, x=x, y=y)
