"""Choosing options by cross-validation."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _core, _labels
from ._dataset import Dataset
from ._estimator import Estimator
from ._evaluate import to_native, with_rows
from ._registry import estimator_for
from ._run import Seed, option_value, run_with, seed_from, to_settings
from ._views import ViewsLike, ViewSpec, as_views


def tune_options(
    metric: str | None,
    grid: Mapping[str, Iterable[Any]] | None,
    folds: int,
    repeats: int | None,
    knn: int,
    recall_at: int,
    seed: int,
    view_names: list[str],
) -> _core.TuneOptions:
    options = _core.TuneOptions()
    if metric is not None:
        options.set_metric(metric)
    options.folds, options.repeats, options.knn, options.recall_at = folds, repeats, knn, recall_at
    options.seed = seed
    options.grid = {
        name: [option_value(name, value, view_names) for value in values]
        for name, values in (grid or {}).items()
    }
    return options


def tune(
    X: Dataset | ViewsLike,
    y: ArrayLike | None = None,
    method: str = "auto",
    *,
    groups: ArrayLike | None = None,
    metric: Literal["accuracy", "mae", "recall", "correlation"] | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    folds: int = 5,
    repeats: int | None = None,
    knn: int = 1,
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
    y, groups : array, optional
        Folds keep each group whole.
    method : str
        A method's name, or "auto" to choose that too.
    metric : str, optional
        By default accuracy for classes, mae for measurements, and recall without labels.
    grid : dict, optional
        The options to search, and their values. By default, the method's own grid.
    folds, repeats : int
        By default, few rows get more than one round of folds.
    knn, recall_at : int
        The neighbours that vote, and the rank at which recall is counted.
    views, random_state, n_jobs, verbose
        As for the estimators.
    **fixed
        Options to leave as given, such as ``n_components=10``.
    """
    if not isinstance(method, str):
        raise TypeError(
            f"method must be a name such as 'cca', with options as keywords: {method!r}"
        )
    data = with_rows(X if isinstance(X, Dataset) else Dataset(as_views(X, views)), y, groups)
    data.splits = None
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
