"""What the matrices of single-cell data are called, and which of them are views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._parts import Array, Parts, Result

# As muon names the modalities of 10x files.
_MODALITIES = {"Gene Expression": "rna", "Antibody Capture": "prot", "Peaks": "atac"}
# By scanpy's custom, what starts with X_ was computed from X.
_DERIVED = ("X_", "_", "viewfold", "spatial")


@dataclass
class Assay:
    """A matrix with a row per cell."""

    name: str
    matrix: Any
    features: Sequence[str]
    by_default: bool
    columns: Array | None = None
    """Of `matrix`, if they are not all."""

    def values(self) -> Any:
        whole = self.matrix.to_memory() if hasattr(self.matrix, "to_memory") else self.matrix
        whole = whole if hasattr(whole, "tocsr") else np.asarray(whole)
        return whole if self.columns is None else whole[:, self.columns]


def by_feature_type(matrix: Any, features: Sequence[str], types: Sequence[str]) -> Iterator[Assay]:
    kinds, names = np.array(types, dtype=object), np.array(features, dtype=object)
    for kind in dict.fromkeys(types):
        columns = np.flatnonzero(kinds == kind)
        name = _MODALITIES.get(kind, kind.lower().replace(" ", "_"))
        some = len(columns) < len(kinds)
        yield Assay(name, matrix, names[columns].tolist(), True, columns if some else None)


def _names(index: Any) -> list[str]:
    return [*map(str, index.tolist())]


def assays_of(data: Any) -> Iterator[Assay]:
    """Those of an AnnData. X is first, or its parts where it mixes types of features."""
    features = _names(data.var_names)
    types = _names(data.var["feature_types"]) if "feature_types" in data.var else []
    if data.X is not None:
        if mixed := len(set(types)) > 1:
            yield from by_feature_type(data.X, features, types)
        yield Assay("X", data.X, features, not mixed)
    for name, matrix in data.obsm.items():
        is_frame = hasattr(matrix, "dtypes")
        dtypes = list(matrix.dtypes) if is_frame else [getattr(matrix, "dtype", np.dtype(object))]
        if getattr(matrix, "ndim", 0) == 2 and all(dtype.kind in "biuf" for dtype in dtypes):
            columns = _names(matrix.columns) if is_frame else []
            values = matrix.to_numpy(float, na_value=np.nan) if is_frame else matrix
            yield Assay(name, values, columns, not name.startswith(_DERIVED))
    for name, matrix in data.layers.items():
        if name is not None:
            yield Assay(f"layers/{name}", matrix, features, False)
    if data.raw is not None:
        yield Assay("raw", data.raw.X, _names(data.raw.var_names), False)


def assays_by_modality(data: Any) -> Iterator[tuple[Any, list[Assay]]]:
    """Each AnnData of a MuData, whose X alone is a view by default; or the one AnnData."""
    if not hasattr(data, "mod"):
        yield data, list(assays_of(data))
        return
    for modality, own in data.mod.items():
        assays = list(assays_of(own))
        for assay in assays:
            assay.by_default = assay.name == "X"
            assay.name = modality if assay.by_default else f"{modality}/{assay.name}"
        yield own, assays


def _rows_for(cells: Any, samples: Array | None, count: int) -> Array:
    """Each cell's row among `count` results, or -1."""
    import pandas

    if samples is None or np.array_equal(samples, cells):
        if count != len(cells):
            raise Parts.Refusal(f"it has {len(cells)} rows, but there are {count} unnamed results")
        return np.arange(count)
    names = pandas.Index(samples)
    if len(strangers := names.difference(cells)):
        raise Parts.Refusal(f"it lacks {len(strangers)} of the samples, such as {strangers[0]!r}")
    if not (names.is_unique and cells.is_unique):
        raise Parts.Refusal("names of cells repeat; call obs_names_make_unique() on the data")
    return np.asarray(names.get_indexer(cells))


def annotations(
    results: Sequence[Result], samples: Array | None, cells: Any
) -> Iterator[tuple[str, str, Any]]:
    """What goes to "obs", "obsm" and "uns", under which key, in the order of the Index `cells`.

    A cell without a result gets missing values. The names of columns stay apart from their matrix,
    since HDF5 cannot hold a data frame with a slash in one, or with very many.
    """
    import pandas

    rows = _rows_for(cells, samples, len(results[0].values))
    for key, values, columns in results:
        if values.ndim == 2:
            yield "obsm", key, pandas.api.extensions.take(values, rows, allow_fill=True)
            if len(columns):
                yield "uns", f"{key}_columns", np.array(columns, dtype=object)
        elif values.dtype.kind == "f":
            yield "obs", key, pandas.api.extensions.take(values, rows, allow_fill=True)
        else:
            codes, classes = pandas.factorize(values, sort=True)
            classes = classes if values.dtype.kind in "biu" else classes.astype(str)
            levels = pandas.Index(classes, dtype=object if classes.dtype.kind == "U" else None)
            yield "obs", key, pandas.Categorical.from_codes(np.append(codes, -1)[rows], levels)
