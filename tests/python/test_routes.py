"""Sparse, wide and float32 views take shorter routes than others, to the same model."""

import numpy as np
import pytest
import viewfold as vf
from samples import CLASSES, make_views
from scipy import sparse
from sklearn.decomposition import PCA
from test_formulas import assert_same_but_for_signs

LEARNED = [cls for cls in CLASSES if cls not in (vf.Raw, vf.MultiKernel)]


def sparse_views(rows, widths, share):
    """The largest entries of related views. The first column is empty and the second is full."""
    views, labels = make_views(rows, widths)
    for view in views:
        view *= view > np.quantile(view, 1 - share)
        view[:, 0] = 0
        view[:, 1] = np.linspace(50, 51, rows) ** 1.1
    return views, labels


@pytest.mark.parametrize("widths", [(260, 240), (900, 240)], ids=["tall", "wide"])
@pytest.mark.parametrize("cls", LEARNED)
def test_very_sparse_views_give_the_model_of_dense_ones(cls, widths):
    views, labels = sparse_views(320, widths, 0.015)
    # Ten neighbours rebuild these rows exactly, which leaves MRPE's lowest eigenvalues tied at 0.
    options = {"n_neighbors": 30} if cls is vf.MRPE else {}
    fits = []
    for given in (views, list(map(sparse.csr_array, views))):
        model = cls(n_components=2, scale="view", **options)
        model.fit([view[:300] for view in given], labels[:300])
        fits.append((model.transform([view[300:] for view in given]), model.correlations_))
    for dense, found in zip(*fits, strict=True):
        np.testing.assert_allclose(found, dense, atol=1e-6 * np.abs(dense).max())


@pytest.mark.parametrize("cls", [vf.KernelCCA, vf.KMSA])
def test_landmarks_among_very_sparse_rows(cls):
    views, _ = sparse_views(150, (260, 240), 0.015)
    dense, found = (
        cls(n_components=2, landmarks=40, scale="view").fit(given).transform(given)
        for given in (views, list(map(sparse.csr_array, views)))
    )
    np.testing.assert_allclose(found, dense, atol=1e-8 * np.abs(dense).max())


@pytest.mark.parametrize("spectrum", ["apart", "crowded", "dwarfed by the first"])
def test_a_few_principal_axes_of_sparse_views(spectrum):
    views, _ = sparse_views(1400, (700, 600), 0.05)
    if spectrum == "dwarfed by the first":
        views[0][:, 1] *= 1e5
    elif spectrum == "crowded":
        # Each column has its own row, and nearly the same variance as the next.
        views = np.hsplit(np.eye(1400, 1300) * (1 - np.linspace(0, 0.9, 1300) ** 1.5), [700])
    joined = np.hstack(views)
    model = vf.PCA(n_components=2, scale="none").fit(list(map(sparse.csr_array, views)))
    expected = PCA(2, svd_solver="covariance_eigh").fit_transform(joined)
    assert_same_but_for_signs(
        model.transform(views) / expected.std(0), expected / expected.std(0), 1e-6
    )


@pytest.mark.filterwarnings("ignore:the file holds")
@pytest.mark.parametrize("cls", LEARNED)
def test_a_wide_fit_describes_the_scores_that_transform_gives(cls, tmp_path):
    views, labels = make_views(widths=(70, 9))
    model = cls(n_components=2, reference_rows=100).fit(views, labels)
    first, second = model.transform_views(views)
    expected = np.corrcoef(first.T, second.T).diagonal(2)
    np.testing.assert_allclose(model.correlations_, expected, atol=1e-9)
    model.save(tmp_path / "model.npz")
    saved = np.load(tmp_path / "model.npz")
    np.testing.assert_allclose(saved["view0_reference"], first, atol=1e-9 * np.abs(first).max())
    described = model.transform(views) if cls is vf.GFA else first
    expected = np.corrcoef(views[0].T, described.T)[:-2, -2:]
    np.testing.assert_allclose(saved["view0_loadings"], expected, atol=1e-9)


@pytest.mark.parametrize("loss", ["moco", "invp", "mochi", "pcl", "hcsc", "byol", "simsiam"])
def test_float32_views_follow_the_float64_loss(loss):
    views = [view.astype(np.float32) for view in make_views(900, (20, 18))[0]]
    single, double = (
        vf.MFEDCH(n_components=16, sample_loss=loss, max_iter=2).fit(given).loss_history_
        for given in (views, [view.astype(float) for view in views])
    )
    assert not np.array_equal(single, double)
    np.testing.assert_allclose(single, double, rtol=1e-5)
