"""The related methods as their formulas read, on dense n x n matrices. See formulas.py."""

import numpy as np
from formulas import (
    average,
    blocks,
    degree,
    gaussian,
    geodesic,
    in_row_space,
    lap,
    leading,
    oas,
    problem,
    same,
    shrunk,
)
from scipy import linalg, optimize
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

K = 10


def gcca(xs, y, d):
    eye = np.eye(len(y))
    return problem(xs, d, lambda m, v: eye, constraint=lambda m: eye - average(y))


def power(matrix, order):
    left, values, right = linalg.svd(matrix, full_matrices=False)
    return left * np.where(values > 1e-9 * values[0], values**order, 0) @ right


def fractional(xs, d, between, within, a=0.5, b=0.5):
    n = len(between)
    cross = [[power(x.T @ between @ z, b) * (x is not z) for z in xs] for x in xs]
    own = [shrunk(n * power(x.T @ within @ x / n, a), n) for x in xs]
    return leading(np.block(cross), linalg.block_diag(*own), d) * np.sqrt(n * len(xs))


def fecca(xs, y, d):
    return fractional(xs, d, np.eye(len(y)), np.eye(len(y)))


def fegcca(xs, y, d):
    return fractional(xs, d, np.eye(len(y)), np.eye(len(y)) - average(y))


def fedcca(xs, y, d):
    return fractional(xs, d, same(y), np.eye(len(y)))


def mulda(xs, y, d):
    n, totals = len(y), [x.T @ x for x in xs]
    a = blocks(xs, lambda m, v: average(y) if m == v else np.eye(n))
    mean = np.mean([np.trace(t) for t in totals])
    b = linalg.block_diag(*[shrunk(t, n) * mean / np.trace(t) for t in totals])
    cuts = np.cumsum([len(t) for t in totals])[:-1]
    p = leading(a, b, 1)
    while p.shape[1] < d:
        free = [linalg.null_space(own.T @ t) for own, t in zip(np.split(p, cuts), totals)]
        basis = linalg.block_diag(*free)
        p = np.hstack([p, basis @ leading(basis.T @ a @ basis, basis.T @ b @ basis, 1)])
    return p * np.sqrt(n * len(xs))


@in_row_space
def gmml(xs, y, d):
    x, pairs = np.hstack(xs), (same(y) - np.eye(len(y)), 1 - same(y))
    near, far = (x.T @ lap(graph) @ x / (graph.sum() / 2) for graph in pairs)
    return geodesic(xs, near, far, 0.1 * np.trace(far) / len(far), 0.5, d)


def nearest(x, k=K):
    """Each row's neighbours, and the squared distances to them."""
    squares = cdist(x, x, "sqeuclidean") + np.diag(np.full(len(x), np.inf))
    order = np.argsort(squares, axis=1)[:, :k]
    return order, np.take_along_axis(squares, order, axis=1)


def spread(order, weights, columns=None):
    matrix = np.zeros((len(order), columns or len(order)))
    np.put_along_axis(matrix, order, weights, axis=1)
    return matrix


def adjacency(x):
    near = spread(nearest(x)[0], 1)
    return np.maximum(near, near.T)


def turns(xs):
    return np.argsort([linalg.norm(x.T @ x) for x in xs])


def aligned(xs, ps):
    scores = [x @ p for x, p in zip(xs, ps)]
    left, values, _ = linalg.svd(np.hstack(scores), full_matrices=False)
    target = (left * values)[:, : ps[0].shape[1]]
    return np.vstack([p @ linalg.orthogonal_procrustes(s, target)[0] for p, s in zip(ps, scores)])


def colpp(xs, y, d, rounds=10):
    n, graphs, ps = len(y), [adjacency(x) for x in xs], [None] * len(xs)
    for _ in range(rounds):
        for m in turns(xs):
            graph, x = sum(graphs) - graphs[m], xs[m]
            graph /= graph.sum() / n
            basis, s = linalg.orth(x.T), max(oas(x.T @ x, n), 0.99)
            z = x @ basis
            ridge = s * np.trace(z.T @ degree(graph) @ z) / x.shape[1] * np.eye(z.shape[1])
            cost, size = ((1 - s) * z.T @ g @ z + ridge for g in (lap(graph), degree(graph)))
            ps[m] = basis @ linalg.eigh(cost, size)[1][:, :d] * np.sqrt(n)
            graphs[m] = adjacency(x @ ps[m])
    return aligned(xs, ps)


def normalised(graph):
    return graph / np.sqrt(np.outer(graph.sum(1), graph.sum(1)))


def regressed(x, embedding):
    return linalg.solve(shrunk(x.T @ x, len(x)), x.T @ embedding) * np.sqrt(len(x))


def weighted_embedding(xs, matrices, d, r=5):
    weights = np.full(len(xs), 1 / len(xs))
    for _ in range(10):
        mixture = sum(a**r * own for a, own in zip(weights, matrices))
        embedding = linalg.eigh(mixture, subset_by_index=(1, d))[1]
        new = np.array([np.trace(embedding.T @ own @ embedding) for own in matrices]) ** (
            1 / (1 - r)
        )
        weights, old = new / new.sum(), weights
        if np.abs(weights - old).max() <= 1e-4:
            break
    return np.vstack([regressed(x, embedding) for x in xs])


def mse(xs, y, d):
    graphs = [adjacency(x) * gaussian(x, x) for x in xs]
    return weighted_embedding(xs, [np.eye(len(y)) - normalised(g) for g in graphs], d)


def reconstruction_error(x, weigh):
    order = nearest(x)[0]
    weights = np.array([weigh(row, x[near]) for row, near in zip(x, order)])
    residual = np.eye(len(x)) - spread(order, weights / weights.sum(1, keepdims=True))
    return residual.T @ residual


def mrpe(xs, y, d):
    def weigh(row, near):
        local = (near - row) @ (near - row).T
        return linalg.solve(local + 1e-3 * np.trace(local) * np.eye(K), np.ones(K))

    return weighted_embedding(xs, [reconstruction_error(x, weigh) for x in xs], d)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def cmsre(xs, y, d, rounds=10):
    def weigh(row, near):
        """|row - r near|^2 + 0.001 |r|^2 + rho sum(r), as non-negative least squares."""
        cosines = unit(near) @ unit(row)
        upper = linalg.cholesky(unit(near) @ unit(near).T + 1e-3 * np.eye(K))
        target = linalg.solve(upper.T, cosines - 0.1 * np.abs(cosines).max())
        return optimize.nnls(upper, target)[0]

    rest = linalg.null_space(np.ones((1, len(y))))
    errors = [reconstruction_error(x, weigh) for x in xs]
    ys = [rest @ leading(-rest.T @ sum(errors) @ rest, None, d)] * len(xs)
    for _ in range(rounds):
        for m in turns(xs):
            pull = sum(own @ own.T for v, own in enumerate(ys) if v != m)
            ys[m] = rest @ leading(rest.T @ (0.5 * pull - errors[m]) @ rest, None, d)
    return aligned(xs, list(map(regressed, xs, ys)))


def polar(matrix):
    return linalg.polar(matrix)[0]


def first_clusters(embedding):
    return KMeans(embedding.shape[1], n_init=20, tol=0, random_state=0).fit_predict(unit(embedding))


def indicator(labels):
    return np.eye(labels.max() + 1)[labels] / np.sqrt(np.bincount(labels))


def sweep(scores, labels):
    def objective(row, cluster):
        moved = labels.copy()
        moved[row] = cluster
        return np.sum(indicator(moved) * scores)

    clusters = range(scores.shape[1])
    return np.array([np.argmax([objective(i, k) for k in clusters]) for i in range(len(labels))])


def settled(history):
    return len(history) > 1 and abs(history[-1] - history[-2]) <= 1e-6 * abs(history[-1])


def uomvsc(views, c, share=0.5, k=15):
    def graph(x):
        order, q = nearest(x, k + 1)
        w = spread(
            order[:, :k], (q[:, k:] - q[:, :k]) / (k * q[:, k:] - q[:, :k].sum(1, keepdims=True))
        )
        return normalised(w + w.T)

    xs = [(x - x.min(0)) / np.ptp(x, axis=0) for x in views]
    first = [graph(x) for x in [*xs, np.hstack(xs)]]
    second = [graph(unit(leading(own, None, c))) for own in first]
    h = leading((1 - share) * first[-1] + share * second[-1], None, c)
    labels, history = first_clusters(h), []
    h = h @ polar(h.T @ indicator(labels))
    while len(history) < 30 and not settled(history):
        f = indicator(labels)
        a, b = (unit(np.array([np.trace(h.T @ n @ f) for n in own])) for own in (first, second))
        mixed = (1 - share) * np.tensordot(a, first, 1) + share * np.tensordot(b, second, 1)
        h = polar(mixed @ f)
        labels = sweep(mixed @ h, labels)
        history.append(np.trace(h.T @ mixed @ indicator(labels)))
    return labels, history


def e2omvc(views, c, on_anchors, share=0.1, beta=0.1):
    """With `on_anchors`, every row is one."""

    def embed(x):
        order, q = nearest(x, 4 if on_anchors else 15)
        w = spread(order, np.exp(-q / (2 * np.sqrt(q[:, -1]).mean() ** 2)))
        if not on_anchors:
            return leading(normalised(np.maximum(w, w.T)), None, c)
        w = (w + np.eye(len(x))) / (w.sum(1, keepdims=True) + 1)
        return linalg.svd(w / np.sqrt(w.sum(0)))[0][:, :c]

    xs = [(x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) for x in views]
    own, joined = [embed(x) for x in xs], embed(np.hstack(xs))
    labels, history = first_clusters(joined), []
    turned = [each @ polar(each.T @ joined) for each in own]
    g, q = np.full(len(xs), 1 / len(xs)), polar(joined.T @ indicator(labels))

    def combination():
        return np.tensordot(g, turned, 1) + share * joined + 2 * beta * indicator(labels) @ q.T

    while len(history) < 100 and not settled(history):
        h = polar(combination())
        turned = [each @ polar(each.T @ h) for each in own]
        g = unit(np.array([np.trace(h.T @ each) for each in turned]))
        q = polar(h.T @ indicator(labels))
        labels = sweep(h @ q, labels)
        history.append(np.trace(h.T @ combination()))
    return labels, history
