"""A file's contents as a list of named arrays, which src/io/container.cpp takes apart again.

Some arrays hold data until a later one puts it to use:

    dense; or starts, columns, values and width     a matrix
    names                                           its columns' names
    texts                                           one more column of text

    part        starts a part, which has rows of its own
    frame       its table: an n for each column of the matrix, and a t for each one of text
    sheet       its cells: the matrix, with one of the names for each NaN
    variable    an array, as in a .npz file
    view, other a member that is a view by default or on request: the matrix, or else the table
    unread      the name of a member that nobody asked for

Text is UTF-8, with a zero byte after each item of a list.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass
class Texts:
    """A column of text; a missing item is empty."""

    joined: Array

    @classmethod
    def of(cls, items: Iterable[str]) -> "Texts":
        listed = [*items, ""]
        text = "\0".join(listed)
        if text.count("\0") >= len(listed):
            text = "\0".join(item.replace("\0", " ") for item in listed)
        return cls(_bytes_of(text))


Column: TypeAlias = Texts | Array


class Result(NamedTuple):
    """A list or a matrix to write, with a row per sample."""

    key: str
    """In ``obs`` or ``obsm``."""
    values: Array
    columns: Sequence[str] = ()


def _bytes_of(text: str) -> Array:
    return np.frombuffer(text.encode(errors="backslashreplace"), np.uint8)


def _fits(column: Array, bits: int) -> bool:
    """Whether a float with so many bits of precision holds every value."""
    if column.dtype.kind == "f":
        return bool(np.finfo(column.dtype).nmant < bits)
    return not column.size or -(2**bits) <= int(column.min()) and int(column.max()) <= 2**bits


def from_pandas(column: Any) -> Column:
    """A Series, an Index or an array of pandas."""
    if column.dtype == object:
        import pandas

        column = pandas.Series(np.asarray(column)).infer_objects()
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column)
        whole = column.dtype.kind in "iu" and not column.isna().any()
        return np.asarray(column.to_numpy(column.dtype.type if whole else float, na_value=np.nan))
    if hasattr(column.dtype, "categories"):
        levels = np.array([*map(str, column.dtype.categories), ""], dtype=object)
        return Texts.of(levels[getattr(column, "cat", column).codes].tolist())
    cells = np.asarray(column.astype(str), dtype=object)
    return Texts.of(np.where(column.isna(), "", cells).tolist())


class Parts:
    """Collects the arrays, and knows what was asked for and how large it may be."""

    class Refusal(Exception):
        """Its message is for the user as it stands."""

    def __init__(self, most_bytes: float, selectors: Sequence[str]) -> None:
        self.arrays: list[tuple[str, Array]] = []
        self.most_bytes = most_bytes
        self._selectors = selectors

    def require_room(self, size: float, limit: float | None = None) -> None:
        """Refuses a file that unpacks to more than the limit."""
        limit = self.most_bytes if limit is None else limit
        if size > limit:
            raise self.Refusal(
                f"it unpacks to {size / 2**20:.0f} MiB or more, which is over the limit of "
                f"{limit / 2**20:.0f} MiB for its size and this machine's memory; save mostly "
                "empty matrices as sparse, or without compression"
            )

    def wanted(self, names: Sequence[str], by_default: Iterable[str]) -> set[str]:
        """Those of all the members' `names` that have to be read."""
        found: set[str] = set()
        defaults = list(by_default)
        for selector in self._selectors:
            first = selector.partition(":")[0]
            named = [
                name
                for name in names
                if f"{selector}:".startswith(f"{name}:") or f"/{first}/" in f"/{name}/"
            ]
            found.update(named or defaults)
        return found

    def start(self, name: str = "") -> None:
        self._add("part", name)

    def table(self, columns: Sequence[tuple[str, Column]], rows: int) -> None:
        # Identifiers that a float cannot hold stay text.
        values = [
            column
            if isinstance(column, Texts) or column.dtype.kind == "f" or _fits(column, 53)
            else Texts.of(map(str, column.tolist()))
            for _, column in columns
        ]
        numbers = [column for column in values if not isinstance(column, Texts)]
        single = any(column.dtype.kind == "f" for column in numbers) and all(
            _fits(column, 24) for column in numbers
        )
        block = np.empty((rows, len(numbers)), np.float32 if single else np.float64, order="F")
        for at, column in enumerate(numbers):
            block[:, at] = column
        self._frame([heading for heading, _ in columns], values, block)

    def named_matrix(self, matrix: Any, rows: Sequence[str], columns: Sequence[str]) -> None:
        """As a table. Either list of names may be empty."""
        first: list[Column | None] = [Texts.of(rows)] if len(rows) else []
        headings = [*([""] * len(first)), *columns] if len(columns) else []
        self._frame(headings, first + [None] * matrix.shape[1], matrix)

    def sheet(self, numbers: Array, others: Iterable[str]) -> None:
        self._hold(numbers, others)
        self._add("sheet", "")

    def variable(self, name: str, matrix: Any) -> None:
        self._hold(matrix)
        self._add("variable", name)

    def member(
        self, name: str, by_default: bool, matrix: Any = None, features: Iterable[str] = ()
    ) -> None:
        if matrix is not None:
            self._hold(matrix, features)
        self._add("view" if by_default else "other", name)

    def unread(self, name: str) -> None:
        self._add("unread", name)

    def _frame(self, headings: list[str], columns: Sequence[Column | None], numbers: Any) -> None:
        self.arrays += [("texts", own.joined) for own in columns if isinstance(own, Texts)]
        self._hold(numbers, headings)
        self._add("frame", "".join("t" if isinstance(own, Texts) else "n" for own in columns))

    def _hold(self, matrix: Any, names: Iterable[str] = ()) -> None:
        if matrix.dtype.kind not in "biuf":
            raise self.Refusal(f"it holds {matrix.dtype}, where real numbers are needed")
        if isinstance(matrix, np.ndarray):
            usable = matrix.flags.forc and matrix.dtype.isnative
            native = matrix.dtype.newbyteorder("=")
            self.arrays.append(("dense", matrix if usable else matrix.astype(native, order="C")))
        else:
            rows = matrix.tocsr()
            rows.sum_duplicates()
            precision = np.float32 if rows.dtype == np.float32 else np.float64
            self.arrays += [
                ("starts", np.ascontiguousarray(rows.indptr, np.int64)),
                ("columns", np.ascontiguousarray(rows.indices, np.int32)),
                ("values", np.ascontiguousarray(rows.data, precision)),
                ("width", np.array([rows.shape[1]], np.int64)),
            ]
        self.arrays.append(("names", Texts.of(names).joined))

    def _add(self, key: str, text: str) -> None:
        self.arrays.append((key, _bytes_of(text)))
