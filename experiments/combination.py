"""The MFEDCH paper's combination experiment: does the structural head help each sample loss?"""

from collections.abc import Iterator
from typing import Any, get_args

import viewfold as vf

from .best_on_test import DIMENSIONS, best
from .study import Study, Tuned
from .tables import STAR, cell, gain, percent, table

SIZES = {"COIL-20 distorted": 20, "ORL distorted": 4, "Corel-1k": 20}
LOSSES = get_args(vf.MFEDCH.__annotations__["sample_loss"])

# At the default anchor the weights hardly leave their start, and every loss scores the same.
_SETTINGS: dict[str, Any] = {"anchor": 0.5, "smoothing": 0, "n_components": 32, "max_iter": 50}
_HEAD = [
    "method",
    "accuracy",
    "with the head",
    "gain",
    "recall@1",
    "with the head",
    "gain",
    "best on test",
    "with the head",
]


def tables(study: Study) -> Iterator[str]:
    for data in study.present(SIZES):
        data = study.drawn(data, SIZES[data.name], repeats=3, most_tested=600)
        yield table(
            f"{data.name}, {SIZES[data.name]} rows a class",
            "Fused 1-NN accuracy and cross-view recall, %, without and with the structural head. "
            f"A gain is in points, ± its standard error over the splits. {STAR}",
            _HEAD,
            [*_yardsticks(study, data), *(_loss(study, data, loss) for loss in LOSSES)],
        )


def _yardsticks(study: Study, data: vf.Dataset) -> Iterator[list[str]]:
    methods: dict[str, Any] = {name: Tuned(name) for name in ("pca", "lda")}
    methods |= {"no training": vf.MFEDCH(**{**_SETTINGS, "max_iter": 0})}
    rows = study.measure(data, methods, metrics=["accuracy", "recall"], dimensions=DIMENSIONS)
    for name, row in rows.items():
        recall = percent(row.recall()) if name == "no training" else "-"
        yield [name, cell(row.score()), "", "", recall, "", "", percent(best([row])), ""]


def _loss(study: Study, data: vf.Dataset, loss: Any) -> list[str]:
    methods = {
        loss: vf.MFEDCH(sample_loss=loss, structure_weight=0, **_SETTINGS),
        f"{loss} with the head": vf.MFEDCH(sample_loss=loss, **_SETTINGS),
    }
    rows = study.measure(data, methods, metrics=["accuracy", "recall"], dimensions=DIMENSIONS)
    pair = [rows[name] for name in methods]
    return [
        loss,
        *(cell(row.score()) for row in pair),
        gain(*(row.score() for row in pair)),
        *(percent(row.recall()) for row in pair),
        gain(*(row.score("recall@1", "mean") for row in pair)),
        *(percent(best([row])) for row in pair),
    ]
