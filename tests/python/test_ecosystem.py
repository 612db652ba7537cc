"""SciPy and scikit-learn give NumPy's answers, as Ferrule arrays."""

import numpy as np
import pytest
import scipy.fft
import scipy.special
import scipy.stats
import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from support import DEVICE, IS_CPU, IS_FULL, assert_same, cpu_or_full, cpu_or_normal

import ferrule as fr

pytestmark = cpu_or_normal

IMAGES, LABELS = load_digits(return_X_y=True)
TOLERANCES = {"float64": 1e-9, "float32": 2e-3}
precisions = pytest.mark.parametrize("dtype", TOLERANCES if IS_CPU or IS_FULL else ["float32"])


def check(job, dtype, *inputs):
    inputs = [x.astype(dtype) if x.dtype.kind == "f" else x for x in inputs]
    with sklearn.config_context(array_api_dispatch=True):
        results = job(*map(fr.asarray, inputs))
    for got, want in zip(results, job(*inputs), strict=True):
        assert got.device is DEVICE
        assert_same(got, want, atol=TOLERANCES[dtype] * np.abs(want).max())


@precisions
@pytest.mark.parametrize("solver", ["full", "covariance_eigh"] if IS_CPU or IS_FULL else ["full"])
def test_pca(dtype, solver):
    def job(images):
        pca = PCA(n_components=10, svd_solver=solver)
        scores = pca.fit_transform(images)
        return scores, pca.explained_variance_ratio_, pca.inverse_transform(scores)

    check(job, dtype, IMAGES)


@precisions
def test_ridge(dtype):
    def job(images, labels):
        ridge = Ridge(solver="svd").fit(images, labels)
        return ridge.coef_, ridge.predict(images)

    check(job, dtype, IMAGES, LABELS.astype(float))


@cpu_or_full
@precisions
def test_linear_discriminant_analysis(dtype):
    def job(images, labels):
        lda = LinearDiscriminantAnalysis().fit(images, labels)
        # The sign of each discriminant is the factorisation's choice.
        return lda.predict(images), lda.predict_proba(images), abs(lda.transform(images))

    check(job, dtype, IMAGES, LABELS)


@precisions
def test_logsumexp(dtype):
    check(lambda x: [scipy.special.logsumexp(x * 50, axis=1)], dtype, IMAGES)


@precisions
def test_zscore(dtype):
    check(lambda x: [scipy.stats.zscore(x, axis=1)], dtype, IMAGES)


@precisions
def test_rfft(dtype):
    check(lambda x: [scipy.fft.rfft(x, axis=0)], dtype, IMAGES)
