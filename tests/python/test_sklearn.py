"""scikit-learn's own checks, and its tools on our estimators."""

import inspect
import pickle
import typing

import joblib
import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_frames, make_views
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from viewfold import _core

# Each of scikit-learn's checks that we do not meet, and why.
EXCEPTIONS = {
    # Labels may be measurements, such as ages, for predict_mean.
    "check_classifiers_regression_target",
    # It calls partial_fit after fit. A fit keeps no moments, so that is refused: the alternative
    # is to forget the first rows silently.
    "check_fit_score_takes_y",
    # A weight is not a repeated row: copies of a row would fall on both sides of the folds that
    # calibrate the head, and would move the projection.
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}


class Canonical(vf.CCA):
    """The checks expect the interface of scikit-learn's own CCA from any class of that name."""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "cls", [Canonical if cls is vf.CCA else cls for cls in (*CLASSES, vf.Auto)]
)
def test_scikit_learns_estimator_checks(cls):
    estimator = cls() if cls._info.yardstick else cls(views=2)
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # Several checks of weights fit on a grid of exactly uncorrelated columns, which some refuse.
    for name in [name for name in failed if name.startswith("check_sample_weights_")]:
        error = failed.pop(name)
        assert "allows no components" in f"{error} {error.__context__}"
    assert len(results) > 40
    assert hasattr(cls(), "partial_fit") or "check_fit_score_takes_y" not in failed
    assert {name: error for name, error in failed.items() if name not in EXCEPTIONS} == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [Canonical(views=2), vf.MFEDCH(views=2), vf.Raw()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_scikit_learns_output_checks(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("info", _core.methods(), ids=lambda info: info.name)
def test_signature_follows_the_declared_options(info):
    cls = getattr(vf, info.class_name)
    assert info.class_name in vf.__all__
    parameters = dict(inspect.signature(cls).parameters)
    for option in info.options:
        parameter = parameters.pop("random_state" if option.name == "seed" else option.name)
        default = None if option.optional and parameter.default == "auto" else parameter.default
        default = "none" if option.name == "class_weight" and default is None else default
        default = str(default) if option.name in ("n_features", "design") else default
        assert (default, type(default)) == (option.default, type(option.default)), option.name
        if option.choices:
            assert list(typing.get_args(parameter.annotation)) == option.choices
        elif option.optional:
            number = int if option.accepted.startswith("a whole") else float
            assert number in typing.get_args(parameter.annotation), option.name
        elif option.name == "preprocess":
            steps = typing.get_args(typing.get_args(parameter.annotation)[0])
            assert f"one of {', '.join(steps)};" in option.accepted
        elif option.name not in ("seed", "class_weight", "n_features", "design"):
            assert parameter.annotation is type(option.default), option.name
        assert option.help.replace(" ", "") in "".join(cls.__doc__.split())
    assert set(parameters) == {"views", "n_jobs", "verbose"}


@pytest.mark.parametrize("cls", CLASSES)
def test_pickle_and_clone(cls):
    views, y = make_views()
    model = cls().fit(views, y)
    copied = pickle.loads(pickle.dumps(model))
    assert_array_equal(copied.transform(views), model.transform(views))
    assert_array_equal(copied.predict(views), model.predict(views))
    with pytest.raises(NotFittedError):
        clone(model).transform(views)
    assert_array_equal(clone(model).fit_transform(views, y), model.transform(views))


@pytest.mark.parametrize("convert", [np.asarray, sparse.coo_array, pd.DataFrame])
def test_cross_validation_is_the_same_for_views_and_for_one_matrix(convert):
    views, y = make_views()
    pipe = make_pipeline(vf.CCA(3), KNeighborsClassifier(1))
    scores = cross_val_score(pipe, vf.Views([convert(view) for view in views]), y)
    assert scores.mean() > 0.6
    pipe.set_params(cca__views=[6, 9])
    assert_array_equal(cross_val_score(pipe, convert(np.hstack(views)), y), scores)


def test_folds_keep_the_classes_when_rows_are_sorted():
    views, y = make_views()
    order = np.argsort(y)
    assert cross_val_score(vf.CDCLMP(), vf.Views(views)[order], y[order], cv=4).mean() > 0.6


def test_grid_search_in_worker_processes():
    views, y = make_views()
    pipe = make_pipeline(vf.CCA(), KNeighborsClassifier(1))
    grid = {"cca__n_components": np.arange(1, 4), "cca__shrinkage": [np.float32(0.5), [0, 1]]}
    one, two = (
        GridSearchCV(pipe, grid, n_jobs=jobs, error_score="raise").fit(vf.Views(views), y)
        for jobs in (1, 2)
    )
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert len(set(one.cv_results_["mean_test_score"])) > 1
    # In the same workers, which are slow to start.
    shares = joblib.Parallel(2)(joblib.delayed(vf._run.thread_count)(n) for n in (None, -1))
    assert shares == [max(1, joblib.cpu_count() // 2)] * 2


def test_pandas_output_keeps_the_index_and_names_the_columns():
    frames, y = make_frames()
    train, test, y_train, _ = train_test_split(vf.Views(frames), y, random_state=0)
    pipe = make_pipeline(vf.CCA(2), StandardScaler()).set_output(transform="pandas")
    out = pipe.fit(train, y_train).transform(test)
    assert list(out.columns) == ["cca0", "cca1"] == list(pipe.get_feature_names_out())
    assert list(out.index) == list(test.index) != list(y.index[: len(out)])

    model = vf.CCA(2, fusion="concat").fit({"a": frames[0], "b": frames[1]})
    assert list(model.get_feature_names_out()) == ["a__cca0", "a__cca1", "b__cca0", "b__cca1"]
    with config_context(transform_output="pandas"):
        out = model.transform([None, frames[1]])
    assert list(out.columns) == ["b__cca0", "b__cca1"]
    assert_allclose(out, model.transform_views(frames)[1])
    assert list(vf.Raw().fit(frames).get_feature_names_out()[5:7]) == ["view1__a5", "view2__b0"]


def test_random_state():
    views, _ = make_views()

    def embed(state):
        return vf.KernelCCA(2, landmarks=10, random_state=state).fit_transform(views)

    assert_array_equal(embed(1), embed(np.int64(1)))
    assert_array_equal(embed(np.random.RandomState(1)), embed(np.random.RandomState(1)))
    assert not np.allclose(embed(1), embed(2))
    assert not np.allclose(embed(None), embed(None))
