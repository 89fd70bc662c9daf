"""AnnData, MuData, Arrow tables and columns of vectors, as views. None of them is imported."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from ._arrays import Labelled, Matrix, index_of, is_frame, is_missing
from ._formats._cells import assays_by_modality

_VECTORS = (np.ndarray, list, tuple)


def is_annotated(data: object) -> bool:
    """Whether it is an AnnData or a MuData."""
    return hasattr(data, "obs_names") and hasattr(data, "obsm")


def is_arrow(data: object) -> bool:
    """Whether it is a table or a column of pyarrow."""
    return hasattr(data, "to_pylist") and hasattr(data, "to_pandas")


def from_arrow(data: Any) -> Any:
    """As a pandas object, with the index that pandas stored; anything else as it is."""
    return data.to_pandas() if is_arrow(data) else data


def _holds_vectors(column: Any) -> bool:
    if hasattr(column.dtype, "is_nested"):  # Polars
        return hasattr(column.dtype, "inner") and bool(column.dtype.inner.is_numeric())
    first = next(
        (cell for cell in column if isinstance(cell, _VECTORS) or not is_missing(cell)), None
    )
    return isinstance(first, _VECTORS) and all(
        own is None or isinstance(own, (Real, np.bool_)) for own in first
    )


def vector_columns(data: Any) -> list[Any]:
    """The names of a frame's columns that hold a vector in each row."""
    if not is_frame(data):
        return []
    dtypes = list(data.dtypes)
    nested = [
        at
        for at, own in enumerate(dtypes)
        if (own.is_nested() if hasattr(own, "is_nested") else own.kind == "O")
    ]
    names = list(data.columns) if nested else []
    columns = data.iloc if hasattr(data, "iloc") else data
    return [names[at] for at in nested if _holds_vectors(columns[:, at])]


def _stacked(column: Any) -> Matrix:
    """A missing vector becomes a row of NaN."""
    cells = column.to_numpy()
    if cells.ndim == 2:
        return cells
    present = np.fromiter((isinstance(cell, _VECTORS) and len(cell) > 0 for cell in cells), bool)
    lengths = set(map(len, cells[present]))
    if len(lengths) > 1:
        raise ValueError(
            f"the vectors of column {column.name!r} have from {min(lengths)} to {max(lengths)} "
            "numbers; give them one length"
        )
    vectors = np.array(cells[present].tolist())
    if vectors.dtype == object:  # None among the numbers
        vectors = vectors.astype(float)
    return (
        vectors
        if present.all()
        else _with_gaps(vectors, np.where(present, present.cumsum(), 0) - 1)
    )


def _with_gaps(matrix: Matrix, rows: Any) -> Matrix:
    """Those rows, and a row of NaN for each -1."""
    gap = np.full((1, matrix.shape[1]), np.nan, np.float32)
    if sparse.issparse(matrix):
        return sparse.vstack([matrix, sparse.csr_array(gap)], format="csr")[rows]
    return np.vstack([matrix, gap])[rows]


def as_one_view(view: Any) -> Any:
    """An AnnData stands for its X, and a column of vectors for their matrix."""
    if type(view) is np.ndarray:
        return view
    view = from_arrow(view)
    if is_annotated(view) and not hasattr(view, "mod"):
        return _assays(view, ["X"])["X"]
    frame = view.to_frame() if hasattr(view, "to_frame") else view
    if not (names := vector_columns(frame)):
        return view
    if len(frame.columns) > 1:
        raise ValueError(
            f"column {names[0]!r} holds vectors, so it is a view by itself; give it apart from the "
            "other columns"
        )
    return Labelled(_stacked(frame[names[0]]), [], index_of(view))


def holds_views(data: Any) -> bool:
    """Whether it is one object with views of its own."""
    if type(data) is np.ndarray:
        return False
    if is_arrow(data):
        return any(hasattr(kind, "value_field") for kind in getattr(data, "schema", data).types)
    return is_annotated(data) or bool(vector_columns(data))


def _assays(
    data: Any, names: Sequence[str] | None, known: Sequence[str] = ()
) -> dict[str, Labelled]:
    offered = {
        assay.name: (own, assay) for own, assays in assays_by_modality(data) for assay in assays
    }
    uses = Counter(name.rpartition("/")[2] for name in offered)
    for name in list(offered):
        if uses[last := name.rpartition("/")[2]] == 1:
            offered[last] = offered[name]
    if names is None:
        defaults = [
            name for name, (_, own) in offered.items() if own.by_default and name == own.name
        ]
        names = [name for name in known if name in offered] or defaults
        # A view that goes by another name here would pass for an absent one.
        unfound = [name for name in known if name not in offered]
        if unfound and (spare := [name for name in defaults if name not in names]):
            raise ValueError(
                f"the data has no matrix {unfound[0]!r}, and the model has no view {spare[0]!r}; "
                "give the views that are present as a dict by the model's names"
            )
    views = {}
    for name in names:
        if not isinstance(name, str) or name not in offered:
            raise ValueError(
                f"the data has no matrix {name!r}; choose from {', '.join(offered)}, or give a "
                "list of its parts, such as [data[:, genes], data[:, others]]"
            )
        own, assay = offered[name]
        values = assay.values()
        if not own.obs_names.equals(data.obs_names):
            values = _with_gaps(values, own.obs_names.get_indexer(data.obs_names))
        views[name] = Labelled(values, list(assay.features), data.obs_names)
    return views


def views_in(data: Any, spec: Any = None, known: Sequence[str] = ()) -> dict[str, Any]:
    """The views of what `holds_views`, by name.

    `spec` is ``views=``. Without it they are those of a model's `known` names, or else the default.
    """
    data = from_arrow(data)
    if spec is None and not is_annotated(data):
        columns = vector_columns(data)
        spec = [name for name in columns if str(name) in known] or columns
    if spec is not None and (isinstance(spec, str) or not np.iterable(spec)):
        raise ValueError(f"for this data, views= must be a list or a dict of names, not {spec!r}")
    chosen: Any = list(spec.values()) if isinstance(spec, Mapping) else spec
    if is_annotated(data):
        views = list(_assays(data, chosen, known).items())
    else:
        views = [
            (f"view{at + 1}", data[list(own)])
            if isinstance(own, (list, tuple))
            else (str(own), data[own])
            for at, own in enumerate(chosen)
        ]
    names = spec if isinstance(spec, Mapping) else (name for name, _ in views)
    return dict(zip(names, (view for _, view in views), strict=True))
