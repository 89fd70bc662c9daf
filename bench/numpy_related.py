"""The related projections in NumPy and SciPy, for two views, with the care of numpy_methods."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy_baselines import Scatters, shrunk_blocks
from numpy_methods import geodesic, leading, paired, shrunk
from numpy_views import Array, View, through
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.neighbors import NearestNeighbors

K = 10
ROUNDS = 10
STEPS = 20


def gcca(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    return paired(s.total[: s.cut, s.cut :], s.own(s.total - s.between), d, xs)


def fractional(xs: list[View], cross: Array, scatters: list[Array], d: int) -> Array:
    """Each scatter's eigenvectors whiten it too."""
    whiteners = []
    for x, scatter in zip(xs, scatters, strict=True):
        values, vectors = np.linalg.eigh(scatter)
        roots = np.sqrt(np.where(values > 1e-12 * values[-1], values, 0))
        whiteners.append(vectors / np.sqrt(0.9 * roots + 0.1 * roots.sum() / x.features))
    values, vectors = np.linalg.eigh(cross @ cross.T)
    kept = values > 1e-13 * values[-1]
    left = whiteners[0].T @ (vectors[:, kept] * values[kept] ** -0.25)
    white = left @ (vectors[:, kept].T @ cross @ whiteners[1])
    return whiteners[0] @ leading(white @ white.T, d)


def fecca(xs: list[View], _: Array, d: int) -> Array:
    return fractional(xs, xs[0].x.T @ xs[1].x, [x.gram() for x in xs], d)


def fegcca(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    return fractional(xs, s.total[: s.cut, s.cut :], s.own(s.total - s.between), d)


def fedcca(xs: list[View], y: Array, d: int) -> Array:
    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    return fractional(xs, xs[0].mixed(members).T @ xs[1].mixed(members), [x.gram() for x in xs], d)


def mulda(xs: list[View], y: Array, d: int) -> Array:
    s = Scatters(xs, y)
    totals = linalg.block_diag(*s.own(s.total))
    lower = np.linalg.cholesky(shrunk_blocks(s.own(s.total), xs))
    whiten = partial(linalg.solve_triangular, lower, lower=True)
    objective = whiten(whiten(s.total - totals + linalg.block_diag(*s.own(s.between))).T)
    in_first, found = np.arange(len(lower)) < s.cut, []
    barred = np.empty((len(lower), 0))
    for _ in range(d):
        top = eigsh(objective, 1, which="LA", tol=1e-10)[1]
        found.append(whiten(top, trans="T"))
        new = whiten(totals @ found[-1]) * np.column_stack([in_first, ~in_first])
        new = unit((new - barred @ (barred.T @ new)).T).T
        barred = np.hstack([barred, new])
        objective -= new @ (new.T @ objective)
        objective -= (objective @ new) @ new.T
    return np.hstack(found)


def gmml(xs: list[View], y: Array, d: int) -> Array:
    s, n = Scatters(xs, y), len(y)
    weighted = s.joined.x * np.sqrt(s.counts[y])[:, None]
    within, pairs = weighted.T @ weighted - s.sums.T @ s.sums, (s.counts @ s.counts - n) / 2
    far = (n * s.total - within) / (n * (n - 1) / 2 - pairs)
    return geodesic(within / pairs, far, 0.1 * np.trace(far) / len(far), 0.5, s.total, d)


def unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def nearest(rows: Array, k: int = K) -> tuple[Array, Array]:
    distances, order = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(rows).kneighbors()
    return order, distances**2


def graph_of(order: Array, weights: Array) -> Array:
    n, k = order.shape
    values = np.broadcast_to(weights, order.shape).ravel()
    return sparse.csr_array((values, order.ravel(), k * np.arange(n + 1)), (n, n))


def normalised(graph: Array) -> Array:
    factors = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    return factors @ graph @ factors


def turns(xs: list[View]) -> Array:
    return np.argsort([np.linalg.norm(x.gram()) for x in xs])


def colpp(xs: list[View], _: Array, d: int) -> Array:
    rows, weights = [x.x for x in xs], [None, None]
    for m in np.tile(turns(xs), ROUNDS):
        graph = graph_of(nearest(rows[1 - m])[0], 1.0)
        graph = graph.maximum(graph.T)
        weighted = xs[m].x * np.sqrt(graph.sum(axis=1))[:, None]
        constraint = shrunk(weighted.T @ weighted, xs[m].features)
        weights[m] = leading(through(xs[m], graph, xs[m]), d, constraint)
        rows[m] = xs[m].times(weights[m])
    return weights[0]


def lowest(matrix: Array, count: int, start: Array = None, less: Array = None) -> Array:
    """Lanczos, unless a dense solver is faster. With `less`, of `matrix` - `less` `less`', and
    without the constant vector."""
    if matrix.shape[0] <= 400:
        dense = matrix.toarray() - (0 if less is None else less @ less.T - 4 / len(less))
        return linalg.eigh(dense, subset_by_index=(0, count - 1))[1]
    if less is not None:
        matrix = LinearOperator(
            matrix.shape, lambda x, own=matrix: own @ x - less @ (less.T @ x) + 4 * x.mean()
        )
    return eigsh(matrix, count, which="SA", tol=1e-6, v0=start, ncv=40)[1]


def regressed(x: View, embedding: Array) -> Array:
    return linalg.solve(shrunk(x.gram(), x.features), x.x.T @ embedding, assume_a="pos")


def weighted_embedding(xs: list[View], matrices: list[Array], d: int) -> Array:
    weights, start = np.full(2, 0.5), None
    for _ in range(ROUNDS):
        vectors = lowest(sum(a**5 * own for a, own in zip(weights, matrices)), d + 1, start)
        embedding, start = vectors[:, 1:], vectors.sum(axis=1)
        new = np.array([np.sum(embedding * (own @ embedding)) for own in matrices]) ** -0.25
        weights, old = new / new.sum(), weights
        if np.abs(weights - old).max() <= 1e-4:
            break
    first, _ = (regressed(x, embedding) for x in xs)  # a fit solves for both views
    return first


def mse(xs: list[View], y: Array, d: int) -> Array:
    n, laplacians = len(y), []
    for order, squares in (nearest(x.x) for x in xs):
        graph = graph_of(order, np.exp(-squares * (n - 1) / (2 * n)))
        laplacians.append(sparse.eye_array(n) - normalised(graph.maximum(graph.T)))
    return weighted_embedding(xs, laplacians, d)


def reconstruction_error(x: View, weigh: Callable[[Array, Array], Array]) -> Array:
    order = nearest(x.x)[0]
    weights = weigh(x.x, order)
    residual = sparse.eye_array(len(x)) - graph_of(order, weights / weights.sum(1, keepdims=True))
    return sparse.csr_array(residual.T @ residual)


def mrpe(xs: list[View], _: Array, d: int) -> Array:
    def weigh(rows: Array, order: Array) -> Array:
        steps = rows[order] - rows[:, None]
        local = steps @ steps.transpose(0, 2, 1)
        local += 1e-3 * np.einsum("nii->n", local)[:, None, None] * np.eye(K)
        return np.linalg.solve(local, np.ones((len(rows), K, 1)))[..., 0]

    return weighted_embedding(xs, [reconstruction_error(x, weigh) for x in xs], d)


def cmsre(xs: list[View], _: Array, d: int) -> Array:
    def weigh(rows: Array, order: Array) -> Array:
        near = unit(rows)[order]
        cosines = near @ unit(rows)[..., None]
        lower = np.linalg.cholesky(near @ near.transpose(0, 2, 1) + 1e-3 * np.eye(K))
        targets = np.linalg.solve(lower, cosines - 0.1 * np.abs(cosines).max(1, keepdims=True))
        return np.array([optimize.nnls(a.T, b[:, 0])[0] for a, b in zip(lower, targets)])

    errors, order = [reconstruction_error(x, weigh) for x in xs], turns(xs)
    start = lowest(errors[0] + errors[1], d + 1)  # its span holds the constant vector
    ys = [np.linalg.svd(start - start.mean(axis=0), full_matrices=False)[0][:, :d]] * 2
    for m in np.tile(order, ROUNDS):
        ys[m] = lowest(errors[m], d, ys[m].sum(axis=1), np.sqrt(0.5) * ys[1 - m])
    first, _ = map(regressed, xs, ys)
    return first


def against_banks(shared: bool, xs: list[View], _: Array, d: int) -> Array:
    """MFEDCH's anchored start and schedule, with the sample head alone, in float32 logits."""
    joined = View.join(xs)
    scores = unit(joined.times(leading(joined.gram(), d)).T).T
    starts = [linalg.polar(x.x.T @ scores)[0] for x in xs]
    ps, means, square, banks = list(starts), [0.0, 0.0], 0.0, None
    for step in range(STEPS):
        ys = [x.times(p) for x, p in zip(xs, ps, strict=True)]
        zs = [unit(own) for own in ys]
        new = [(zs[0] + zs[1]) / 2] if shared else zs
        banks = banks or [unit(own) for own in new]
        gradients = []
        for x, own, z, p, start in zip(xs, ys, zs, ps, starts, strict=True):
            pull = 0
            for bank in (each.astype(np.float32) for each in banks):
                powers = (z / 0.3).astype(np.float32) @ bank.T
                np.exp(powers, out=powers)
                pull += (powers @ bank / powers.sum(1, keepdims=True) - bank) / len(banks)
            pull = (pull - z * (pull * z).sum(1, keepdims=True)) / (0.3 * len(z))
            lengths = np.linalg.norm(own, axis=1, keepdims=True)
            gradients.append(x.x.T @ (pull / lengths) + 16 * (p - start) / d)
        banks = [unit(old + own) for old, own in zip(banks, new, strict=True)]
        square = 0.999 * square + 0.001 * sum((g**2).sum() for g in gradients)
        rate = 0.01 * (1 + np.cos(np.pi * step / STEPS)) * np.sqrt(2 * d) / (1 - 0.9 ** (step + 1))
        means = [0.9 * mean + 0.1 * g for mean, g in zip(means, gradients, strict=True)]
        size = np.sqrt(square / (1 - 0.999 ** (step + 1)))
        ps = [p - rate * mean / size for p, mean in zip(ps, means, strict=True)]
    return ps[0]


instdisc, pirl = partial(against_banks, True), partial(against_banks, False)
