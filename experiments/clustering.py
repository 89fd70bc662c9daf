"""The default clusterer beside k-means, and beside UOMvSC and E2OMVC at their best settings."""

import sys
import warnings
from collections.abc import Iterator
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from .prediction import DEVELOPMENT
from .study import Study
from .tables import number, percent, set_lines, table

CONFIRMATION = (
    *("ORL", "Yale crops", "ORL crops", "100Leaves", "Alzheimer", "nutrimouse", "Prokaryotic"),
    *("CiteSeer", "banking77", "Corel-1k textures", "Corel-1k networks", "ORL networks"),
)
_MOST_ROWS = 4000
_SEEDS = 3
_WEIGHTS = (0.01, 0.05, 0.1, 0.5, 1)
_GRIDS: dict[Any, list[dict[str, float]]] = {
    "uomvsc": [{"embedding_weight": step / 20} for step in range(21)],
    "e2omvc": [{"joined_weight": a, "beta": b} for a, b in product(_WEIGHTS, _WEIGHTS)],
}
_HEAD = ["k-means on raw", "uomvsc", "at its best", "e2omvc", "at its best", "cluster"]


def accuracy(clusters: NDArray[Any], labels: NDArray[Any]) -> float:
    counts = contingency_matrix(clusters, labels)
    return float(counts[linear_sum_assignment(-counts)].sum() / len(labels))


def rivals(views: list[Any], labels: NDArray[Any], threads: int | None, build: str) -> list[float]:
    """`build` keeps apart the remembered results of different builds."""
    count = len(set(labels))
    raw = np.asarray(vf.Raw().fit_transform(views), np.float32)
    found = [accuracy(KMeans(count, n_init=10, random_state=0).fit_predict(raw), labels)]
    for method, grid in _GRIDS.items():
        scores = [
            accuracy(vf.cluster(views, count, method=method, n_jobs=threads, **options), labels)
            for options in [{}, *grid]
        ]
        found += [scores[0], max(scores)]
    return found


def with_absent_views(views: list[Any]) -> list[Any]:
    """Each row lacks each view with a chance of 30%, but keeps at least one."""
    random = np.random.default_rng(0)
    draws = random.random((len(views), views[0].shape[0]))
    lacking = (draws < 0.3) & (draws < draws.max(axis=0))
    dense = [view.toarray() if sparse.issparse(view) else view for view in views]
    return [np.where(gone[:, None], np.nan, view) for gone, view in zip(lacking, dense)]


def ours(views: list[Any], labels: NDArray[Any], threads: int | None, build: str) -> list[float]:
    """The accuracy, that with absent views, and the suggested number with its stability."""
    count = len(set(labels))
    whole = [vf.cluster(views, count, random_state=seed, n_jobs=threads) for seed in range(_SEEDS)]
    partial = vf.cluster(with_absent_views(views), count, n_jobs=threads)
    with warnings.catch_warnings(action="ignore"):
        free = vf.ConsensusClustering(n_jobs=threads).fit(views)
    mean = fmean(accuracy(clusters, labels) for clusters in whole)
    return [mean, accuracy(partial, labels), count, free.n_clusters_, free.stability_ or 0]


def tables(study: Study) -> Iterator[str]:
    scores, numbers = {}, {}
    for data in study.present((*DEVELOPMENT, *CONFIRMATION)):
        print(f"  {data.name}: clustering", file=sys.stderr, flush=True)
        rows = np.sort(np.random.default_rng(0).permutation(len(data.views))[:_MOST_ROWS])
        given = (data.views[rows].arrays, data.labels[rows], study.threads, study.build)
        whole, partial, *numbers[data.name] = study.remembered(ours)(*given)
        scores[data.name] = [*study.remembered(rivals)(*given), whole, partial]
    if not scores:
        return
    lines = []
    for title, members in set_lines(scores, DEVELOPMENT).items():
        means = np.mean([scores[name] for name in members], axis=0)
        behind = fmean(scores[name][5] - max(scores[name][:5]) for name in members)
        lines.append([title, *map(percent, means[:6]), percent(behind, "+"), percent(means[6])])
    yield table(
        "Clustering accuracy, %",
        "† marks the sets on which `cluster` was developed. At its best is the best of the paper's "
        f"grid on the true labels, which flatters. `cluster` is the mean of {_SEEDS} seeds.",
        ["set", *_HEAD, "against the best", "30% of views absent"],
        lines,
    )
    yield table(
        "The suggested number of clusters",
        "With no number given.",
        ["set", "classes", "suggested", "stability"],
        ([name, str(a), str(b), number(c, 2)] for name, (a, b, c) in numbers.items()),
    )
