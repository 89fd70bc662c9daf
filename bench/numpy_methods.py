"""The graph methods as a careful NumPy user would write them: sparse graphs, the row space for wide
views, scikit-learn's neighbour search, and only the eigenpairs that are needed."""

import numpy as np
from numpy_views import Array, View, through
from scipy import linalg, sparse
from sklearn.neighbors import NearestNeighbors

K = 5


def distances(x: View, rows: Array, among: Array | None = None) -> Array:
    """Squared distances to the K nearest of `among`, or of the other `rows`."""
    pool = rows if among is None else among
    search = NearestNeighbors(n_neighbors=K + 1, algorithm="brute").fit(x.x[pool])
    found, index = search.kneighbors(None if among is None else x.x[rows])
    own, rank = np.nonzero(found <= found[:, K - 1, None] * (1 + 5e-8))  # a tie counts too
    return sparse.coo_array(
        (found[own, rank] ** 2, (rows[own], pool[index[own, rank]])), (len(x), len(x))
    )


def class_distances(x: View, y: Array, same: bool) -> Array:
    parts = [
        distances(x, np.flatnonzero(y == c), None if same else np.flatnonzero(y != c))
        for c in np.unique(y)
    ]
    values, rows, cols = (
        np.concatenate([getattr(p, name) for p in parts]) for name in ("data", "row", "col")
    )
    return sparse.coo_array((values, (rows, cols)), (len(x), len(x)))


def heat(squared: Array) -> Array:
    graph = squared.tocsr()
    n = graph.shape[0]
    graph.data = np.exp(-graph.data * (n - 1) / (2 * n))
    return graph.maximum(graph.T)


def laplacian(graph: Array) -> Array:
    return sparse.diags_array(graph.sum(axis=1)) - graph


def dclmp_terms(xs: list[View], y: Array) -> tuple[Array, Array, Array, list[Array]]:
    def scatter(same: bool) -> Array:
        graphs = [heat(class_distances(x, y, same)) for x in xs]
        return linalg.block_diag(
            *[2 * through(x, laplacian(g), x) / g.sum() for x, g in zip(xs, graphs, strict=True)]
        )

    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    return scatter(True), scatter(False), np.bincount(y), [x.mixed(members) for x in xs]


def disagreement(xs: list[View], degrees: Array, sums: list[Array], weights: Array) -> Array:
    own = [through(x, sparse.diags_array(degrees), x) for x in xs]
    cross = -(sums[0].T * weights) @ sums[1]
    return np.block([[own[0], cross], [cross.T, own[1]]]) / len(degrees)


def leading(matrix: Array, count: int, constraint: Array = None) -> Array:
    side = len(matrix)
    return linalg.eigh(matrix, constraint, subset_by_index=(side - count, side - 1))[1][:, ::-1]


def dclmp(xs: list[View], y: Array, d: int) -> Array:
    near, far, counts, sums = dclmp_terms(xs, y)
    odds = counts / (len(y) - counts)
    c = disagreement(xs, ((1 - odds.sum() + odds) / 2)[y], sums, 1 / counts + 1 / (len(y) - counts))
    return leading(far - near - c, d)


def geodesic(near: Array, far: Array, prior: float, t: float, total: Array, d: int) -> Array:
    root = linalg.cholesky(near + prior * np.eye(len(far)))
    values, vectors = np.linalg.eigh(root @ (far + prior * np.eye(len(far))) @ root.T)
    q = linalg.solve_triangular(root, vectors * values ** (t / 2))
    return q @ leading(q.T @ total @ q, d)


def cdclmp(xs: list[View], y: Array, d: int) -> Array:
    near, far, counts, sums = dclmp_terms(xs, y)
    near += 0.1 * disagreement(xs, np.ones(len(y)), sums, 1 / counts)
    joined = View.join(xs)
    return geodesic(near / 2, far / 2, 0.1 * np.trace(far) / len(far), 0.3, joined.gram(), d)


def shrunk(scatter: Array, width: int) -> Array:
    return 0.9 * scatter + 0.1 * np.trace(scatter) / width * np.eye(len(scatter))


def paired(cross: Array, scatters: list[Array], d: int, xs: list[View]) -> Array:
    first, second = (
        np.linalg.cholesky(shrunk(s, x.features)) for s, x in zip(scatters, xs, strict=True)
    )
    white = linalg.solve_triangular(
        first, linalg.solve_triangular(second, cross.T, lower=True).T, lower=True
    )
    return linalg.solve_triangular(first.T, leading(white @ white.T, d))


def heat_graphs(xs: list[View]) -> list[Array]:
    return [heat(distances(x, np.arange(len(x)))) for x in xs]


def lpcca(xs: list[View], _: Array, d: int) -> Array:
    s = heat_graphs(xs)
    own = [through(x, laplacian(g * g), x) for x, g in zip(xs, s, strict=True)]
    return paired(through(xs[0], laplacian(s[0] * s[1]), xs[1]), own, d, xs)


def alpcca(xs: list[View], y: Array, d: int) -> Array:
    graph = sum(heat_graphs(xs), sparse.eye_array(len(y)))
    return paired(through(xs[0], graph, xs[1]), [x.gram() for x in xs], d, xs)


def ldcca(xs: list[View], y: Array, d: int) -> Array:
    g = [class_distances(x, y, True).sign() - 0.1 * class_distances(x, y, False).sign() for x in xs]
    return paired(through(xs[0], g[1] + g[0].T, xs[1]), [x.gram() for x in xs], d, xs)


def slcr(xs: list[View], y: Array, d: int) -> Array:
    graph = sum((g / 2 for g in heat_graphs(xs)), sparse.eye_array(len(y)))
    joined, degrees = View.join(xs), sparse.diags_array(graph.sum(axis=1))
    smoothed = through(joined, graph, joined)
    own = [shrunk(through(x, degrees, x), x.features) for x in xs]
    return leading(smoothed.T @ smoothed, d, linalg.block_diag(*own))
