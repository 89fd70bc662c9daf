"""Data files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _formats, _labels
from ._arrays import Floats, from_native
from ._data import Dataset
from ._estimator import Estimator
from ._run import run_with
from ._views import Views

File: TypeAlias = str | os.PathLike[str]


def load(
    *files: File | Sequence[File] | Mapping[str, File],
    views: Sequence[str | int] = (),
    labels: File | int | None = None,
    groups: File | int | None = None,
    splits: File | int | None = None,
    covariates: File | int | Sequence[File | int] = (),
    key: str | Sequence[str] = (),
    transpose: bool | File | Sequence[File] | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    join: Literal["exact", "inner", "outer"] = "exact",
    model: Estimator | None = None,
    n_jobs: int | None = None,
) -> Dataset:
    """Reads data files, as the ``viewfold`` program does.

    They are text tables, which may be gzipped, .mat, .npy and .npz, and with the ``formats`` extra
    workbooks, Parquet, Arrow, .h5ad, .h5mu, Matrix Market, 10x folders, safetensors and R's files.

    What is left as None is worked out from the files. Where they could be read in two ways, the
    error names the argument that settles it.

    Parameters
    ----------
    files : paths, a list of them, or a dict by view name
        One ``[NAME=]FILE[:COLUMNS]`` per view, or one file that holds them all.
    views : list of str or int
        Which views of such a file to take: names, or positions from 1.
    labels, groups, splits : str, path or int
        ``FILE[:COLUMN]``, or a column or variable of the data: a name, a position from 1, "last".
        By default an identifier that repeats becomes the groups; "none" stops that.
    covariates : str, path or list
        ``FILE[:COLUMNS]``, or columns of the other files. They are then no features.
    key : str or list of str
        The column that names the samples; each table uses the first of these that it has.
    transpose : bool or list
        Whether the files hold a sample per column, or the files or views that do.
    header, row_names : bool
        Whether a table's first row names its columns, and its first column its rows.
    decimal : "." or ","
    encoding : str
        Of text tables, as iconv names it, such as "cp1252" or "utf-16". By default UTF-8.
    join : "exact", "inner" or "outer"
        "inner" keeps the samples that every file names. "outer" keeps those of any view, with a
        row of NaN in a view that lacks one.
    model : fitted estimator
        Names each view after the one of this model that it stands for.
    n_jobs : int
        Threads.
    """
    if join not in _core.Join.__members__:
        raise ValueError(f"join must be 'exact', 'inner' or 'outer', not {join!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    options = _core.LoadOptions()
    options.views = [str(view) for view in ([views] if isinstance(views, str) else views)]
    options.labels, options.groups, options.splits = map(_text, (labels, groups, splits))
    options.key = [key] if isinstance(key, str) else list(key)
    options.covariates, options.encoding = _texts(covariates), encoding or ""
    if transpose is None or isinstance(transpose, (bool, np.bool_)):
        options.transpose = None if transpose is None else bool(transpose)
    else:
        options.transpose_only = _texts(transpose)
    options.header, options.row_names = header, row_names
    options.decimal, options.join = decimal, _core.Join[join]
    specs = [spec for each in files for spec in _specs(each)]
    fitted = None if model is None else model._fitted
    loaded = _core.load(specs, options, fitted, _formats.read, run_with(n_jobs))
    found = Views([from_native(view) for view in loaded.views], [v.name for v in loaded.views])
    found.feature_names = [view.feature_names for view in loaded.views]
    # Labels that come later may still have a copy among the columns.
    found._unscreened = [not source.columns_chosen for source in loaded.sources]
    found.index = np.array(names, dtype=object) if (names := loaded.sample_names) else None
    return Dataset(
        found,
        _labels.decode(loaded.labels),
        _labels.decode(loaded.groups),
        np.array(loaded.splits) if loaded.splits.size else None,
        Path(specs[0]).stem if len(specs) == 1 else "data",
        loaded.notes,
        covariates={name: _covariate(*column) for name, *column in loaded.covariates} or None,
    )


def _covariate(values: Floats, levels: list[str]) -> NDArray[Any]:
    if not levels:
        return values
    return np.array([*levels, None], dtype=object).take(np.nan_to_num(values, nan=-1).astype(int))


def _texts(values: File | int | Sequence[File | int] | None) -> list[str]:
    if isinstance(values, (str, os.PathLike, int)):
        return [_text(values)]
    return [_text(value) for value in (() if values is None else values)]


def _text(value: File | int | None) -> str:
    return (
        os.fspath(value) if isinstance(value, os.PathLike) else str("" if value is None else value)
    )


def _specs(files: File | Sequence[File] | Mapping[str, File]) -> list[str]:
    if isinstance(files, (str, os.PathLike)):
        return [os.fspath(files)]
    if isinstance(files, Mapping):
        return [f"{name}={os.fspath(file)}" for name, file in files.items()]
    return [os.fspath(file) for file in files]
