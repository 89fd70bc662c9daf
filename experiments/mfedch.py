"""The MFEDCH paper's comparison with five baselines."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf

from . import best_on_test
from .best_on_test import best, varied
from .data import smallest_rank, with_views
from .study import Row, Study, Tuned
from .tables import STAR, by_column, cell, percent

SIZES = {"Yale": (4, 6, 8), "ORL": (4, 6, 8), "COIL-20": (4, 6, 8), "Multiple Features": (6, 8, 10)}
BASELINES: dict[str, Any] = {
    "lpcca": vf.LPCCA,
    "alpcca": vf.ALPCCA,
    "gdmcca": vf.GDMCCA,
    "slcr": vf.SLCR,
    "kmsa": vf.KMSA,
}
PAPER_SOLVER = "mfedch, paper's solver"

# The iterative methods get short grids; the others search all that they declare.
_GRIDS = {
    "mfedch": {"anchor": [2, 8, 32], "smoothing": [0.5, 2]},
    "kmsa": {"bandwidth": [1, 8], "shrinkage": ["auto", 0.9]},
}
_NOTE = (
    "1-NN accuracy, %. Tuned: options chosen inside the training rows. Best on test: the paper's "
    f"protocol, which flatters. {STAR}"
)


@cache
def published() -> dict[tuple[str, int, str], dict[str, str]]:
    """Tables 2 and 3 of arXiv:2302.03932, by data set, rows a class and method."""
    with Path(__file__).with_name("published.csv").open(encoding="utf-8") as file:
        return {(row["data"], int(row["size"]), row["method"]): row for row in csv.DictReader(file)}


def paper_solver(width: int) -> vf.MFEDCH:
    return vf.MFEDCH(n_components=width, solver="paper")


@dataclass
class Comparison:
    data: vf.Dataset
    size: int
    tuned: dict[str, Row]
    variants: dict[str, list[Row]]

    @classmethod
    def run(cls, study: Study, data: vf.Dataset, size: int) -> "Comparison":
        data = study.drawn(data, size, repeats=5)
        width = min(100, smallest_rank(data))
        variants = {
            "pca": [vf.PCA(n_components=width)],
            "lda": varied(vf.LDA, "shrinkage", ["auto", 0.9]),
            **{
                name: [
                    kind(n_components=components, shrinkage=shrinkage)
                    # Some methods allow a little less than the rank.
                    for components in (None, max(1, width // 10 * 10))
                    for shrinkage in ("auto", 0.9)
                ]
                for name, kind in BASELINES.items()
            },
            "mfedch": varied(vf.MFEDCH, "tau_sample", [0.3, 1]),
        }
        tuned = {name: Tuned(name, {"grid": _GRIDS.get(name)}) for name in variants}
        variants[PAPER_SOLVER] = [paper_solver(width)]
        return cls(
            data, size, study.measure(data, tuned), best_on_test.measure(study, data, variants)
        )

    def tuned_cells(self, figure: str) -> dict[str, str]:
        of, view = (figure, None) if figure in ("fused", "mean") else ("view", figure)
        return {name: cell(row.score("accuracy", of, view)) for name, row in self.tuned.items()}

    def best_cells(self, figure: str) -> dict[str, str]:
        """`figure` is fused, a view's name, or mean: that of each view's own best, as published."""

        def of_rows(rows: list[Row]) -> float:
            if figure == "fused":
                return best(rows)
            views = self.data.views.names if figure == "mean" else [figure]
            return float(np.mean([best(rows, of="view", view=view) for view in views]))

        tried = best_on_test.including(self.tuned, self.variants)
        return {name: percent(of_rows(rows)) for name, rows in tried.items()}

    def published_cells(self, figure: str) -> dict[str, str]:
        methods = {name: name for name in BASELINES} | {PAPER_SOLVER: "mfedch"}
        return {
            name: published()[key][figure]
            for name, method in methods.items()
            if (key := (self.data.name, self.size, method)) in published()
        }

    def columns(self, figure: str) -> dict[str, dict[str, str]]:
        columns = {
            "tuned": self.tuned_cells(figure),
            "best on test": self.best_cells(figure),
            "published": self.published_cells(figure),
        }
        return {f"{self.size}: {name}": cells for name, cells in columns.items() if cells}


def tables(study: Study) -> Iterator[str]:
    for data in study.present(SIZES):
        if data.name == "Multiple Features":
            data = with_views(data, ["fac", "fou", "pix"])
        comparisons = [Comparison.run(study, data, size) for size in SIZES[data.name]]
        for figure in ("fused", "mean", *data.views.names):
            columns: dict[str, dict[str, str]] = {}
            for comparison in comparisons:
                columns |= comparison.columns(figure)
            note = f"Headings start with the training rows a class. {_NOTE}"
            yield by_column(f"{data.name}, {figure}", note, columns)
