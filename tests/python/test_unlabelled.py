"""Rows without a label."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_views
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss


def few_labels(labels, per_class):
    rank = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return np.where(rank < per_class, labels, np.nan)


@pytest.mark.parametrize("cls", [vf.CCA, vf.MFEDCH, vf.PCA, vf.GFA])
def test_they_train_a_projection_that_needs_no_label(cls):
    views, labels = make_views(100)
    model = cls().fit(views, few_labels(labels, 5))
    assert_allclose(model.transform(views), cls().fit(views).transform(views), atol=1e-12)
    assert_array_equal(model.classes_, range(4))
    assert model.score(views, labels) > cls().fit(views, labels).score(views, labels) - 0.15


@pytest.mark.parametrize(
    "form",
    [
        lambda y: [None if np.isnan(own) else f"c{own:.0f}" for own in y],
        lambda y: np.array(["" if np.isnan(own) else f"c{own:.0f}" for own in y]),
        lambda y: pd.Series(y).astype("Int64"),
        lambda y: pd.Series(y).astype("category"),
        np.ma.masked_invalid,
    ],
    ids=["None", "empty text", "Int64", "category", "masked"],
)
def test_each_way_to_write_no_label(form):
    views, labels = make_views(100)
    y = few_labels(labels, 5)
    found, expected = (vf.LDA().fit(views, own).predict_proba(views) for own in (form(y), y))
    assert_allclose(found, expected)


@pytest.mark.parametrize("cls", [vf.Auto, vf.MultiKernel, vf.DCLMP, vf.CDCLMP])
def test_they_raise_the_accuracy_on_digits(cls):
    pixels, digits = load_digits(return_X_y=True)
    views = vf.Views(np.hsplit(pixels, 2))
    order = np.random.default_rng(0).permutation(len(digits))
    train, test = order[:500], order[500:]
    y = few_labels(digits[train], 3)
    known = ~np.isnan(y)
    with_them = cls().fit(views[train], y).score(views[test], digits[test])
    alone = cls().fit(views[train[known]], y[known]).score(views[test], digits[test])
    assert with_them > alone + 0.04


def test_a_number_is_predicted_from_the_rows_that_have_one():
    views, _ = make_views(200)
    target = views[0][:, 0] + views[1][:, 0]
    model = vf.Auto().fit(views, np.where(np.arange(200) < 100, target, np.nan))
    assert model.score([view[100:] for view in views], target[100:]) > 0.95


def test_a_method_that_needs_labels_refuses_none_at_all():
    views, labels = make_views()
    with pytest.raises(ValueError, match="label"):
        vf.LDA().fit(views, np.full(len(labels), np.nan))


def scores_of(evaluation):
    results = evaluation.to_dict()["comparisons"][0]["results"]
    return {
        result["name"]: next(own["values"] for own in result["scores"] if own["of"] == "fused")
        for result in results
    }


@pytest.mark.parametrize("cls", [vf.MFEDCH, vf.MultiKernel])
def test_evaluate_offers_spare_rows_without_labels_and_never_test_rows(cls):
    views, labels = make_views(120)
    views = vf.Views(views)
    data = vf.Dataset(views, labels, splits=np.repeat([1, 0, 2], [20, 60, 40])[:, None])
    found = vf.evaluate(data, {"own": cls()}, metrics="log_loss", unlabelled=True)
    model = cls().fit(views[:80], few_labels(labels[:80], 5))
    expected = log_loss(labels[80:], model.predict_proba(views[80:]))
    assert_allclose(scores_of(found)["own"], expected)


def test_evaluate_tests_only_rows_with_a_label():
    views, labels = make_views(120)
    views = vf.Views(views)
    data = vf.Dataset(views, few_labels(labels, 15), splits=np.repeat([1, 2], [40, 80])[:, None])
    expected = vf.LDA().fit(views[:40], labels[:40]).score(views[40:60], labels[40:60])
    assert_allclose(scores_of(vf.evaluate(data, "lda"))["lda"], expected)


def test_guesses_on_noise_do_not_make_a_model_surer():
    y, sureness = few_labels(np.arange(200) % 3, 5), []
    for seed in range(8):
        views = vf.Views(list(np.random.default_rng(seed).normal(size=(2, 300, 20))))
        models = [vf.MultiKernel().fit(views[:rows], y[:rows]) for rows in (15, 200)]
        sureness.append([model.predict_proba(views[200:]).max(axis=1).mean() for model in models])
    alone, with_them = np.mean(sureness, axis=0)
    assert with_them < alone + 0.05
