"""One matrix in any container, as the library takes it."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from . import _core

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = Any
"""A NumPy array, a SciPy sparse matrix, a DataFrame, or anything else that NumPy reads as 2-D."""

_FLOAT64 = np.dtype(np.float64)
_FLOAT32 = np.dtype(np.float32)


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def index_of(data: Any) -> Any:
    """The index of a pandas object, and None for anything else."""
    return data.index if hasattr(data, "iloc") else None


def column_names(data: Any) -> list[str]:
    return [str(name) for name in np.asarray(data.columns).tolist()] if is_frame(data) else []


def as_matrix(data: Matrix, name: str) -> Matrix:
    """A float32 or float64 array or CSR matrix; `data` itself where it is one already."""
    if type(data) is np.ndarray and data.ndim == 2 and data.dtype in (_FLOAT64, _FLOAT32):
        return data
    if is_frame(data):
        return as_matrix(_frame_values(data, name), name)
    if np.ma.is_masked(data):
        row = np.argwhere(np.ma.getmaskarray(data))[0, 0]
        raise ValueError(f"row {row + 1} of view '{name}' is masked; fill it in or remove the row")
    if not sparse.issparse(data):
        data = np.asarray(data)
    if data.dtype.kind in "mMV":
        raise TypeError(f"view '{name}' holds {data.dtype}; convert it to numbers")
    try:
        return check_array(
            data,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            ensure_min_samples=0,
            ensure_min_features=0,
        )
    except ValueError as error:
        raise ValueError(f"view '{name}': {error}") from None


def _is_sparse_column(dtype: Any) -> bool:
    """Whether what it leaves out is zero, as in a sparse matrix, and not NaN or NA."""
    fill = getattr(dtype, "fill_value", None)
    return isinstance(fill, (int, float, np.number)) and bool(fill == 0)


def _frame_values(frame: Any, name: str) -> Matrix:
    dtypes = list(frame.dtypes)
    if dtypes and all(map(_is_sparse_column, dtypes)):
        return frame.sparse.to_coo()
    values = frame.to_numpy()
    if values.dtype.kind in "biuf" or not hasattr(frame, "iloc"):
        return values
    for column, dtype in frame.infer_objects().dtypes.items():
        if dtype.kind not in "biuf":
            raise ValueError(
                f"column {column!r} of view '{name}' holds {dtype}, not numbers; "
                "drop it, encode it, or make it the index"
            )
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def to_native(matrix: Matrix, name: str, feature_names: list[str]) -> _core.View:
    """Borrows what `as_matrix` returned."""
    if matrix is None:
        return _core.View()
    if not isinstance(matrix, np.ndarray):
        return _sparse_to_native(matrix, name, feature_names)
    flags = matrix.flags
    if not flags.aligned or not (flags.forc or min(matrix.strides) > 0):
        matrix = matrix.copy()
    borrow = _core.View.float64 if matrix.itemsize == 8 else _core.View.float32
    return borrow(matrix, name, feature_names)


def _sparse_to_native(matrix: Matrix, name: str, feature_names: list[str]) -> _core.View:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return _core.View.sparse(
        np.ascontiguousarray(matrix.indptr, dtype=np.int64),
        np.ascontiguousarray(matrix.indices[: matrix.nnz], dtype=np.int32),
        np.ascontiguousarray(matrix.data[: matrix.nnz], dtype=np.float64),
        matrix.shape[1],
        name,
        feature_names,
    )


def from_native(view: _core.View) -> Matrix:
    numbers = view.numbers()
    return sparse.csr_array(numbers, shape=view.shape) if isinstance(numbers, tuple) else numbers


def rows_by_name(index: Any, wanted: Any, what: str, wanted_by: str) -> NDArray[np.intp]:
    """The positions in one pandas index of the names in another that holds the same samples."""
    advice = "select the same rows, or pass .to_numpy() to pair them by position"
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
    positions: NDArray[np.intp] = index.get_indexer(wanted)
    return positions


def _listed(names: Any) -> str:
    shown = ", ".join(map(repr, names[:5].tolist()))
    return shown if len(names) <= 5 else f"{shown} and {len(names) - 5} more"
