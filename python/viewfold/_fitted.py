"""What a fitted estimator shows of its model."""

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError

from . import _core
from ._arrays import Floats
from ._run import warn_of

if TYPE_CHECKING:
    import pandas


class FittedModel:
    _model: _core.Model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    @property
    def _fitted(self) -> _core.Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit") from None

    @property
    def view_names_(self) -> list[str]:
        """The views' names; view1, view2, ... where none were given."""
        return [view.name for view in self._fitted.views]

    @property
    def feature_names_(self) -> list[list[str]]:
        """Per view, the columns' names; x0, x1, ... where none were given."""
        return [
            view.feature_names
            or [f"x{column}" for column in view.source_columns or range(view.feature_count)]
            for view in self._fitted.views
        ]

    @property
    def means_(self) -> list[Floats]:
        """Per view, each column's training mean, after any ``preprocess``."""
        return [view.preprocessor.mean for view in self._fitted.views]

    @property
    def scales_(self) -> list[Floats]:
        """Per view, the factor for each centred column; 0 for one that was constant."""
        return [view.preprocessor.scale for view in self._fitted.views]

    @property
    def weights_(self) -> list[Floats]:
        """Per view, the projection of ``(X - mean) * scale``; or that of a kernel's features."""
        return [view.weights for view in self._fitted.views]

    @property
    def loadings_(self) -> list[Floats]:
        """Per view, the training correlation of each column with each component."""
        return [view.loadings for view in self._fitted.views]

    @property
    def correlations_(self) -> Floats:
        """Per component, the correlation of the training scores, averaged over pairs of views."""
        return self._fitted.summary.correlations

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Views x components: the share of a view's variance that each adds to the earlier ones."""
        return _core.explained_variance_ratio(self._fitted)

    @property
    def n_components_(self) -> int:
        """The width of each view's embedding; for Raw, of the widest."""
        return max(view.component_count for view in self._fitted.views)

    @property
    def n_samples_seen_(self) -> int:
        """The number of training rows."""
        return self._fitted.summary.n_samples

    @property
    def missing_(self) -> dict[str, dict[str, int]]:
        """By view, the training rows that lacked it, the other missing cells and the empty columns."""
        lacking = self._fitted.summary.missing
        return {
            name: {
                key: getattr(lacking[at], key) if lacking else 0
                for key in ("rows", "cells", "columns")
            }
            for at, name in enumerate(self.view_names_)
        }

    @property
    def covariates_(self) -> list[str]:
        """The names of those that were regressed out, which new rows need too."""
        return self._fitted.views[0].preprocessor.covariates

    @property
    def shrinkage_(self) -> list[float]:
        """Per view, the shrinkage that was used; empty where the method has none."""
        return self._fitted.summary.shrinkage

    @property
    def view_weights_(self) -> dict[str, float]:
        """By name, each view's share of the kernel; empty where the method learns none."""
        return dict(zip(self.view_names_, self._fitted.summary.view_weights.tolist(), strict=False))

    @property
    def chosen_(self) -> dict[str, Any]:
        """What the method made of options that were left to it, such as the kernel."""
        return self._fitted.summary.chosen

    @property
    def loss_history_(self) -> Floats:
        """The loss at the start and after each step; empty for a closed form."""
        return np.array(self._fitted.summary.loss_history)

    @property
    def n_iter_(self) -> int:
        """The solver's steps; 1 for a closed form."""
        losses = len(self._fitted.summary.loss_history)
        return losses - 1 if losses else 1

    @property
    def stop_reason_(self) -> str:
        """Why the solver stopped."""
        return self._fitted.summary.message

    def get_loadings(self, view: int | str = 0) -> "pandas.DataFrame":
        """One view's ``loadings_``, indexed by the columns' names."""
        import pandas

        at = self._position_of(view)
        loadings = self._loadings_of(at)
        columns = self._component_names(loadings.shape[1])
        return pandas.DataFrame(loadings, self.feature_names_[at], columns, copy=True)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of the columns that ``transform`` returns for all views."""
        names = self._output_names([True] * len(self._fitted.views))
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            if not np.array_equal(getattr(self, "feature_names_in_", given), given):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(given) != (width := vars(self)["n_features_in_"]):
                raise ValueError(
                    "input_features should have length equal to number of features "
                    f"({width}), got {len(given)}"
                )
        return np.array(names, dtype=object)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the file that ``load_model``, the ``viewfold`` program and C++ all read.

        It holds no training rows unless they were asked for, and then a warning says so.
        """
        self._fitted.save(path)
        warn_of(self._fitted.disclosures(), stacklevel=3)

    def _position_of(self, view: int | str) -> int:
        names = self.view_names_
        if view in names:
            return names.index(str(view))
        if isinstance(view, str) or not -len(names) <= view < len(names):
            raise ValueError(f"there is no view {view!r}; the model has {', '.join(names)}")
        return view % len(names)

    def _loadings_of(self, position: int) -> Floats:
        loadings = self.loadings_[position]
        if loadings.size == 0:
            raise ValueError(
                f"this {type(self).__name__} has no loadings: Raw and older files lack them"
            )
        return loadings

    def _component_names(self, count: int) -> list[str]:
        return [f"{self._fitted.method}{component}" for component in range(count)]

    def _output_names(self, present: list[bool]) -> list[str]:
        if not self._fitted.concatenates:
            return self._component_names(self.n_components_)
        return [
            f"{view.name}__{name}"
            for view, columns, given in zip(
                self._fitted.views, self.feature_names_, present, strict=True
            )
            if given
            for name in (
                self._component_names(view.component_count) if view.weights.size else columns
            )
        ]
