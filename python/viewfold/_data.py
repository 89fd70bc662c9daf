"""Views with all that belongs to their rows, and their way into the library."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _labels
from ._covariates import CovariatesLike
from ._features import refuse_non_features
from ._views import Views, as_views


@dataclass(eq=False)
class Dataset:
    """Views with what belongs to their rows. ``load`` returns one for ``fit``, ``tune`` and ``evaluate``.

    Attributes
    ----------
    views : Views
        A list or dict of matrices is converted.
    labels, groups : array or None
        One per row; None or NaN is no label. A group is never on both sides of a split.
    splits : array or None
        A column per split: 1 trains, 2 tests and 0 is left out.
    name : str
    notes : list of str
        What was understood of the files, and what was ignored.
    sample_weight : array or None
        How much each row counts in training the head. A row of weight 0 is left out.
    covariates : table or None
        Regressed out of every view. ``load`` gives a dict of columns: numbers with NaN, or text with
        None, where one is missing.
    """

    views: Views
    labels: Any = None
    groups: Any = None
    splits: Any = None
    name: str = "data"
    notes: list[str] = field(default_factory=list)
    sample_weight: Any = None
    covariates: Any = None

    def __post_init__(self) -> None:
        self.views = as_views(self.views)


def with_rows(
    data: Dataset,
    y: ArrayLike | None,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    covariates: CovariatesLike | None = None,
) -> Dataset:
    """A copy with these labels, groups, weights and covariates, or else its own, in the order of its rows."""

    def aligned(given: Any, own: Any, what: str) -> NDArray[Any] | None:
        values = own if given is None else given
        return None if values is None else _labels.aligned(values, data.views, what)

    return replace(
        data,
        labels=aligned(y, data.labels, "y"),
        groups=aligned(groups, data.groups, "groups"),
        sample_weight=aligned(sample_weight, data.sample_weight, "sample_weight"),
        covariates=data.covariates if covariates is None else covariates,
    )


def to_native(data: Dataset, labels: _core.Labels | None = None) -> _core.Dataset:
    """`labels` are those of `data`, if they have been encoded already."""
    views = data.views.with_covariates(data.covariates)
    labels = labels or _labels.encode(data.labels, views)[0]
    refuse_non_features(views, labels)
    groups, _ = _labels.encode(data.groups, views, "groups")
    # Row numbers say nothing that a message does not, and millions of names would be slow.
    named = views.index is not None and views.index.dtype.kind in "OUT" and len(views) <= 100_000
    names = [*map(str, views.index)] if named else []
    weights = np.array([] if data.sample_weight is None else data.sample_weight, dtype=float)
    return _core.Dataset(
        data.name,
        views._native(),
        labels,
        groups,
        _splits(data),
        names,
        weights,
        views._native_covariates(),
    )


def _splits(data: Dataset) -> list[_core.Split]:
    splits = data.splits
    if splits is None:
        return []
    if isinstance(splits, np.ndarray):
        if len(splits) != len(data.views) or not np.isin(splits, (0, 1, 2)).all():
            raise ValueError("a matrix of splits needs a row per sample, holding only 0, 1 and 2")
        return _core.splits_from_roles(splits.reshape(len(splits), -1).astype(np.int8, order="C"))
    if hasattr(splits, "get_n_splits"):
        splits = splits.split(data.views, data.labels, data.groups)
    rows = np.arange(len(data.views))
    try:
        return [_core.Split(rows[train].tolist(), rows[test].tolist()) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"a split names a row that the data lacks: {error}") from None
