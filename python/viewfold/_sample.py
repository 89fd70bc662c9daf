"""A uniform sample of rows that arrive in pieces."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._arrays import from_native
from ._views import Views

_MOST_NUMBERS = 1 << 26


@dataclass(frozen=True)
class RowSample:
    """Each row draws a key, and those with the least keys are kept, in their order of arrival."""

    seed: int
    seen: int = 0
    pieces: tuple[tuple[list[Any], NDArray[np.float64]], ...] = ()
    limit: float = 1  # no row with a larger key can be among the least

    def added(self, views: list[_core.View]) -> Self:
        arrays = [from_native(view) for view in views]
        count = arrays[0].shape[0]
        keys = np.random.Generator(np.random.PCG64(self.seed).advance(self.seen)).random(count)
        pieces, limit = (*self.pieces, _at_most(arrays, keys, self.limit)), self.limit
        most = max(_MOST_NUMBERS // sum(array.shape[1] for array in arrays), 2048)
        if self.seen + count > most:
            held = np.concatenate([keys for _, keys in pieces])
            if len(held) > most:
                limit = np.partition(held, most - 1)[most - 1]
                pieces = tuple(p if (p[1] <= limit).all() else _at_most(*p, limit) for p in pieces)
        return type(self)(
            self.seed, self.seen + count, tuple(p for p in pieces if len(p[1])), limit
        )

    def rows(self) -> Views:
        columns = zip(*(arrays for arrays, _ in self.pieces), strict=True)
        return Views(
            [
                sparse.vstack(list(map(sparse.csr_array, parts)), "csr")
                if any(map(sparse.issparse, parts))
                else np.vstack(parts)
                for parts in columns
            ]
        )


def _at_most(arrays: list[Any], keys: Any, limit: float) -> tuple[list[Any], Any]:
    kept = np.flatnonzero(keys <= limit)
    return [array[kept] for array in arrays], keys[kept]
