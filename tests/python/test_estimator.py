"""What a fitted estimator does and shows."""

import pickle

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_frames, make_views
from scipy.spatial.distance import cdist


def test_attributes_describe_the_transform():
    frames, _ = make_frames()
    model = vf.CCA(3, shrinkage=[0.1, 0.2]).fit({"genes": frames[0], "lipids": frames[1]})
    scores = model.transform_views(frames)
    for m, frame in enumerate(frames):
        assert_allclose(
            (frame - model.means_[m]) * model.scales_[m] @ model.weights_[m], scores[m], atol=1e-12
        )
    assert_allclose(model.transform(frames), sum(scores))
    assert_allclose(model.correlations_, np.diag(np.corrcoef(*(s.T for s in scores)), 3))
    expected = frames[1].corrwith(pd.Series(scores[1][:, 2], frames[1].index))
    pd.testing.assert_series_equal(model.get_loadings("lipids")["cca2"], expected.rename("cca2"))
    assert (model.view_names_, model.shrinkage_) == (["genes", "lipids"], [0.1, 0.2])
    assert (model.n_components_, model.n_features_in_, model.n_samples_seen_) == (3, 15, 48)


def test_arrays_outlive_their_model():
    views, _ = make_views()
    model = vf.CCA(2).fit(views)
    weights, expected = model.weights_[0], model.weights_[0].copy()
    for seed in range(3):
        model.fit(make_views(seed=seed + 1)[0])
    assert_array_equal(weights, expected)


def test_absent_views_and_prediction_on_the_same_views():
    (a, b, c), y = make_views(rows=80, widths=(6, 9, 6))
    model = vf.CCA(3).fit({"a": a[:60], "b": b[:60], "c": c[:60]}, y[:60])
    _, zb, zc = model.transform_views([a, b, c])
    assert model.transform_views([None, b, c])[0] is None
    distances = cdist((zb + zc)[60:], (zb + zc)[:60])
    for given in ([None, b[60:], c[60:]], {"c": c[60:], "b": b[60:]}):
        assert_allclose(model.transform(given), (zb + zc)[60:], atol=1e-12)
        assert_array_equal(model.predict(given, 1), y[distances.argmin(axis=1)])
        assert_allclose(model.predict_mean(given, 3), y[distances.argsort()[:, :3]].mean(axis=1))
    assert_allclose(model.transform(b), zb)
    with pytest.raises(ValueError, match="more than one"):
        model.transform([c])
    with pytest.raises(ValueError, match="without labels"):
        model.fit([a, b]).predict([a, b])


def test_mfedch_history_and_diagnostics():
    views, _ = make_views()
    model = vf.MFEDCH(4, max_iter=3, tol=0).fit(views)
    assert (model.n_iter_, len(model.loss_history_)) == (3, 4)
    assert model.loss_history_[-1] < model.loss_history_[0]
    assert "max_iter" in model.stop_reason_
    found = model.diagnostics(views)
    for z, w, affinity in zip(model.transform_views(views), *found[:2], strict=True):
        assert_allclose(w, z @ np.linalg.solve(z.T @ z + np.eye(4), z.T), atol=1e-9)
        assert_allclose(affinity, w + w.T - w @ w.T, atol=1e-12)
    assert 0 < found.information_bound[0, 1] < np.log(48)


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls._info.from_moments])
def test_partial_fit_equals_one_fit(cls):
    views, codes = make_views()
    order = np.argsort(codes)  # so that early pieces lack classes
    views, y = vf.Views(views)[order], np.array(list("dcba"))[codes[order]]
    model = cls()
    for rows in (slice(1), slice(1, 30), slice(30, None)):
        model = pickle.loads(pickle.dumps(model.partial_fit(views[rows], y[rows])))
    assert_allclose(model.transform(views), cls().fit_transform(views, y), atol=1e-7)
    assert (model.n_samples_seen_, list(model.classes_)) == (48, list("abcd"))
    assert model.score(views, y) > 0.6


def test_partial_fit_refusals_lose_nothing():
    (a, b), _ = make_views()
    assert not hasattr(vf.KernelCCA(), "partial_fit")
    model = vf.CCA(2).partial_fit([a[:24], b[:24]])
    assert model.n_samples_seen_ == 24
    for bad in ([a, b[:, 1:]], [a * np.inf, b], [a, None]):
        with pytest.raises(ValueError, match="view"):
            model.partial_fit(bad)
    model.partial_fit([a[24:], b[24:]])
    assert_allclose(model.correlations_, vf.CCA(2).fit([a, b]).correlations_)
    with pytest.raises(ValueError, match="keeps no moments"):
        model.fit([a, b]).partial_fit([a, b])


@pytest.mark.parametrize("cls", CLASSES)
def test_models_pass_between_python_and_the_program(cls, cli, tmp_path):
    views, y = make_views()
    for name, array in zip("aby", [*views, y], strict=True):
        np.save(tmp_path / name, array)
    ours = cls().fit({"a": views[0], "b": views[1]}, y)
    ours.save(tmp_path / "python.npz")
    cli("transform python.npz a.npy b.npy -o z.npy")
    assert_array_equal(np.load(tmp_path / "z.npy"), ours.transform(views))

    cli("fit a.npy b.npy --labels y.npy -o program.npz --method", cls._info.name)
    theirs = vf.load_model(tmp_path / "program.npz")
    assert (type(theirs), theirs.get_params()) == (cls, ours.get_params())
    assert_array_equal(theirs.transform(np.hstack(views)), ours.transform(views))
    assert_array_equal(theirs.predict(views), ours.predict(views), strict=True)


def test_tumours_are_classified_without_their_protein_view(shared_data):
    def read(name):
        return pd.read_csv(shared_data / "breast-tcga" / f"{name}.csv", index_col=0)

    train = {view: read(f"train-{view}") for view in ("mrna", "mirna", "protein")}
    model = vf.CDCLMP().fit(train, read("train-subtype").squeeze())
    test = {view: read(f"test-{view}") for view in ("mirna", "mrna")}
    assert model.score(test, read("test-subtype").squeeze()) > 0.9
