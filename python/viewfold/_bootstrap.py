"""How much a linear model owes to the rows that it happened to get."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn import clone

from . import _core
from ._arrays import Floats
from ._covariates import CovariatesLike
from ._data import Dataset
from ._estimator import Estimator
from ._run import Seed, run_with, seed_from
from ._tabular import Table, stacked, to_csv
from ._views import ViewsLike

if TYPE_CHECKING:
    import pandas


class Intervals(NamedTuple):
    estimate: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """What ``bootstrap`` found. The lists have an entry per view, of features x components.

    Attributes
    ----------
    weights, loadings : list of (estimate, lower, upper)
        The ends are NaN for a component that fewer than half of the resamples have.
    selection_frequency : list of arrays
        The share of the resamples that give each feature a weight in each component.
    any_selection_frequency : list of arrays
        The same per feature, in any component.
    correlations : (estimate, lower, upper)
        Per component, of the views' scores on the rows that each resample left out. Empty for
        a single view or GFA.
    n_resamples : int
        Those that could be fitted.
    level : float
    view_names, feature_names : lists
    """

    weights: list[Intervals]
    loadings: list[Intervals]
    selection_frequency: list[Floats]
    any_selection_frequency: list[Floats]
    correlations: Intervals
    n_resamples: int
    level: float
    view_names: list[str]
    feature_names: list[list[str]]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each view, component and feature. Components count from 1."""
        import pandas

        return pandas.DataFrame(self._table())

    def save(self, path: str | PathLike[str]) -> None:
        """Writes that table as CSV."""
        _core.write_text(path, to_csv(self._table()))

    def __repr__(self) -> str:
        shown = [
            f"{r:.2f} ({low:.2f} to {high:.2f})"
            for r, low, high in zip(*self.correlations, strict=True)
        ]
        return (
            f"<Bootstrap of {self.n_resamples} resamples, {100 * self.level:g}% intervals; "
            f"correlations on left-out rows: {', '.join(shown[:3]) or 'none'}>"
        )

    def _table(self) -> Table:
        return stacked(
            [
                {"view": view, "component": k + 1, "feature": self.feature_names[m]}
                | {
                    kind + end: values[:, k]
                    for kind, own in (("weight", self.weights[m]), ("loading", self.loadings[m]))
                    for end, values in zip(("", "_lower", "_upper"), own, strict=True)
                }
                | {"frequency": self.selection_frequency[m][:, k]}
                for m, view in enumerate(self.view_names)
                for k in range(self.selection_frequency[m].shape[1])
            ]
        )


def bootstrap(
    model: Estimator,
    X: Dataset | ViewsLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    covariates: CovariatesLike | None = None,
    n_resamples: int = 1000,
    level: float = 0.95,
    n_components: int | None = None,
    max_seconds: float | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bootstrap:
    """Intervals on a linear model's weights, loadings and correlations, and its features' stability.

    The method is fitted again, with the same options, on rows drawn with replacement. Each fit's
    components are put in the order and the sign of the model's.

    Parameters
    ----------
    model : estimator
        One that is not fitted is first fitted on `X`, as a copy.
    X : views or Dataset
        The training data, with every column.
    y, groups, sample_weight, covariates : array, optional
        As for ``fit``. Groups are drawn whole.
    n_resamples : int
    level : float
        Of the intervals.
    n_components : int, optional
        Follows only this many leading components.
    max_seconds : float, optional
        Raises ValueError after one fit if the resamples would take longer.
    random_state, n_jobs, verbose
        As for the estimators.
    """
    if not model.__sklearn_is_fitted__():
        model = clone(model).fit(
            X, y, groups=groups, sample_weight=sample_weight, covariates=covariates
        )
    given = X if isinstance(X, Dataset) else Dataset(model._new_views(X))
    _, data, _ = model._training_data(given, y, groups, sample_weight, covariates)
    seed, run = seed_from(random_state), run_with(n_jobs, verbose)
    found = _core.bootstrap(
        model._fitted, data, n_resamples, level, n_components, seed, max_seconds, run
    )

    def copied(own: _core.Intervals) -> Intervals:
        return Intervals(np.array(own.estimate), np.array(own.lower), np.array(own.upper))

    return Bootstrap(
        [copied(view.weights) for view in found.views],
        [copied(view.loadings) for view in found.views],
        [np.array(view.frequency) for view in found.views],
        [np.array(view.any_frequency) for view in found.views],
        Intervals(*map(np.ravel, copied(found.correlations))),
        found.resamples,
        level,
        model.view_names_,
        model.feature_names_,
    )
