"""vf.evaluate and vf.tune."""

import json

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_frames, make_views
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

VIEWS, Y = make_views(rows=60)


def fused_accuracy(evaluation, comparison=0):
    return {
        result["name"]: score["values"]
        for result in evaluation.to_dict()["comparisons"][comparison]["results"]
        for score in result["scores"]
        if (score["metric"], score["of"]) == ("accuracy", "fused")
    }


class PerView:
    """Not a scikit-learn estimator; it returns an embedding per view, as cca-zoo's do."""

    def fit(self, views, y):
        assert isinstance(views, list)
        assert len(views[0]) == len(y) < len(Y)
        self.model = vf.CCA(2).fit(views)

    def transform(self, views):
        return self.model.transform_views(views)


def test_scores_agree_with_scikit_learn_on_the_same_splits():
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    methods = {"ours": vf.CCA(2), "own": PerView(), "theirs": PCA(2)}
    found = fused_accuracy(vf.evaluate(VIEWS, methods, y=Y, splits=folds, knn=1))

    def expected(step, X):
        return cross_val_score(make_pipeline(step, KNeighborsClassifier(1)), X, Y, cv=folds)

    assert_allclose(found["raw"], expected(vf.Raw(), vf.Views(VIEWS)))
    assert_allclose(found["ours"], expected(vf.CCA(2), vf.Views(VIEWS)))
    assert_allclose(found["own"], found["ours"])
    assert_allclose(found["theirs"], expected(PCA(2), np.hstack(VIEWS)))


def test_several_data_sets_and_protocols():
    data = {"first": (VIEWS, Y), "second": vf.Dataset(*make_frames(seed=1))}
    evaluation = vf.evaluate(data, ["cca", PerView()], train_per_class=[4, 6], repeats=2)
    table = evaluation.to_frame()
    assert len(table.groupby(["data_set", "protocol", "method"])) == 2 * 2 * 3
    alone = vf.evaluate(data["second"], "cca", train_per_class=4, repeats=2)
    assert fused_accuracy(alone)["cca"] == fused_accuracy(evaluation, 2)["cca"]


def test_results_equal_the_programs(cli, tmp_path):
    roles = 1 + (np.arange(60)[:, None] // 4 % 3 == np.arange(3))
    np.savez(tmp_path / "d.npz", a=VIEWS[0], b=VIEWS[1], labels=Y, splits=roles)
    data = vf.load(tmp_path / "d.npz")
    assert_array_equal(data.splits, roles)
    for flags, options in (("", {}), ("--folds 4 --seed 3", {"folds": 4, "random_state": 3})):
        shown = cli(f"evaluate d.npz --method cca,lda {flags}").stdout
        assert shown == str(vf.evaluate(data, ["cca", "lda"], **options))


def test_saving(tmp_path):
    evaluation = vf.evaluate((VIEWS, Y), ["pls"])
    for extension in ("md", "tex", "csv", "json", "html"):
        evaluation.save(tmp_path / f"r.{extension}")
        assert "pls" in (tmp_path / f"r.{extension}").read_text()
    assert json.loads((tmp_path / "r.json").read_text()) == evaluation.to_dict()
    with pytest.raises(ValueError, match="must end in"):
        evaluation.save(tmp_path / "r.xlsx")


def test_faults_in_own_estimators():
    class Raising(PerView):
        def fit(self, views, y):
            raise ZeroDivisionError

    class Short(PerView):
        def transform(self, views):
            return np.ones((3, 2))

    with pytest.raises(ZeroDivisionError):
        vf.evaluate((VIEWS, Y), ["cca", Raising()])
    table = vf.evaluate((VIEWS, Y), ["cca", Short()]).to_frame()
    assert list(table.dropna(subset="error").method) == ["Short"]
    with pytest.raises(TypeError, match="fit and transform"):
        vf.evaluate((VIEWS, Y), [vf.CCA])
    with pytest.raises(ValueError, match="no method 'ccaa'"):
        vf.evaluate((VIEWS, Y), ["ccaa"])
    with pytest.raises(ValueError, match=r"Views.split\(X, \[6, 9\]\)"):
        vf.evaluate(np.hstack(VIEWS), [vf.CCA(views=[6, 9])], y=Y)
    for splits in ([([0, 1, 2], [99])], [([0, 1, 2], [2])], np.full((60, 1), 257)):
        with pytest.raises(ValueError, match="split"):
            vf.evaluate((VIEWS, Y), ["cca"], splits=splits)


@pytest.mark.parametrize("method", ["auto", "cdclmp"])
def test_tune_returns_an_estimator_that_refits_to_the_same_model(method):
    y = np.array([True, False])[Y % 2]
    model = vf.tune(np.hstack(VIEWS), y, method, views=[6, 9])
    assert_allclose(clone(model).fit_transform(VIEWS, y), model.transform(VIEWS), atol=1e-9)
    assert_array_equal(model.predict(np.hstack(VIEWS), n_neighbors=1), y, strict=True)
    best = model.best_estimator_ if method == "auto" else model
    assert model.search_["trials"][model.search_["chosen"]]["method"] == best._info.name
    assert_allclose(clone(best).fit(VIEWS, y).predict_proba(VIEWS), model.predict_proba(VIEWS))
    assert not hasattr(best.fit(VIEWS, y), "search_")


def test_tune_with_a_grid_fixed_options_and_no_labels():
    model = vf.tune(VIEWS, method="cca", grid={"n_components": np.array([1, 3])}, shrinkage=0.25)
    assert (model.n_components, model.shrinkage) == (3, 0.25)
    assert model.search_["metric"] == "recall@1"
    with pytest.raises(ValueError, match="no option 'shrink'"):
        vf.tune(VIEWS, method="cca", shrink=1)
