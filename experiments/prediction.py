"""`auto` beside three scikit-learn models, on the same splits."""

from collections.abc import Iterator
from statistics import fmean

import viewfold as vf

from . import aims
from .data import AGE_SETS
from .peers import PEERS, joined, peer_scores
from .study import Study
from .tables import number, percent, set_lines, table

FIVE_ROWS = ("Prokaryotic", "ProteinFold", "CiteSeer", "Movies", "banking77")
OWN_SPLITS = ("CLL", "infants")
DEVELOPMENT = (
    *("Yale", "Multiple Features", "BBCSport", "COIL-20", "USPS", "breast-tcga"),
    *("ProteinFold", "Movies", "CLL", "infants"),
)
_OURS = ("multikernel", "auto")


def _measure(study: Study, data: vf.Dataset) -> dict[str, float]:
    sizes = (5,) if data.name in FIVE_ROWS else aims.SIZES
    drawn = [data] if data.name in OWN_SPLITS else [study.drawn(data, n, 10, 600) for n in sizes]
    runs = []
    for split in drawn:
        methods = {name: name for name in _OURS}
        rows = study.measure(split, methods, metrics=["accuracy", "log_loss"], knn=None)
        X = joined(split.views)
        peers = [study.remembered(peer_scores)(X, split.labels, roles) for roles in split.splits.T]
        figures = {name: fmean(scores[name] for scores in peers) for name in peers[0]}
        figures |= {name: rows[name].mean() for name in _OURS}
        runs.append(figures | {"our log loss": rows["auto"].mean("log_loss")})
    mean = {name: fmean(run[name] for run in runs) for name in runs[0]}
    return mean | {"best peer": max(mean[name] for name in PEERS)}


def _line(title: str, sets: list[dict[str, float]]) -> list[str]:
    mean = {name: fmean(each[name] for each in sets) for name in sets[0]}
    errors = 1 - max(mean[name] for name in PEERS)
    return [
        title,
        *(percent(mean[name]) for name in (*PEERS, "best peer", *_OURS)),
        percent(1 - (1 - mean["auto"]) / errors) if errors > 0 else "",
        number(mean["our log loss"] / mean["log_loss"], 2),
    ]


def tables(study: Study) -> Iterator[str]:
    names = (*aims.DEVELOPMENT, *aims.CONFIRMATION, *FIVE_ROWS, *OWN_SPLITS)
    sets = {data.name: _measure(study, data) for data in study.present(names)}
    if sets:
        yield table(
            "Accuracy, %",
            "† marks the sets on which `multikernel` and `auto` were developed. Fewer errors is "
            "against the best of the three peers in that line, and log loss is over that of "
            "logistic regression.",
            ["data set", *PEERS, "each set's best", *_OURS, "fewer errors, %", "log loss"],
            (
                _line(title, [sets[name] for name in members])
                for title, members in set_lines(sets, DEVELOPMENT).items()
            ),
        )
    lines = []
    methods = {name: name for name in ("pca", "lda", *_OURS)}
    for data in study.present(AGE_SETS):
        rows = study.measure(study.by_person(data), methods, metrics="mae", knn=None)
        lines.append([data.name, *(number(row.mean("mae"), 2) for row in rows.values())])
    if lines:
        yield table(
            "Mean absolute error, years",
            "Five folds by person.",
            ["data set", "raw", *methods],
            lines,
        )
