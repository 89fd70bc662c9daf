"""What each method does when nothing is tuned."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from . import best_on_test
from .best_on_test import best
from .data import DIGIT_VIEWS, smallest_rank, with_views
from .dclmp import KNN
from .mfedch import paper_solver, published
from .study import Study
from .tables import STAR, by_column, cell, percent, table

METHODS = (
    *("pca", "cca", "pls", "kcca", "lpcca", "alpcca", "gdmcca", "slcr", "kmsa", "mfedch"),
    *("lda", "dcca", "ldcca", "mpecca", "cecca", "dca", "cdca", "gmlda", "mvda", "dclmp", "cdclmp"),
)


def _every_method(study: Study) -> Iterator[str]:
    sets = {f"{data.name}, 4": study.drawn(data, 4, 5) for data in study.present(["Yale", "ORL"])}
    for data in study.present(["Multiple Features"]):
        sets[f"{data.name} (fac, pix), 20"] = study.drawn(with_views(data, ["fac", "pix"]), 20, 5)
    columns = {}
    for title, data in sets.items():
        rows = study.measure(data, {name: name for name in METHODS})
        columns[title] = {name: cell(row.score()) for name, row in rows.items()}
    if columns:
        note = f"Fused 1-NN accuracy, %. Headings end with the training rows a class. {STAR}"
        yield by_column("Every method with its defaults", note, columns)


def _train_4(study: Study) -> Iterator[str]:
    columns = {}
    for data in study.present(["Yale", "ORL"]):
        data = study.drawn(data, 4, 5)
        width = min(100, smallest_rank(data))
        variants = {
            "paper's solver, best on test": [paper_solver(width)],
            "the same with no step": [paper_solver(width).set_params(max_iter=0)],
        }
        maxima = best_on_test.measure(study, data, variants)
        plain = study.measure(data, {name: name for name in ("pca", "lda", "mfedch", "cdclmp")})
        for figure in (*data.views.names, "fused"):
            of, view = ("fused", None) if figure == "fused" else ("view", figure)
            columns[f"{data.name} {figure}"] = {
                "published, best on test": published()[data.name, 4, "mfedch"][figure],
                **{name: percent(best(maxima[name], of=of, view=view)) for name in variants},
                **{name: cell(row.score(of=of, view=view)) for name, row in plain.items()},
            }
    if columns:
        note = f"1-NN accuracy, %. Named methods have their defaults. {STAR}"
        yield by_column("The MFEDCH paper's own Train-4 splits", note, columns)


def _digit_pairs(study: Study) -> Iterator[str]:
    for digits in study.present(["Multiple Features"]):
        digits = study.drawn(digits, 100, 5)
        methods = {name: name for name in ("pca", "lda", "dclmp", "cdclmp")}
        pairs = {
            " + ".join(pair): study.measure(with_views(digits, pair), methods, knn=KNN)
            for pair in combinations(DIGIT_VIEWS, 2)
        }
        names = ["raw", *methods]
        means = np.mean([[rows[name].mean() for name in names] for rows in pairs.values()], axis=0)
        lines = [[pair, *(cell(rows[n].score()) for n in names)] for pair, rows in pairs.items()]
        yield table(
            "Multiple Features pairs, 100 rows a class",
            f"{KNN}-NN accuracy with default options, %. {STAR}",
            ["views", *names],
            [*lines, ["mean", *map(percent, means)]],
        )


def tables(study: Study) -> Iterator[str]:
    yield from _every_method(study)
    yield from _train_4(study)
    yield from _digit_pairs(study)
