"""The variance explained is that of nested regressions, on training and on held-out rows."""

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose
from samples import CLASSES, make_views
from sklearn.decomposition import PCA


def nested_shares(z, scores, new_z, new_scores):
    z, scores, new_z, new_scores = (x - x.mean(0) for x in (z, scores, new_z, new_scores))
    errors = [np.sum(new_z**2)]
    for k in range(1, scores.shape[1] + 1):
        slopes = np.linalg.lstsq(scores[:, :k], z, rcond=1e-7)[0]
        errors.append(np.sum((new_z - new_scores[:, :k] @ slopes) ** 2))
    return -np.diff(errors) / errors[0]


@pytest.mark.parametrize("widths", [(6, 9), (70, 9)], ids=["tall", "wide"])
@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls not in (vf.Raw, vf.GFA)])
def test_every_method(cls, widths, tmp_path):
    views, y = make_views(80, widths)
    train, new = [x[:60] for x in views], [x[60:] for x in views]
    cls(**({"n_components": 3} if "n_components" in cls().get_params() else {})).fit(
        train, y[:60]
    )._fitted.save(tmp_path / "m.npz")
    model = vf.load_model(tmp_path / "m.npz")
    found = [model.explained_variance_ratio_, model.explained_variance_ratio(new)]
    for m, scores in enumerate(model.transform_views(views)):
        z = views[m] * model.scales_[m]
        for ratios, rows in zip(found, (slice(60), slice(60, None)), strict=True):
            expected = nested_shares(z[:60], scores[:60], z[rows], scores[rows])
            assert_allclose(ratios[m], expected, atol=1e-5)


def test_gfa_goes_by_its_joint_factors_and_its_own_weights(tmp_path):
    views, _ = make_views(80)
    vf.GFA(3).fit([x[:60] for x in views]).save(tmp_path / "m.npz")
    model = vf.load_model(tmp_path / "m.npz")
    found = [
        model.explained_variance_ratio_,
        model.explained_variance_ratio([x[60:] for x in views]),
    ]
    weights = np.load(tmp_path / "m.npz")["view1_factor_weights"]
    for ratios, rows in zip(found, (slice(60), slice(60, None)), strict=True):
        z, factors = (views[1] * model.scales_[1])[rows], model.transform(views)[rows]
        z, factors = z - z.mean(0), factors - factors.mean(0)
        errors = [np.sum((z - factors[:, :k] @ weights[:, :k].T) ** 2) for k in range(4)]
        assert_allclose(ratios[1], -np.diff(errors) / errors[0], atol=1e-6)


def test_pca_gives_scikit_learns():
    (x, _), _ = make_views()
    assert_allclose(
        vf.PCA(4).fit([x]).explained_variance_ratio_[0], PCA(4).fit(x).explained_variance_ratio_
    )


def test_noise_explains_nothing_of_new_rows():
    views = [*np.random.default_rng(0).normal(size=(2, 40, 200))]
    model = vf.PLS(10).fit([x[:25] for x in views])
    assert model.explained_variance_ratio_.sum(axis=1).min() > 0.4
    held_out = model.explained_variance_ratio([views[0][25:], None])
    assert held_out[0].sum() < 0.08
    assert np.isnan(held_out[1]).all()


def test_raw_has_no_components():
    views, _ = make_views()
    model = vf.Raw().fit(views)
    assert model.explained_variance_ratio_.shape == (2, 0)
    with pytest.raises(ValueError, match="no components"):
        model.explained_variance_ratio(views)
