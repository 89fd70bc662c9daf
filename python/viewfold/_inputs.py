"""How an estimator turns what it is given into views. The library matches them to the model's."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _labels
from ._arrays import as_matrix, column_names, is_frame
from ._covariates import CovariatesLike
from ._data import Dataset, with_rows
from ._objects import from_arrow, holds_views, is_arrow, views_in
from ._views import Views, ViewsLike, ViewSpec, as_views, is_one_matrix, names_in


def given_data(
    X: Dataset | ViewsLike,
    spec: ViewSpec | None,
    y: ArrayLike | None,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
    covariates: CovariatesLike | None = None,
) -> Dataset:
    """All the rows of `X`, whatever splits it has."""
    data = replace(X, splits=None) if isinstance(X, Dataset) else Dataset(as_views(X, spec))
    return with_rows(data, y, groups, sample_weight, covariates)


def training_views(method: _core.MethodInfo, X: ViewsLike, spec: ViewSpec | None) -> Views:
    if is_one_matrix(X) and not is_frame(X) and not is_arrow(X):
        X = as_matrix(X, "X")
        if X.shape[1] == 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
            )
    views = as_views(X, spec)
    if len(views.arrays) == 1 and not method.yardstick:
        raise ValueError(
            f"{method.name} needs at least two views, but one was given; "
            "call fit([X, Y]), or split one matrix with views=[its widths]"
        )
    return views


def training_labels(
    method: _core.MethodInfo, y: ArrayLike | None, views: Views
) -> tuple[_core.Labels, NDArray[Any] | None]:
    if not method.needs_labels:
        # A pipeline hands every step its targets, even several columns of them.
        shape: tuple[int, ...] = getattr(y, "shape", ())
        return _labels.encode(None if len(shape) == 2 and shape[1] > 1 else y, views)
    if y is None:
        raise ValueError(
            f"{method.name} needs labels: it requires y to be passed, but the target y is "
            "None; give a class for each row, or use a method that needs none"
        )
    return _labels.encode(y, views)


@dataclass(frozen=True)
class Layout:
    """The columns of a fit, by which one matrix of new rows is cut into views."""

    widths: list[int]
    feature_names: list[list[str]]
    source_columns: list[list[int]]
    spec: ViewSpec | None
    """``views=`` without its names, if the fit split one matrix. A model file does not keep it."""
    width: int
    """Of that matrix, of which ``views=`` may leave columns out."""
    columns: list[str]
    """Its columns' names, if it was a DataFrame."""
    view_names: Sequence[str] = ()

    @classmethod
    def of(
        cls, X: Any, spec: ViewSpec | None, views: Sequence[_core.View | _core.ViewModel]
    ) -> Self:
        widths = [view.feature_count for view in views]
        width, one_matrix = sum(widths), is_one_matrix(X)
        if one_matrix:
            width = (X if hasattr(X, "shape") else np.asarray(X)).shape[1]
        # Names from views= are no word on the new data, and would vouch for swapped halves of it.
        spec = list(spec.values()) if isinstance(spec, Mapping) else spec
        return cls(
            widths,
            [view.feature_names for view in views],
            [view.source_columns for view in views],
            copy.deepcopy(spec) if one_matrix or holds_views(X) else None,
            width,
            column_names(X) if one_matrix else [],
            [view.name for view in views],
        )

    def views_of(self, X: Any, owner: str) -> Views:
        if isinstance(X, Dataset):
            return X.views.with_covariates(X.covariates)
        if not is_one_matrix(X):
            if holds_views(X):
                chosen = self.spec if isinstance(self.spec, Sequence) else ()
                named = dict(zip(self.view_names, chosen, strict=False))
                return Views(views_in(X, named or None, self.view_names))
            return X if isinstance(X, Views) else Views(X)
        X = from_arrow(X)
        X = X if is_frame(X) else as_matrix(X, "X")
        spec, width = self.spec, X.shape[1]
        if spec is not None and np.iterable(spec) and all(map(names_in, spec)):
            return Views.split(X, spec)
        if is_frame(X) and column_names(X) != self.columns and self._named_in(X):
            return Views.split(X, self.feature_names)
        if spec is None and all(self.source_columns):
            return Views.split(X, self.source_columns)
        if spec is None and width in self.widths:
            return Views([X])
        if spec is None and all(self.feature_names) and not is_frame(X):
            raise ValueError(
                "the model knows its columns by name, and cannot find them in one array; "
                "give a DataFrame, or a list of views"
            )
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but {owner} is expecting {self.width} features as "
                "input; give it the same columns, or a list of views with None for an absent one"
            )
        return Views.split(X, self.widths if spec is None else spec)

    def _named_in(self, frame: Any) -> bool:
        """Whether every column has a name of its own, and `frame` holds them all."""
        names = {name for own in self.feature_names for name in own}
        return len(names) == sum(self.widths) and names <= set(frame.columns)
