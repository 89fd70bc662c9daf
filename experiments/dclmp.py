"""The DCLMP paper's comparison with six baselines: views side by side, and five neighbours."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
import viewfold as vf

from . import best_on_test
from .best_on_test import best, varied
from .data import AGE_SETS, DIGIT_VIEWS, with_views
from .study import Row, Study, Tuned
from .tables import STAR, by_column, cell, figure, percent, table

KNN = 5
SIZES = {"USPS": 50, "Alzheimer": 50, "AwA": 20, "ADNI": 20}
METHODS: dict[str, type[vf.Estimator]] = {
    "pca": vf.PCA,
    "lda": vf.LDA,
    "cca": vf.CCA,
    "dcca": vf.DiscriminativeCCA,
    "mpecca": vf.MPECCA,
    "cecca": vf.CECCA,
    "dca": vf.DCA,
    "cdca": vf.CDCA,
    "dclmp": vf.DCLMP,
    "cdclmp": vf.CDCLMP,
}

_PAIR_SIZE = 30
_DIMENSIONS = (3, 5, 10, 20, 40, 10**6)  # the last stands for the full width
_MAIN_OPTIONS: dict[str, tuple[str, list[Any]]] = {
    **dict.fromkeys(["lda", "cca", "dcca", "mpecca", "cecca"], ("shrinkage", [0.3, 0.9])),
    **dict.fromkeys(["cdca", "cdclmp"], ("t", [0.1, 0.7])),
    "dclmp": ("within_weight", [0.3, 3]),
}
_COLUMNS = (
    "Tuned: options chosen inside the training rows. Best on test: the best width and setting "
    f"as judged on the test rows, which flatters. {STAR}"
)


def _fusion(name: str) -> dict[str, Any]:
    """PCA and LDA already act on the concatenation, and the sum of the views' shares is theirs."""
    return {} if name in ("pca", "lda") else {"fusion": "concat"}


def estimator(name: str, **options: Any) -> vf.Estimator:
    return METHODS[name](**_fusion(name), **options)


def with_defaults() -> dict[str, vf.Estimator]:
    return {name: estimator(name) for name in METHODS}


def _variants(study: Study, data: vf.Dataset, metric: str) -> dict[str, list[Row]]:
    """Each method's first row has its defaults."""
    variants = {name: [default] for name, default in with_defaults().items()}
    for name, (option, values) in _MAIN_OPTIONS.items():
        variants[name] += varied(METHODS[name], option, values, **_fusion(name))
    return best_on_test.measure(study, data, variants, _DIMENSIONS, metrics=metric, knn=KNN)


def _tuned(study: Study, data: vf.Dataset) -> dict[str, Row]:
    options = {"knn": KNN, "metric": "accuracy"}
    methods = {name: Tuned(name, options | _fusion(name)) for name in METHODS}
    return study.measure(data, methods, knn=KNN)


def _columns(
    tuned: Mapping[str, Row], variants: Mapping[str, list[Row]], metric: str
) -> dict[str, dict[str, str]]:
    tried = best_on_test.including(tuned, variants)
    return {
        "defaults": {name: cell(rows[0].score(metric)) for name, rows in variants.items()},
        "tuned": {name: cell(row.score(metric), spread=True) for name, row in tuned.items()},
        "best on test": {n: figure(best(rows, metric), metric) for n, rows in tried.items()},
    }


def _pair_tables(study: Study, digits: vf.Dataset) -> Iterator[str]:
    digits = study.drawn(digits, _PAIR_SIZE, repeats=3, most_tested=600)
    pairs = {" + ".join(pair): with_views(digits, pair) for pair in combinations(DIGIT_VIEWS, 2)}
    tuned = {name: _tuned(study, data) for name, data in pairs.items()}
    variants = [
        best_on_test.including(tuned[name], _variants(study, data, "accuracy"))
        for name, data in pairs.items()
    ]
    names = ["raw", *METHODS]
    accuracy = np.array([[rows[name].mean() for name in names] for rows in tuned.values()])
    wins = np.isclose(accuracy, np.nanmax(accuracy, axis=1, keepdims=True)).sum(axis=0)
    title = f"Multiple Features, {_PAIR_SIZE} rows a class"
    yield table(
        f"{title}, over the 15 pairs",
        f"Mean {KNN}-NN accuracy, %. Ties count as wins. {_COLUMNS}",
        ["method", "defaults", "tuned", "best on test", "pairs won, tuned"],
        (
            [
                name,
                percent(fmean(rows[name][0].mean() for rows in variants)),
                percent(accuracy[:, at].mean()),
                percent(fmean(best(rows[name]) for rows in variants)),
                str(wins[at]),
            ]
            for at, name in enumerate(names)
        ),
    )
    yield table(
        f"{title}, by pair",
        f"Tuned {KNN}-NN accuracy, %. {STAR}",
        ["views", *names],
        ([pair, *(cell(rows[name].score()) for name in names)] for pair, rows in tuned.items()),
    )


def tables(study: Study) -> Iterator[str]:
    for digits in study.present(["Multiple Features"]):
        yield from _pair_tables(study, digits)
    for data in study.present(SIZES):
        data = study.drawn(data, SIZES[data.name], repeats=5, most_tested=1000)
        columns = _columns(_tuned(study, data), _variants(study, data, "accuracy"), "accuracy")
        title = f"{data.name}, {SIZES[data.name]} rows a class"
        yield by_column(title, f"{KNN}-NN accuracy, %. {_COLUMNS}", columns)


def age_tables(study: Study) -> Iterator[str]:
    for data in study.present(AGE_SETS):
        data = study.by_person(data)
        tuned: dict[str, Row] = {}
        # The library's own nesting, since its inner folds must keep each person whole too.
        for name, method in {**with_defaults(), "auto": "auto"}.items():
            tuned |= study.measure(data, {name: method}, metrics="mae", knn=KNN, tune=True)
        yield by_column(
            f"{data.name}, folds by person",
            f"Mean absolute error in years of the mean age of {KNN} neighbours. {_COLUMNS}",
            _columns(tuned, _variants(study, data, "mae"), "mae"),
        )
