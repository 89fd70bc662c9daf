"""The bootstrap's intervals cover, its components line up, and its groups stay whole."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose
from samples import CLASSES, make_frames, make_planted, make_views


def covers(intervals, truth):
    return (intervals.lower[..., 0] <= truth) & (truth <= intervals.upper[..., 0])


def test_intervals_cover_at_their_rate():
    # Three columns of each view hold a factor and as much noise, so their sum has variance 12.
    loadings = np.array([4 / np.sqrt(24)] * 3 + [0] * 3)
    weights = np.array([1 / np.sqrt(3)] * 3 + [0] * 3)
    hits = []
    for seed in range(60):
        views, _ = make_planted(100, (6, 6), 3, sizes=(1,), seed=seed)
        found = vf.bootstrap(vf.PLS(1, scale="feature"), views, n_resamples=200, level=0.9)
        own = found.weights[0]
        own = type(own)(*(part / np.linalg.norm(own.estimate) for part in own))
        parts = (
            covers(found.loadings[0], loadings),
            covers(own, weights),
            covers(found.correlations, 0.75),
        )
        hits.append([part.mean() for part in parts])
    assert_allclose(np.mean(hits, axis=0), 0.9, atol=0.07)


def test_noise_gets_no_correlation_and_planted_columns_are_stable():
    views, _ = make_planted(60, (300, 200), 10, sizes=(0,))
    model = vf.SparseCCA(1, n_features=10).fit(views)
    found = vf.bootstrap(model, views, n_resamples=100)
    assert model.correlations_[0] > 0.7
    assert found.correlations.lower[0] < 0 and abs(found.correlations.estimate[0]) < 0.25
    assert found.selection_frequency[0].max() < 0.5
    views, _ = make_planted(60, (300, 200), 10, sizes=(1.5,))
    frequency = vf.bootstrap(model.fit(views), views, n_resamples=100).selection_frequency[0]
    assert frequency[:10].min() > 0.9 and frequency.sum() == pytest.approx(10)


def test_components_that_change_places_or_signs_are_aligned():
    views, _ = make_planted(300, (40, 40), 5, sizes=(1.5, 1.5))
    for view in views:
        view[:, ::2] *= -1  # so that the largest weight, which sets the sign, may have either
    model = vf.SparseCCA(2, n_features=5).fit(views)
    found = vf.bootstrap(model, views, n_resamples=100)
    kept = model.weights_[0] != 0
    assert found.selection_frequency[0][kept].min() > 0.95
    assert (found.loadings[0].upper - found.loadings[0].lower)[kept].max() < 0.15
    assert_allclose(found.weights[0].estimate, model.weights_[0])


def test_groups_are_drawn_whole():
    views, _ = make_planted(40, (6, 6), 3, sizes=(1,))
    copies = [np.repeat(view, 9, axis=0) for view in views]

    def width(views, **options):
        found = vf.bootstrap(vf.PLS(1), views, n_resamples=200, **options).loadings[0]
        return (found.upper - found.lower).mean()

    assert width(copies, groups=np.repeat(range(40), 9)) == pytest.approx(width(views), rel=1e-6)
    assert width(copies) < 0.4 * width(views)


@pytest.mark.parametrize("cls", [*CLASSES, vf.Auto])
def test_every_linear_method(cls):
    views, y = make_views()
    linear = {vf.MultiKernel: {"kernel": "linear"}, vf.Auto: {"settings": {"kernel": "linear"}}}
    model = cls(**linear.get(cls, {"max_iter": 5} if cls is vf.MFEDCH else {}))
    if model.fit(views, y)._fitted.method in ("raw", "kcca", "kmsa"):
        with pytest.raises(ValueError, match="needs a linear projection"):
            vf.bootstrap(model, views, y)
        return
    found = vf.bootstrap(model, views, y, n_resamples=20, n_components=1)
    assert_allclose(found.loadings[1].estimate, model.loadings_[1][:, :1], atol=1e-6)
    assert covers(found.loadings[1], model.loadings_[1][:, 0]).mean() > 0.7


def test_components_that_resamples_cannot_have_get_no_interval():
    views, _ = make_views(20, (40, 40))
    found = vf.bootstrap(vf.PLS(18), views, n_resamples=20).loadings[0]
    assert np.isfinite(found.lower[:, 0]).all() and np.isnan(found.lower).any()


def test_threads_do_not_matter_and_mistakes_are_named():
    views, y = make_views()
    model = vf.SparseDA(n_features=3).fit(views, y)
    one, two = (vf.bootstrap(model, views, y, n_resamples=70, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), check_exact=True)
    for options, message in [
        ({"y": None}, "needs labels"),
        ({"level": 95}, "such as 0.95"),
        ({"n_resamples": 3}, "from 20"),
        ({"n_components": 9}, "the model has 3"),
        ({"groups": y}, "at least 5 groups"),
    ]:
        with pytest.raises(ValueError, match=message):
            vf.bootstrap(model, views, **{"y": y} | options)


def test_the_program_writes_the_same_table(cli, tmp_path):
    (a, b), _ = make_frames()
    a = a.rename(columns={"a0": "=1+1"})
    a.to_csv(tmp_path / "a.csv")
    b.to_csv(tmp_path / "b.csv")
    cli("fit a.csv b.csv -m scca --n-features 3 -o m.npz")
    shown = cli("bootstrap m.npz a.csv b.csv --resamples 50 --seed 4 -o found.csv").stdout
    assert "50 resamples, 95% intervals" in shown and "selected, %" in shown
    model = vf.load_model(tmp_path / "m.npz")
    vf.bootstrap(model, [a, b], n_resamples=50, random_state=4).save(tmp_path / "python.csv")
    theirs, ours = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("found", "python"))
    pd.testing.assert_frame_equal(theirs, ours, atol=1e-6)
    assert (theirs.feature[0], set(theirs.component)) == ("'=1+1", {1, 2})
