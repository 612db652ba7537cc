"""Linear algebra against array_api_strict and NumPy. Factors that are not unique are checked by
their defining properties."""

import ctypes.util
from pathlib import Path

import array_api_strict as xp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    IS_CPU,
    NUMBERS,
    assert_same,
    cpu_or_full,
    examples,
    full_only,
    run_python,
    strict,
    to_numpy,
)

import ferrule as fr
from ferrule import linalg

INEXACT = FLOATS + COMPLEXES
INF = float("inf")

extents = st.integers(0, 5)
batches = hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3)
shapes = st.builds(lambda batch, m, n: (*batch, m, n), batches, extents, extents)
square_shapes = st.builds(lambda batch, n: (*batch, n, n), batches, extents)


def drawn(*strategies):
    def decorate(test):
        return cpu_or_full(settings(max_examples=examples(20, 1))(given(*strategies)(test)))

    return decorate


def sample(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(-1, 1, shape)
    if dtype in COMPLEXES:
        values = values + 1j * random.uniform(-1, 1, shape)
    return np.asarray(values if dtype in INEXACT else (50 * values).astype(int)).astype(dtype)


def arrays(shape, dtypes=INEXACT):
    return st.builds(sample, shape, st.sampled_from(dtypes), st.integers(0, 99))


def adjoint(x):
    return np.conj(x.mT)


def invertible(x):
    """With rows in an order that needs pivoting, and a small condition number."""
    n = x.shape[-1]
    return x + np.roll(np.eye(n, dtype=x.dtype), 1, axis=0) * (2 + 3 * n**0.5)


def positive_definite(x):
    return x @ adjoint(x) + x.shape[-1] * np.eye(x.shape[-1], dtype=x.dtype)


def tolerance(x):
    return 40 * float(np.finfo(x.dtype).eps) * max(2, *x.shape[-2:], 0) ** 0.5


def assert_close(got, want, like):
    scale = np.abs(want[np.isfinite(want)]).max(initial=1e-3)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance(like) * scale)


def agree(name, *operands, **options):
    """That the function has array_api_strict's results, to the precision of its operands."""

    def own(value):
        return fr.asarray(value) if isinstance(value, np.ndarray) else value

    got = getattr(linalg, name)(*map(own, operands), **{k: own(v) for k, v in options.items()})
    with np.errstate(all="ignore"):
        want = getattr(xp.linalg, name)(
            *map(strict, operands), **{k: strict(v) for k, v in options.items()}
        )
    pairs = zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]
    for result, expected in pairs:
        expected = to_numpy(expected)
        if expected.dtype.name in INEXACT:
            assert (result.dtype.name, result.shape) == (expected.dtype.name, expected.shape)
            least = min(
                (x for x in operands if isinstance(x, np.ndarray)), key=lambda x: x.real.itemsize
            )
            assert_close(
                np.asarray(result), expected, least if least.dtype.name in INEXACT else expected
            )
        else:
            assert_same(result, expected)


def factors(name, x, **options):
    """Ferrule's results as NumPy arrays, once their names, types and shapes are the standard's."""
    got = getattr(linalg, name)(fr.asarray(x), **options)
    want = getattr(xp.linalg, name)(strict(x), **options)
    assert got._fields == want._fields
    for result, expected in zip(got, map(to_numpy, want), strict=True):
        assert (result.dtype.name, result.shape) == (expected.dtype.name, expected.shape)
    return [np.asarray(result) for result in got]


def assert_orthonormal(columns):
    products = adjoint(columns) @ columns
    assert_close(products, np.broadcast_to(np.eye(columns.shape[-1]), products.shape), columns)


def check_cholesky(x):
    x = positive_definite(x)
    agree("cholesky", x)
    agree("cholesky", x, upper=True)


def check_qr(x):
    for mode in ("reduced", "complete"):
        q, r = factors("qr", x, mode=mode)
        assert_orthonormal(q)
        np.testing.assert_array_equal(r, np.triu(r))
        assert_close(q @ r, x, x)


def check_svd(x):
    agree("svdvals", x)
    for full_matrices in (False, True):
        u, s, vh = factors("svd", x, full_matrices=full_matrices)
        k = s.shape[-1]
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert (s[..., :-1] >= s[..., 1:]).all() and (s >= 0).all()
        assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], x, x)


def check_eigh(x):
    x = x + adjoint(x)
    agree("eigvalsh", x)
    values, vectors = factors("eigh", x)
    assert_close(values, np.linalg.eigvalsh(x), x)
    assert_orthonormal(vectors)
    assert_close(x @ vectors, vectors * values[..., None, :], x)


def check_eig(x):
    values, vectors = factors("eig", x)
    assert_close(x @ vectors, vectors * values[..., None, :], x)
    assert_close(np.linalg.vector_norm(vectors, axis=-2), np.ones(values.shape), x)
    alone = np.asarray(linalg.eigvals(fr.asarray(x)))
    assert (alone.dtype, alone.shape) == (values.dtype, values.shape)
    for found in (values, alone):
        distances = np.abs(np.linalg.eigvals(x)[..., None] - found[..., None, :])
        assert (distances.min(axis=-1, initial=INF) < 100 * tolerance(x)).all()


def check_systems(x):
    x = invertible(x)
    agree("inv", x)
    agree("solve", x, sample((*x.shape[:-1], 3), x.dtype.name))
    agree("slogdet", x)
    # Scaled to a determinant that is in range.
    agree("det", x / (2 + 3 * x.shape[-1] ** 0.5))


SQUARE_CHECKS = [check_cholesky, check_eigh, check_eig, check_systems]


@pytest.mark.parametrize("check", SQUARE_CHECKS)
@drawn(arrays(square_shapes))
def test_square_factorisations(check, x):
    check(x)


@pytest.mark.parametrize("check", [check_qr, check_svd])
@drawn(arrays(shapes))
def test_rectangular_factorisations(check, x):
    check(x)


def test_one_decomposition_and_one_solution_on_every_device():
    x = sample((3, 3), "float32")
    u, s, vh = factors("svd", x)
    assert_close(u * s @ vh, x, x)
    agree("solve", invertible(x), x)
    agree("vector_norm", x)


@cpu_or_full
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("place", [(0, 0), (50, 3), (3, 50), (99, 99)])
def test_elimination_does_not_lose_a_nan(dtype, place):
    x = invertible(sample((2, 100, 100), dtype))
    x[1][place] = np.nan
    x = fr.asarray(x)
    for result in (linalg.slogdet(x).logabsdet, linalg.inv(x), linalg.solve(x, x[0, 0])):
        sound, poisoned = np.isnan(np.asarray(result))
        assert poisoned.any() and not sound.any()


# On CUDA these sizes go to cuSOLVER, and the small ones above to the host.
@full_only
@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("check", [*SQUARE_CHECKS, check_qr, check_svd])
def test_large_matrices(check, dtype):
    if check in SQUARE_CHECKS:
        check(sample((2, 257, 257) if check is check_eig else (3, 131, 131), dtype))
    else:
        check(sample((2, 150, 101), dtype))
        check(sample((2, 101, 150), dtype))


@full_only
def test_large_matrices_fail_and_repeat_as_small_ones_do():
    x = sample((3, 257, 257), "float32")
    for name in ("svd", "eigh", "eig", "qr", "slogdet"):
        first, second = (getattr(linalg, name)(fr.asarray(x)) for _ in range(2))
        for one, other in zip(first, second, strict=True):
            assert np.asarray(one).tobytes() == np.asarray(other).tobytes(), name
    x = positive_definite(x)
    x[1, 7] = x[1, :, 7] = 0
    for function in (linalg.inv, linalg.cholesky):
        with pytest.raises(linalg.LinAlgError, match="matrix 1 of the batch"):
            fr.eval(function(fr.asarray(x)))
    sign, logarithm = linalg.slogdet(fr.asarray(x))
    assert sign.tolist() == [1, 0, 1] and float(logarithm[1]) == -INF


@cpu_or_full
def test_a_batch_shared_among_threads():
    x = invertible(sample((3000, 3, 3), "float64"))
    agree("inv", x)
    agree("svdvals", x)
    x[[2900, 700]] = 0
    with pytest.raises(
        fr.LinAlgError, match=r"^matrix_power: .*matrix 700 of the batch is singular"
    ):
        fr.eval(linalg.matrix_power(fr.asarray(x), -2) + 1)


@drawn(st.data(), hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=2), extents)
def test_solve_broadcasts_and_promotes(data, batch, n):
    left, right = batch.input_shapes
    a = invertible(data.draw(arrays(st.just((*left, n, n)))))
    b = data.draw(arrays(st.just((n,)) | extents.map(lambda k: (*right, n, k))))
    agree("solve", a, b)


@drawn(arrays(square_shapes), st.integers(-5, 9))
def test_matrix_power(x, n):
    agree("matrix_power", invertible(x), n)


@drawn(arrays(shapes), st.sampled_from([None, 0.05, "array"]), st.integers(0, 5))
def test_pinv_and_matrix_rank(x, rtol, rank):
    # Singular values of 1, 1/2, 1/4 and so on, and then zeros.
    u, s, vh = np.linalg.svd(x, full_matrices=False)
    s[...] = [0.5**i * (i < rank) for i in range(s.shape[-1])]
    x = (u * s[..., None, :]) @ vh
    if rtol is None and rank < s.shape[-1]:
        rtol = 1e-4
    elif rtol == "array":
        rtol = np.asarray(np.where(sample(x.shape[:-2], "float64") > 0, 0.3, 0.01))
    agree("pinv", x, rtol=rtol)
    if s.shape[-1]:
        agree("matrix_rank", x, rtol=rtol)
    else:
        assert_same(linalg.matrix_rank(fr.asarray(x)), np.zeros(x.shape[:-2], np.int64))


@drawn(arrays(shapes), st.sampled_from(["fro", "nuc", 1, -1, 2, -2, INF, -INF]), st.booleans())
def test_matrix_norm(x, order, keepdims):
    least_of = {-1: x.shape[-1], -2: min(x.shape[-2:]), -INF: x.shape[-2]}
    if least_of.get(order) == 0:
        with pytest.raises(fr.ShapeError, match=r"^matrix_norm: "):
            linalg.matrix_norm(fr.asarray(x), ord=order)
    else:
        agree("matrix_norm", x, ord=order, keepdims=keepdims)


@drawn(
    st.data(),
    arrays(hnp.array_shapes(min_dims=0)),
    st.sampled_from([2, 1, 0, INF, -INF, -1, -2, 3, 0.5, 2.5]),
    st.booleans(),
)
def test_vector_norm(data, x, order, keepdims):
    axis = data.draw(st.none() | hnp.valid_tuple_axes(x.ndim))
    agree("vector_norm", x, axis=axis, ord=order, keepdims=keepdims)


@drawn(arrays(shapes, DTYPES), st.integers(-6, 6))
def test_diagonal_and_trace(x, offset):
    agree("diagonal", x, offset=offset)
    assert_same(
        linalg.diagonal(fr.asarray(x).mT, offset=-offset), np.linalg.diagonal(x, offset=offset)
    )
    if x.dtype != bool:
        agree("trace", x, offset=offset)


@drawn(
    st.data(),
    st.sampled_from(NUMBERS),
    hnp.mutually_broadcastable_shapes(num_shapes=2, min_dims=1, max_dims=3),
)
def test_cross_and_outer(data, dtype, broadcastable):
    axis = data.draw(st.integers(-min(map(len, broadcastable.input_shapes)), -1))
    a, b = (list(shape) for shape in broadcastable.input_shapes)
    a[axis] = b[axis] = 3
    a, b = sample(a, dtype, 1), sample(b, dtype, 2)
    agree("cross", a, b, axis=axis)
    agree("outer", a.ravel(), b.ravel())


@cpu_or_full
def test_other_types():
    values = [[4, 2], [2, 2]]
    for given_type, result in [(fr.int8, fr.float32), (fr.float16,) * 2, (fr.bfloat16,) * 2]:
        x = fr.asarray(values, dtype=given_type)
        for got, want in [
            (linalg.inv(x), [[0.5, -0.5], [-0.5, 1]]),
            (linalg.cholesky(x), [[2, 0], [1, 1]]),
            (linalg.solve(x, x[0]), [1, 0]),
            (linalg.det(x), 4),
            (linalg.matrix_norm(x, ord=1), 6),
        ]:
            assert (got.dtype, got.tolist()) == (result, want)
        assert linalg.eigvals(x).dtype == fr.complex64
    fibonacci = linalg.matrix_power(fr.asarray([[1, 1], [1, 0]]), 90)
    assert int(fibonacci[0, 1]) == 2880067194370816120
    hundreds = fr.full((2, 2), 100, dtype=fr.int8)
    assert_same(linalg.trace(hundreds, dtype=fr.int8), np.asarray(-56, np.int8))


@cpu_or_full
def test_only_one_triangle_is_read():
    x = positive_definite(sample((4, 4), "complex64"))
    lower = np.where(np.tri(4, dtype=bool), x + 1j * np.eye(4, dtype=x.dtype), np.nan)
    for got, want in [
        (linalg.cholesky(fr.asarray(lower)), np.linalg.cholesky(x)),
        (
            linalg.cholesky(fr.asarray(adjoint(lower)), upper=True),
            np.linalg.cholesky(x, upper=True),
        ),
        (linalg.eigvalsh(fr.asarray(lower)), np.linalg.eigvalsh(x)),
    ]:
        assert_close(np.asarray(got), want, x)


@cpu_or_full
def test_only_results_overflow():
    for dtype, big in [("float32", 2.0**100), ("complex128", 2.0**1000)]:
        x = fr.asarray(np.diag([big, -big, 1 / big, 1 / big]).astype(dtype))
        assert complex(linalg.det(x)) == -1
        sign, logarithm = linalg.slogdet(x[:2, :2])
        assert (complex(sign), float(logarithm)) == (-1, pytest.approx(2 * np.log(big)))
    assert float(linalg.vector_norm(fr.asarray([300, 400], dtype=fr.float16))) == 500
    assert float(linalg.vector_norm(fr.asarray([1e3, 0, 1]), ord=50)) == pytest.approx(1e3)
    for order, values, want in [(3, [INF, 1], INF), (3, [0, 0], 0), (-3, [0, 1], 0), (-3, [], INF)]:
        assert float(linalg.vector_norm(fr.asarray(values, dtype=fr.float32), ord=order)) == want


@cpu_or_full
def test_views_and_the_highest_rank():
    x = invertible(sample((4, 3, 3), "float64"))
    own = fr.asarray(x)
    fr.eval(own)
    assert_close(np.asarray(linalg.inv(own[1:].mT)), np.linalg.inv(x[1:].mT), x)
    spread = fr.broadcast_to(own[2, ::-1], (2, 3, 3))
    assert_close(np.asarray(linalg.det(spread)), np.full(2, np.linalg.det(x[2, ::-1])), x)
    high = fr.reshape(own[3], (1,) * 30 + (3, 3))
    assert_close(np.asarray(linalg.pinv(high)).reshape(3, 3), np.linalg.inv(x[3]), x)
    assert linalg.eig(high).eigenvectors.ndim == linalg.solve(high, own[0]).ndim == 32


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: linalg.inv(x), fr.ShapeError, r"inv: .*square.*\(2, 3\)"),
        (lambda x: linalg.svd(x[0]), fr.ShapeError, r"svd: .*\(3,\)"),
        (lambda x: linalg.solve(x[:, :2], x[0]), fr.ShapeError, r"solve: .*\(2, 2\).*\(3,\)"),
        (lambda x: linalg.qr(x, mode="r"), fr.ArgumentError, "qr: mode is 'r'"),
        (lambda x: linalg.matrix_norm(x, ord=3), fr.ArgumentError, "matrix_norm: ord is 3"),
        (lambda x: linalg.matrix_power(x, 0.5), TypeError, "matrix_power: .*integer"),
        (lambda x: linalg.vector_norm(x, axis=2), fr.AxisError, "vector_norm: axis 2"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(fr.ones((2, 3)))


@pytest.mark.skipif(not IS_CPU, reason="concerns the host's library")
@pytest.mark.parametrize("library", ["system", "libscipy_openblas64_"])
def test_other_builds_of_openblas(library):
    """The system's has plain names. NumPy's has a prefix, a suffix and wide integers."""
    if library == "system":
        path = ctypes.util.find_library("openblas")
    else:
        path = next(Path(np.__file__).parent.parent.glob(f"numpy.libs/{library}*"), None)
    if not path:
        pytest.skip("that build is not installed")
    program = """
        import ferrule as fr
        from ferrule import linalg as la
        x = fr.asarray([[0, 2, 0], [2, 0, 0], [0, 0, 3]], dtype=fr.complex128)
        for y in (x, fr.real(x)):
            q, r = la.qr(y)
            results = (la.det(y), la.solve(y, y @ y)[2, 2], la.eigh(y)[0][0], (q @ r)[0, 1],
                       la.svd(y).S[0], fr.sum(la.eig(y)[0]), la.cholesky(y @ y)[2, 2])
            print([round(complex(result).real, 9) for result in results])
    """
    assert (
        run_python(program, FERRULE_BLAS=str(path))
        == "[-12.0, 3.0, -2.0, 2.0, 3.0, 3.0, 3.0]\n" * 2
    )


@pytest.mark.parametrize("is_left", [True, False])
def test_an_operand_that_must_be_copied_keeps_its_order(is_left):
    """Two batch axes that are no single stride, as attention's heads are."""
    random = np.random.default_rng(0)
    heads = random.integers(-3, 4, (2, 20, 3, 12)).astype(np.float32)
    other = random.integers(-3, 4, (2, 3, 20, 7) if is_left else (2, 3, 7, 12)).astype(np.float32)

    def product(xp):
        turned = xp.permute_dims(xp.asarray(heads), (0, 2, 3, 1))
        return turned @ xp.asarray(other) if is_left else xp.asarray(other) @ turned

    got = product(fr)
    assert "float32(2, 3, 20, 12) = copy" in fr.explain(got)
    assert np.array_equal(np.asarray(got), product(np))
