"""The remaining methods in NumPy and SciPy, for two views, with the same care as numpy_methods."""

import numpy as np
from numpy_methods import K, geodesic, heat_graphs, laplacian, leading, paired, shrunk
from numpy_views import Array, View, through
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

WITHOUT_ROW_SPACE = ("raw", "pca", "dca")


class Scatters:
    """Of the joined views; `own` cuts out the views' diagonal blocks."""

    def __init__(self, xs: list[View], y: Array) -> None:
        self.joined, self.cut = View.join(xs), xs[0].width
        self.counts = np.bincount(y)
        self.sums = self.joined.mixed(sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y))))))
        self.total = self.joined.gram()
        self.between = (self.sums.T / self.counts) @ self.sums

    def own(self, matrix: Array) -> list[Array]:
        return [matrix[: self.cut, : self.cut], matrix[self.cut :, self.cut :]]


def shrunk_blocks(blocks: list[Array], xs: list[View]) -> Array:
    return linalg.block_diag(*map(shrunk, blocks, (x.features for x in xs)))


def raw(xs: list[View], _: Array, d: int) -> Array:
    return np.eye(xs[0].width, d)


def pca(xs: list[View], _: Array, d: int) -> Array:
    if sum(x.width for x in xs) > len(xs[0]):
        return xs[0].mixed(leading(sum(x.outer_gram() for x in xs), d).T).T
    solver = "covariance_eigh" if xs[0].offset is None else "arpack"
    return PCA(d, svd_solver=solver).fit(View.join(xs).x).components_.T


def lda(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    lower = np.linalg.cholesky(shrunk(s.total - s.between, sum(x.features for x in xs)))
    means = linalg.solve_triangular(lower, s.sums.T / np.sqrt(s.counts), lower=True)
    return linalg.solve_triangular(lower.T, np.linalg.svd(means, full_matrices=False)[0][:, :d])


def dcca(xs: list[View], y: Array, d: int) -> Array:
    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    return paired(xs[0].mixed(members).T @ xs[1].mixed(members), [x.gram() for x in xs], d, xs)


def cecca(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    own = s.own(s.total)
    return leading(2 * s.between - linalg.block_diag(*own), d, shrunk_blocks(own, xs))


def gmlda(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    objective = 10 * s.total + linalg.block_diag(*s.own(s.between - 10 * s.total))
    within = [block / np.trace(block) for block in s.own(s.total - s.between)]
    return leading(objective, d, shrunk_blocks(within, xs))


def mvda(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    coupling = linalg.block_diag(*s.own(s.between)) - s.between / 2
    return leading(s.between, d, shrunk_blocks(s.own(s.total - s.between), xs) + coupling)


def dca(xs: list[View], y: Array, d: int) -> Array:
    members = sparse.csr_array((1 / np.sqrt(np.bincount(y))[y], (y, np.arange(len(y)))))
    factors = [np.linalg.svd(x.mixed(members), full_matrices=False) for x in xs]
    first, second = (axes[:-1].T / values[:-1] for _, values, axes in factors)
    return first @ np.linalg.svd(xs[0].times(first).T @ xs[1].times(second))[0][:, :d]


def cdca(xs: list[View], y: Array, d: int) -> Array:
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


def gdmcca(xs: list[View], y: Array, d: int) -> Array:
    penalty = 0.05 * laplacian(sum(heat_graphs(xs)))
    inverses = [linalg.inv(shrunk(x.gram(), x.features)) for x in xs]

    def apply(f: Array) -> Array:
        fitted = sum(x.times(b @ x.mixed(f[None])[0]) for x, b in zip(xs, inverses, strict=True))
        return fitted - penalty @ f - 100 * f.mean()

    sources = eigsh(LinearOperator(penalty.shape, apply, dtype=float), d, which="LA", tol=1e-7)[1]
    return inverses[0] @ xs[0].mixed(sources[:, ::-1].T).T


def mpecca(xs: list[View], y: Array, d: int) -> Array:
    classes = [np.flatnonzero(y == c) for c in np.unique(y)]

    def nearest(points: Array, metric: str) -> Array:
        search = NearestNeighbors(n_neighbors=K, metric=metric, algorithm="brute").fit(points)
        return search.kneighbors(return_distance=False)

    def patches(x: View) -> Array:
        found = []
        for rows in classes:
            # The row space keeps lengths and angles, but not city blocks.
            own, source = x.rows(rows), (x.source or x).x[rows]
            near = nearest(own, "euclidean"), nearest(source, "manhattan"), nearest(own, "cosine")
            found.append(rows[np.hstack(near)])
        edges = np.repeat(np.concatenate(classes), 3 * K), np.concatenate(found).ravel()
        graph = sparse.csr_array((np.ones(len(edges[0])), edges), (len(y), len(y)))
        return graph + 3 * sparse.eye_array(len(y))

    s = Scatters(xs, y)
    first, second = map(patches, xs)
    if xs[0].offset is None:
        cross = xs[0].mixed(first).T @ xs[1].mixed(second)
    else:
        cross = through(xs[0], first.T @ second, xs[1])
    return paired(cross, s.own(s.total - s.between), d, xs)
