"""Data files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from . import _core, _labels
from ._arrays import from_native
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
    key: str | Sequence[str] = (),
    transpose: bool | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    join: Literal["exact", "inner"] = "exact",
    model: Estimator | None = None,
    n_jobs: int | None = None,
) -> Dataset:
    """Reads tables and .mat, .npy and .npz files, as the ``viewfold`` program does.

    What is left as None is worked out from the files. Where they could be read in two ways, the
    error names the argument that settles it.

    Parameters
    ----------
    files : paths, a list of them, or a dict by view name
        One ``[NAME=]FILE[:COLUMNS]`` per view, or one .mat or .npz file that holds them all.
    views : list of str or int
        Which views of a .mat or .npz file to take: names, or positions from 1.
    labels, groups, splits : str, path or int
        ``FILE[:COLUMN]``, or a column or variable of the data: a name, a position from 1, "last".
        By default an identifier that repeats becomes the groups; "none" stops that.
    key : str or list of str
        The column that names the samples; each table uses the first of these that it has.
    transpose : bool
        Whether the files hold a sample per column.
    header, row_names : bool
        Whether a table's first row names its columns, and its first column its rows.
    decimal : "." or ","
    join : "exact" or "inner"
        "inner" keeps the samples that every file names.
    model : fitted estimator
        Names each view after the one of this model that it stands for.
    n_jobs : int
        Threads.
    """
    if join not in _core.Join.__members__:
        raise ValueError(f"join must be 'exact' or 'inner', not {join!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    options = _core.LoadOptions()
    options.views = [str(view) for view in ([views] if isinstance(views, str) else views)]
    options.labels, options.groups, options.splits = map(_text, (labels, groups, splits))
    options.key = [key] if isinstance(key, str) else list(key)
    options.transpose, options.header, options.row_names = transpose, header, row_names
    options.decimal, options.join = decimal, _core.Join[join]
    specs = [spec for each in files for spec in _specs(each)]
    loaded = _core.load(specs, options, None if model is None else model._fitted, run_with(n_jobs))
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
    )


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
