"""What absent views cost, and what unlabelled rows add."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from . import aims
from .peers import joined
from .study import TEST, TRAIN, Study
from .tables import percent, table

SETS = (*aims.DEVELOPMENT, *aims.CONFIRMATION)
_LEARNERS = ("multikernel", "dclmp", "cdclmp", "auto")
_MOST_SPARE = 600


def _with_absent_views(data: vf.Dataset, share: float) -> vf.Dataset:
    """Each row keeps one view at random, and loses each other so that `share` of all are lost."""
    count, rows = len(data.views.arrays), len(data.views)
    random = np.random.default_rng(0)
    absent = random.random((count, rows)) < share * count / (count - 1)
    absent[random.integers(count, size=rows), np.arange(rows)] = False
    views = [
        np.where(lacks[:, None], np.nan, view.toarray() if sparse.issparse(view) else view)
        for view, lacks in zip(data.views, absent, strict=True)
    ]
    return replace(data, views=vf.Views(views, data.views.names))


def _mean_filling(X: NDArray[Any], y: NDArray[Any], roles: NDArray[Any]) -> float:
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000))
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[roles == TRAIN], y[roles == TRAIN])
        return float(model.score(X[roles == TEST], y[roles == TEST]))


def _absent_views(study: Study, data: vf.Dataset) -> list[float]:
    data, runs = _with_absent_views(data, 0.3), []
    for size in aims.SIZES:
        split = study.drawn(data, size, 5, 600)
        X, peer = joined(split.views), study.remembered(_mean_filling)
        ours = study.measure(split, {"auto": "auto"}, knn=None)["auto"].mean()
        runs.append((fmean(peer(X, split.labels, roles) for roles in split.splits.T), ours))
    return [fmean(column) for column in zip(*runs, strict=True)]


def _unlabelled(study: Study, data: vf.Dataset) -> list[float]:
    """Per method, the accuracy without the spare rows and with them, on the same test rows."""
    others = len(data.views) - 3 * len(np.unique(data.labels))
    tested = min(others // 2, 600)
    splits = study.drawn(data, 3, 5, tested).splits
    methods = {name: name for name in _LEARNERS}
    runs = []
    for roles in splits.T:
        spare = np.random.default_rng(0).permutation(np.flatnonzero(roles == 0))[:_MOST_SPARE]
        rows = np.union1d(np.flatnonzero(roles), spare)
        part = vf.Dataset(data.views[rows], data.labels[rows], splits=roles[rows, None])
        found = [
            study.measure(replace(part, name=data.name), methods, knn=None, unlabelled=offered)
            for offered in (False, True)
        ]
        runs.append([each[name].mean() for name in _LEARNERS for each in found])
    return [fmean(column) for column in zip(*runs, strict=True)]


def _with_mean(lines: dict[str, list[float]]) -> dict[str, list[float]]:
    return lines | {"mean": [fmean(column) for column in zip(*lines.values(), strict=True)]}


def absent_tables(study: Study) -> Iterator[str]:
    if lines := {data.name: _absent_views(study, data) for data in study.present(SETS)}:
        yield table(
            "Accuracy with 30% of the (row, view) pairs absent, %",
            "Means over five splits each of 4 and 6 training rows a class.",
            ["data set", "mean filling, logistic regression", "auto", "fewer errors"],
            (
                [name, percent(peer), percent(ours), percent(1 - (1 - ours) / max(1 - peer, 1e-9))]
                for name, (peer, ours) in _with_mean(lines).items()
            ),
        )


def unlabelled_tables(study: Study) -> Iterator[str]:
    if lines := {data.name: _unlabelled(study, data) for data in study.present(SETS)}:
        yield table(
            "Accuracy with 3 labels a class, and what unlabelled rows add, %",
            f"Five splits. Half of the other rows test, and up to {_MOST_SPARE} are unlabelled.",
            ["data set", *_LEARNERS],
            (
                [
                    name,
                    *(f"{percent(a)} {percent(b - a, '+')}" for a, b in np.reshape(own, (-1, 2))),
                ]
                for name, own in _with_mean(lines).items()
            ),
        )
