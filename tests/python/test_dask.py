"""viewfold.dask on worker processes, against one process."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import viewfold as vf
import viewfold.dask as vd
from distributed import Client, LocalCluster
from samples import with_holes
from viewfold.dask import _fit, _tune

ROWS = 900
CHUNKS = (250, 1, 349, 300)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    y = np.repeat(["cat", "dog", "eel"], ROWS // 3)  # so that most chunks lack a class
    sources = rng.normal(size=(ROWS, 4)) + 2 * np.repeat(np.eye(3, 4), ROWS // 3, axis=0)
    return [sources @ rng.normal(size=(4, w)) + rng.normal(50, size=(ROWS, w)) for w in (9, 7)], y


def lazy(views):
    return [da.from_array(views[0], (CHUNKS, 4)), da.from_array(views[1], (400, -1))]


@pytest.mark.parametrize(
    "method", [vf.CCA, vf.PLS, vf.PCA, vf.LDA, vf.DiscriminativeCCA, vf.MvDA, vf.DCA]
)
def test_moments_from_workers_give_the_single_process_model(client, data, method):
    views, y = data
    spread = vd.fit(method(), lazy(views), da.from_array(y, 500))
    local = method().fit(views, y)
    np.testing.assert_allclose(spread.transform(views), local.transform(views), atol=1e-8)
    np.testing.assert_allclose(spread.predict_proba(views), local.predict_proba(views), atol=1e-6)
    assert (spread.predict(views) == y).mean() > 0.6


def test_labels_of_python_objects_and_options_by_view_name(client, data):
    views, y = data
    named, expected = dict(zip("ab", lazy(views), strict=True)), vd.fit(vf.LDA(), lazy(views), y)
    for labels in (y.astype(object), y.tolist(), pd.Series(y), da.from_array(y.astype(object), 99)):
        model = vd.fit(vf.LDA(), named, labels)
        assert model.predict(views).tolist() == expected.predict(views).tolist()
    assert list(vd.fit(vf.LDA(), named, [np.nan, *y[1:].tolist()]).classes_) == sorted(set(y))
    assert vd.fit(vf.CCA(shrinkage={"b": 0.9, "a": 0.1}), named).shrinkage_ == [0.1, 0.9]


def mfedch():
    return vf.MFEDCH(n_components=4, batch_size=128, random_state=5)


def test_mfedch_gives_the_single_process_model(client, data):
    views, _ = data
    spread, single = vd.fit(mfedch(), lazy(views)), mfedch().fit(views)
    np.testing.assert_allclose(spread.loss_history_, single.loss_history_, rtol=1e-12)
    np.testing.assert_allclose(spread.transform(views), single.transform(views), atol=1e-9)


def test_mfedch_survives_a_worker_that_is_killed_mid_fit(client, data, monkeypatch):
    views, _ = data
    before, passes, compute = set(client.run(os.getpid).values()), [], _fit.reduced

    def with_a_death(parts, combine):
        passes.append(combine)
        if len(passes) == 3:
            address = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
            os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)
        return compute(parts, combine)

    monkeypatch.setattr(_fit, "reduced", with_a_death)
    spread = vd.fit(mfedch(), lazy(views))
    client.wait_for_workers(2)
    assert len(passes) > 3
    assert set(client.run(os.getpid).values()) != before
    np.testing.assert_allclose(
        spread.transform(views), mfedch().fit(views).transform(views), atol=1e-9
    )


def test_rows_are_made_and_used_on_the_workers_only(client):
    here = os.getpid()

    def only_on_workers(block):
        assert os.getpid() != here
        return block

    x = (
        da.random.default_rng(0)
        .normal(size=(600, 5), chunks=(200, 5))
        .map_blocks(only_on_workers, meta=np.empty((0, 0)))
    )
    model = vd.fit(mfedch(), {"first": x, "second": x[:, ::-1] + 1})
    assert model.view_names_ == ["first", "second"]
    assert model.correlations_.min() > 0.99


def test_transform_is_lazy_and_takes_any_method_and_absent_views(client, data):
    views, _ = data
    model = vf.KernelCCA(n_components=2, landmarks=50).fit(views)
    fused = vd.transform(model, lazy(views))
    assert fused.chunks == (CHUNKS, (2,))
    np.testing.assert_allclose(fused.compute(), model.transform(views), atol=1e-10)
    alone = vd.transform(model, [None, lazy(views)[1]]).compute()
    np.testing.assert_allclose(alone, model.transform([None, views[1]]), atol=1e-10)


@pytest.mark.parametrize("target", ["classes", "measurements", "groups", None])
def test_tuning_chooses_as_one_process_does(client, data, target):
    views, y = data
    y = {"measurements": views[0][:, 0], None: None}.get(target, y.astype(object))
    groups = np.arange(ROWS) % 40 if target == "groups" else None
    # Enough points for some to leave early, the defaults among them, and three that are refused.
    shrinkage = ["auto", 0.9, {"view2": 0.5, "view1": 0.01}]
    grid = {"shrinkage": shrinkage, "n_components": [50, 4, 3, 1, None]}
    shared = {"grid": grid, "groups": groups, "folds": 4}
    best = vd.tune(vf.CCA(scale="feature", random_state=3), lazy(views), y, tasks=4, **shared)
    single = vf.tune(views, y, "cca", scale="feature", random_state=3, **shared)
    assert best.search_ == single.search_
    assert sum(trial["error"] is not None for trial in best.search_["trials"]) == 3
    assert best.n_components == single.n_components
    np.testing.assert_allclose(best.transform(views), single.transform(views), atol=1e-10)


def test_tuning_takes_its_metric_from_target(client, data):
    views, _ = data
    ages = np.round(views[0][:, 0]).astype(int)
    grid = {"shrinkage": [0.1, 0.9]}
    spread = vd.tune(vf.CCA(target="numbers"), lazy(views), ages, grid=grid)
    local = vf.tune(views, ages, "cca", grid=grid, target="numbers")
    assert spread.search_["metric"] == "mae"
    found, expected = ([t["mean"] for t in m.search_["trials"]] for m in (spread, local))
    np.testing.assert_allclose(found, expected)


def test_the_choice_rests_on_the_workers_scores(data, monkeypatch):
    views, y = data
    score = _tune._Job.score

    def flattering(job, data, points):
        scores = score(job, data, points)
        if points[0]["n_components"] == 1:
            return {trial: [np.ones_like(rows) for rows in own] for trial, own in scores.items()}
        return scores

    monkeypatch.setattr(_tune._Job, "score", flattering)
    with dask.config.set(scheduler="synchronous"):
        assert vd.tune(vf.CCA(), views, y, grid={"n_components": [4, 1]}).n_components == 1


def test_what_cannot_be_distributed_says_so(client, data):
    views, y = data
    with pytest.raises(ValueError, match=r"cdclmp needs all the rows in one place.*mfedch, cca"):
        vd.fit(vf.CDCLMP(), lazy(views), y)
    with pytest.raises(ValueError, match="cmc or simclr"):
        vd.fit(vf.MFEDCH(sample_loss="moco"), lazy(views))
    broken = views[0].copy()
    broken[260, 2] = np.inf
    with pytest.raises(ValueError, match=r"after the first 251 rows.*infinity at row 10, column 3"):
        vd.fit(vf.CCA(), lazy([broken, views[1]]))
    with pytest.raises(ValueError, match="a row per sample"):
        vd.fit(vf.CCA(), [views[0], views[1][1:]])


@pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")
@pytest.mark.parametrize("method", [vf.CCA, vf.LDA, vf.MFEDCH])
def test_holes_and_unlabelled_rows(client, data, method):
    views = with_holes(data[0])
    y = np.where(np.arange(ROWS) % 3 == 0, np.nan, np.unique(data[1], return_inverse=True)[1])
    spread = vd.fit(method(), lazy(views), da.from_array(y, 500))
    local = method().fit(views, y)
    fused = vd.transform(spread, lazy(views)).compute()
    np.testing.assert_allclose(fused, local.transform(views), atol=1e-6)
    assert (spread.predict(views) == local.predict(views)).mean() > 0.9
