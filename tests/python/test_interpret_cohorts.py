"""Sparse methods, loadings, the bootstrap and the report, with holes, no labels and covariates."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_planted
from viewfold.report.__main__ import main

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")


def with_holes(views, cells=0.2, rows=0.2, seed=0):
    """Each view lacks other rows."""
    random = np.random.default_rng(seed)
    draw = random.random(len(views[0])) / rows if rows else np.full(len(views[0]), -1)
    return [
        np.where((random.random(x.shape) < cells) | (draw // 1 == m)[:, None], np.nan, x)
        for m, x in enumerate(views)
    ]


def cohort(rows=200):
    """One factor in five columns, a batch that is stronger in five others, and lost labels."""
    views, factors = make_planted(rows, (60, 40), 5, sizes=(1.5, 3))
    y = np.where(factors[:, 0] > 0, "high", "low").astype(object)
    y[::4] = None
    return with_holes(views), y, {"batch": factors[:, 1]}


@pytest.mark.parametrize("cls", [vf.SparseCCA, vf.SparseDA])
def test_the_planted_columns_are_found_and_stable(cls):
    views, y, batch = cohort()
    frames = [pd.DataFrame(x).add_prefix(name) for name, x in zip("ab", views, strict=True)]
    model = cls(1, n_features=5).fit(frames, y, covariates=batch)
    assert model.get_support(0)[:5].all() and model.get_support(1)[:5].all()
    scores = model.transform_views(frames, covariates=batch)
    taught = y != None if cls is vf.SparseDA else slice(None)
    assert_allclose(np.nanstd(np.array(scores)[:, taught], axis=1), 1)
    panel = [x.iloc[:, :5] for x in frames]
    assert_allclose(model.transform_views(panel, covariates=batch), scores, atol=1e-10)
    found = vf.bootstrap(model, frames, y, covariates=batch, n_resamples=40)
    assert_allclose(found.weights[0].estimate, model.weights_[0])
    assert found.selection_frequency[0][:5].min() > 0.9 and found.correlations.lower[0] > 0.7
    with pytest.raises(ValueError, match="covariate 'batch'"):
        vf.bootstrap(model, frames, y)


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize(
    "model", [vf.PLS(1), vf.SparseCCA(1, n_features=4), vf.KernelCCA(1), vf.GFA(1)], ids=repr
)
def test_a_loading_is_the_correlation_on_the_rows_with_a_value(model, in_blocks):
    views = with_holes(make_planted(150, (8, 6), 4, sizes=(1.5,))[0], 0 if in_blocks else 0.3)
    views[0][:60, : 4 * in_blocks] = np.nan
    model.fit(views)
    joint = isinstance(model, vf.GFA)
    scores = model.transform(views) if joint else model.transform_views(views)[0]
    expected = pd.DataFrame(views[0]).corrwith(pd.Series(scores[:, 0]))
    assert_allclose(model.loadings_[0][:, 0], expected, atol=1e-6)


def test_a_column_of_three_values_does_not_lead():
    views, _ = make_planted(150, (8, 6), 4, sizes=(1,))
    views[0][:, 7] = np.where(np.arange(150) < 3, views[0][:, :4].sum(axis=1), np.nan)
    assert abs(vf.PLS(1).fit(views).loadings_[0][7, 0]) < 0.5


@pytest.mark.parametrize("model", [vf.PLS(2), vf.GFA(2), vf.MFEDCH(9)], ids=repr)
def test_holes_hardly_change_the_variance_explained(model):
    views, _ = make_planted(800, (40, 30), 15)
    whole = model.fit([x[:400] for x in views]).explained_variance_ratio_[:, :2].sum(axis=1)
    views = with_holes(views, cells=0.3)
    model.fit([x[:400] for x in views])
    for ratios in (
        model.explained_variance_ratio_,
        model.explained_variance_ratio([x[400:] for x in views]),
    ):
        assert_allclose(ratios[:, :2].sum(axis=1), whole, rtol=0.12)


def test_a_private_factor_explains_nothing_of_the_other_view():
    views, _ = make_planted(300, (30, 20), 10, sizes=(1,))
    views[0][:, 15:] += 2 * np.random.default_rng(1).normal(size=(300, 1))
    views = with_holes(views)
    model = vf.GFA(2, scale="view").fit([x[:200] for x in views])
    for ratios in (
        model.explained_variance_ratio_,
        model.explained_variance_ratio([x[200:] for x in views]),
    ):
        assert_allclose(ratios[0], [0.6, 0.1], atol=0.08)  # 60 and 10 of a variance of 100
        assert abs(ratios[1, 0]) < 0.01 and ratios[1, 1] > 0.25
    assert np.abs(model.loadings_[1][:, 0]).max() < 0.3
    with pytest.raises(ValueError, match="would take about"):
        vf.bootstrap(model, views, max_seconds=1e-3)


@pytest.mark.parametrize("scale", ["auto", "view"])
def test_the_report_knows_its_training_rows(scale):
    views, y, batch = cohort()
    views[0][7] = views[1][7] = np.nan
    with pytest.warns(UserWarning):
        model = vf.SparseDA(1, n_features=5, scale=scale).fit(views, y, covariates=batch)
    assert vf.report.ModelReport(model, views, y, covariates=batch, n_resamples=20).intervals
    other = [x + 0.3 * np.random.default_rng(0).normal(size=x.shape) for x in views]
    assert vf.report.ModelReport(model, other, y, covariates=batch).intervals is None


def test_files_reach_a_report_with_every_sample(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    views, y, batch = cohort(80)
    names = pd.Index([f"p{row}" for row in range(80)], name="patient")
    for name, x in zip("ab", views, strict=True):
        pd.DataFrame(x, names).add_prefix(name).dropna(how="all").to_csv(f"{name}.csv")
    pd.DataFrame({"kind": y} | batch, names).to_csv("about.csv")
    data = "a.csv b.csv --join outer --labels about.csv:kind --covariates about.csv:batch"
    cli(f"fit {data} -m sda --n-features 5 -o m.npz")
    assert "selected, %" in cli(f"bootstrap m.npz {data} --resamples 20").stdout
    main(f"m.npz {data} --resamples 20 --components 2 --tables .".split())
    samples, loadings = pd.read_csv("samples.csv", index_col=0), pd.read_csv("loadings.csv")
    assert_array_equal(samples.loc[names, "label"].isna(), pd.isna(y))
    assert samples["component 1"].notna().all()
    assert set(loadings.component) == {2} and loadings.lower.notna().all()
    page = (tmp_path / "m.html").read_text()
    assert "20 of the training samples had no label" in page and "without batch" in page


def test_an_output_that_mirrors_another_is_not_drawn():
    views, y, _ = cohort()
    model = vf.MultiKernel(kernel="linear").fit(views, y)
    report = vf.report.ModelReport(model, views, y, n_resamples=0)
    assert set(report.tables["loadings"]["component"]) == {1}
