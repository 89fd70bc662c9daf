"""The papers' way to report: the best figure that any width and setting gets on the test rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import viewfold as vf

from .study import Row, Study, report_refusal

DIMENSIONS = tuple(range(10, 101, 10))
Variants = Mapping[str, Sequence[vf.Estimator]]


def varied(kind: type[vf.Estimator], option: str, values: Sequence[Any], **fixed: Any) -> list[Any]:
    return [kind(**{option: value}, **fixed) for value in values]


def measure(
    study: Study,
    data: vf.Dataset,
    variants: Variants,
    dimensions: Sequence[int] = DIMENSIONS,
    **options: Any,
) -> dict[str, list[Row]]:
    """For raw and for each method, a row with curves for each of its variants."""
    methods = {
        f"{name} {at}": variant for name in variants for at, variant in enumerate(variants[name])
    }
    rows = study.attempt(data, methods, dimensions=dimensions, **options)
    grouped = {"raw": [rows["raw"]]} | {
        name: [rows[f"{name} {at}"] for at in range(len(variants[name]))] for name in variants
    }
    for name, attempts in grouped.items():
        report_refusal(data, name, attempts)
    return grouped


def including(tuned: Mapping[str, Row], variants: Mapping[str, list[Row]]) -> dict[str, list[Row]]:
    """The tuned fit is one more setting to pick from, so the best is never below it."""
    return {
        name: rows + [tuned[name]] if name in tuned else rows for name, rows in variants.items()
    }


def best(
    rows: Sequence[Row], metric: str = "accuracy", of: str = "fused", view: str | None = None
) -> float:
    scores = filter(None, (row.score(metric, of, view) for row in rows))
    figures = [figure for score in scores for figure in (score["mean"], *score["curve"])]
    return float((min if metric == "mae" else max)(figures, default=np.nan))
