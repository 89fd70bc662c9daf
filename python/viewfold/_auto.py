"""The estimator that chooses its method."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from . import _core
from ._covariates import CovariatesLike
from ._data import Dataset
from ._estimator import Estimator, Step
from ._registry import estimator_for
from ._run import Metric, parameter_name, run_with, seed_from, to_settings, tune_options
from ._views import Views, ViewsLike


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(Estimator):
    """Chooses a method and its preprocessing on held-out training rows, and fits it on all of them.

    The options that every method has hold for every candidate where you set them.

    Parameters
    ----------
    preprocess : str, list or dict
        "auto" tries steps for counts. Anything else holds for every candidate.
    metric : str, optional
        By default accuracy for classes, mae for measurements, and recall without labels.
    knn : int, optional
        Chooses for a vote of this many training rows, which the model then holds.
    folds, repeats, recall_at : int
        As for ``tune``, where the aim is a vote or the alignment of the views.
    settings : dict, optional
        Other options, for each candidate that has them.

    Attributes
    ----------
    method_ : str
        The method that it chose.
    best_params_ : dict
        The options that it set.
    best_estimator_ : Estimator
        The same model as an estimator of that method.
    reason_ : str
        Why it chose so.
    search_ : dict
        Every trial. Those scores made the choice, so they flatter it.
    """

    # Like raw, it takes any views and has only the common options.
    _info = _core.method_info("raw")

    preprocess: Literal["auto"] | Step | Sequence[Step] | Mapping[str, Step] = "auto"  # type: ignore[assignment]
    metric: Metric | None = None
    knn: int | None = None
    folds: int = 5
    repeats: int | None = None
    recall_at: int = 1
    settings: Mapping[str, Any] | None = None

    def fit(
        self,
        X: Dataset | ViewsLike,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        covariates: CovariatesLike | None = None,
    ) -> Self:
        """Rows of one group are always held out together."""
        views, data, classes = self._training_data(X, y, groups, sample_weight, covariates)
        fixed = self._settings(views.names)
        seed = seed_from(fixed.pop("seed", 0))
        options = tune_options(
            self.metric, None, self.folds, self.repeats, self.knn, self.recall_at, seed, views.names
        )
        model, search = _core.tune(
            data, "auto", fixed, options, run_with(self.n_jobs, self.verbose)
        )
        given = views if isinstance(X, Dataset) else X
        self._adopt(model, classes, given)
        self.search_ = json.loads(search)
        self.method_, self.reason_ = model.method, self.search_["reason"]
        self.best_params_ = self.search_["trials"][self.search_["chosen"]]["settings"]
        return self

    @available_if(lambda _: False)
    def partial_fit(self, *pieces: Any) -> None:
        """Choosing needs all the rows at once."""

    @property
    def best_estimator_(self) -> Estimator:
        best = estimator_for(self._fitted)
        best.set_params(views=self.views, n_jobs=self.n_jobs)
        for name, value in vars(self).items():
            if name.startswith("_") or name.endswith("_"):
                setattr(best, name, value)
        return best

    def _settings(self, view_names: list[str] | None) -> dict[str, Any]:
        """Only those that the user set, since the search leaves these alone."""
        defaults = {option.name: option.default for option in self._info.options}
        own = {name: getattr(self, name) for name in map(parameter_name, defaults)}
        if own["preprocess"] == "auto":
            del own["preprocess"]
        else:
            defaults["preprocess"] = None
        given = _core.resolve_settings("raw", to_settings(own, view_names))
        moved = {name: given[name] for name in defaults if given[name] != defaults[name]}
        return moved | to_settings(self.settings or {}, view_names)

    def _choice(self, views: Views) -> tuple[str, dict[str, Any]]:
        return self._fitted.method, self._fitted.settings
