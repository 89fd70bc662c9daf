"""The methods that keep a few columns of each view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import is_frame
from ._methods import _Reducing
from ._registry import method
from ._views import Views, ViewsLike

Counts: TypeAlias = int | Sequence[int]
"""Of one view: for every component, or for each."""


@dataclass(kw_only=True, eq=False, repr=False)
class _Sparse(_Reducing):
    n_features: Counts | Sequence[Counts] | Mapping[str, Counts] = 20
    max_iter: int = 1000
    tol: float = 1e-7

    @property
    def selected_features_(self) -> list[list[list[str]]]:
        """Per view and component, the names of the columns kept, from the largest weight down."""
        return [
            [[names[column] for column in kept] for kept in _core.selected_features(view)]
            for view, names in zip(self._fitted.views, self.feature_names_, strict=True)
        ]

    def get_support(self, view: int | str = 0) -> NDArray[np.bool_]:
        """For each column of a view, whether any component keeps it."""
        return np.asarray(self.weights_[self._position_of(view)].any(axis=1))

    def _new_views(self, X: ViewsLike) -> Views:
        """One table may hold the selected columns of all the views, and no others."""
        if is_frame(X) and self.__sklearn_is_fitted__():
            frame: Any = X
            fitted, given = self._layout.feature_names, set(frame.columns)
            names = {name for own in fitted for name in own}
            if len(names) == sum(self._layout.widths) and names & given and not names <= given:
                held = [[name for name in own if name in given] for own in fitted]
                return Views.split(X, [part or own for part, own in zip(held, fitted, strict=True)])
        return super()._new_views(X)


@method("scca")
class SparseCCA(_Sparse):
    design: ArrayLike = 1


@method("sda")
class SparseDA(_Sparse):
    design: ArrayLike = 0.1
