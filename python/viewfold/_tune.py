"""Choosing options by cross-validation."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _core, _labels
from ._auto import Auto
from ._covariates import CovariatesLike
from ._data import Dataset, to_native
from ._estimator import Estimator
from ._inputs import given_data
from ._registry import estimator_for
from ._run import Metric, Seed, run_with, seed_from, to_settings, tune_options
from ._views import ViewsLike, ViewSpec


def tune(
    X: Dataset | ViewsLike,
    y: ArrayLike | None = None,
    method: str = "auto",
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    covariates: CovariatesLike | None = None,
    metric: Metric | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    folds: int = 5,
    repeats: int | None = None,
    knn: int | None = None,
    recall_at: int = 1,
    views: ViewSpec | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
    **fixed: Any,
) -> Estimator:
    """Chooses options by cross-validation, and returns the estimator fitted on all rows.

    Its ``search_`` is a dict of every trial. Those scores made the choice, so they flatter it;
    ``evaluate(..., tune=True)`` gives an honest figure.

    Parameters
    ----------
    X : views or Dataset
    y, groups, sample_weight, covariates : array, optional
        As for ``fit``. Folds keep each group whole.
    method : str
        A method's name, or "auto" to choose that too, which returns an ``Auto``.
    metric : str, optional
        By default accuracy for classes, mae for measurements, and without labels recall, or for
        "scca" correlation.
    grid : dict, optional
        The options to search, and their values. By default, the method's own grid.
    folds, repeats : int
        By default, few rows get more than one round of folds.
    knn : int, optional
        Tunes for a vote of this many training rows, which the model then holds.
    recall_at : int
        The rank at which recall is counted.
    views, random_state, n_jobs, verbose
        As for the estimators.
    **fixed
        Options to leave as given, such as ``n_components=10``.
    """
    if not isinstance(method, str):
        raise TypeError(
            f"method must be a name such as 'cca', with options as keywords: {method!r}"
        )
    if method == "auto" and not grid:
        auto = Auto(metric=metric, folds=folds, repeats=repeats, knn=knn, recall_at=recall_at)
        auto.set_params(views=views, random_state=random_state, n_jobs=n_jobs, verbose=verbose)
        auto.set_params(settings=fixed or None)
        return auto.fit(X, y, groups=groups, sample_weight=sample_weight, covariates=covariates)
    data = given_data(X, views, y, groups, sample_weight, covariates)
    seed = seed_from(random_state)
    options = tune_options(metric, grid, folds, repeats, knn, recall_at, seed, data.views.names)
    run = run_with(n_jobs, verbose)
    model, search = _core.tune(
        to_native(data), method, to_settings(fixed, data.views.names), options, run
    )
    estimator = estimator_for(model)
    estimator.set_params(views=views, n_jobs=n_jobs)
    classes = None if data.labels is None else _labels.distinct(data.labels)[0]
    estimator._adopt(model, classes, data.views if isinstance(X, Dataset) else X)
    estimator.search_ = json.loads(search)
    return estimator
