"""The remaining methods in NumPy and SciPy, for two views, with the same care as numpy_methods."""

import numpy as np
from numpy_methods import (
    Array,
    K,
    geodesic,
    heat_graphs,
    laplacian,
    leading,
    paired,
    shrunk,
    through,
)
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors


class Scatters:
    """Of the joined views; `own` cuts out the views' diagonal blocks."""

    def __init__(self, xs: list[Array], y: Array) -> None:
        self.joined, self.cut = np.hstack(xs), xs[0].shape[1]
        self.counts = np.bincount(y)
        self.sums = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y))))) @ self.joined
        self.total = self.joined.T @ self.joined
        self.between = (self.sums.T / self.counts) @ self.sums

    def own(self, matrix: Array) -> list[Array]:
        return [matrix[: self.cut, : self.cut], matrix[self.cut :, self.cut :]]


def shrunk_blocks(blocks: list[Array], widths: list[int]) -> Array:
    return linalg.block_diag(*map(shrunk, blocks, widths))


def pca(xs: list[Array], _: Array, d: int, __: list[int]) -> Array:
    return PCA(d, svd_solver="covariance_eigh").fit(np.hstack(xs)).components_.T


def lda(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    s = Scatters(xs, y)
    lower = np.linalg.cholesky(shrunk(s.total - s.between, sum(widths)))
    means = linalg.solve_triangular(lower, s.sums.T / np.sqrt(s.counts), lower=True)
    return linalg.solve_triangular(lower.T, np.linalg.svd(means, full_matrices=False)[0][:, :d])


def dcca(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    return paired((members @ xs[0]).T @ (members @ xs[1]), [x.T @ x for x in xs], d, widths)


def cecca(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    s = Scatters(xs, y)
    own = s.own(s.total)
    return leading(2 * s.between - linalg.block_diag(*own), d, shrunk_blocks(own, widths))


def gmlda(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    s = Scatters(xs, y)
    objective = 10 * s.total + linalg.block_diag(*s.own(s.between - 10 * s.total))
    within = [block / np.trace(block) for block in s.own(s.total - s.between)]
    return leading(objective, d, shrunk_blocks(within, widths))


def mvda(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    s = Scatters(xs, y)
    coupling = linalg.block_diag(*s.own(s.between)) - s.between / 2
    return leading(s.between, d, shrunk_blocks(s.own(s.total - s.between), widths) + coupling)


def dca(xs: list[Array], y: Array, d: int, _: list[int]) -> Array:
    members = sparse.csr_array((1 / np.sqrt(np.bincount(y))[y], (y, np.arange(len(y)))))
    factors = [np.linalg.svd(members @ x, full_matrices=False) for x in xs]
    first, second = (axes[:-1].T / values[:-1] for _, values, axes in factors)
    return first @ np.linalg.svd((xs[0] @ first).T @ (xs[1] @ second))[0][:, :d]


def cdca(xs: list[Array], y: Array, d: int, _: list[int]) -> Array:
    s, n = Scatters(xs, y), len(y)
    within = (
        through(s.joined, sparse.diags_array(s.counts[y].astype(float)), s.joined)
        - s.sums.T @ s.sums
    )
    pairs = (s.counts @ s.counts - n) / 2
    far = (n * s.total - within) / (n * (n - 1) / 2 - pairs)
    apart = (2 * linalg.block_diag(*s.own(s.total)) - s.total) / n
    return geodesic(
        within / pairs + 0.1 * apart, far, 0.1 * np.trace(far) / len(far), 0.5, s.total, d
    )


def gdmcca(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    penalty = 0.05 * laplacian(sum(heat_graphs(xs)))
    lowers = [np.linalg.cholesky(shrunk(x.T @ x, w)) for x, w in zip(xs, widths, strict=True)]
    white = np.vstack(
        [linalg.solve_triangular(f, x.T, lower=True) for f, x in zip(lowers, xs, strict=True)]
    )
    operator = LinearOperator(
        penalty.shape, lambda f: white.T @ (white @ f) - penalty @ f - 100 * f.mean()
    )
    sources = eigsh(operator, d, which="LA", tol=1e-7)[1][:, ::-1]
    return linalg.cho_solve((lowers[0], True), xs[0].T @ sources)


def mpecca(xs: list[Array], y: Array, d: int, widths: list[int]) -> Array:
    def centres(x: Array) -> Array:
        total = np.zeros_like(x)
        for rows in (np.flatnonzero(y == c) for c in np.unique(y)):
            for metric in ("euclidean", "manhattan", "cosine"):
                search = NearestNeighbors(n_neighbors=K, metric=metric, algorithm="brute").fit(
                    x[rows]
                )
                total[rows] += x[rows] + search.kneighbors_graph() @ x[rows]
        return total

    s = Scatters(xs, y)
    return paired(centres(xs[0]).T @ centres(xs[1]), s.own(s.total - s.between), d, widths)


def kmsa_scores(xs: list[Array], d: int) -> Array:
    """The first view's training scores, in the eigenbasis of each kernel."""
    bases, variances, scores, n = [], [], [], len(xs[0])
    for x in xs:
        kernel = np.exp(-euclidean_distances(x, squared=True) * (n - 1) / (2 * n))
        values, vectors = np.linalg.eigh(
            kernel - kernel.mean(0) - kernel.mean(1)[:, None] + kernel.mean()
        )
        values, vectors = values[:0:-1], vectors[:, :0:-1]
        constraint = 0.9 * values + 0.1 * values.sum() / n
        bases.append(vectors / np.sqrt(constraint))
        scores.append(bases[-1] * values)
        variances.append(values**2 / constraint)
    b, weight, gain = [np.eye(n - 1, d)] * 2, np.ones(2), np.zeros(2)
    for _ in range(20):
        shared = [bases[m].T @ (bases[1 - m] @ b[1 - m]) for m in (0, 1)]
        pull = 0.05 * (1 + (weight[::-1] / weight) ** 3)
        b = [leading(np.diag(variances[m]) + pull[m] * shared[m] @ shared[m].T, d) for m in (0, 1)]
        agreement = 0.05 * np.square((bases[0] @ b[0]).T @ (bases[1] @ b[1])).sum()
        before, gain = (
            gain,
            np.array(
                [v @ np.square(p).sum(1) + agreement for v, p in zip(variances, b, strict=True)]
            ),
        )
        weight = (0.1 + 2 * gain.max() - gain) ** -0.5
        if np.linalg.norm(gain - before) <= 1e-7 * np.linalg.norm(gain):
            break
    own = [score @ p for score, p in zip(scores, b, strict=True)]
    left, values, _ = np.linalg.svd(np.hstack(own), full_matrices=False)
    return own[0] @ linalg.orthogonal_procrustes(own[0], (left * values)[:, :d])[0]
