"""The kernel methods in NumPy and SciPy, for two views: exact, or on landmarks."""

import numpy as np
from numpy_methods import leading, paired
from numpy_views import Array, View
from scipy import linalg
from scipy.sparse.linalg import aslinearoperator
from sklearn.metrics.pairwise import rbf_kernel


def gaussian(a: Array, b: Array, n: int) -> Array:
    """The bandwidth is the mean squared distance among the view's n rows."""
    return rbf_kernel(a, b, gamma=(n - 1) / (2 * n))


def nystrom_features(x: View, landmarks: Array) -> View:
    exact = len(landmarks) == len(x)
    features = np.linalg.cholesky(gaussian(x.x if exact else landmarks, None, len(x)))
    if not exact:
        near = gaussian(x.x, landmarks, len(x))
        features = linalg.solve_triangular(features, near.T, lower=True, overwrite_b=True).T
    features -= features.mean(axis=0)
    return View(features)


def kcca(xs: list[View], landmarks: list[Array], d: int) -> Array:
    """The first view's training scores."""
    a, b = map(nystrom_features, xs, landmarks)
    return a.times(paired(a.x.T @ b.x, [a.gram(), b.gram()], d, [a, b]))


def kernel_eigenpairs(x: View, landmarks: Array) -> tuple[Array, Array]:
    """Of the centred kernel, falling. The vectors are an operator, which spares forming them."""
    if len(landmarks) < len(x):
        features = nystrom_features(x, landmarks)
        values, axes = np.linalg.eigh(features.gram())
        to_unit = np.ascontiguousarray((axes / np.sqrt(values))[:, ::-1])
        return values[::-1], aslinearoperator(features.x) @ aslinearoperator(to_unit)
    kernel = gaussian(x.x, None, len(x))
    means = kernel.mean(0)
    values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
    return values[:0:-1], aslinearoperator(np.ascontiguousarray(vectors[:, :0:-1]))


def kmsa(xs: list[View], landmarks: list[Array], d: int) -> Array:
    """The first view's training scores, found in the eigenbasis of each kernel."""
    values, u = zip(*map(kernel_eigenpairs, xs, landmarks), strict=True)
    units = [
        (0.9 * v + 0.1 * v.sum() / len(own))[:, None] ** -0.5
        for v, own in zip(values, landmarks, strict=True)
    ]
    variances = [(v * unit[:, 0]) ** 2 for v, unit in zip(values, units, strict=True)]
    b, weight, gain = [np.eye(len(v), d) for v in values], np.ones(2), np.zeros(2)
    a = [u[m] @ (units[m] * b[m]) for m in (0, 1)]
    for _ in range(20):
        shared = [units[m] * (u[m].H @ a[1 - m]) for m in (0, 1)]
        pull = 0.05 * (1 + (weight[::-1] / weight) ** 3)
        b = [leading(np.diag(variances[m]) + pull[m] * shared[m] @ shared[m].T, d) for m in (0, 1)]
        a = [u[m] @ (units[m] * b[m]) for m in (0, 1)]
        own = np.array([variances[m] @ np.square(b[m]).sum(1) for m in (0, 1)])
        before, gain = gain, own + 0.05 * np.square(a[0].T @ a[1]).sum()
        weight = (0.1 + 2 * gain.max() - gain) ** -0.5
        if np.linalg.norm(gain - before) <= 1e-7 * np.linalg.norm(gain):
            break
    scores = [u[m] @ (values[m][:, None] * units[m] * b[m]) for m in (0, 1)]
    left, sizes, _ = np.linalg.svd(np.hstack(scores), full_matrices=False)
    return scores[0] @ linalg.orthogonal_procrustes(scores[0], (left * sizes)[:, :d])[0]
