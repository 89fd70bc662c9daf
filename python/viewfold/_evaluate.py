"""Comparing methods on held-out rows."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from . import _core
from ._auto import Auto
from ._cluster import Clusterer
from ._covariates import CovariatesLike
from ._data import Dataset, to_native, with_rows
from ._estimator import Estimator
from ._registry import CLASSES
from ._run import Metric, Seed, run_with, seed_from, to_settings, warn_of
from ._views import Views, ViewsLike, as_views, axis_count

if TYPE_CHECKING:
    import pandas


class Evaluation:
    """The results of ``evaluate``. Printing it shows the tables."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def to_markdown(self) -> str:
        return self._texts[".md"]

    def to_latex(self) -> str:
        return self._texts[".tex"]

    def to_csv(self) -> str:
        return self._texts[".csv"]

    def to_json(self) -> str:
        return self._texts[".json"]

    def to_dict(self) -> dict[str, Any]:
        """Everything, with the score of each split."""
        results: dict[str, Any] = json.loads(self.to_json())
        return results

    def to_frame(self) -> "pandas.DataFrame":
        """A row per data set, protocol, method and figure, and one per method that was refused."""
        import pandas

        return pandas.DataFrame(
            {
                "data_set": comparison["data_set"],
                "protocol": comparison["protocol"],
                "method": result["name"],
                **{key: score.get(key) for key in ("metric", "of", "view", "mean", "deviation")},
                "versus_raw": (versus := score.get("versus_raw") or {}).get("mean"),
                **{key: versus.get(key) for key in ("noise", "p_value", "exceeds_noise")},
                "error": result["error"],
                "versus_constant": (score.get("versus_constant") or {}).get("mean"),
                "verdict": score.get("verdict"),
            }
            for comparison in self.to_dict()["comparisons"]
            for result in comparison["results"]
            for score in result["scores"] or [{}]
        )

    def to_html(self) -> str:
        """The page that ``python -m viewfold.report`` makes."""
        from .report import render

        return render(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .md, .tex, .csv, .json or .html file."""
        extension = Path(path).suffix.lower()
        if extension != ".html" and extension not in self._texts:
            raise ValueError(f"{path} must end in .md, .tex, .csv, .json or .html")
        _core.write_text(path, self.to_html() if extension == ".html" else self._texts[extension])

    __repr__ = _repr_markdown_ = to_markdown


def evaluate(
    data: Dataset | ViewsLike | Mapping[str, Dataset],
    methods: Any,
    *,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    covariates: CovariatesLike | None = None,
    splits: Any = None,
    train_per_class: int | Sequence[int] = (),
    train_fraction: float | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    unlabelled: bool = False,
    metrics: Metric | Sequence[Metric] = (),
    knn: int | None = None,
    recall_at: int | Sequence[int] = 1,
    settings: Mapping[str, Any] | None = None,
    tune: bool = False,
    curves: bool = False,
    dimensions: Sequence[int] = (),
    best_on_test: bool = False,
    sample_rows: int = 0,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Evaluation:
    """Scores methods on the same splits, beside raw concatenation, which learns nothing.

    Parameters
    ----------
    data : Dataset, views, or a list or dict of data sets
        A data set is a ``Dataset`` or a pair (views, labels).
    methods : list, or dict by row name
        Names of methods or clusterers, "auto", or estimators.
        Your own estimator is copied for each split, and gets
        ``fit(list_of_views, labels)`` and ``transform``, which returns the fused embedding or one
        per view. One from scikit-learn gets the views side by side.
    y, groups : array, optional
        Replace those of the data set. A group is never on both sides of a split.
    sample_weight : array, optional
        How much each row counts in training a head. Test rows all count the same.
    covariates : table, optional
        Regressed out inside each training set, for Viewfold's own methods.
    splits : optional
        A scikit-learn splitter, (train rows, test rows) pairs, or a matrix as ``Dataset.splits``.
    train_per_class, train_fraction, folds : optional
        At most one. With none: `splits`, or else the data set's own splits, or else five folds.
    repeats : int, optional
        By default five draws, or one round of folds.
    unlabelled : bool
        Offers each split's spare rows without their labels. With `train_per_class` or
        `train_fraction`, half of the rows that do not train are spare, and the others test.
    metrics : str or list of str
        By default recall, with accuracy for classes or mae for measurements.
    knn : int, optional
        Predicts by a vote of this many training rows, as the papers do, not by each model's head.
    recall_at : int or list of int
        The ranks at which recall is counted.
    settings : dict
        Options for every method that has them, raw included.
    tune : bool
        Tunes each method inside each training set.
    curves, dimensions : bool, list of int
        Also scores the leading columns of each embedding, optionally at these widths.
    best_on_test : bool
        Reports the best point of that curve, as many papers do. It is biased upwards.
    sample_rows : int
        Test rows to keep in two dimensions, for the HTML report.
    random_state, n_jobs, verbose
        As for the estimators.
    """
    options = _core.EvaluateOptions()
    options.train_per_class = np.atleast_1d(train_per_class).tolist()
    options.train_fraction, options.folds, options.repeats = train_fraction, folds, repeats
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        options.add_metric(metric)
    options.knn, options.recall_at = knn, np.atleast_1d(recall_at).tolist()
    options.curves, options.dimensions = curves or len(dimensions) > 0, list(dimensions)
    options.best_on_test, options.sample_rows = best_on_test, sample_rows
    options.seed, options.unlabelled = seed_from(random_state), unlabelled

    drawn = options.train_per_class or (train_fraction, folds, repeats) != (None, None, None)
    if drawn and splits is not None:
        raise ValueError("splits cannot go with train_per_class, train_fraction, folds or repeats")
    sets = [with_rows(each, y, groups, sample_weight, covariates) for each in _data_sets(data)]
    options.settings, options.tune = to_settings(settings or {}, _view_names(sets)), tune
    for each in sets:
        each.splits = None if drawn else each.splits if splits is None else splits
    if isinstance(methods, str):
        methods = methods.split(",")
    if not isinstance(methods, (list, tuple, Mapping)):
        methods = [methods]
    named = methods.items() if isinstance(methods, Mapping) else (("", each) for each in methods)
    candidates = [_candidate(name, each, sets) for name, each in named]
    run = run_with(n_jobs, verbose)
    found = Evaluation(_core.evaluate(list(map(to_native, sets)), candidates, options, run))
    warn_of([*{line: 0 for each in found.to_dict()["comparisons"] for line in each["warnings"]}])
    return found


def _is_data_set(data: object) -> bool:
    if isinstance(data, tuple) and len(data) == 2 and not isinstance(data[1], (tuple, Dataset)):
        return axis_count(data[1]) <= 1
    return isinstance(data, Dataset)


def _data_sets(data: Any, name: str = "") -> list[Dataset]:
    if isinstance(data, Dataset):
        return [replace(data, name=name or data.name)]
    if _is_data_set(data):
        return [Dataset(data[0], data[1], name=name or "data")]
    several = isinstance(data, Mapping) and any(
        _is_data_set(each) or isinstance(each, Views) for each in data.values()
    )
    if several:
        return [each for key, value in data.items() for each in _data_sets(value, str(key))]
    if isinstance(data, (list, tuple)) and data and all(map(_is_data_set, data)):
        sets = [each for value in data for each in _data_sets(value)]
        for at, each in enumerate(sets):
            each.name = f"data{at + 1}" if each.name == "data" else each.name
        return sets
    return [Dataset(as_views(data), name=name or "data")]


def _view_names(sets: list[Dataset]) -> list[str] | None:
    names = [each.views.names for each in sets]
    return names[0] if names and names.count(names[0]) == len(names) else None


def _chooses_other_views(spec: Any, views: Views) -> bool:
    """Whether an estimator's ``views=`` would split the data, or name other matrices of it."""
    by_name = isinstance(spec, (list, tuple)) and all(isinstance(own, str) for own in spec)
    return spec is not None and (len(views.arrays) == 1 or (by_name and [*spec] != views.names))


def _candidate(name: str, method: Any, sets: list[Dataset]) -> _core.Candidate:
    if isinstance(method, str):
        return _core.Candidate(method, {}, name)
    if isinstance(method, Estimator) and type(method) in (Auto, *CLASSES.values()):
        if any(_chooses_other_views(method.views, each.views) for each in sets):
            raise ValueError(
                "every method is compared on the same views, so split the data first: "
                f"evaluate(Views.split(X, {method.views!r}), ...)"
            )
        if isinstance(method, Auto):
            if method.metric is not None or method.knn is not None:
                raise ValueError(
                    "give evaluate itself the metrics and knn, and Auto will aim at them"
                )
            return _core.Candidate("auto", method._settings(_view_names(sets)), name)
        given = _core.resolve_settings(method._info.name, method._settings(_view_names(sets)))
        moved = {o.name: given[o.name] for o in method._info.options if given[o.name] != o.default}
        return _core.Candidate(method._info.name, moved, name)
    if isinstance(method, Clusterer):
        given = method._settings(_view_names(sets))
        moved = {o.name: given[o.name] for o in method._info.options if given[o.name] != o.default}
        return _core.Candidate(method._info.name, moved, name)
    if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "transform")):
        raise TypeError(
            f"{method!r} is neither a method's name nor an object with fit and transform"
        )
    if any(each.covariates is not None for each in sets):
        raise ValueError(
            f"{type(method).__name__} would see the views with the covariates' effects, and the "
            "other methods without them; compare it in a call that has no covariates"
        )

    def embed(at: int, train: NDArray[np.int64], test: NDArray[np.int64]) -> tuple[Any, Any]:
        data, own = sets[at], clone(method, safe=False)
        inputs = [_input_for(own, data.views[rows]) for rows in (train, test)]
        own.fit(inputs[0], None if data.labels is None else data.labels[train])
        return _embedding(own, inputs[0]), _embedding(own, inputs[1])

    candidate = _core.Candidate("", {}, name or type(method).__name__)
    candidate.set_embed(embed)
    return candidate


def _input_for(estimator: Any, views: Views) -> Any:
    while isinstance(estimator, Pipeline):
        estimator = estimator[0]
    if not type(estimator).__module__.startswith("sklearn."):
        return views.arrays
    if any(map(sparse.issparse, views)):
        return sparse.hstack([sparse.csr_array(view) for view in views], format="csr")
    return np.asarray(views)


def _embedding(estimator: Any, X: Any) -> tuple[list[NDArray[Any]], NDArray[Any]]:
    def checked(matrix: Any) -> NDArray[Any]:
        array = np.ascontiguousarray(matrix.toarray() if sparse.issparse(matrix) else matrix, float)
        if array.ndim != 2:
            raise ValueError(f"{type(estimator).__name__} returned shape {array.shape}, not 2-D")
        return array

    result = estimator.transform(X)
    if isinstance(result, (list, tuple)) or getattr(result, "ndim", 2) == 3:
        return [checked(view) for view in result], np.empty((0, 0))
    views = estimator.transform_views(X) if hasattr(estimator, "transform_views") else []
    return [checked(view) for view in views], checked(result)
