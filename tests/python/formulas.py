"""Each closed-form method as its formula reads: dense n x n graphs, and nothing shared with C++.

A function takes centred views and labels, and returns the views' projections, stacked.
"""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

K = 5


def standardise(train, test):
    """Centres on the training mean and divides by the root-mean-square row length."""
    centred = train - train.mean(0)
    size = np.sqrt((centred**2).sum(1).mean())
    return centred / size, (test - train.mean(0)) / size


def split(stacked, xs):
    return np.split(stacked, np.cumsum([x.shape[1] for x in xs])[:-1])


def oas(b, n):
    p, square, trace = len(b), np.trace(b @ b), np.trace(b)
    return min(1, ((1 - 2 / p) * square + trace**2) / ((n + 1 - 2 / p) * (square - trace**2 / p)))


def shrunk(b, n):
    s = oas(b, n)
    return (1 - s) * b + s * np.trace(b) / len(b) * np.eye(len(b))


def leading(a, b, d):
    return linalg.eigh(a, b)[1][:, ::-1][:, :d]


def blocks(xs, graph):
    views = range(len(xs))
    return np.block([[xs[m].T @ graph(m, v) @ xs[v] for v in views] for m in views])


def problem(xs, d, cross, own=None, constraint=None):
    """The d leading solutions of A p = value B p, scaled so that P^T B P = n V I."""
    n = len(xs[0])
    a = blocks(xs, lambda m, v: cross(m, v) if m != v else own(m) if own else np.zeros((n, n)))
    b = [
        shrunk(x.T @ (constraint(m) if constraint else np.eye(n)) @ x, n) for m, x in enumerate(xs)
    ]
    return leading(a, linalg.block_diag(*b), d) * np.sqrt(n * len(xs))


def degree(w):
    return np.diag(w.sum(1))


def lap(w):
    return degree(w) - w


def same(y):
    return (y[:, None] == y).astype(float)


def average(y):
    return same(y) / same(y).sum(1)


def neighbours(x, allowed=True, metric="euclidean"):
    distance = np.where(allowed & ~np.eye(len(x), dtype=bool), cdist(x, x, metric), np.inf)
    return ((distance <= np.sort(distance, 1)[:, [K - 1]]) & np.isfinite(distance)).astype(float)


def mean_squared_distance(x):
    return cdist(x, x, "sqeuclidean").sum() / (len(x) * (len(x) - 1))


def gaussian(rows, x):
    return np.exp(-cdist(rows, x, "sqeuclidean") / mean_squared_distance(x))


def heat(x, allowed=True):
    near = neighbours(x, allowed)
    return np.maximum(near, near.T) * gaussian(x, x)


def pca(xs, y, d):
    return linalg.svd(np.hstack(xs))[2][:d].T


def lda(xs, y, d):
    x, n = np.hstack(xs), len(y)
    between = x.T @ average(y) @ x
    return leading(between, shrunk(x.T @ x - between, n), d) * np.sqrt(n)


def cca(xs, y, d):
    return problem(xs, d, lambda m, v: np.eye(len(y)))


def pls(xs, y, d):
    return leading(blocks(xs, lambda m, v: np.eye(len(y)) * (m != v)), None, d) * np.sqrt(len(xs))


def lpcca(xs, y, d):
    s = [heat(x) for x in xs]
    return problem(xs, d, lambda m, v: lap(s[m] * s[v]), constraint=lambda m: lap(s[m] ** 2))


def alpcca(xs, y, d):
    return problem(xs, d, lambda m, v: np.eye(len(y)) + heat(xs[m]) + heat(xs[v]))


def gdmcca(xs, y, d):
    """The dual form. Shrinkage s is the ridge e = s / (1 - s) tr(B) / D, over 1 - s."""
    n = len(y)
    duals = []
    for x in xs:
        s = oas(x.T @ x, n)
        ridge = s / (1 - s) * (x**2).sum() / x.shape[1]
        duals.append(linalg.inv(x @ x.T + ridge * np.eye(n)) / (1 - s))
    graph = np.mean([heat(x) for x in xs], axis=0)
    c = sum(dual @ x @ x.T for dual, x in zip(duals, xs, strict=True)) - 0.1 * lap(graph)
    rest = linalg.null_space(np.ones((1, n)))
    sources = rest @ leading(rest.T @ c @ rest, None, d) * np.sqrt(n)
    return np.vstack([x.T @ dual @ sources for dual, x in zip(duals, xs, strict=True)])


def slcr(xs, y, d):
    s = np.eye(len(y)) + np.mean([heat(x) for x in xs], axis=0)
    g = s @ sum(x @ x.T for x in xs) @ s
    return problem(xs, d, lambda m, v: g, lambda m: g, lambda m: degree(s))


def dcca(xs, y, d):
    return problem(xs, d, lambda m, v: same(y) - 0.7 * (1 - same(y)))


def ldcca(xs, y, d):
    g = [neighbours(x, same(y) == 1) - 0.1 * neighbours(x, same(y) == 0) for x in xs]
    return problem(xs, d, lambda m, v: g[v] + g[m].T)


def mpecca(xs, y, d):
    def patches(x, metric):
        patch = np.eye(len(y)) + neighbours(x, same(y) == 1, metric)
        return patch / patch.sum(1, keepdims=True)

    r = [np.mean([patches(x, m) for m in ("euclidean", "cityblock", "cosine")], 0) for x in xs]
    within = np.eye(len(y)) - average(y)
    return problem(xs, d, lambda m, v: r[m].T @ r[v], constraint=lambda m: within)


def cecca(xs, y, d):
    u = average(y)
    return problem(xs, d, lambda m, v: 2 * u, lambda m: 2 * u - np.eye(len(y)))


def gmlda(xs, y, d):
    eye, u = np.eye(len(y)), average(y)
    traces = np.array([np.trace(x.T @ (eye - u) @ x) for x in xs])
    equalised = traces.mean() / traces
    return problem(xs, d, lambda m, v: 10 * eye, lambda m: u, lambda m: equalised[m] * (eye - u))


def mvda(xs, y, d):
    n, eye, u = len(y), np.eye(len(y)), average(y)
    between = blocks(xs, lambda m, v: u / len(xs))
    within = blocks(xs, lambda m, v: eye * (m == v) - u / len(xs))
    own = [x.T @ (eye - u) @ x for x in xs]
    within += linalg.block_diag(*[shrunk(b, n) - b for b in own])
    return leading(between, within, d) * np.sqrt(n * len(xs))


def dca(xs, y, d):
    classes = np.unique(y)
    whiten = []
    for x in xs:
        phi = np.stack([np.sqrt((y == c).sum()) * x[y == c].mean(0) for c in classes], axis=1)
        q, s, _ = linalg.svd(phi, full_matrices=False)
        whiten.append((q / s)[:, : len(classes) - 1])
    left, sigma, right = linalg.svd((xs[0] @ whiten[0]).T @ xs[1] @ whiten[1])
    return (np.vstack([whiten[0] @ left, whiten[1] @ right.T]) * np.sqrt(len(y) / sigma))[:, :d]


def in_row_space(method):
    def solve(xs, y, d):
        bases = [linalg.orth(x.T) for x in xs]
        reduced = [x @ basis for x, basis in zip(xs, bases, strict=True)]
        return linalg.block_diag(*bases) @ method(reduced, y, d)

    return solve


def manifold_scatter(xs, allowed):
    graphs = [heat(x, allowed) for x in xs]
    return blocks(xs, lambda m, v: (m == v) * 2 * lap(graphs[m]) / graphs[m].sum())


def disagreement(xs, graph):
    return blocks(xs, lambda m, v: degree(graph) if m == v else -graph / (len(xs) - 1)) / len(graph)


def geodesic(xs, similar, dissimilar, prior, t, d):
    power = linalg.fractional_matrix_power
    start = linalg.inv(similar + prior * np.eye(len(similar)))
    end = dissimilar + prior * np.eye(len(similar))
    root, inverse_root = power(start, 0.5), power(start, -0.5)
    q = power(root @ power(inverse_root @ end @ inverse_root, t) @ root, 0.5).real
    return q @ linalg.svd(np.hstack(xs) @ q)[2][:d].T


@in_row_space
def dclmp(xs, y, d):
    signed = average(y) - (1 - same(y)) / (len(y) - same(y).sum(1, keepdims=True))
    c = disagreement(xs, (signed + signed.T) / 2)
    total = c + manifold_scatter(xs, same(y) == 1) - manifold_scatter(xs, same(y) == 0)
    return linalg.eigh(total)[1][:, :d]


@in_row_space
def cdclmp(xs, y, d):
    s, far = manifold_scatter(xs, same(y) == 1), manifold_scatter(xs, same(y) == 0)
    near = s + 0.1 * disagreement(xs, average(y))
    return geodesic(xs, 0.5 * near, 0.5 * far, 0.1 * np.trace(far) / len(far), 0.3, d)


@in_row_space
def cdca(xs, y, d):
    z = np.hstack(xs)
    i, j = np.triu_indices(len(y), 1)
    gaps = [(z[i] - z[j])[(y[i] == y[j]) == kind] for kind in (True, False)]
    near, far = (gap.T @ gap / len(gap) for gap in gaps)
    near += 0.1 * disagreement(xs, np.eye(len(y)))
    return geodesic(xs, near, far, 0.1 * np.trace(far) / len(far), 0.5, d)


def centred_kernel(rows, x):
    k, own = gaussian(rows, x), gaussian(x, x)
    return k - k.mean(1, keepdims=True) - own.mean(0) + own.mean()


def shrunk_kernel(k, s):
    return (1 - s) * k + s * np.trace(k) / len(k) * np.eye(len(k))


def kcca(kernels, s, d):
    """Coefficients on the centred kernels, with the constraint K^2 + e K."""
    n = len(kernels[0])
    rest = linalg.null_space(np.ones((1, n)))
    a = blocks([k @ rest for k in kernels], lambda m, v: np.eye(n) * (m != v))
    b = linalg.block_diag(*[rest.T @ k @ shrunk_kernel(k, s) @ rest for k in kernels])
    return [rest @ p for p in np.split(leading(a, b, d) * np.sqrt(n * len(kernels)), len(kernels))]


def kmsa(kernels, s, d, sweeps, w=0.05, r=3, kappa=0.1):
    views = range(len(kernels))
    bounds = [shrunk_kernel(k, s) for k in kernels]
    a = [leading(k @ k, b, d) for k, b in zip(kernels, bounds, strict=True)]
    weight = np.ones(len(a))

    def objective(m, pull):
        return kernels[m] @ kernels[m] + w * sum(pull[v] * a[v] @ a[v].T for v in views if v != m)

    for _ in range(sweeps):
        a = [leading(objective(m, 1 + (weight / weight[m]) ** r), bounds[m], d) for m in views]
        gain = np.array([np.trace(a[m].T @ objective(m, np.ones(len(a))) @ a[m]) for m in views])
        weight = (kappa + 2 * gain.max() - gain) ** (-1 / (r - 1))
    scores = [k @ p for k, p in zip(kernels, a, strict=True)]
    left, values, _ = linalg.svd(np.hstack(scores), full_matrices=False)
    target = (left * values)[:, :d]
    return [a[m] @ linalg.orthogonal_procrustes(scores[m], target)[0] for m in views]
