"""MFEDCH and `auto` under the papers' 1-NN protocol, on every labelled set with few training rows a class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import viewfold as vf

from . import best_on_test
from .best_on_test import best
from .study import Study
from .tables import percent, set_lines, table

DEVELOPMENT = ("Yale", "Multiple Features", "BBCSport")
CONFIRMATION = (
    "ORL",
    "Yale crops",
    "ORL crops",
    "COIL-20",
    "USPS",
    "100Leaves",
    "breast-tcga",
    "nutrimouse",
    "Alzheimer",
)
SIZES = (4, 6)

_ALIGNED = ("plain recipe", "no training", "no structural head", "mfedch")
_BEST_CCA = "best ridge CCA"


@dataclass
class Figures:
    """One data set's means over the training sizes."""

    accuracy: dict[str, float]
    recall: dict[str, float]


def _unsupervised(training_rows: int) -> dict[str, vf.Estimator]:
    plain = vf.MFEDCH(
        n_components=40 if training_rows > 40 else None,
        damping=0,
        unit_rows="none",
        whiten_start=False,
        smoothing=0,
        anchor=2,
        tau_sample=0.5,
    )
    return {
        "raw, unit rows": vf.Raw(unit_rows="views"),
        "pca": vf.PCA(),
        "plain recipe": plain,
        "no training": vf.MFEDCH(max_iter=0),
        "no structural head": vf.MFEDCH(structure_weight=0),
        "mfedch": vf.MFEDCH(),
    }


def _best_cca(study: Study, data: vf.Dataset) -> float:
    """With shrinkage and width chosen on the test rows, which favours the rival."""
    variants = [
        vf.CCA(n_components=width, shrinkage=shrinkage)
        for shrinkage in (0.01, 0.1, 0.5, 0.9)
        for width in (None, 64)  # small sets refuse 64, and None is then all that they allow
    ]
    rows = best_on_test.measure(study, data, {"cca": variants}, (5, 10, 20), metrics="recall")
    return best(rows["cca"], "recall@1", "mean")


def _measure(study: Study, data: vf.Dataset) -> Figures:
    runs, cca = [], []
    for size in SIZES:
        split = study.drawn(data, size, repeats=10, most_tested=600)
        methods = _unsupervised(size * len(np.unique(data.labels)))
        rows = study.measure(split, methods, metrics=["accuracy", "recall"])
        runs.append(rows | study.measure(split, {"lda": "lda", "auto": "auto"}))
        cca.append(_best_cca(study, split))
    return Figures(
        {name: fmean(rows[name].mean() for rows in runs) for name in runs[0]},
        {_BEST_CCA: fmean(cca)}
        | {name: fmean(rows[name].recall() for rows in runs) for name in _ALIGNED},
    )


def _table(
    title: str, note: str, by_set: Mapping[str, Mapping[str, float]], names: Sequence[str]
) -> str:
    """A row per set, and means over all of them and over those that only confirmed the defaults."""
    rows = (
        [label, *(percent(fmean(by_set[each][name] for each in sets)) for name in names)]
        for label, sets in set_lines(by_set, DEVELOPMENT).items()
    )
    return table(title, note, ["data set", *names], rows)


def tables(study: Study) -> Iterator[str]:
    sets = {data.name: _measure(study, data) for data in study.present(DEVELOPMENT + CONFIRMATION)}
    if not sets:
        return
    note = (
        f"Means over {' and '.join(map(str, SIZES))} training rows a class. "
        "† marks the sets on which MFEDCH's defaults were developed."
    )
    accuracy = {name: figures.accuracy for name, figures in sets.items()}
    recall = {name: figures.recall for name, figures in sets.items()}
    unsupervised = ["raw", "raw, unit rows", "pca", *_ALIGNED]
    yield _table("Fused 1-NN accuracy without labels, %", note, accuracy, unsupervised)
    yield _table("Cross-view recall@1, %", note, recall, [_BEST_CCA, *_ALIGNED])
    yield _table("Fused 1-NN accuracy with labels, %", note, accuracy, ["raw", "lda", "auto"])
