"""Threads, progress and option values, as the library takes them."""

import os
import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from . import _core, _labels

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Metric: TypeAlias = Literal[
    "accuracy",
    "balanced_accuracy",
    "auc",
    "log_loss",
    "mae",
    "r2",
    "recall",
    "correlation",
    "clustering",
    "time",
]
TABLE_OPTIONS = ("n_features", "design")


def thread_count(n_jobs: int | None) -> int:
    """The threads for one call; 0 leaves it to the library, which takes every core."""
    if n_jobs is not None:
        if not isinstance(n_jobs, (int, np.integer)) or n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
        if n_jobs > 0:
            return int(min(n_jobs, 2**16))
    # joblib tells each worker process its share of the cores in this variable.
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    threads = int(share) if share.isdecimal() else 0
    if not threads and joblib.parallel.get_active_backend()[0].nesting_level:
        threads = 1
    if n_jobs is None:
        return threads
    return int(max(1, (threads or joblib.cpu_count()) + 1 + n_jobs))


class _Progress:
    """Prints a line when the stage changes, and otherwise one a second."""

    def __init__(self) -> None:
        self._start = self._last = time.monotonic()
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage or now - self._last >= 1:
            self._stage, self._last = stage, now
            count = f"{done}/{total}" if total else done
            print(f"[viewfold] {stage} {count}, {now - self._start:.1f} s", file=sys.stderr)


def run_with(n_jobs: int | None, verbose: int = 0) -> _core.Run:
    return _core.Run(thread_count(n_jobs), _Progress() if verbose else None)


class MissingDataWarning(UserWarning):
    """A fit went on with missing values, or a row had no value at all."""


def warn_of_missing(model: _core.Model) -> None:
    summary = model.summary
    lacking = [
        f"{view.name}: {own.describe(summary.n_samples, view.feature_count)}"
        for view, own in zip(model.views, summary.missing, strict=False)
        if own.rows or own.cells
    ]
    if lacking:
        warnings.warn(
            f"fitted with missing values; {'; '.join(lacking)}", MissingDataWarning, stacklevel=4
        )


def warn_of(problems: list[str], stacklevel: int = 4) -> None:
    for problem in problems:
        warnings.warn(problem, UserWarning, stacklevel=stacklevel)


def warn_unless_converged(model: _core.Model) -> None:
    if problem := model.summary.convergence_warning():
        warnings.warn(problem, ConvergenceWarning, stacklevel=3)


def seed_from(random_state: Seed) -> Any:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    return random_state


def _by_view(option: str, given: Any, view_names: list[str] | None) -> list[Any]:
    """A dict or Series as a value per view, in their order; the default for a view left out."""
    if view_names is None:
        raise ValueError(f"{option} is given by view, so every data set needs the same views")
    names = [name or f"view{at + 1}" for at, name in enumerate(view_names)]
    values: dict[str, Any] = {}
    for key, value in given.items():
        counted = str(key) not in names and key in range(len(names))
        name = names[int(key)] if counted else str(key)
        if name not in names or name in values:
            problem = "twice" if name in values else f"but the views are {', '.join(names)}"
            raise ValueError(f"{option} is given for view {key!r}, {problem}")
        values[name] = value
    if missing := [name for name in names if name not in values]:
        declared = (own for info in _core.methods() for own in info.options if own.name == option)
        default = next((own.default for own in declared), None)
        if default is None and not all(isinstance(value, str) for value in values.values()):
            raise ValueError(f"{option} lacks view {missing[0]!r}; give a number for every view")
        values |= dict.fromkeys(missing, "auto" if default is None else default)
    return [values[name] for name in names]


def _class_weight(weights: Any) -> str:
    """As on the command line."""
    if weights is not None and not hasattr(weights, "items"):
        raise TypeError(f"class_weight must be None, 'balanced' or a dict, not {weights!r}")
    pairs = [] if weights is None else weights.items()
    return (
        ",".join(f"{_labels.name_of(label)}={float(value)!r}" for label, value in pairs) or "none"
    )


def _table_text(name: str, value: Any, view_names: list[str] | None) -> str:
    """A number, or a row of numbers per view, as on the command line."""
    if hasattr(value, "columns") and view_names is not None:  # a design with named rows
        value = {view: _by_view(name, row, view_names) for view, row in value.items()}
    if hasattr(value, "items"):
        value = _by_view(name, value, view_names)
    rows = value if np.iterable(value) else [value]
    return ",".join(":".join(map(str, np.ravel(row).tolist())) for row in rows)


def table_value(text: str) -> Any:
    """The number or the lists that such a text stands for."""

    def number(word: str) -> float:
        return int(float(word)) if float(word).is_integer() else float(word)

    rows = [[*map(number, row.split(":"))] for row in text.split(",")]
    if all(len(row) == 1 for row in rows):
        return rows[0][0] if len(rows) == 1 else [row[0] for row in rows]
    return rows


def option_value(name: str, value: Any, view_names: list[str] | None) -> Any:
    """`view_names` is None where the data sets differ in their views."""
    if name == "class_weight" and not isinstance(value, str):
        return _class_weight(value)
    if name in TABLE_OPTIONS and not isinstance(value, str):
        return _table_text(name, value, view_names)
    if hasattr(value, "items"):
        value = _by_view(name, value, view_names)
    if value is None or isinstance(value, str):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "U" and array.ndim == 1:
        return ",".join(array)  # as on the command line
    if array.dtype.kind not in "biuf" or array.ndim > 1:
        raise TypeError(f"{name} must be a number, text, one per view, or None, not {value!r}")
    return (array.astype(float) if array.ndim else array).tolist()


def to_settings(parameters: Mapping[str, Any], view_names: list[str] | None) -> dict[str, Any]:
    """Estimator parameters as the library's options."""
    settings = dict(parameters)
    if "random_state" in settings:
        settings["seed"] = seed_from(settings.pop("random_state"))
    return {name: option_value(name, value, view_names) for name, value in settings.items()}


def parameter_name(option: str) -> str:
    return "random_state" if option == "seed" else option


def tune_options(
    metric: str | None,
    grid: Mapping[str, Iterable[Any]] | None,
    folds: int,
    repeats: int | None,
    knn: int | None,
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


def settings_of(
    estimator: object, info: _core.MethodInfo, view_names: list[str] | None
) -> dict[str, Any]:
    """Each of the method's options, from the estimator's parameter for it."""
    names = [parameter_name(option.name) for option in info.options]
    return to_settings({name: getattr(estimator, name) for name in names}, view_names)
