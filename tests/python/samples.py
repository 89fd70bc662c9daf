"""Small seeded data for the Python tests."""

import numpy as np
import pandas as pd
import viewfold as vf
from viewfold import _core

CLASSES = [getattr(vf, info.class_name) for info in _core.methods()]


def make_views(rows=48, widths=(6, 9), classes=4, seed=0):
    """Views of three shared factors that carry the classes, and the labels."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    shared = 2 * random.normal(size=(classes, 3))[labels] + random.normal(size=(rows, 3))
    views = [shared @ random.normal(size=(3, d)) + random.normal(size=(rows, d)) for d in widths]
    return views, labels


def make_frames(**sizes):
    views, labels = make_views(**sizes)
    index = pd.Index([f"s{row}" for row in range(len(labels))], name="sample")
    frames = [
        pd.DataFrame(view, index, [f"{letter}{column}" for column in range(view.shape[1])])
        for letter, view in zip("abc", views, strict=False)
    ]
    return frames, pd.Series(labels, index)


def make_pairs(rows, widths, factors, noise=0.5, seed=0):
    """Views like two encoders' embeddings: shared factors of falling size, off the origin."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=(rows, factors)) / np.sqrt(np.arange(1, factors + 1))
    return [
        shared @ random.normal(size=(factors, d)) + noise * random.normal(size=(rows, d)) + 1
        for d in widths
    ]


def make_planted(rows, widths, count, sizes=(1.5, 1), seed=0):
    """Noise with a factor of each size in the next `count` columns of every view, and the factors."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(rows, len(sizes)))
    views = [random.normal(size=(rows, width)) for width in widths]
    for view in views:
        view[:, : count * len(sizes)] += np.repeat(factors * sizes, count, axis=1)
    return views, factors


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def recall(queries, index):
    """The share of queries whose own row is the nearest by cosine."""
    return ((unit(queries) @ unit(index).T).argmax(axis=1) == np.arange(len(queries))).mean()
