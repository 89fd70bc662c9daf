"""A tuning grid spread over the workers."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import dask
from sklearn.base import clone

from .._dataset import Dataset
from .._estimator import Estimator
from .._evaluate import evaluate
from .._run import parameter_name, seed_from
from .._views import Views
from ._chunks import ArraysLike, Chunked, as_array

Trial = dict[str, Any]


def tune(
    estimator: Estimator,
    views: ArraysLike,
    y: Any = None,
    *,
    grid: Mapping[str, Iterable[Any]],
    metric: Literal["accuracy", "mae", "recall"] | None = None,
    folds: int = 5,
    knn: int = 1,
    tasks: int = 64,
) -> Estimator:
    """Cross-validates every point of `grid`, and returns a copy of `estimator` fitted at the best.

    Any method will do, but the rows must fit on one worker. The grid is cut into at most `tasks`
    runs of neighbouring points, which share their factorisations. All use the same folds, drawn by
    the estimator's ``random_state``. ``search_["trials"]`` holds each point's settings and score.
    """
    metric = metric or ("recall" if y is None else "accuracy")
    names = [parameter_name(name) for name in grid]
    points = [dict(zip(names, values, strict=True)) for values in itertools.product(*grid.values())]
    if not points or tasks < 1:
        raise ValueError(
            "every option in grid needs at least one value, and tasks must be 1 or more"
        )
    base = clone(estimator).set_params(
        n_jobs=estimator.n_jobs or 1, random_state=seed_from(estimator.random_state)
    )
    clone(base).set_params(**points[0])  # refuses an unknown name before any work
    chunked = Chunked.of(views)
    data = dask.delayed(_gathered)(
        chunked.arrays, chunked.names, None if y is None else as_array(y)
    )
    base, size = dask.delayed(base, traverse=False), math.ceil(len(points) / tasks)
    runs = [
        dask.delayed(_score)(base, data, points[first : first + size], metric, folds, knn)
        for first in range(0, len(points), size)
    ]
    best: Estimator = dask.delayed(_fit_best)(base, data, runs, metric).compute()
    best.n_jobs = estimator.n_jobs
    return best


def _gathered(arrays: list[Any], names: list[str], y: Any) -> Dataset:
    return Dataset(Views(arrays, names), y)


def _score(
    base: Estimator, data: Dataset, points: list[Trial], metric: Any, folds: int, knn: int
) -> list[Trial]:
    candidates = {f"point {at}": clone(base).set_params(**point) for at, point in enumerate(points)}
    found = evaluate(
        data,
        candidates,
        metrics=metric,
        folds=folds,
        knn=knn,
        random_state=base.random_state,
        n_jobs=base.n_jobs,
    )
    results = {result["name"]: result for result in found.to_dict()["comparisons"][0]["results"]}
    wanted = "mean" if metric == "recall" else "fused"
    return [
        {
            "settings": point,
            "mean": next((s["mean"] for s in results[name]["scores"] if s["of"] == wanted), None),
            "error": results[name]["error"],
        }
        for name, point in zip(candidates, points, strict=True)
    ]


def _fit_best(base: Estimator, data: Dataset, runs: list[list[Trial]], metric: str) -> Estimator:
    trials = [trial for run in runs for trial in run]
    scored = [trial for trial in trials if trial["mean"] is not None]
    if not scored:
        raise ValueError(f"no point of the grid could be scored: {trials[0]['error'] or metric}")
    chosen = (min if metric == "mae" else max)(scored, key=lambda trial: trial["mean"])
    best: Estimator = clone(base).set_params(**chosen["settings"]).fit(data.views, data.labels)
    best.search_ = {"metric": metric, "trials": trials, "chosen": trials.index(chosen)}
    return best
