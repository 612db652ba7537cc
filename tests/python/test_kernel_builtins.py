"""The kernel language's integer functions, conversions, vector accesses and overloads."""

import re

import numpy as np
import pytest
from kernel_cases import (
    C_NAMES,
    HAS_FLOAT64,
    check,
    combinations,
    drawn_floats,
    each_dtype,
    edge_floats,
    edge_integers,
    launch,
)
from support import FLOATS, INTEGERS, REALS, cpu_or_full

import ferrule as fr

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

AVAILABLE = [dtype for dtype in REALS if HAS_FLOAT64 or dtype != "float64"]
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]


def wrapped(exact, dtype):
    return (exact % 2**64).astype(np.uint64).astype(dtype)


def saturated(exact, dtype):
    return np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def each(function, values):
    return np.array([function(value) for value in values], object)


@each_dtype(INTEGERS, everywhere=["int64"])
def test_integer_functions(dtype):
    inputs = dict(zip("xyz", combinations(*[edge_integers(dtype)] * 3), strict=True))
    x, y, z = (values.astype(object) for values in inputs.values())
    width, unsigned = np.iinfo(dtype).bits, "u" + dtype.removeprefix("u")
    bits, turn = x % 2**width, y % width
    exact = {
        "hadd(x, y)": (x + y) >> 1,
        "rhadd(x, y)": (x + y + 1) >> 1,
        "min(x, y)": np.minimum(x, y),
        "max(x, y)": np.maximum(x, y),
        "clamp(x, min(y, z), z)": np.minimum(np.maximum(x, np.minimum(y, z)), z),
        "clz(x)": width - each(int.bit_length, bits),
        "popcount(x)": each(int.bit_count, bits),
        "mul_hi(x, y)": x * y >> width,
        "mad_hi(x, y, z)": (x * y >> width) + z,
        "rotate(x, y)": bits << turn | bits >> width - turn,
        "bitselect(x, y, z)": x & ~z | y & z,
        "select(x, y, z)": np.where(z != 0, y, x),
        "select((V)x, (V)y, (V)z).y": np.where(z >> width - 1 != 0, y, x),
        "ctz(x)": each(int.bit_count, ~bits & bits - 1 & 2**width - 1),
    }
    cases = [(text, wrapped(want, dtype)) for text, want in exact.items()] + [
        ("abs(x)", abs(x).astype(np.uint64)),
        ("abs_diff(x, y)", abs(x - y).astype(np.uint64)),
        ("add_sat(x, y)", saturated(x + y, dtype)),
        ("sub_sat(x, y)", saturated(x - y, dtype)),
        ("mad_sat(x, y, z)", saturated(x * y + z, dtype)),
    ]
    if width < 64:
        joined = x << width | y % 2**width
        cases.append((f"upsample(x, ({C_NAMES[unsigned]})y)", joined.astype(f"{dtype[0]}8")))
    if width == 32:
        cases.append(("mul24(x >> 8, y >> 8)", wrapped((x >> 8) * (y >> 8), dtype)))
        cases.append(("mad24(x >> 8, y >> 8, z)", wrapped((x >> 8) * (y >> 8) + z, dtype)))
    check(cases, f"typedef {C_NAMES[dtype]}2 V;", **inputs)


def rounded(x, dtype, rounding):
    """x as the float `dtype`. Python compares integers with floats exactly."""
    nearest = x.astype(dtype)
    exact, back = x.astype(object), nearest.astype(object)
    above = np.where(back < exact, np.nextafter(nearest, np.inf), nearest)
    below = np.where(back > exact, np.nextafter(nearest, -np.inf), nearest)
    directed = {"_rtp": above, "_rtn": below, "_rtz": np.where(x < 0, above, below)}
    return directed.get(rounding, nearest)


def conversions_from(x):
    for dtype in AVAILABLE:
        for rounding in ROUNDINGS:
            name = f"convert_{C_NAMES[dtype]}"
            if dtype in FLOATS:
                yield f"{name}{rounding}(x)", rounded(x, dtype, rounding)
            elif x.dtype.kind == "f":
                to_whole = {"_rte": np.rint, "_rtp": np.ceil, "_rtn": np.floor}
                whole = each(int, to_whole.get(rounding, np.trunc)(np.nan_to_num(x)))
                yield f"{name}_sat{rounding}(x)", saturated(whole, dtype)
            elif rounding in ("", "_rtp"):
                yield f"{name}{rounding}(x)", x.astype(dtype)
                yield f"{name}_sat{rounding}(x)", saturated(x.astype(object), dtype)


@each_dtype(REALS, everywhere=["int64"])
def test_conversions(dtype):
    powers = [7, 8, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64]
    near = np.array([s * 2**p + d for p in powers for d in range(-3, 4) for s in (1, -1)], object)
    if dtype in FLOATS:
        halves = near.astype(dtype) + np.dtype(dtype).type(0.5)
        parts = [near.astype(dtype), halves, edge_floats(dtype), drawn_floats(dtype, 300, 6)]
    else:
        parts = [wrapped(near, dtype), edge_integers(dtype, 300)]
    x = np.concatenate(parts)
    check(conversions_from(x), x=x)


@cpu_or_full
def test_reinterpretation():
    x = np.random.default_rng(7).integers(0, 2**30, (50, 4), np.uint32)
    cases = [(f"as_{C_NAMES[d]}{16 // np.dtype(d).itemsize}(x)", x.view(d)) for d in AVAILABLE]
    cases += [
        ("as_uint4(as_char16(x))", x),
        ("as_uint4(as_long2(as_short8(as_float4(x))))", x),
        ("as_float(x.x)", x[:, 0].view(np.float32)),
        ("as_long(x.xy)", x.view(np.int64)[:, 0]),
        ("as_float3(x)", x.view(np.float32)[:, :3]),
        ("as_int4(x.xyz).xyz", x.view(np.int32)[:, :3]),
        ("as_char3(x.x)", x.view(np.int8)[:, :3]),
        ("as_ushort8(x.xyz).s45", x.view(np.uint16)[:, 4:6]),
        ("convert_uchar4_sat(x >> 21)", np.minimum(x >> 21, 255).astype(np.uint8)),
        ("convert_float3_rtz(x.xyz)", rounded(x[:, :3], "float32", "_rtz")),
    ]
    check(cases, x=x)


@each_dtype(["int8", "float32", "uint64"])
def test_shuffles(dtype):
    rng = np.random.default_rng(8)
    x, y = rng.integers(0, 100, (2, 40, 16)).astype(dtype)
    mask = rng.integers(0, 256, x.shape).astype(f"u{x.itemsize}")

    def picked(source, lanes):
        return np.take_along_axis(source, mask[:, :lanes].astype(int) % source.shape[1], axis=1)

    cases = [
        ("shuffle(x, mask.s01)", picked(x, 2)),
        ("shuffle(x.s01, mask)", picked(x[:, :2], 16)),
        ("shuffle2(x, y, mask.s0123)", picked(np.hstack([x, y]), 4)),
        ("shuffle2(x.s0123, y.s0123, mask.lo)", picked(np.hstack([x[:, :4], y[:, :4]]), 8)),
    ]
    check(cases, x=x, y=y, mask=mask)


@each_dtype(["uint8", "float32", "int64"])
def test_vectors_need_only_their_lanes_alignment(dtype):
    source = (
        f"typedef {C_NAMES[dtype]} T;"
        + """
        kernel void move(global T *out, constant T *in) {
            T own[17];
            local T shared[10];
            vstore16(vload16(1, in + 1), 0, own + 1);
            vstore3(vload3(2, own), 1, shared + 1);
            vstore2(vload2(2, shared), 0, out + 1);
            vstore3(vload3(1, shared + 1), 1, out + 1);
            vstore4(vload4(1, own), 2, out + 1);
            vstore8(vload8(0, in + 3), 2, out);
        }"""
    )
    (out,) = launch(source, np.zeros(25, dtype), np.arange(33).astype(dtype), grid=1)
    assert out.tolist() == [
        0,
        22,
        23,
        0,
        22,
        23,
        24,
        0,
        0,
        20,
        21,
        22,
        23,
        0,
        0,
        0,
        *range(3, 11),
        0,
    ]


@cpu_or_full
def test_the_last_lane_is_checked():
    source = "kernel void f(global float *x) { x[0] = vload4(1, x).w; }"
    with pytest.raises(fr.IndexingError, match=r"\b7\b"):
        launch(source, np.zeros(7, np.float32), grid=1)


@each_dtype(FLOATS, everywhere=["float64"])
def test_halves_round_once(dtype):
    halves = np.append(np.arange(0, 0x7C00, 97), [1, 0x3FF, 0x7BFF]).astype("u2").view("f2")
    above = np.minimum(np.nextafter(halves, np.inf).astype(dtype), 65536)
    ties = (halves.astype(dtype) + above) / 2
    x = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    x = np.concatenate([x, -x, edge_floats(dtype)])
    cases = [
        (f"(vstore_half{r}(x, 1, p), vload_half(1, p))", rounded(x, "float16", r).astype("f4"))
        for r in ROUNDINGS
    ]
    check(cases, "ushort room[2]; half *p = (half *)room;", x=x)


@cpu_or_full
def test_vectors_of_halves():
    source = """kernel void move(global half *out, global const half *in) {
        vstore_half3(vload_half3(1, in), 1, out);
        vstorea_half3_rtz(vloada_half3(1, in), 2, out);
        vstorea_half2(vload_half2(0, in + 1), 6, out);
        vstorea_half16(vloada_half16(1, in), 1, out);
        vstore_half8_rtp(vloada_half8(1, in), 4, out + 1);
    }"""
    (out,) = launch(source, np.zeros(42, np.float16), np.arange(32, dtype=np.float16), grid=1)
    start = [0, 0, 0, 3, 4, 5, 0, 0, 4, 5, 6, 0, 1, 2, 0, 0]
    assert out.tolist() == [*start, *range(16, 32), 0, *range(8, 16), 0]


@cpu_or_full
def test_second_results_go_to_any_writable_space():
    source = """kernel void split(global float2 *x, global int2 *exponents) {
        local float2 whole;
        x[1] = modf(x[0], &whole);
        x[2] = frexp(whole, exponents);
        x[3] = fract(x[0], x + 4);
    }"""
    x = np.array([[6.5, -2.25]] * 5, np.float32)
    x, exponents = launch(source, x, np.zeros(2, np.int32), grid=1)
    assert x[1:].tolist() == [[0.5, -0.25], [0.75, -0.5], [0.5, 0.75], [6, -3]]
    assert exponents.tolist() == [3, 2]


@cpu_or_full
def test_mixed_arguments_take_the_usual_conversions():
    n, f = np.array([-3, 4], np.int32), np.array([-1.5, 2.25], np.float32)
    v = np.stack([f, -f], 1)
    cases = [
        ("sqrt(n * n)", np.abs(n).astype(np.float32)),
        ("min(n, 7u)", np.array([7, 4], np.int64)),
        ("min(n, 7L)", n.astype(np.int64)),
        ("max((char)n, (uchar)1)", np.array([1, 4], np.int32)),
        ("max(f, 0)", np.maximum(f, 0)),
        ("min(n, 0.5f)", np.minimum(n, 0.5), np.float32),
        ("fmax(f, 0.0)", np.maximum(f, 0)),
        ("fmax(v, 0.0)", np.maximum(v, 0)),
        ("clamp(v, 0, 2)", np.clip(v, 0, 2)),
        ("step(0, v)", (v >= 0).astype(np.float32)),
        ("ldexp(1.0f, (int2)(n, 0))", np.array([[0.125, 1], [16, 1]], np.float32)),
        ("select(1.0f, 2.0f, v < 0)", np.where(v < 0, 2, 1), np.float32),
        ("mul24(get_global_id(0), n)", np.array([0, 4], np.int64)),
        ("mul24(get_global_id(0), get_global_size(0))", np.array([0, 2], np.int64)),
        ("rotate((uchar)129, 1)", np.array([3, 3], np.int32)),
        ("abs(n) - 5", np.array([2**32 - 2, 2**32 - 1], np.int64)),
        ("convert_float(n > 0)", np.array([0, 1], np.float32)),
    ]
    wide = 8 if HAS_FLOAT64 else 4
    sizes = {
        "pow(n, 2)": 4,
        "pow(f, 2L)": 4,
        "pow(f, 2.0)": wide,
        "pow(2.0, n)": wide,
        "native_exp(2.0)": 4,
        "min((char)1, (char)2)": 1,
        "min((char)1, (short)2)": 4,
        "abs((short)1)": 2,
        "isnan(2.0)": 4,
        "dot(v, v)": 4,
        "upsample((char)1, 2)": 2,
        "get_local_id(0)": 8,
        "get_work_dim()": 4,
    }
    cases += [(f"sizeof({text})", np.full(2, size, np.int32)) for text, size in sizes.items()]
    check(cases, n=n, f=f, v=v)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("sqrt();", "call to 'sqrt': too few arguments, expected 1, have 0"),
        ("clamp(1, 2, 3, 4, 5, 6, 7, 8);", "too many arguments, expected 3, have 8"),
        ("sqrt(n4);", "argument 1 is 'int4', but must be of float or double"),
        ("sqrt(f);", "argument 1 is 'global float *', but must be a number"),
        ("sqrt(s);", "but must be a number"),
        ("sqrt(barrier(0));", "void"),
        ("abs(1.5f);", "argument 1 is 'float', but must be of an integer type"),
        ("max(f4, n4);", "argument 2 is 'int4', but must be 'float4'"),
        ("max(f4, f4.xy);", "argument 2 is 'float2', but must be 'float4'"),
        ("pown(f4, f4);", "argument 2 is 'float4', but must be 'int4'"),
        ("upsample(1L, 2);", "up to 32 bits"),
        ("mul24((short2)1, (short2)1);", "int or uint"),
        ("cross(f4.xy, f4.xy);", "a vector of 3 or 4"),
        ("dot((float8)1, (float8)1);", "a vector of up to 4"),
        ("select(f4, f4, (char4)1);", "argument 3 is 'char4', but must be 'int4'"),
        ("select(1, 2, 0.5f);", "argument 3 is 'float', but must be 'int'"),
        ("shuffle(f4.xyz, (uint2)0);", "a vector of 2, 4, 8 or 16"),
        ("shuffle(f4, (uchar4)0);", "a vector of 2, 4, 8 or 16 of 'uint'"),
        ("convert_int2(f4);", "argument 1 is 'float4', but must be 'float2'"),
        ("convert_int(f4);", "argument 1 is 'float4', but must be 'float'"),
        ("as_int(1L);", "the same size, 4 bytes"),
        ("as_long(f);", "the same size, 8 bytes"),
        ("get_global_id(n4);", "but must be 'uint'"),
        ("frexp(1.0f, f);", "a pointer to 'int'"),
        ("sincos(f4, f);", "argument 1 is 'float4', but must be 'float'"),
        ("modf(1.0f, c);", "memory that can be written"),
        ("vstore4(f4, 0, c);", "memory that can be written"),
        ("vstore4(n4, 0, f);", "argument 1 is 'int4', but must be 'float4'"),
        ("vload4(0, &f4);", "a pointer to an integer type, float or double"),
        ("vload4(f, 0);", "argument 2 is 'int', but must be a pointer"),
        ("vload_half(0, f);", "a pointer to 'half'"),
        ("atomic_inc(&s.n);", "a pointer to global or local memory"),
        ("atomic_max(f, 1);", "an integer type of 32 or 64 bits"),
        ("atomic_add((global short *)f, 1);", "a number of 32 or 64 bits"),
        ("atomic_store(f, 1, 0);", "too many arguments, expected 2, have 3"),
        ("atomic_store_explicit(f, 1);", "too few arguments, expected 3, have 2"),
        ("async_work_group_copy(f, f, 1, 0);", "a pointer to local memory"),
        ("sub_group_reduce_add(f4);", "must be a scalar"),
        ("convert_float_sat(1);", "'convert_float_sat'"),
        ("convert_int_rte_sat(1);", "'convert_int_rte_sat'"),
        ("vload(0, f);", "'vload'"),
        ("vload5(0, f);", "'vload5'"),
        ("native_sinh(1.0f);", "'native_sinh'"),
        ("atom_load(f);", "'atom_load'"),
        ("printf();", "format must be a string literal"),
        ("printf((constant char *)c);", "format must be a string literal"),
        (f'printf("{"x" * 5000}");', "up to 4096 bytes"),
        ('printf("%d %d", 1);', "'%d' has no argument"),
        ('printf("%d", 1.5f);', "'%d' takes an integer, but the argument has type 'float'"),
        ('printf("%f", 1);', "'%f' takes a float or a double"),
        ('printf("%f", f4);', "but the argument has type 'float4'"),
        ('printf("%d", s);', "takes an integer"),
        ('printf("%v4hhd", n4);', "takes 'char4'"),
        ('printf("%v2hlf", f4);', "takes 'float2'"),
        ('printf("%v5hlf", f4);', "must have 2, 3, 4, 8 or 16 lanes"),
        ('printf("%s", (global char *)f);', "takes a string literal"),
        ('printf("%n", &s.n);', "'%n' is not allowed"),
        ('printf("%*d", 1, 2);', "from an argument"),
        ('printf("%1$d", 1);', "'%1$' is invalid"),
        ('printf("%99999999999999d", 1);', "too great a width"),
        ('printf("%.2000f", 1.0f);', "too great a width or precision"),
        ('printf("100%");', "'%' is incomplete"),
    ],
    ids=lambda text: text[:32],
)
def test_refusals(statement, cause):
    source = f"""kernel void k(global float *f, constant float *c, float4 f4, int4 n4) {{
        struct {{ int n; }} s;
        {statement}
    }}"""
    with pytest.raises(fr.SourceError, match=rf":3:\d+: error: .*{re.escape(cause)}"):
        fr.Kernel(source)
