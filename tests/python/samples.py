"""Small seeded data for the Python tests."""

import numpy as np
import pandas as pd
import viewfold as vf
from scipy import sparse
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


def with_holes(views, cells=0.1, rows=0.15, seed=0):
    """Copies that lack these shares of their cells and rows. Each row keeps a view."""
    random = np.random.default_rng(seed)
    absent = random.random((len(views), len(views[0]))) < rows
    absent[0, absent.all(axis=0)] = False
    return [
        np.where((random.random(view.shape) < cells) | lacks[:, None], np.nan, view)
        for view, lacks in zip(views, absent, strict=True)
    ]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def recall(queries, index):
    """The share of queries whose own row is the nearest by cosine."""
    return ((unit(queries) @ unit(index).T).argmax(axis=1) == np.arange(len(queries))).mean()


def cell_data():
    """An AnnData of 40 cells from 5 donors, with proteins in obsm."""
    import anndata

    random = np.random.default_rng(0)
    names, kind = [f"AAC{at}-1" for at in range(40)], np.arange(40) % 2
    counts = random.poisson(1 + kind[:, None], (40, 6)).astype(float)
    obs = {"kind": np.array(["B", "T"])[kind], "donor": [f"D{at // 8}" for at in range(40)]}
    protein = pd.DataFrame(random.normal(kind[:, None], size=(40, 3)), names, ["CD3", "CD4", "CD8"])
    return anndata.AnnData(
        sparse.csr_matrix(np.log1p(counts)),
        pd.DataFrame(obs, names),
        pd.DataFrame(index=[f"g{at}" for at in range(6)]),
        obsm={"protein": protein, "X_pca": random.normal(size=(40, 2))},
        layers={"counts": counts},
    )
