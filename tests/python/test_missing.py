"""Missing cells, and views that only some rows have."""

from itertools import combinations

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_views, with_holes
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_formulas import assert_same_but_for_signs

pytestmark = pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")


def rows_of(views, rows):
    return [view[rows] for view in views]


@pytest.mark.parametrize("cls", [*CLASSES, vf.Auto])
def test_every_method_fits_predicts_and_imputes_with_holes(cls, tmp_path):
    whole, labels = make_views(160, (8, 9))
    views = with_holes(whole)
    train, new = rows_of(views, slice(120)), rows_of(views, slice(120, None))
    y = np.where(np.arange(120) % 7 == 0, np.nan, labels[:120])
    model = cls().fit(train, y)
    on_whole = cls().fit(rows_of(whole, slice(120)), labels[:120])
    best = on_whole.score(rows_of(whole, slice(120, None)), labels[120:])
    assert model.score(new, labels[120:]) >= best - 0.2

    fused, chances = model.transform(new), model.predict_proba(new)
    assert np.isfinite(fused).all()
    for own, view in zip(model.transform_views(new), new, strict=True):
        assert_array_equal(np.isnan(own).any(axis=1), np.isnan(view).all(axis=1))
    for row in range(6):  # what fills a hole comes from training, not from the batch
        assert_allclose(model.transform(rows_of(new, [row])), fused[[row]], atol=1e-9)

    model.save(tmp_path / "model.npz")
    loaded = vf.load_model(tmp_path / "model.npz")
    assert loaded.missing_ == model.missing_
    assert_array_equal(loaded.transform(new), fused)
    assert_array_equal(loaded.predict_proba(new), chances)
    for completed, view in zip(loaded.impute(new), new, strict=True):
        assert np.isfinite(completed).all()
        assert_array_equal(completed[~np.isnan(view)], view[~np.isnan(view)])


def test_a_hole_counts_as_its_columns_training_mean():
    views = with_holes(make_views(200)[0], rows=0)
    means = [np.nanmean(view[:150], axis=0) for view in views]
    filled = [np.where(np.isnan(view), own, view) for view, own in zip(views, means, strict=True)]
    found, expected = (
        vf.CCA(3, scale="none", shrinkage=0).fit(rows_of(given, slice(150))).transform(given)
        for given in (views, filled)
    )
    assert_allclose(found, expected, atol=1e-9)


def test_the_covariance_of_two_views_comes_from_the_rows_that_have_both():
    views = with_holes(make_views(300)[0], cells=0, rows=0.3)
    both = ~np.isnan(np.hstack(views)).any(axis=1)
    x, y = (view[both] - np.nanmean(view, axis=0) for view in views)
    weights = vf.PLS(3, scale="none").fit(views).weights_[0]
    expected = np.linalg.svd(x.T @ y)[0][:, :3]
    assert_same_but_for_signs(weights / np.linalg.norm(weights, axis=0), expected, 1e-8)


def test_correlations_are_those_of_the_rows_that_have_each_pair():
    views = with_holes(make_views(200, (6, 9, 5))[0], rows=0.3)
    model = vf.CCA(3).fit(views)
    pairs = [np.hstack(pair) for pair in combinations(model.transform_views(views), 2)]
    pairs = [pair[~np.isnan(pair).any(axis=1)] for pair in pairs]
    each = [np.corrcoef(pair.T).diagonal(3) for pair in pairs]
    expected = np.average(each, axis=0, weights=[*map(len, pairs)])
    assert_allclose(model.correlations_, expected, atol=1e-9)
    assert_allclose(model.correlations(views), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("cls", "length"), [(vf.CCA, 2), (vf.MFEDCH, 2), (vf.MultiKernel, 1), (vf.GFA, 1)]
)
def test_a_row_of_nan_is_a_view_left_out(cls, length):
    """Where views align, the others stand in for it, so the row is as long as a whole one."""
    views, labels = make_views(100)
    model = cls().fit(with_holes(views), labels)
    blank = [views[0], np.full_like(views[1], np.nan)]
    assert_allclose(model.transform(blank), length * model.transform([views[0], None]), atol=1e-9)
    assert_allclose(model.predict_proba(blank), model.predict_proba([views[0], None]), atol=1e-9)


@pytest.mark.parametrize("cls", [vf.CCA, vf.PLS, vf.PCA, vf.LDA, vf.MvDA])
def test_pieces_with_holes_give_the_model_of_one_fit(cls):
    whole, labels = make_views(300)
    views = with_holes(whole)
    views[0][:100, 0] = np.nan  # a column that the first piece lacks
    pieces = cls()
    for rows in np.split(np.arange(300), [100, 101]):
        pieces.partial_fit(rows_of(views, rows), labels[rows])
    once = cls().fit(views, labels)
    assert_allclose(pieces.transform(views), once.transform(views), atol=1e-8)
    assert pieces.missing_ == once.missing_
    assert (pieces.predict(views) == once.predict(views)).mean() > 0.95


@pytest.mark.parametrize("form", [sparse.csr_array, np.float32, np.ma.masked_invalid])
def test_other_forms_of_a_view_hold_holes_too(form):
    views = with_holes(make_views(100)[0])
    given = [form(view) for view in views]
    expected = vf.CCA(2).fit(views).transform(views)
    assert_allclose(vf.CCA(2).fit(given).transform(given), expected, atol=1e-4)


def test_fit_says_what_is_missing():
    a, b = make_views()[0]
    a[:5], b[7, :2], b[:, 4] = np.nan, np.nan, np.nan
    with pytest.warns(UserWarning) as caught:
        model = vf.CCA().fit({"a": a, "b": b})
    assert model.missing_ == {
        "a": {"rows": 5, "cells": 0, "columns": 0},
        "b": {"rows": 0, "cells": 50, "columns": 1},
    }
    said = " ".join(str(warning.message) for warning in caught)
    assert "fitted with missing values" in said
    assert "in view 'b', column 5 holds no value" in said
    assert not model.weights_[1][4].any()
    assert np.isnan(model.impute({"a": a, "b": b})[1][:, 4]).all()


def test_a_row_with_nothing_is_left_out_of_a_fit_and_named():
    views, labels = make_views()
    expected = vf.CCA().fit(rows_of(views, slice(1, None)), labels[1:])
    for view in views:
        view[0] = np.nan
    with pytest.warns(UserWarning, match="leaves such rows out"):
        model = vf.CCA().fit(views, labels)
    with pytest.warns(vf.MissingDataWarning, match="training average"):
        fused = model.transform(views)
    assert not fused[0].any()
    assert_allclose(fused[1:], expected.transform(rows_of(views, slice(1, None))))


def test_views_that_share_no_row_are_refused():
    a, b = make_views()[0]
    a[:24], b[24:] = np.nan, np.nan
    with pytest.raises(ValueError, match="shares no row"):
        vf.CCA().fit([a, b])
    with pytest.raises(ValueError, match="no value in any row"):
        vf.CCA().fit([a, np.full_like(b, np.nan)])


@pytest.mark.parametrize("cls", [vf.CCA, vf.PLS, vf.MFEDCH, vf.GFA])
def test_imputed_values_beat_the_columns_means(cls):
    whole = make_views(300, (12, 15))[0]
    views = with_holes(whole)
    for found, view, truth in zip(cls().fit(views).impute(views), views, whole, strict=True):
        absent = np.isnan(view).all(axis=1, keepdims=True)
        for holes in (np.isnan(view) & absent, np.isnan(view) & ~absent):
            plain = np.square(truth - np.nanmean(view, axis=0))[holes].mean()
            assert np.square(truth - found)[holes].mean() < 0.5 * plain


def test_auto_makes_fewer_errors_than_mean_filling_on_digits():
    pixels, digits = load_digits(return_X_y=True)
    views = with_holes(np.hsplit(pixels, 4), cells=0, rows=0.3)
    model = vf.Auto().fit(rows_of(views, slice(300)), digits[:300])
    peer = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000))
    peer.fit(np.hstack(views)[:300], digits[:300])
    errors = 1 - model.score(rows_of(views, slice(300, None)), digits[300:])
    assert errors < 0.9 * (1 - peer.score(np.hstack(views)[300:], digits[300:]))


def test_every_metric_of_evaluate_takes_holes():
    views, labels = make_views(120, (6, 9, 5))
    metrics = ["accuracy", "log_loss", "recall", "correlation", "clustering"]
    found = vf.evaluate(with_holes(views), ["cca", "mfedch", "gfa"], y=labels, metrics=metrics)
    for result in found.to_dict()["comparisons"][0]["results"]:
        assert result["error"] is None
        assert all(np.isfinite(score["mean"]) for score in result["scores"])
        assert next(own["mean"] for own in result["scores"] if own["of"] == "fused") > 0.6


def test_mfedchs_diagnostics_ask_for_whole_rows():
    views = with_holes(make_views()[0])
    with pytest.raises(ValueError, match="only the rows that have all"):
        vf.MFEDCH().fit(views).diagnostics(views)
