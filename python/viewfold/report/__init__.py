"""One self-contained HTML page on a model, or from the JSON of ``evaluate``.

Needs Jinja2 and matplotlib: ``pip install 'viewfold[report]'``.
"""

from typing import Any

from . import _figures, _tables
from ._model import ModelReport
from ._pages import filled

__all__ = ["ModelReport", "render"]

_SCHEMA = 1


def render(results: dict[str, Any]) -> str:
    """The page for ``Evaluation.to_dict()``, or for a parsed file of ``viewfold evaluate``."""
    if not isinstance(results, dict) or "comparisons" not in results:
        raise ValueError("these are not results; make them with viewfold evaluate -o results.json")
    if results.get("schema") != _SCHEMA:
        raise ValueError(
            f"the results have schema {results.get('schema')}, and this version reads {_SCHEMA}; "
            "upgrade viewfold"
        )
    try:
        sections = [_section(comparison) for comparison in results["comparisons"]]
        version, seed, legend = results["version"], results["seed"], results.get("legend", [])
    except (KeyError, IndexError, TypeError) as error:
        raise ValueError(f"the results are damaged ({error!r}); run evaluate again") from None
    return filled("page.html", sections=sections, version=version, legend=legend, seed=seed)


def _section(comparison: dict[str, Any]) -> dict[str, Any]:
    results = comparison["results"]
    constant = [row for row in [comparison.get("constant")] if row and row["scores"]]
    kinds = _tables.kinds_of(results)
    main = [kind for kind in kinds if not kind.by_view]
    by_view = [kind for kind in kinds if kind.by_view]
    return {
        "title": comparison["data_set"],
        "protocol": comparison["protocol"],
        "views": comparison["views"],
        "splits": len(comparison["n_train"]),
        "train": _span(comparison["n_train"]),
        "test": _span(comparison["n_test"]),
        "verdict": _tables.verdict(results, main[0]) if main else "",
        "table": _tables.table([results[0], *constant, *results[1:]], main),
        "by_view": _tables.table(results, by_view) if by_view else None,
        "notes": [*comparison.get("notes", []), *_tables.given_options(results)],
        "differences": _figures.differences(results, main[0]) if main else None,
        "curves": _figures.curves(results, main[0]) if main else None,
        "roc": _figures.roc(results),
        "calibration": _figures.calibration(results),
        "confusion": _figures.confusion(results),
        "embeddings": _figures.embeddings(results),
    }


def _span(counts: list[int]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
