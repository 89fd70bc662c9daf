"""Centred, scaled views for the NumPy peers. Sparse ones stay sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Array = Any


def dense(matrix: Array) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@dataclass
class View:
    """The rows are `x - offset`. Only a sparse `x` has an offset."""

    x: Array
    offset: Array = None
    source: "View | None" = None
    """The view whose row space this is."""

    @classmethod
    def of(cls, data: Array) -> "View":
        n, mean = data.shape[0], np.asarray(data.mean(axis=0)).ravel()
        if sparse.issparse(data):
            size = np.sqrt(data.data @ data.data / n - mean @ mean)
            return cls(sparse.csr_array(data) / size, mean / size)
        x = data - mean
        x /= np.sqrt(np.einsum("ij,ij->", x, x, dtype=np.float64) / n)
        return cls(x)

    @classmethod
    def join(cls, views: list["View"]) -> "View":
        parts = [view.x for view in views]
        if views[0].offset is None:
            return cls(np.hstack(parts))
        return cls(sparse.hstack(parts, "csr"), np.concatenate([view.offset for view in views]))

    def __len__(self) -> int:
        return int(self.x.shape[0])

    @property
    def width(self) -> int:
        return int(self.x.shape[1])

    @property
    def features(self) -> int:
        return (self.source or self).width

    def rows(self, which: Array) -> Array:
        return self.x[which] if self.offset is None else self.x[which].toarray() - self.offset

    def outer_gram(self) -> Array:
        products = dense(self.x @ self.x.T)
        if self.offset is not None:
            along = self.x @ self.offset
            products += self.offset @ self.offset - along - along[:, None]
        return products

    def row_space(self) -> "View":
        if self.width < len(self):
            return self
        values, vectors = np.linalg.eigh(self.outer_gram())
        return View(vectors[:, 1:] * np.sqrt(values[1:].clip(0)), source=self)

    def times(self, weights: Array) -> Array:
        return self.x @ weights if self.offset is None else self.x @ weights - self.offset @ weights

    def mixed(self, mix: Array) -> Array:
        """mix @ rows, for a mix of few rows."""
        if self.offset is None:
            return mix @ self.x
        return dense(mix @ self.x) - np.outer(mix.sum(axis=1), self.offset)

    def gram(self) -> Array:
        if self.offset is None:
            return self.x.T @ self.x
        return dense(self.x.T @ self.x) - np.outer(len(self) * self.offset, self.offset)


def through(a: View, graph: Array, b: View) -> Array:
    """a' graph b"""
    product = dense(a.x.T @ (graph.astype(b.x.dtype) @ b.x)).astype(np.float64, copy=False)
    if a.offset is not None:
        left = np.column_stack([a.offset, a.x.T @ graph.sum(axis=1) - graph.sum() * a.offset])
        product -= left @ np.vstack([graph.sum(axis=0) @ b.x, b.offset])
    return product
