"""search and predict_view, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
import viewfold as vf
from samples import CLASSES, make_pairs, make_views, recall, unit
from scipy.linalg import orthogonal_procrustes
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score


@pytest.fixture(scope="module")
def views():
    return dict(zip(("new", "old", "third"), make_pairs(2500, (12, 9, 7), 6), strict=True))


@pytest.fixture(scope="module")
def model(views):
    return vf.CCA(5).fit(views)


def cosines(model, queries, index):
    def embed(given):
        return unit(sum(z for z in model.transform_views(given) if z is not None))

    return embed(queries) @ embed(index).T


def assert_best_of(expected, rows, scores):
    np.testing.assert_allclose(scores, -np.sort(-expected)[:, : rows.shape[1]], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(expected, rows, 1), scores, atol=1e-5)
    assert (np.diff(np.sort(rows)) > 0).all()


@pytest.mark.parametrize(("count", "hubness"), [(1, 0), (99, 0), (100, 0.5), (333, 0.5)])
@pytest.mark.parametrize(("rows", "k"), [(2500, 10), (65, 65), (1, 1)])
def test_search_is_exact(model, views, count, hubness, rows, k):
    queries, index = {"new": views["new"][:count]}, {"old": views["old"][:rows]}
    plain = cosines(model, queries, index)
    corrected = plain - hubness * np.sort(plain, axis=0)[-10:].mean(axis=0)
    assert_best_of(corrected, *model.search(queries, index, k))
    assert_best_of(plain, *model.search(queries, index, k, hubness=0))


def test_many_queries_several_views_and_a_mapped_index(model, views, tmp_path):
    queries = {name: np.tile(views[name], (2, 1)) for name in ("new", "third")}
    np.save(tmp_path / "old.npy", views["old"][:300].astype(np.float32))
    index = {"old": np.load(tmp_path / "old.npy", "r")}
    assert_best_of(cosines(model, queries, index), *model.search(queries, index, 3, hubness=0))


@pytest.mark.parametrize("threads", [1, 2])
def test_equal_rows_come_in_their_order(views, threads):
    model = vf.MFEDCH(4, max_iter=0, n_jobs=threads).fit(views)
    index = {"old": np.tile(views["old"][:1024], (4, 1))}
    rows, _ = model.search({"old": views["old"][:200]}, index, 3, hubness=0)
    np.testing.assert_array_equal(rows, np.arange(200)[:, None] + [0, 1024, 2048])


def test_what_cannot_be_searched_says_why(model, views):
    queries, index = {"new": views["new"]}, {"old": views["old"].copy()}
    with pytest.raises(ValueError, match="from 1 to the 2500 rows of the index, not 2501"):
        model.search(queries, index, 2501)
    with pytest.raises(ValueError, match="hubness must be from 0 to 1"):
        model.search(queries, index, hubness=np.nan)
    with pytest.raises(ValueError, match="pca does not align the views"):
        vf.PCA().fit(views).search(queries, index)
    index["old"][2000, 1] = np.inf
    with pytest.raises(ValueError, match="infinity at row 2001, column 2"):
        model.search(queries, index)


def least_squares(x, y):
    design = np.column_stack([x, np.ones(len(x))])
    return design @ np.linalg.lstsq(design, y, rcond=None)[0]


@pytest.mark.parametrize(
    ("step", "there", "back"), [("none", abs, abs), ("log", np.log1p, np.expm1)]
)
def test_plain_cca_predicts_a_view_by_least_squares(views, step, there, back, tmp_path):
    new, old = 30 + views["new"], 30 + views["old"] * np.arange(9) / 9  # one column is constant
    vf.CCA(shrinkage=0, preprocess=step).fit([new, old]).save(tmp_path / "model.npz")
    model = vf.load_model(tmp_path / "model.npz")
    for given, source, target, position in ([new, None], new, old, 1), ([None, old], old, new, 0):
        expected = back(least_squares(there(source), there(target)))
        np.testing.assert_allclose(model.predict_view(given, position), expected, rtol=1e-6)


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if not cls._info.yardstick])
def test_every_aligning_method_predicts_a_view_of_new_rows(cls):
    (new, old), labels = make_views(rows=300)
    model = cls().fit([new[:200], old[:200]], labels[:200])
    predicted = model.predict_view([new[200:], None], "view2")
    assert r2_score(old[200:], predicted, multioutput="variance_weighted") > 0.3


def test_two_views_predict_a_third_better_than_one(model, views):
    def error(*names):
        predicted = model.predict_view({name: views[name] for name in names}, "old")
        return np.linalg.norm(predicted - views["old"])

    assert error("new", "third") < min(error("new"), error("third"))


def test_mfedch_maps_into_an_untouched_index_better_than_least_squares():
    new, old = make_pairs(3000, (80, 72), factors=70, noise=2.0)
    model = vf.MFEDCH().fit([new[:2000], old[:2000]])
    mapped = model.predict_view([new[2000:], None], 1)
    assert recall(mapped, old[2000:]) > recall(least_squares(new, old)[2000:], old[2000:]) + 0.03
    assert mapped.var(axis=0).sum() == pytest.approx(old.var(axis=0).sum(), rel=0.1)


def test_an_old_model_file_searches_but_asks_to_be_refitted_for_predict_view():
    fixtures = Path(__file__).parents[1] / "fixtures"
    model = vf.load_model(fixtures / "model-1-linear.npz")
    rows = np.random.default_rng(0).normal(size=(5, len(model.means_[0])))
    given = {model.view_names_[0]: rows}
    assert model.search(given, given, 1)[0].ravel().tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="fit the model again"):
        model.predict_view(given, 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_have_the_precision_of_the_rows(model, views, dtype):
    given = {"new": views["new"].astype(dtype)}
    assert model.transform(given).dtype == dtype
    assert model.transform_views(given)[0].dtype == dtype
    assert model.predict_view(given, "old").dtype == dtype
    assert model.transform(given | {"old": views["old"]}).dtype == np.float64


def test_evaluate_shows_procrustes_and_ridge_beside_recall():
    new, old = make_pairs(400, (9, 9), 6, noise=1.0)
    split = np.arange(200), np.arange(200, 400)
    results = vf.evaluate([new, old], ["cca"], splits=[split]).to_frame()
    found = results[results.metric == "recall@1"].set_index("method")["mean"]
    x, y = new - new[:200].mean(axis=0), old - old[:200].mean(axis=0)

    def both_ways(weights):
        return (recall(x[200:] @ weights, y[200:]) + recall(y[200:], x[200:] @ weights)) / 2

    assert found["procrustes"] == pytest.approx(
        both_ways(orthogonal_procrustes(x[:200], y[:200])[0])
    )
    alphas = np.array([0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]) * (x[:200] ** 2).sum() / 9
    ridge = RidgeCV(alphas).fit(x[:200], y[:200])
    assert found["ridge"] == pytest.approx(both_ways(ridge.coef_.T), abs=0.01)
