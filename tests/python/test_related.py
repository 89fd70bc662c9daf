"""The related methods against plain NumPy statements of them, and their defining properties."""

import formulas_related as formulas
import numpy as np
import pytest
import viewfold as vf
from sklearn.metrics import adjusted_rand_score
from test_cluster import blobs
from test_formulas import SHAPES, Problem, assert_same_but_for_signs
from viewfold._registry import CLASSES

CLOSED = ["gcca", "fecca", "fegcca", "fedcca", "mulda", "gmml"]
ITERATIVE = ["colpp", "mse", "mrpe", "cmsre"]


def check(name, data, tolerance):
    expected = data.project(getattr(formulas, name)(data.xs, data.y, 3))
    assert_same_but_for_signs(data.embed(CLASSES[name](3, head="knn")), expected, tolerance)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", CLOSED + ITERATIVE)
def test_follows_its_formula(name, shape):
    check(name, Problem(SHAPES[shape]), 1e-7)


@pytest.mark.parametrize("name", ITERATIVE)
def test_follows_its_formula_on_enough_rows_for_the_iterative_eigensolver(name):
    check(name, Problem((30, 28), sizes=(100, 80, 60)), 2e-3)


@pytest.mark.parametrize(
    ("fractional", "plain"),
    [(vf.FractionalGCCA, vf.GCCA), (vf.FractionalDCCA, vf.DiscriminativeCCA)],
)
def test_orders_of_one_are_the_plain_method(fractional, plain):
    data = Problem(SHAPES["three"])
    whole = fractional(3, within_order=1, between_order=1)
    assert_same_but_for_signs(data.embed(whole), data.embed(plain(3)))


def test_fractional_cca_without_its_constraint_is_pls():
    data = Problem(SHAPES["tall"])
    found = data.embed(vf.FractionalCCA(3, within_order=0, between_order=1))
    assert_same_but_for_signs(found, data.embed(vf.PLS(3)))


def test_mulda_gives_each_view_uncorrelated_scores():
    data = Problem(SHAPES["three"])
    for scores in vf.MULDA(6).fit(data.train, data.y).transform_views(data.train):
        np.testing.assert_allclose(np.corrcoef(scores.T), np.eye(6), atol=1e-8)


@pytest.mark.parametrize("cls", [vf.MSE, vf.MRPE, vf.CMSRE])
def test_an_embedding_never_raises_its_objective(cls):
    history = cls(4).fit(Problem(SHAPES["three"]).train).loss_history_
    assert len(history) > 2
    assert np.diff(history).max() < 1e-12


@pytest.mark.parametrize(
    ("clusterer", "formula"),
    [
        (vf.UOMvSC(3), lambda views: formulas.uomvsc(views, 3)),
        (vf.UOMvSC(3, embedding_weight=0.1), lambda views: formulas.uomvsc(views, 3, 0.1)),
        (vf.E2OMVC(3), lambda views: formulas.e2omvc(views, 3, False)),
        (vf.E2OMVC(3, anchor_share=1), lambda views: formulas.e2omvc(views, 3, True)),
    ],
    ids=["uomvsc", "uomvsc-0.1", "e2omvc", "e2omvc-anchors"],
)
@pytest.mark.parametrize("width", [9, 400])
def test_a_clusterer_follows_its_formula_round_by_round(clusterer, formula, width):
    views = Problem((7, 12, width), sizes=(40, 28, 20), seed=1).train
    labels, history = formula(views)
    assert adjusted_rand_score(clusterer.fit_predict(views), labels) == 1
    np.testing.assert_allclose(clusterer.objective_, history, rtol=1e-7)


@pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")
@pytest.mark.parametrize("name", [*CLOSED, *ITERATIVE, "instdisc", "pirl"])
def test_rows_that_lack_views_cells_or_labels_cost_little(name):
    """The classes fill the embedding, and not which views a row had."""
    views, y = blobs((110, 100, 90), (12, 10, 14), apart=1.2)
    train, test = [view[:200].copy() for view in views], [view[200:] for view in views]
    for m, view in enumerate(train):
        view[np.arange(200) % 4 == m] = view[m::9, m] = np.nan
    labels = np.where(np.arange(200) % 5 == 0, np.nan, y[:200])
    model = CLASSES[name](2) if name in CLASSES else vf.MFEDCH(2, sample_loss=name, max_iter=20)
    model.fit(train, labels)
    assert model.score(test, y[200:]) > 0.95
    assert model.score([None, test[1], None], y[200:]) > 0.85
