"""What the matrices of single-cell data are called, and which of them are views."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._parts import Array, Parts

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


def annotations(results: Mapping[str, Array], cells: Any) -> dict[str, Any]:
    """Results in the order of the Index `cells`: lists for ``obs`` and matrices for ``obsm``.

    A cell without a result gets missing values.
    """
    import pandas

    count = len(next(iter(results.values())))
    if "samples" not in results or np.array_equal(results["samples"], cells):
        if count != len(cells):
            raise Parts.Refusal(f"it has {len(cells)} rows, but there are {count} unnamed results")
        rows = np.arange(count)
    else:
        samples = pandas.Index(results["samples"])
        if len(strangers := samples.difference(cells)):
            raise Parts.Refusal(
                f"it lacks {len(strangers)} of the samples, such as {strangers[0]!r}"
            )
        rows = samples.get_indexer(cells)
    found: dict[str, Any] = {}
    for name, values in results.items():
        if name in ("samples", "classes"):
            continue
        if values.dtype.kind in "OU":
            found[f"viewfold_{name}"] = pandas.Categorical(values.astype(object)).take(
                rows, allow_fill=True
            )
            continue
        values = pandas.api.extensions.take(values, rows, allow_fill=True)
        if name == "probabilities":
            classes = [str(own).removesuffix(".0") for own in results["classes"]]
            found[f"viewfold_{name}"] = pandas.DataFrame(values, cells, classes)
        elif values.ndim == 2:
            found["X_viewfold" if name == "embedding" else f"X_viewfold_{name}"] = values
        else:
            found[f"viewfold_{name}"] = values
    return found
