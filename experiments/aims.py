"""Viewfold's own aims, on every labelled set with few training rows a class."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import viewfold as vf

from . import best_on_test
from .best_on_test import best
from .data import AGE_SETS
from .dclmp import KNN
from .study import Row, Study
from .tables import number, percent, table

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
    auto_below_raw: bool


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


def _is_below_raw(row: Row) -> bool:
    difference = row.score().get("versus_raw")
    return bool(difference and difference["exceeds_noise"] and difference["mean"] < 0)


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
        any(_is_below_raw(rows["auto"]) for rows in runs),
    )


def _table(
    title: str, note: str, by_set: Mapping[str, Mapping[str, float]], names: Sequence[str]
) -> str:
    """A row per set, and means over all of them and over those that only confirmed the defaults."""
    groups = {f"{name} †" if name in DEVELOPMENT else name: [name] for name in by_set}
    groups["mean"] = list(by_set)
    groups["mean without †"] = [name for name in by_set if name not in DEVELOPMENT]
    rows = (
        [label, *(percent(fmean(by_set[each][name] for each in sets)) for name in names)]
        for label, sets in groups.items()
        if sets
    )
    return table(title, note, ["data set", *names], rows)


def _verdict(aim: str, text: str, met: bool) -> list[str]:
    return [aim, text, "yes" if met else "**no**"]


def _verdicts(study: Study, sets: Mapping[str, Figures]) -> Iterator[list[str]]:
    def mean(pick: Callable[[Figures], float]) -> float:
        return fmean(map(pick, sets.values()))

    lead = mean(lambda each: each.accuracy["mfedch"] - each.accuracy["raw"])
    yield _verdict("MFEDCH 3 points above raw", percent(lead, "+"), lead >= 0.03)
    ratio = _ratio(
        mean(lambda each: each.recall["mfedch"]), mean(lambda each: each.recall[_BEST_CCA])
    )
    yield _verdict("its recall@1 1.2x the best ridge CCA's", f"{number(ratio, 2)}x", ratio >= 1.2)
    for data in study.present(["Yale", "ORL"]):
        score = study.measure(study.drawn(data, 4, 5), {"mfedch": "mfedch"})["mfedch"].mean()
        yield _verdict(f"MFEDCH 90% fused on {data.name} Train-4", percent(score), score >= 0.9)
    errors = mean(lambda each: 1 - each.accuracy["auto"])
    fewer = 1 - _ratio(errors, mean(lambda each: 1 - each.accuracy["lda"]))
    yield _verdict("`auto` 15% fewer errors than shrunk LDA", f"{percent(fewer)}%", fewer >= 0.15)
    below = [name for name, figures in sets.items() if figures.auto_below_raw]
    yield _verdict(
        "`auto` nowhere below raw beyond the noise", ", ".join(below) or "nowhere", not below
    )
    for data in study.present(AGE_SETS):
        data = study.by_person(data)
        row = study.measure(data, {"auto": "auto"}, metrics="mae", knn=KNN, tune=True)["auto"]
        aim = f"`auto` within 5.5 years on {data.name}"
        yield _verdict(aim, number(row.mean("mae"), 2), row.mean("mae") <= 5.5)


def _ratio(above: float, below: float) -> float:
    return above / below if below > 0 else np.nan


def tables(study: Study) -> Iterator[str]:
    sets = {data.name: _measure(study, data) for data in study.present(DEVELOPMENT + CONFIRMATION)}
    if not sets:
        return
    note = (
        f"Means over {' and '.join(map(str, SIZES))} training rows a class. "
        "† marks the sets on which MFEDCH's defaults were developed."
    )
    yield table("Aims", note, ["aim", "measured", "met"], _verdicts(study, sets))
    accuracy = {name: figures.accuracy for name, figures in sets.items()}
    recall = {name: figures.recall for name, figures in sets.items()}
    unsupervised = ["raw", "raw, unit rows", "pca", *_ALIGNED]
    yield _table("Fused 1-NN accuracy without labels, %", note, accuracy, unsupervised)
    yield _table("Cross-view recall@1, %", note, recall, [_BEST_CCA, *_ALIGNED])
    yield _table("Fused 1-NN accuracy with labels, %", note, accuracy, ["raw", "lda", "auto"])
