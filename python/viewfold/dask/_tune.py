"""A tuning grid spread over the workers. They only score it; the library makes the choice."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import dask
from sklearn.base import clone

from .. import _core, _labels
from .._data import Dataset, to_native, with_rows
from .._estimator import Estimator
from .._run import parameter_name, run_with, seed_from, tune_options
from .._views import Views
from ._chunks import ArraysLike, Chunked, as_column


def tune(
    estimator: Estimator,
    views: ArraysLike,
    y: Any = None,
    *,
    grid: Mapping[str, Iterable[Any]],
    groups: Any = None,
    metric: str | None = None,
    folds: int = 5,
    repeats: int | None = None,
    knn: int | None = None,
    recall_at: int = 1,
    tasks: int = 64,
) -> Estimator:
    """A copy of `estimator`, with the choice and the ``search_`` that ``viewfold.tune`` gives.

    Any method will do, but the rows must fit on one worker. The grid is cut into at most `tasks`
    runs of neighbouring points, which share their factorisations. The estimator's other options
    are held fixed, and its ``random_state`` draws the folds.
    """
    grid = {"seed" if name == "random_state" else name: list(own) for name, own in grid.items()}
    if not all(grid.values()) or tasks < 1:
        raise ValueError(
            "every option in grid needs at least one value, and tasks must be 1 or more"
        )
    chunked, method, seed = Chunked.of(views), estimator._info, seed_from(estimator.random_state)
    base = clone(estimator).set_params(random_state=seed)
    given = _core.resolve_settings(method.name, base._settings(chunked.names))
    fixed = {
        option.name: given[option.name]
        for option in method.options
        if option.name not in grid and given[option.name] != option.default
    }
    job = _Job(base, fixed, (metric, grid, folds, repeats, knn, recall_at, seed, chunked.names))
    axes = tune_options(*job.options).grid
    points = [
        _core.resolve_settings(method.name, fixed | dict(zip(axes, values, strict=True)))
        for values in itertools.product(*axes.values())
    ]
    data = dask.delayed(_gathered)(chunked.arrays, chunked.names, as_column(y), as_column(groups))
    shared, size = dask.delayed(job, traverse=False), math.ceil(len(points) / tasks)
    runs = [
        dask.delayed(_Job.score)(shared, data, points[first : first + size])
        for first in range(0, len(points), size)
    ]
    best: Estimator = dask.delayed(_Job.choose)(shared, data, runs).compute()
    return best


def _gathered(arrays: list[Any], names: list[str], y: Any, groups: Any) -> Dataset:
    return with_rows(Dataset(Views(arrays, names)), y, groups)


@dataclass
class _Job:
    estimator: Estimator
    fixed: dict[str, Any]
    options: tuple[Any, ...]
    """The arguments of tune_options, whose result cannot be pickled."""

    def score(self, data: Dataset, points: list[dict[str, Any]]) -> dict[str, Any]:
        method, run = self.estimator._info.name, run_with(self.estimator.n_jobs or 1)
        return _core.score_trials(to_native(data), method, points, tune_options(*self.options), run)

    def choose(self, data: Dataset, runs: list[dict[str, Any]]) -> Estimator:
        method, run = self.estimator._info.name, run_with(self.estimator.n_jobs or 1)
        options = tune_options(*self.options)
        options.scored = {trial: rows for scores in runs for trial, rows in scores.items()}
        model, search = _core.tune(to_native(data), method, self.fixed, options, run)
        best: Estimator = clone(self.estimator)
        best.set_params(**{parameter_name(name): model.settings[name] for name in options.grid})
        best.set_params(head=model.settings["head"])
        best._adopt(model, None if data.labels is None else _labels.distinct(data.labels)[0])
        best.search_ = json.loads(search)
        return best
