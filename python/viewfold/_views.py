"""Several views of the same samples."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from . import _core
from ._arrays import (
    Matrix,
    as_matrix,
    column_names,
    index_of,
    is_frame,
    require_array_like,
    to_native,
)
from ._covariates import Covariate, CovariatesLike, encode_covariates
from ._objects import as_one_view, from_arrow, holds_views, is_arrow, views_in
from ._rows import refuse_key_columns, row_order

Columns: TypeAlias = int | slice | Sequence[str] | Sequence[int]
"""One view of a matrix: a width, a slice, or column names or positions."""
ViewSpec: TypeAlias = int | Sequence[Columns] | Mapping[str, Columns]
"""How to split one matrix: into this many equal parts, or as listed, with names if a dict."""


class Views:
    """Views that scikit-learn can index by row, as it cannot a list.

    As with a DataFrame, the length is the number of rows, and iteration goes across: it yields each
    view's matrix. ``views[rows]`` is a ``Views`` and ``views["name"]`` is one matrix.

    Parameters
    ----------
    views : list or dict of matrices
        Arrays, sparse matrices or DataFrames with a row per sample; None is an absent view.
        DataFrames are joined by index, in the order of the first. An AnnData, a MuData or a table
        with columns of vectors gives its own views.
    names : list of str, optional
        A dict's keys name its views too.

    Attributes
    ----------
    arrays : list of matrices
    names : list of str
        Empty text for a view without a name.
    feature_names : list of lists of str
        An empty list for a view without them.
    source_columns : list of lists of int
        Where ``split`` found each view's columns in an array; empty if they lay side by side.
    index : sequence or None
        The samples' names.
    """

    __slots__ = (
        "_covariates",
        "_frames",
        "_unscreened",
        "arrays",
        "feature_names",
        "index",
        "names",
        "source_columns",
    )
    ndim = 2

    def __init__(
        self, views: "Sequence[Matrix] | Mapping[str, Matrix]", names: Sequence[str] | None = None
    ) -> None:
        if not isinstance(views, (list, tuple, Mapping)) and holds_views(views):
            views = views_in(views)
        if isinstance(views, (list, tuple)):
            given = list(views)
        elif isinstance(views, Mapping):
            given, names = list(views.values()), list(views) if names is None else names
        else:
            raise TypeError(f"Views takes a list or a dict of matrices, not {type(views).__name__}")
        given = [*map(as_one_view, given)]
        self.names: list[str] = [""] * len(given) if names is None else [*map(str, names)]
        if len(self.names) != len(given):
            raise ValueError(f"there are {len(self.names)} names for {len(given)} views")
        self.arrays: list[Matrix] = []
        self.feature_names: list[list[str]] = []
        self.source_columns: list[list[int]] = [[] for _ in given]
        self._unscreened = list(map(is_frame, given))  # nobody chose these columns one by one
        self.index: Any = None
        self._covariates: list[Covariate] = []
        self._frames = [position for position, view in enumerate(given) if is_frame(view)]
        for position, view in enumerate(given):
            if hasattr(view, "to_frame"):
                view = view.to_frame()
            self.arrays.append(None if view is None else as_matrix(view, self._name(position)))
            self.feature_names.append(column_names(view))
            if self.index is None:
                self.index = index_of(view)
        if self.index is not None:
            self._join([index_of(view) for view in given])
        self._check_rows()

    @classmethod
    def split(cls, X: Matrix, views: ViewSpec) -> Self:
        """The columns of one matrix as views; `views` is as for the estimators."""
        if holds_views(X):
            return cls(views_in(X, views))
        X = from_arrow(X)
        if not is_frame(X):
            X = as_matrix(X, "X")
        names = list(views) if isinstance(views, Mapping) else None
        selections = _selections(views, X.shape[1])
        split = cls([_take_columns(X, columns) for columns in selections], names)
        split._frames = []  # one table has paired its rows already
        split._unscreened = [is_frame(X) and not names_in(columns) for columns in selections]
        if not is_frame(X) and not _side_by_side(selections, X.shape[1]):
            positions = np.arange(X.shape[1])[None]
            split.source_columns = [_take_columns(positions, own)[0].tolist() for own in selections]
        return split

    def with_covariates(self, covariates: CovariatesLike | None) -> Self:
        """The same views, with covariates that follow their rows through cross-validation."""
        if covariates is None:
            return self
        carrying = copy.copy(self)
        carrying._covariates = encode_covariates(covariates, self.index, len(self))
        return carrying

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of columns in all."""
        shapes = [array.shape for array in self.arrays if array is not None]
        return (shapes[0][0] if shapes else 0), sum(shape[1] for shape in shapes)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Matrix]:
        return iter(self.arrays)

    @overload
    def __getitem__(self, key: str) -> Matrix: ...
    @overload
    def __getitem__(self, key: int | slice | list[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            names = [self._name(position) for position in range(len(self.names))]
            if key not in names:
                raise KeyError(f"there is no view {key!r}; choose from {', '.join(names)}")
            return self.arrays[names.index(key)]
        if isinstance(key, tuple):
            if len(key) != 2 or not (key[1] is ... or _is_whole_slice(key[1])):
                raise IndexError("Views are indexed by row or by a view's name, not by column")
            key = key[0]
        if not isinstance(key, slice):
            key = np.atleast_1d(key if np.size(key) else np.empty(0, dtype=int))
        chosen = copy.copy(self)
        chosen.arrays = [None if array is None else array[key] for array in self.arrays]
        chosen.index = None if self.index is None else self.index[key]
        chosen._covariates = [own._replace(values=own.values[key]) for own in self._covariates]
        return chosen

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if any(map(sparse.issparse, self.arrays)):
            raise TypeError(
                "sparse views are not made dense; use scipy.sparse.hstack(views.arrays)"
            )
        return np.hstack([array for array in self.arrays if array is not None], dtype=dtype)

    def __repr__(self) -> str:
        parts = (
            f"{self._name(position)}: {'absent' if array is None else array.shape[1]}"
            for position, array in enumerate(self.arrays)
        )
        return f"<Views of {len(self)} rows; {', '.join(parts)}>"

    def _name(self, position: int) -> str:
        return self.names[position] or f"view{position + 1}"

    def _native(self) -> list[_core.View]:
        native = list(map(to_native, self.arrays, self.names, self.feature_names))
        for view, columns in zip(native, self.source_columns, strict=True):
            if columns:
                view.source_columns = columns
        return (
            _core.with_covariates(native, self._native_covariates()) if self._covariates else native
        )

    def _native_covariates(self) -> list[_core.Covariate]:
        return [
            _core.Covariate(name, np.ascontiguousarray(values), levels)
            for name, values, levels in self._covariates
        ]

    def _join(self, indexes: list[Any]) -> None:
        first = next(at for at, index in enumerate(indexes) if index is not None)
        unnamed = [
            at for at, index in enumerate(indexes) if index is None and self.arrays[at] is not None
        ]
        for at, index in enumerate(indexes):
            this, that = f"view '{self._name(at)}'", f"view '{self._name(first)}'"
            if index is None or (order := row_order(index, self.index, this, that)) is None:
                continue
            self.arrays[at] = self.arrays[at][order]
            if unnamed:
                raise ValueError(
                    f"{this} and {that} have their rows in different orders, and view "
                    f"'{self._name(unnamed[0])}' has no index to say which it follows; give it one"
                )

    def _check_rows(self) -> None:
        rows = [(at, array.shape[0]) for at, array in enumerate(self.arrays) if array is not None]
        for at, count in rows:
            if count != rows[0][1]:
                raise ValueError(
                    f"view '{self._name(at)}' has {count} rows but view "
                    f"'{self._name(rows[0][0])}' has {rows[0][1]}; "
                    "every view needs a row per sample"
                )


ViewsLike: TypeAlias = Views | Sequence[Matrix] | Mapping[str, Matrix] | Matrix


def is_one_matrix(X: ViewsLike) -> bool:
    """Tells a matrix, which may be a list of rows, from a collection of views."""
    if isinstance(X, (list, tuple)):
        for item in X:
            if item is None or hasattr(item, "to_frame") or is_arrow(item) or axis_count(item) >= 2:
                return False
        for item in X[:1]:
            require_array_like(item, "the first item of the list")
        if len({np.size(item) for item in X}) > 1:
            raise ValueError(
                "got a list of 1-D arrays of different lengths; each view must be 2-D, so write "
                "one sample as x.reshape(1, -1)"
            )
        return len(X) > 0
    # SciPy's DOK is a dict.
    return hasattr(X, "nnz") or not (isinstance(X, (Views, Mapping)) or holds_views(X))


def as_views(X: ViewsLike, spec: ViewSpec | None = None) -> Views:
    """Views to learn from."""
    if is_one_matrix(X):
        return Views([X]) if spec is None else Views.split(X, spec)
    views = X if isinstance(X, Views) else Views(views_in(X, spec) if holds_views(X) else X)
    dense = [at for at in views._frames if isinstance(views.arrays[at], np.ndarray)]
    refuse_key_columns(
        {views._name(at): (views.arrays[at], views.feature_names[at]) for at in dense}
    )
    return views


def axis_count(item: Any) -> int:
    if isinstance(item, (list, tuple)):
        return 1 + (axis_count(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


def _is_whole_slice(key: object) -> bool:
    return isinstance(key, slice) and key == slice(None)


def _is_count(value: object) -> bool:
    return isinstance(value, (int, np.integer))


def _selections(spec: Any, width: int) -> list[Any]:
    if _is_count(spec):
        if not 1 <= spec <= width:
            raise ValueError(f"cannot split {width} feature(s) into {spec} views")
        spec = [len(part) for part in np.array_split(range(width), spec)]
    parts = list(spec.values() if isinstance(spec, Mapping) else spec)
    if not any(map(_is_count, parts)):
        return parts
    if not all(_is_count(part) and part > 0 for part in parts):
        raise ValueError(f"views={spec!r} must hold positive widths only, or columns only")
    if sum(parts) != width:
        raise ValueError(f"the widths in views= add up to {sum(parts)}, but X has {width} columns")
    ends = np.cumsum(parts).tolist()
    return [slice(end - part, end) for part, end in zip(parts, ends, strict=True)]


def _side_by_side(selections: list[Any], width: int) -> bool:
    """Whether they are slices that take every column once, in order."""
    end = 0
    for columns in selections:
        if not isinstance(columns, slice) or columns.indices(width)[::2] != (end, 1):
            return False
        end = columns.indices(width)[1]
    return end == width


def names_in(columns: Any) -> list[str]:
    """The column names that one entry of a ViewSpec lists; none if it goes by position."""
    if isinstance(columns, str):
        return [columns]
    if isinstance(columns, slice) or _is_count(columns):
        return []
    return [name for name in columns if isinstance(name, str)]


def _take_columns(X: Matrix, columns: Any) -> Matrix:
    """None where a frame has none of the named columns."""
    names = names_in(columns)
    by_name = isinstance(columns, slice) and str in (type(columns.start), type(columns.stop))
    if (names or by_name) and not is_frame(X):
        raise ValueError("views= names columns, so X must be a DataFrame")
    if names:
        missing = [name for name in names if name not in X.columns]
        if 0 < len(missing) < len(names):
            raise ValueError(f"X has no column {missing[0]!r}, which views= names")
        return None if missing else X[names]
    columns = columns if isinstance(columns, slice) else list(columns)
    try:
        indexer: Any = getattr(X, "loc" if by_name else "iloc", X)
        return indexer[:, columns]
    except (IndexError, KeyError) as error:
        raise ValueError(f"views= asks for a column that X lacks: {error}") from None
