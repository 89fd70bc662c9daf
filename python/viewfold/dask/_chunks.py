"""Dask arrays as aligned chunks of whole rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import dask
import dask.array as da
import numpy as np

from .._arrays import require_array_like
from .._labels import as_labels

ArraysLike: TypeAlias = Sequence[Any] | Mapping[str, Any]

_FAN_IN = 8


@dataclass(frozen=True)
class Chunked:
    """Views whose chunks hold the same rows, and all of their columns. None is an absent view."""

    arrays: list[Any]
    names: list[str]

    @classmethod
    def of(cls, views: ArraysLike) -> Self:
        if not isinstance(views, (list, tuple, Mapping)):
            raise TypeError("give a list or a dict of Dask arrays, one per view")
        named = isinstance(views, Mapping)
        given = list(views.values()) if isinstance(views, Mapping) else list(views)
        names = [str(name) for name in views] if named else [""] * len(given)
        arrays = [None if view is None else as_array(view) for view in given]
        shapes = [array.shape for array in arrays if array is not None]
        if not shapes or any(len(shape) != 2 or shape[0] != shapes[0][0] for shape in shapes):
            raise ValueError(
                f"every view must be 2-D with a row per sample; the shapes are {shapes}"
            )
        first = next(array for array in arrays if array is not None)
        return cls(arrays, names).recut(first.chunks[0])

    @property
    def sizes(self) -> tuple[int, ...]:
        """The rows in each chunk."""
        return tuple(next(array for array in self.arrays if array is not None).chunks[0])

    def recut(self, sizes: Sequence[int], order: Any = slice(None)) -> Self:
        """The rows in `order`, in chunks of the given sizes."""
        arrays = [None if a is None else a[order].rechunk((tuple(sizes), -1)) for a in self.arrays]
        return type(self)(arrays, self.names)

    def persisted(self) -> Self:
        """Held by the workers while the result lives, with the recipe to make a lost chunk again."""
        return type(self)(list(dask.persist(*self.arrays)), self.names)

    def pieces(self) -> list[list[Any]]:
        """For each chunk, a delayed matrix per view."""
        absent = [None] * len(self.sizes)
        columns = [absent if a is None else a.to_delayed().ravel() for a in self.arrays]
        return [list(piece) for piece in zip(*columns, strict=True)]


def as_array(values: Any) -> Any:
    if hasattr(values, "index") and hasattr(values, "loc"):
        raise TypeError(
            "data frames would be paired by position, not by index; align them, then pass "
            "frame.to_dask_array(lengths=True)"
        )
    if not isinstance(values, da.Array):
        require_array_like(values, "a view or y")
        values = values if hasattr(values, "dtype") else np.asarray(values)
    # Dask cannot size chunks of Python objects.
    array = da.asarray(values, chunks=-1) if values.dtype == object else da.asarray(values)
    if np.isnan(array.shape).any():
        raise ValueError("the array's chunk sizes are unknown; call its compute_chunk_sizes()")
    return array


def as_column(values: Any) -> Any:
    """Labels or groups, or None. Dask arrays have no index, so a pandas Series goes by position."""
    if values is None:
        return None
    return as_array(values if dask.is_dask_collection(values) else as_labels(values, "y"))


def reduced(parts: list[Any], combine: Callable[..., Any]) -> Any:
    """Computes `combine` over delayed parts, in a fixed tree on the workers."""
    while len(parts) > 1:
        groups = (parts[first : first + _FAN_IN] for first in range(0, len(parts), _FAN_IN))
        parts = [dask.delayed(combine)(*group) for group in groups]
    return parts[0].compute()
