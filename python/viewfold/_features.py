"""Keeps what is no data out of a fit on DataFrames, by the rules that ``load`` applies to tables."""

from . import _core
from ._arrays import to_native
from ._views import Views


def refuse_non_features(views: Views, labels: _core.Labels) -> None:
    """A frame is not changed behind its owner's back, so its column is named instead."""
    for at, (array, names) in enumerate(zip(views.arrays, views.feature_names, strict=True)):
        if not (names and views._unscreened[at]):
            continue
        if found := _core.find_non_features(to_native(array, "", names), labels):
            columns = ", ".join(f"column {names[col]!r} holds {reason}" for col, reason in found)
            raise ValueError(
                f"in view '{views._name(at)}', {columns}; drop such a column or make it the index. "
                "To keep it as a feature, name it in views= or FILE:COLUMNS, or pass an array"
            )
