"""Pairing the rows of data frames."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEWEST_KEYS = 10  # fewer whole numbers may agree by chance
_SCREENED_ROWS = 64


def row_order(index: Any, wanted: Any, what: str, wanted_by: str) -> NDArray[np.intp] | None:
    """The position in one pandas index of each sample of another; None if they are in order."""
    index = _with_levels_of(index, wanted)
    if index.equals(wanted):
        return None
    advice = (
        "select the same rows, .reindex() both so that what one lacks is missing, or pass "
        ".to_numpy() to pair them by position"
    )
    for names, owner in ((wanted, wanted_by), (index, what)):
        if not names.is_unique:
            raise ValueError(
                f"the indexes of {what} and {wanted_by} differ, and that of {owner} repeats "
                f"{_listed(names[names.duplicated()].unique())}; {advice}"
            )
    for names, others, owner in ((wanted, index, what), (index, wanted, wanted_by)):
        if len(missing := names[others.get_indexer(names) < 0]):
            raise ValueError(
                f"the indexes of {what} and {wanted_by} differ: {owner} lacks "
                f"{_listed(missing)}; {advice}"
            )
    for names, owner, other in ((wanted, wanted_by, what), (index, what, wanted_by)):
        if _only_counts(names):
            raise ValueError(
                f"the index of {owner} is 0, 1, 2, ..., as that of any new table is, and the "
                f"index of {other} is shuffled; pass .to_numpy() to pair the rows by position, or "
                ".sort_index() to pair them by index"
            )
    positions: NDArray[np.intp] = index.get_indexer(wanted)
    return positions


def _with_levels_of(index: Any, wanted: Any) -> Any:
    """Levels go by name where both have it, and the rest by order."""
    names, others = list(index.names), list(wanted.names)
    if len(names) != len(others):
        return index
    shared = {n for n in names if n is not None and names.count(n) == others.count(n) == 1}
    rest = (at for at, name in enumerate(names) if name not in shared)
    order = [names.index(name) if name in shared else next(rest) for name in others]
    return index if order == sorted(order) else index.reorder_levels(order)


def _only_counts(index: Any) -> bool:
    """Whether it is 0, 1, 2, ..., also as text. A name shows that somebody chose it."""
    return index.name is None and all(str(label) == str(at) for at, label in enumerate(index))


def _listed(names: Any) -> str:
    shown = ", ".join(map(repr, names[:5].tolist()))
    return shown if len(names) <= 5 else f"{shown} and {len(names) - 5} more"


def refuse_key_columns(frames: Mapping[str, tuple[NDArray[Any], list[str]]]) -> None:
    """Refuses numbers that identify the samples in two frames, each given as (values, columns).

    They would become a feature that the views share, and the rows would not be paired by them.
    """
    by_values: dict[bytes, tuple[str, str]] = {}
    by_name: dict[str, tuple[str, NDArray[Any]]] = {}
    for view, frame in frames.items() if len(frames) > 1 else ():
        for column, values in _possible_keys(*frame):
            other, other_column = by_values.setdefault(values.tobytes(), (view, column))
            if other == view:  # under one name, most of the values will do
                other, others = by_name.setdefault(column, (view, values))
                other_column = column
                if other == view or 2 * np.isin(values, others).sum() <= len(values):
                    continue
            raise ValueError(
                f"column {other_column!r} of view '{other}' and column {column!r} of view '{view}' "
                "share their distinct whole numbers, so they identify the samples; make each the "
                "index with .set_index(), or pass .to_numpy() if they are features"
            )


def _possible_keys(matrix: NDArray[Any], names: list[str]) -> list[tuple[str, NDArray[Any]]]:
    """The columns of distinct whole numbers, each sorted."""

    def distinct_and_whole(ordered: NDArray[Any]) -> Any:
        return (ordered[1:] > ordered[:-1]).all(axis=0) & (ordered == np.floor(ordered)).all(axis=0)

    if len(matrix) < _FEWEST_KEYS:
        return []
    columns = np.flatnonzero(matrix[0] == np.floor(matrix[0]))
    columns = columns[distinct_and_whole(np.sort(matrix[:_SCREENED_ROWS, columns], axis=0))]
    ordered = ((names[at], np.sort(matrix[:, at]).astype(float)) for at in columns)
    keys = [(name, values) for name, values in ordered if distinct_and_whole(values)]
    # A row number and an identifier may hold the same values; more columns, or all, are ranks.
    uses = Counter(values.tobytes() for _, values in keys)
    return [key for key in keys if uses[key[1].tobytes()] < min(3, len(names))]
