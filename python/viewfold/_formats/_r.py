"""R's .rds and .RData, through rdata, which runs none of the code that such a file may hold."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from scipy import sparse

from ._files import unpacked
from ._parts import Column, Parts, Texts, from_pandas


@dataclass
class _Matrix:
    values: Any
    rows: list[str]
    columns: list[str]


def _names(names: Any) -> list[str]:
    return [] if names is None else [*map(str, np.asarray(names).tolist())]


def _sparse_matrix(_: Any, slots: Mapping[str, Any]) -> _Matrix:
    values = sparse.csc_array((slots["x"], slots["i"], slots["p"]), shape=tuple(slots["Dim"]))
    values.check_format(full_check=True)
    return _Matrix(values, *map(_names, slots["Dimnames"]))


def _objects(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """What is in lists is named by its path, such as train/mrna."""
    if isinstance(value, (Mapping, list)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value, 1):
            yield from _objects(item, f"{name}/{key}".lstrip("/"))
    else:
        yield name, value


def _plain(value: Any) -> Any:
    """A matrix, a Series or a DataFrame; None for anything else."""
    if isinstance(value, (_Matrix, pandas.DataFrame)):
        return value
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        return pandas.Series(value)
    if not hasattr(value, "dtype") or value.ndim not in (1, 2):
        return None
    names = [_names(value.coords.get(side)) for side in getattr(value, "dims", ())] or [[], []]
    array = value if isinstance(value, np.ndarray) else value.to_numpy()
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(float), np.nan)
    if array.ndim == 1:
        return pandas.Series(np.asarray(array), names[0] or None)
    return _Matrix(np.asarray(array), *names) if array.dtype.kind in "biuf" else None


def _add_frame(parts: Parts, frame: Any) -> None:
    columns: list[tuple[str, Column]] = [
        (str(name), from_pandas(column)) for name, column in frame.items()
    ]
    if not isinstance(frame.index, pandas.RangeIndex):
        columns.insert(0, ("", Texts.of(_names(frame.index))))
    parts.table(columns, len(frame))


def read(path: Path, parts: Parts) -> None:
    bytes_ = unpacked(path, parts)
    import rdata  # which takes longer than a refusal

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "dgCMatrix": _sparse_matrix}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes such as tbl_df, which their base serves
        extension = ".rds" if path.suffix.lower() == ".rds" else ".rda"
        parsed = rdata.parser.parse_data(bytes_, extension=extension)
        contents = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    for name, found in _objects(contents, ""):
        value = _plain(found)
        shape = getattr(value.values if isinstance(value, _Matrix) else value, "shape", (0,))
        if 0 in shape or shape == (1,):
            parts.unread(name or f"an object of R ({type(found).__name__})")
            continue
        parts.start(name)
        if isinstance(value, _Matrix):
            parts.named_matrix(value.values, value.rows, value.columns)
            parts.member(name, True)
        elif isinstance(value, pandas.Series):
            _add_frame(parts, value.to_frame(name.rpartition("/")[2] or path.stem))
            parts.member(name, not name)
        else:
            _add_frame(parts, value)
            numbers = sum(dtype.kind in "biuf" for dtype in value.dtypes)
            parts.member(name, not name or 2 * numbers > value.shape[1])
