"""One matrix in any container, as the library takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass
class Labelled:
    """A matrix with the names that a container keeps beside it."""

    values: Matrix
    columns: list[str]
    index: Any


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def index_of(data: Any) -> Any:
    """The index of a pandas object, and None for anything else."""
    return data.index if hasattr(data, "iloc") or isinstance(data, Labelled) else None


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # noqa: PLR0124
    except TypeError:  # pandas.NA is neither true nor false
        return True


def column_names(data: Any) -> list[str]:
    if isinstance(data, Labelled):
        return data.columns
    return [str(name) for name in np.asarray(data.columns).tolist()] if is_frame(data) else []


def require_array_like(data: object, what: str) -> None:
    """Refuses a container that NumPy would walk item by item, at any cost in time and memory."""
    kind = type(data).__name__
    if hasattr(data, "obs_names") and hasattr(data, "var_names"):
        raise TypeError(
            f"{what} is of type {kind}, not a matrix; give a MuData alone, or the .X or .to_df() "
            "of each of its modalities"
        )
    has_array = any(hasattr(data, f"__array{part}__") for part in ("", "_interface", "_struct"))
    if hasattr(data, "__getitem__") and not (has_array or isinstance(data, Sequence)):
        raise TypeError(f"{what} is of type {kind}, which is no array; convert it to a NumPy array")


def as_matrix(data: Matrix, name: str) -> Matrix:
    """A float32 or float64 array or CSR matrix; `data` itself where it is one already."""
    if type(data) is np.ndarray and data.ndim == 2 and data.dtype in (_FLOAT64, _FLOAT32):
        return data
    if isinstance(data, Labelled):
        return as_matrix(data.values, name)
    if is_frame(data):
        return as_matrix(_frame_values(data, name), name)
    if np.ma.is_masked(data):
        data = data.astype(np.result_type(data.dtype, np.float32)).filled(np.nan)
    if not sparse.issparse(data):
        require_array_like(data, f"view '{name}'")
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


def _sparse_values(frame: Any, name: str) -> Matrix:
    """A frame of sparse columns as a sparse matrix; None if they leave out anything but zeros."""
    columns = [column.array for _, column in frame.items()]
    unset = [column for column in columns if is_missing(column.fill_value)]
    if any(not is_missing(column.fill_value) and column.fill_value != 0 for column in columns):
        return None
    # from_spmatrix of pandas 3.0 marks the zeros as NaN. Stored zeros show that they are true gaps.
    if gaps := sum(len(column) - column.npoints for column in unset):
        if any((column.sp_values == 0).any() for column in unset):
            return None
        if 2 * gaps < len(unset) * len(frame):
            raise ValueError(
                f"the sparse columns of view '{name}' leave out a few values as NaN, which may be "
                "zeros or missing; give .fillna(0) or .sparse.to_dense()"
            )
    rows = np.concatenate([column.sp_index.indices for column in columns])
    values = np.concatenate([column.sp_values for column in columns], dtype=np.float64)
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    return sparse.csc_array((values, rows, starts), shape=frame.shape)


def _frame_values(frame: Any, name: str) -> Matrix:
    dtypes = list(frame.dtypes)
    all_sparse = dtypes and all(hasattr(own, "fill_value") and own.kind in "biuf" for own in dtypes)
    if all_sparse and (matrix := _sparse_values(frame, name)) is not None:
        return matrix
    values = frame.to_numpy()
    if values.dtype == object and not hasattr(frame, "iloc"):  # Polars
        for column, dtype in zip(frame.columns, dtypes, strict=True):
            if not dtype.is_numeric() and str(dtype) not in ("Boolean", "Null"):
                raise ValueError(
                    f"column {column!r} of view '{name}' holds {dtype}, not numbers; "
                    "drop it or encode it"
                )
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
    if not isinstance(numbers, tuple):
        return numbers
    values, columns, starts = numbers
    # SciPy would otherwise copy the columns to the type of the starts.
    starts = starts.astype(np.int32) if len(values) < 2**31 else starts
    return sparse.csr_array((values, columns, starts), shape=view.shape)
