"""ferrule.nn against NumPy in float64. derivative_cases.py has the layers' derivatives."""

import itertools

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same, cpu_or_full, cpu_or_normal, examples

import ferrule as fr
from ferrule import nn

pytestmark = cpu_or_normal


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def assert_close(got, want, tolerance=2e-6):
    want = np.asarray(want, np.float32)
    assert_same(got, want, rtol=tolerance, atol=tolerance * np.abs(want).max(initial=1e-30))


def kernels_for(make):
    result = make()
    before = fr.stats()["kernels_launched"]
    fr.eval(result)
    return fr.stats()["kernels_launched"] - before


def test_activations():
    x = np.float32([-1e30, -30, -3, -0.5, 0, 1e-20, 0.5, 3, 30, 1e30, np.inf, np.nan])
    wide = x.astype(np.float64)
    tanh = np.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * wide**3))
    assert_same(nn.relu(x), np.maximum(x, 0))
    for got, share in [
        (nn.silu(x), scipy.special.expit(wide)),
        (nn.gelu(x), scipy.special.ndtr(wide)),
        (nn.gelu(x, approximate="none"), scipy.special.ndtr(wide)),
        (nn.gelu(x, approximate="tanh"), (1 + tanh) / 2),
    ]:
        assert_same(got, np.float32(wide * share), rtol=1e-6, atol=2e-7)
    assert_same(nn.relu(np.int8([-1, 2])), np.int8([0, 2]))
    assert fr.grad(lambda x: fr.sum(nn.relu(x)))(fr.asarray([-1.0, 0.0, 2.0])).tolist() == [0, 0, 1]


def test_log_softmax_stays_finite():
    x = np.float32([[0, -200, -np.inf], [1000, 1001, 999]])
    assert_same(fr.log_softmax(x, -1), scipy.special.log_softmax(x, -1), rtol=1e-6)


def test_norms_keep_their_digits_and_are_one_kernel():
    x, weight, bias = normal(5, 300) + 100, normal(300), normal(300, seed=1)
    wide = x.astype(np.float64)
    centred = (wide - wide.mean(-1, keepdims=True)) / np.sqrt(wide.var(-1, keepdims=True) + 0.25)
    assert_close(nn.layer_norm(x, weight, bias, eps=0.25), centred * weight + bias, 2e-5)
    assert_close(nn.layer_norm(x, bias=bias, eps=0.25), centred + bias, 2e-5)
    root = np.sqrt((wide**2).mean(-1, keepdims=True) + 50)
    assert_close(nn.rms_norm(x, weight, eps=50), wide / root * weight)
    assert kernels_for(lambda: nn.layer_norm(x, weight, bias)) == 1
    assert kernels_for(lambda: fr.vjp(nn.layer_norm, x)[1](x)[0]) == 1


@pytest.mark.parametrize("dtype", [fr.float16, fr.bfloat16])
def test_half_types_are_rounded_once(dtype):
    x = fr.astype(fr.asarray(normal(3, 40) * 300), dtype)
    for layer in (nn.layer_norm, nn.rms_norm, nn.gelu, nn.silu, nn.rotary_embedding):
        got, want = layer(x), fr.astype(layer(fr.astype(x, fr.float32)), dtype)
        assert (got.dtype, got.tolist()) == (dtype, want.tolist())


def test_cross_entropy():
    logits, labels = normal(2, 3, 50) * 30, np.array([[0, 49, -100], [7, -1, 7]])
    logits[0, 0, 1] = -np.inf
    surprise = -scipy.special.log_softmax(logits.astype(np.float64), -1)
    want = np.take_along_axis(surprise, labels.clip(0)[..., None], -1)[..., 0] * (labels >= 0)
    is_label = np.float32(labels[..., None] == np.arange(50))
    assert_close(nn.cross_entropy(logits, labels), want)
    assert_close(nn.cross_entropy(logits, is_label), want)
    gradient = fr.grad(lambda x: fr.sum(nn.cross_entropy(x, labels)))(logits)
    assert_close(gradient, (np.exp(-surprise) - is_label) * (labels >= 0)[..., None], 1e-5)
    with pytest.raises(IndexError, match=r"cross_entropy: .* index 50"):
        fr.eval(nn.cross_entropy(logits, labels + 1))


@pytest.mark.parametrize("interleaved", [False, True])
def test_rotary_embedding(interleaved):
    x, positions = normal(2, 3, 5, 8), np.arange(5) + np.array([0, 9])[:, None, None]
    first, second = (np.s_[::2], np.s_[1::2]) if interleaved else (np.s_[:4], np.s_[4:])
    turns = np.exp(1j * positions[..., None] * 100 ** (-np.arange(4) / 4))
    turned = (x[..., first] + 1j * x[..., second]) * turns
    want = np.empty(x.shape)
    want[..., first], want[..., second] = turned.real, turned.imag
    assert_close(nn.rotary_embedding(x, positions, base=100, interleaved=interleaved), want)
    assert_close(nn.rotary_embedding(x[0], base=100, interleaved=interleaved), want[0])


def attention(q, k, v, added, scale):
    k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], -3).astype(np.float64) for x in (k, v))
    scores = q @ k.mT * scale + added
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(scipy.special.softmax(scores, -1)) @ v


@pytest.mark.parametrize(
    ("queries", "shared_heads"),
    [(7, 6), (1, 2), *(pytest.param(*pair, marks=cpu_or_full) for pair in [(3, 3), (9, 1)])],
)
def test_attention(queries, shared_heads):
    q, k, v = normal(2, 6, queries, 8), normal(2, shared_heads, 7, 8), normal(shared_heads, 7, 5)
    attend = nn.scaled_dot_product_attention
    future = np.where(np.tri(queries, 7, 7 - queries), 0, -np.inf)
    seen, bias = normal(2, 1, queries, 7) > 0, normal(6, 1, 7)
    seen[0, 0, 0] = False
    assert_close(attend(q, k, v), attention(q, k, v, 0, 8**-0.5))
    assert_close(attend(q, k, v, bias, causal=True, scale=2), attention(q, k, v, future + bias, 2))
    assert_close(attend(q, k, v, seen), attention(q, k, v, np.where(seen, 0, -np.inf), 8**-0.5))
    gradient = np.asarray(fr.grad(lambda q: fr.sum(attend(q, k, v, seen) ** 2))(q))
    assert np.isfinite(gradient).all()
    assert not gradient[0, :, 0].any()


def windows_of(x, taps, stride, padding, dilation, margin=0):
    """For each tap, where it is in the window, and what it meets at each place."""
    x = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *padding], constant_values=margin)
    for tap in itertools.product(*map(range, taps)):
        ranges = zip(tap, x.shape[2:], taps, dilation, stride, strict=True)
        yield tap, x[:, :, *(slice(t * d, n - (k - 1 - t) * d, s) for t, n, k, d, s in ranges)]


def convolution(x, weights, stride, padding, dilation, groups):
    total = 0
    for tap, met in windows_of(x, weights.shape[2:], stride, padding, dilation):
        filters = weights[:, :, *tap].reshape(groups, -1, weights.shape[1])
        met = met.reshape(len(x), groups, -1, *met.shape[2:])
        total = total + np.einsum("goc,ngc...->ngo...", filters, met)
    return total.reshape(len(x), -1, *total.shape[3:])


@st.composite
def geometries(draw, is_pool=False):
    def each(strategy):
        return [draw(strategy) for _ in range(rank)]

    rank = draw(st.integers(1, 2))
    taps, stride = each(st.integers(1, 5)), each(st.integers(1, 4))
    dilation = each(st.integers(1, 1 if is_pool else 3))
    padding = [tuple(draw(st.integers(0, k - 1 if is_pool else 4)) for _ in "ab") for k in taps]
    spans = zip(taps, dilation, padding, each(st.integers(0, 7)), strict=True)
    extents = [max((k - 1) * d + 1 - sum(p), 1) + more for k, d, p, more in spans]
    return extents, taps, stride, padding, dilation


def assert_transposes(linear, x):
    """That the pullback of a linear function is its transpose."""
    value, pullback = fr.vjp(linear, x)
    cotangent = normal(*value.shape, seed=5)
    terms = np.asarray(value) * np.float64(cotangent)
    pulled = np.sum(np.asarray(pullback(cotangent)[0]) * np.float64(x))
    assert pulled == pytest.approx(terms.sum(), abs=1e-5 * np.abs(terms).sum() + 1e-9)


@settings(max_examples=examples(cpu=150))
@given(geometries(), st.integers(1, 3), st.integers(1, 3), st.sampled_from([1, 2, 5, 9]))
def test_convolution(geometry, groups, channels, filters):
    extents, taps, stride, padding, dilation = geometry
    x, weights = normal(2, groups * channels, *extents), normal(groups * filters, channels, *taps)

    def convolve(x, weights):
        conv = nn.conv1d if len(taps) == 1 else nn.conv2d
        return conv(x, weights, stride=stride, padding=padding, dilation=dilation, groups=groups)

    assert_close(convolve(x, weights), convolution(x, weights, stride, padding, dilation, groups))
    assert_transposes(lambda x: convolve(x, weights), x)
    assert_transposes(lambda weights: convolve(x, weights), weights)


def test_same_padding_and_bias():
    x, weights, bias = normal(1, 2, 7, 8), normal(6, 2, 2, 3), normal(6)
    want = convolution(x, weights, (1, 2), [(1, 2), (0, 1)], (3, 1), 1) + bias[:, None, None]
    assert_close(nn.conv2d(x, weights, bias, stride=(1, 2), padding="same", dilation=(3, 1)), want)


@settings(max_examples=examples(cpu=60))
@given(geometries(is_pool=True))
def test_pooling(geometry):
    extents, taps, stride, padding, dilation = geometry
    x, options = normal(2, 3, *extents) - 3, {"stride": stride, "padding": padding}
    largest, mean = (getattr(nn, f"{kind}_pool{len(taps)}d") for kind in ("max", "avg"))
    padded = [
        [met for _, met in windows_of(x, taps, stride, padding, dilation, margin)]
        for margin in (-np.inf, 0)
    ]
    assert_same(largest(x, taps, **options), np.float32(np.max(padded[0], 0)))
    assert_close(mean(x, taps, **options), np.mean(padded[1], 0))
    assert_transposes(lambda x: mean(x, taps, **options), x)


def test_pooling_integers_and_the_default_stride():
    assert_same(nn.max_pool1d(np.int8([-5, -9, -7, -3]), 2, padding=1), np.int8([-5, -7, -3]))


def test_a_long_window_s_gradient_is_a_small_graph():
    gradient = fr.grad(lambda x: fr.sum(nn.avg_pool1d(x, 1024, stride=1)))
    assert kernels_for(lambda: gradient(fr.ones(2047))) <= 2  # A long sum may be split.
    assert_close(gradient(fr.ones(2047)), (1024 - np.abs(np.arange(2047) - 1023)) / 1024)


def test_a_depthwise_convolution_stores_no_windows():
    x, weights = normal(2, 8, 20, 20), normal(8, 1, 3, 3)
    assert kernels_for(lambda: nn.relu(nn.conv2d(x, weights, padding=1, groups=8))) == 1


def test_windows_that_skip_a_bad_index_still_report_it():
    with pytest.raises(IndexError, match="index 9"):
        fr.eval(nn.max_pool1d(fr.ones(3)[fr.asarray([0, 9, 2])], 1, stride=2))


def test_empty_operands():
    none, attend = fr.zeros((0, 2, 4)), nn.scaled_dot_product_attention
    assert nn.conv1d(none, fr.ones((6, 2, 3))).shape == (0, 6, 2)
    assert nn.conv1d(fr.ones((1, 0, 2)), fr.ones((1, 0, 2))).tolist() == [[[0]]]
    assert nn.max_pool1d(none, 2).shape == (0, 2, 2)
    for layer in (nn.layer_norm, nn.gelu, nn.rotary_embedding, lambda x: attend(x, x, x)):
        assert layer(none).shape == none.shape
    assert attend(fr.ones((1, 2)), fr.ones((0, 2)), fr.ones((0, 3))).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: nn.gelu(x * 1j), fr.DTypeError, "gelu: .* not complex64"),
        (lambda x: nn.gelu(x, approximate="fast"), fr.ArgumentError, "'fast'"),
        (lambda x: nn.layer_norm(x, fr.ones(3)), fr.ShapeError, r"layer_norm: .*\(3,\)"),
        (lambda x: nn.rms_norm(x, eps=-1), fr.ArgumentError, "epsilon is -1"),
        (lambda x: nn.cross_entropy(x, fr.arange(2)), fr.ShapeError, r"of shape \(1, 2\), not"),
        (lambda x: nn.rotary_embedding(x[..., :3]), fr.ShapeError, "odd"),
        (lambda x: nn.scaled_dot_product_attention(x, x.mT, x), fr.ShapeError, "the queries"),
        (lambda x: nn.scaled_dot_product_attention(x, x, x, 1), fr.DTypeError, "masks"),
        (lambda x: nn.conv1d(x, x, dilation=2), fr.ShapeError, "spans 7 elements"),
        (lambda x: nn.conv1d(x, x, groups=2), fr.ShapeError, "groups must divide"),
        (lambda x: nn.conv1d(x, x, stride=0), fr.ArgumentError, "stride has 0"),
        (lambda x: nn.conv2d(x, x), fr.ShapeError, "needs 4 axes"),
        (lambda x: nn.max_pool1d(x, 2, padding=2), fr.ArgumentError, "not less than the window"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(fr.ones((1, 2, 4)))
