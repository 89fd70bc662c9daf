"""Clusters of rows, found without labels."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._arrays import Floats
from ._covariates import CovariatesLike
from ._data import Dataset, to_native
from ._estimator import Estimator, Step
from ._inputs import training_views
from ._registry import describe_options, estimator_for
from ._run import Seed, run_with, settings_of, warn_of
from ._views import ViewsLike, ViewSpec

_ATTRIBUTES = """\
labels_ : array
    Each training row's cluster. Clusters are numbered from 0 by falling size, and a row without
    any value gets -1.
n_clusters_ : int
stability_ : float or None
    The mean adjusted Rand index between these clusters and those of random halves of the rows.
    None unless the number was suggested, or ``stability`` was set.
objective_ : array
    After each round; empty for ConsensusClustering.
model_ : MultiKernel
    The classifier of ``labels_`` that assigns new rows."""


@dataclass(eq=False, repr=False)
class Clusterer(ClusterMixin, BaseEstimator):
    """The base class of the clusterers. ``X`` is as for the other estimators."""

    _info: ClassVar[_core.MethodInfo]

    n_clusters: int | None = None
    _: KW_ONLY
    stability: bool = False
    max_rows: int = 20000
    preprocess: Step | Sequence[Step] | Mapping[str, Step] = "none"
    random_state: Seed = 0
    views: ViewSpec | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for info in _core.clusterers():
            if (info.class_name, __name__) == (cls.__name__, cls.__module__):
                cls._info = info
                cls.__doc__ = "\n".join([*describe_options(cls, info), _ATTRIBUTES])

    def fit(
        self,
        X: Dataset | ViewsLike,
        y: ArrayLike | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> Self:
        """Finds the clusters, and learns to assign new rows to them. `y` is ignored.

        `covariates` are regressed out of every view, and new rows then need theirs.
        """
        data, settings, found = self._find(X, covariates)
        run = run_with(self.n_jobs, self.verbose)
        model = _core.assignment_model(to_native(data), found, settings, run)
        self.model_: Estimator = estimator_for(model).set_params(
            views=self.views, n_jobs=self.n_jobs, verbose=self.verbose
        )
        self.model_._adopt(model, None, data.views if isinstance(X, Dataset) else X)
        self.labels_ = found.labels().astype(np.int64)
        self.n_clusters_, self.stability_ = found.n_clusters, found.stability
        self.objective_ = np.array(found.objective)
        self.n_features_in_ = self.model_.n_features_in_
        return self

    def predict(
        self, X: ViewsLike, *, covariates: CovariatesLike | None = None
    ) -> NDArray[np.int64]:
        """The cluster of each new row, from the views that it has."""
        check_is_fitted(self)
        return self.model_.predict(X, covariates=covariates)

    def predict_proba(self, X: ViewsLike, *, covariates: CovariatesLike | None = None) -> Floats:
        """The chance of each cluster being the one that the row would have been put in."""
        check_is_fitted(self)
        return self.model_.predict_proba(X, covariates=covariates)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes ``model_``, which holds no rows, for ``load_model`` and ``viewfold predict``."""
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _settings(self, view_names: list[str] | None) -> dict[str, Any]:
        return settings_of(self, self._info, view_names)

    def _find(
        self, X: Dataset | ViewsLike, covariates: CovariatesLike | None
    ) -> tuple[Dataset, dict[str, Any], _core.Clusters]:
        given = X if isinstance(X, Dataset) else Dataset(training_views(self._info, X, self.views))
        data = Dataset(
            given.views, covariates=given.covariates if covariates is None else covariates
        )
        settings = self._settings(data.views.names)
        run = run_with(self.n_jobs, self.verbose)
        found = _core.cluster(to_native(data), self._info.name, settings, run)
        warn_of(found.warnings)
        return data, settings, found


@dataclass(kw_only=True, eq=False, repr=False)
class ConsensusClustering(Clusterer):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class UOMvSC(Clusterer):
    embedding_weight: float = 0.5
    n_neighbors: int = 15


@dataclass(kw_only=True, eq=False, repr=False)
class E2OMVC(Clusterer):
    joined_weight: float = 0.1
    beta: float = 0.1
    anchor_share: float | None = None


CLUSTERERS = {cls._info.name: cls for cls in (ConsensusClustering, UOMvSC, E2OMVC)}


def cluster(
    X: Dataset | ViewsLike,
    n_clusters: int | None = None,
    *,
    method: Literal["cluster", "uomvsc", "e2omvc"] = "cluster",
    covariates: CovariatesLike | None = None,
    **options: Any,
) -> NDArray[np.int64]:
    """Each row's cluster, numbered from 0 by falling size. It reads no labels.

    NaN is a missing value, and a row without any value gets -1. `covariates` are regressed out first.
    Without `n_clusters` a number is suggested, with a warning if its clusters are not stable.
    `options` are the parameters of ``ConsensusClustering``, ``UOMvSC`` or ``E2OMVC``. Those
    estimators also give the stability itself, and assign new rows.
    """
    if method not in CLUSTERERS:
        raise ValueError(f"there is no clusterer {method!r}; choose from {', '.join(CLUSTERERS)}")
    _, _, found = CLUSTERERS[method](n_clusters, **options)._find(X, covariates)
    return found.labels().astype(np.int64)
