"""UOMvSC and E2OMVC in NumPy and SciPy, on sparse graphs and with a sweep over all rows at once."""

import numpy as np
from numpy_related import graph_of, lowest, nearest, normalised, unit
from numpy_views import Array
from sklearn.cluster import KMeans


def polar(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def indicator(labels: Array, c: int) -> Array:
    return np.eye(c)[labels] / np.sqrt(np.bincount(labels, minlength=c).clip(1))


def sweep(scores: Array, labels: Array) -> Array:
    member = np.eye(scores.shape[1])[labels]
    sizes, sums = member.sum(0), (member * scores).sum(0)
    step = 1 - 2 * member
    moved = (sums + step * scores) / np.sqrt((sizes + step).clip(1e-9))
    gains = step * (moved - sums / np.sqrt(sizes.clip(1)))
    return np.where(sizes[labels] > 1, gains.argmax(1), labels)


def start(embedding: Array) -> Array:
    return KMeans(embedding.shape[1], n_init=10, random_state=0).fit_predict(unit(embedding))


def uomvsc(views: list[Array], c: int) -> Array:
    def adaptive(rows: Array) -> Array:
        order, squares = nearest(rows, 16)
        weights = squares[:, -1:] - squares + 1e-300
        graph = graph_of(order, weights / weights.sum(1, keepdims=True))
        return normalised(graph + graph.T)

    xs = [x / np.ptp(x, axis=0) for x in views]
    graphs = [adaptive(x) for x in [*xs, np.hstack(xs)]]
    graphs += [adaptive(unit(lowest(-own, c))) for own in graphs]
    h = lowest(-graphs[len(xs)] - graphs[-1], c)
    labels, value = start(h), 0.0
    h = h @ polar(h.T @ indicator(labels, c))
    for _ in range(30):
        images = np.array([own @ indicator(labels, c) for own in graphs])
        weights = unit(np.tensordot(images, h).reshape(2, -1)).ravel() / 2
        h = polar(np.tensordot(weights, images, 1))
        scores = sum(a * (own @ h) for a, own in zip(weights, graphs, strict=True))
        labels = sweep(scores, labels)
        value, last = np.sum(scores * indicator(labels, c)), value
        if abs(value - last) <= 1e-6 * value:
            break
    return labels


def e2omvc(views: list[Array], c: int) -> Array:
    def embed(rows: Array) -> Array:
        order, squares = nearest(rows, 15)
        graph = graph_of(order, np.exp(-squares / (2 * np.sqrt(squares[:, -1]).mean() ** 2)))
        return lowest(-normalised(graph.maximum(graph.T)), c)

    xs = [(x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) for x in views]
    own, joined = [embed(x) for x in xs], embed(np.hstack(xs))
    labels, value = start(joined), 0.0
    turned = np.array([each @ polar(each.T @ joined) for each in own])
    q = polar(joined.T @ indicator(labels, c))
    mixed = turned.mean(0) + 0.1 * joined + 0.2 * indicator(labels, c) @ q.T
    for _ in range(100):
        h = polar(mixed)
        turned = np.array([each @ polar(each.T @ h) for each in own])
        q = polar(h.T @ indicator(labels, c))
        labels = sweep(h @ q, labels)
        mixed = np.tensordot(unit(np.tensordot(turned, h)), turned, 1)
        mixed += 0.1 * joined + 0.2 * indicator(labels, c) @ q.T
        value, last = np.sum(h * mixed), value
        if abs(value - last) <= 1e-6 * value:
            break
    return labels
