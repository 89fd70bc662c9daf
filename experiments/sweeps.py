"""The DCLMP paper's studies on age estimation: training size, options, ablation and fit times."""

from collections.abc import Iterator, Mapping
from typing import Any

import viewfold as vf

from .data import AGE_SETS
from .dclmp import KNN, SIZES, estimator, with_defaults
from .study import Study
from .tables import STAR, by_column, cell, number, table

_SHARES = (0.125, 0.25, 0.5, 1)
_TENTHS = [step / 10 for step in range(11)]
_SWEEPS = {"t": _TENTHS, "gamma": _TENTHS, "prior": [10.0**power for power in range(-7, 4)]}
_YARDSTICKS = {name: estimator(name) for name in ("pca", "lda")}
_ERROR = "Mean absolute error in years; nothing is tuned."

# Not every term has a weight of its own. Where gamma goes from 0.5 to an end it doubles the terms
# that stay, so the others are doubled too; that only rescales the embedding.
ABLATIONS = {
    "dclmp": estimator("dclmp"),
    "dclmp, no alignment": estimator("dclmp", within_weight=1e6, between_weight=1e6),
    "dclmp, no within-class scatter": estimator("dclmp", within_weight=0),
    "dclmp, no between-class scatter": estimator("dclmp", between_weight=0),
    "dclmp, alignment alone": estimator("dclmp", within_weight=0, between_weight=0),
    "cdclmp": estimator("cdclmp"),
    "cdclmp, no alignment": estimator("cdclmp", alpha=0),
    "cdclmp, no within-class scatter": estimator("cdclmp", gamma=1 - 1e-6, alpha=1e5, prior=0.2),
    "cdclmp, no between-class scatter": estimator("cdclmp", gamma=0, prior=0.2),
    "cdclmp, no prior": estimator("cdclmp", prior=1e-7),
}


def _cells(
    study: Study, data: vf.Dataset, methods: Mapping[str, Any], metric: str = "mae"
) -> dict[str, str]:
    rows = study.measure(data, methods, metrics=metric, knn=KNN)
    return {name: cell(row.score(metric)) for name, row in rows.items()}


def _training_size(study: Study, data: vf.Dataset) -> str:
    columns = {}
    for share in _SHARES:
        part = study.by_person(data, share)
        rows = (part.splits == 1).sum(axis=0).mean()
        columns[f"{100 * share:g}% ({rows:.0f} rows)"] = _cells(study, part, with_defaults())
    note = f"{_ERROR} Each column trains on that share of the training people. {STAR}"
    return by_column(f"{data.name}, training size", note, columns)


def _sweep(study: Study, data: vf.Dataset, option: str) -> str:
    methods = {f"{value:g}": estimator("cdclmp", **{option: value}) for value in _SWEEPS[option]}
    cells = _cells(study, data, _YARDSTICKS | methods)
    title = f"{data.name}, C-DCLMP by {option}"
    return table(title, f"{_ERROR} {STAR}", [option, *cells], [["error", *cells.values()]])


def tables(study: Study) -> Iterator[str]:
    ablations = {}
    for data in study.present(AGE_SETS):
        yield _training_size(study, data)
        data = study.by_person(data)
        yield from (_sweep(study, data, option) for option in _SWEEPS)
        ablations[f"{data.name}, error"] = _cells(study, data, _YARDSTICKS | ABLATIONS)
    for data in study.present(["USPS"]):
        data = study.drawn(data, SIZES["USPS"], repeats=5, most_tested=1000)
        ablations["USPS, accuracy"] = _cells(study, data, _YARDSTICKS | ABLATIONS, "accuracy")
    if ablations:
        yield by_column("Ablation", f"Years or %; nothing is tuned. {STAR}", ablations)


def time_tables(study: Study) -> Iterator[str]:
    columns = {}
    for data in study.present(AGE_SETS):
        rows = study.measure(study.by_person(data), with_defaults(), metrics=["mae", "time"])
        columns[data.name] = {n: number(1000 * row.mean("fit_seconds")) for n, row in rows.items()}
    if columns:
        yield by_column("Fit times", "Milliseconds for one fit with default options.", columns)
