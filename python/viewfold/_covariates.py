"""Covariates in any container, as numbers or as positions among their levels."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, column_names, index_of, is_frame, is_missing, require_array_like
from ._rows import row_order

CovariatesLike: TypeAlias = Any
"""A DataFrame, a dict of columns, a 2-D array or one column. Text and categoricals are categories."""


class Covariate(NamedTuple):
    name: str
    values: Floats
    levels: list[str]


def encode_covariates(table: CovariatesLike, index: Any, rows: int) -> list[Covariate]:
    """In the order of `index`, where both sides have one."""
    return [_encoded(name, column, index, rows) for name, column in _columns(table)]


def _columns(table: CovariatesLike) -> list[tuple[str, Any]]:
    if isinstance(table, Mapping):
        return [(str(name), column) for name, column in table.items()]
    if is_frame(table):
        return [
            (name, table[key]) for name, key in zip(column_names(table), table.columns, strict=True)
        ]
    require_array_like(table, "covariates")
    values = table if hasattr(table, "ndim") else np.array(table, dtype=object)
    if np.ndim(values) == 1:
        return [(str(getattr(table, "name", None) or "covariate1"), values)]
    if np.ndim(values) != 2:
        raise ValueError("covariates must be a column or a table, with a row per sample")
    return [(f"covariate{at + 1}", column) for at, column in enumerate(np.asarray(values).T)]


def _encoded(name: str, column: Any, wanted: Any, rows: int) -> Covariate:
    what = f"the covariate {name!r}"
    categorical = str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum"))
    is_list = isinstance(column, (list, tuple))
    values = np.asarray(column, dtype=object if is_list else None)
    if (index := index_of(column)) is not None and wanted is not None:
        values = values[_order_in(index, wanted, what)]
    if values.shape != (rows,):
        raise ValueError(f"{what} has shape {values.shape} for {rows} rows; give a value per row")
    if values.dtype.kind in "mM":
        seconds = values.astype(f"{values.dtype.kind}8[s]").astype(np.float64)
        return Covariate(name, np.where(np.isnat(values), np.nan, seconds), [])
    if values.dtype.kind in "biuf" and not categorical:
        return Covariate(name, values.astype(np.float64), [])
    known = ~np.fromiter((is_missing(own) or own == "" for own in values), bool, rows)
    encoded = np.full(rows, np.nan)
    if not categorical and all(np.asarray(own).dtype.kind in "biuf" for own in set(values[known])):
        encoded[known] = values[known]
        return Covariate(name, encoded, [])
    levels, encoded[known] = np.unique([*map(_text, values[known])], return_inverse=True)
    return Covariate(name, encoded, levels.tolist())


def _text(level: Any) -> str:
    """A missing value turns a column's whole numbers into floats, which are still those levels."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _order_in(index: Any, wanted: Any, what: str) -> NDArray[np.intp]:
    """A table of covariates may list more samples than the views hold."""
    if isinstance(wanted, np.ndarray):  # names from a file, which are text
        import pandas

        index, wanted = index.astype(str), pandas.Index(wanted)
    kept = np.flatnonzero(index.isin(wanted))
    if len(index) <= len(wanted) or len(kept) != len(wanted):
        kept = np.arange(len(index))
    order = row_order(index[kept], wanted, what, "the views")
    return kept if order is None else kept[order]
