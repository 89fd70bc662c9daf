"""Group factor analysis, on planted factors and against the formulas of its posterior."""

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import with_holes
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import FactorAnalysis
from sklearn.impute import KNNImputer
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

pytestmark = pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")

# A row per view: a factor of all three, one of two, and one of each alone.
ACTIVE = np.array([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [1, 0, 0, 0, 1]])


def planted(rows=200, widths=(40, 60, 30), seed=0):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(rows, 5))
    signals = [
        (factors * own) @ random.normal(size=(5, d)) for own, d in zip(ACTIVE, widths, strict=True)
    ]
    return [each + random.normal(size=each.shape) for each in signals], signals, factors


@pytest.mark.parametrize("holes", [0, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_shared_and_private_factors_are_recovered(seed, holes):
    views, _, factors = planted(seed=seed)
    views = with_holes(views, holes, holes, seed)
    model = vf.GFA().fit(views)
    assert model.n_components_ == 5
    likeness = np.abs(np.corrcoef(factors.T, model.transform(views).T)[:5, 5:])
    assert likeness.max(axis=1).min() > (0.8 if holes else 0.95)
    sizes = np.array([np.square(weights).sum(axis=0) for weights in model.factor_weights_])
    for shares in (sizes, model.explained_variance_ratio_):
        assert_array_equal(shares[:, likeness.argmax(axis=1)] > 0.05, ACTIVE)


def test_the_bound_never_falls():
    views = with_holes(planted()[0])
    views[2] = np.where(np.isnan(views[2]), np.nan, views[2] > 0)
    losses = vf.GFA(8, tol=1e-7).fit(views).loss_history_
    assert len(losses) > 10
    assert np.diff(losses).max() < 1e-9


def test_with_many_rows_the_noise_is_that_of_maximum_likelihood(tmp_path):
    views = planted(5000, (8, 9, 7))[0]
    vf.GFA(5, scale="none", tol=1e-9).fit(views).save(tmp_path / "model.npz")
    saved = np.load(tmp_path / "model.npz")
    noise = 1 / np.concatenate([saved[f"view{m}_factor_precisions"] for m in range(3)])
    peer = FactorAnalysis(5, tol=1e-4, svd_method="lapack").fit(np.hstack(views))
    assert_allclose(noise, peer.noise_variance_, rtol=0.1)


def test_a_new_rows_factors_are_their_posterior_mean(tmp_path):
    views = planted()[0]
    model = vf.GFA().fit(views)
    model.save(tmp_path / "model.npz")
    saved = np.load(tmp_path / "model.npz")
    new = with_holes(planted(20, seed=1)[0], 0.2, 0.3)
    for row, found in enumerate(model.transform(new)):
        precision, linear = np.eye(5), np.zeros(5)
        for m, view in enumerate(new):
            weights, noise, intercepts, uncertainty = (
                saved[f"view{m}_factor_{name}"]
                for name in ("weights", "precisions", "intercepts", "uncertainty")
            )
            z = (view[row] - model.means_[m]) * model.scales_[m] - intercepts
            seen = ~np.isnan(z)
            weighted = weights[seen].T * noise[seen]
            precision += weighted @ weights[seen] + seen.mean() * uncertainty
            linear += weighted @ z[seen]
        assert_allclose(found, np.linalg.solve(precision, linear), atol=1e-9)


def test_a_binary_view_gets_probabilities():
    views, signals, _ = planted(300)
    bits = 1.0 * (np.random.default_rng(0).random(signals[0].shape) < expit(1.5 * signals[0] - 1))
    given = [with_holes([bits], rows=0)[0], *views[1:]]
    hidden = np.isnan(given[0])
    chances, gaussian = (
        vf.GFA(likelihood=likelihood).fit(given).impute(given)[0][hidden]
        for likelihood in ("auto", "gaussian")
    )
    assert 0 < chances.min() < chances.max() < 1
    assert log_loss(bits[hidden], chances) < log_loss(bits[hidden], gaussian.clip(0.01, 0.99))
    assert abs(chances.mean() - bits[hidden].mean()) < 0.03


def test_noise_leaves_one_factor_that_imputes_the_mean():
    views = with_holes(list(np.random.default_rng(0).normal(size=(2, 100, 20))))
    model = vf.GFA().fit(views)
    assert model.n_components_ == 1
    errors = model.impute(views)[0] - np.nanmean(views[0], axis=0)
    assert np.abs(errors[np.isnan(views[0])]).max() < 0.1


def test_hidden_measurements_of_tumours_beat_the_nearest_neighbours():
    whole = scale(load_breast_cancer().data)
    views = with_holes(np.hsplit(whole, 3), rows=0)
    hidden = np.isnan(np.hstack(views))
    ours, peer = (
        np.sqrt(np.square(found - whole)[hidden].mean())
        for found in (
            np.hstack(vf.GFA().fit(views).impute(views)),
            KNNImputer().fit_transform(np.hstack(views)),
        )
    )
    assert ours < 0.8 * peer


def test_threads_do_not_matter():
    views = with_holes(planted()[0])
    assert_array_equal(*(vf.GFA(n_jobs=jobs).fit_transform(views) for jobs in (1, 2)))
