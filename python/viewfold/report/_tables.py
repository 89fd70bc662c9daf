"""The report's tables and sentences."""

from typing import Any, NamedTuple, TypeAlias

from .._core import FigureStyle

Json: TypeAlias = dict[str, Any]


class Kind(NamedTuple):
    """What one column measures."""

    metric: str
    of: str
    view: str | None

    @property
    def style(self) -> FigureStyle:
        return FigureStyle.of(self.metric)

    @property
    def factor(self) -> int:
        return 100 if self.style.is_share else 1

    @property
    def by_view(self) -> bool:
        return self.style.is_prediction and self.of != "fused"

    def score_in(self, result: Json) -> Json | None:
        return next((score for score in result["scores"] if _kind(score) == self), None)


def judgement(score: Json | None) -> str:
    """better, chance, noise or worse; empty where there is no test."""
    return (score and score.get("verdict")) or ""


def _kind(score: Json) -> Kind:
    return Kind(score["metric"], score["of"], score["view"])


def kinds_of(results: list[Json]) -> list[Kind]:
    kinds = dict.fromkeys(_kind(score) for result in results for score in result["scores"])
    return sorted(kinds, key=lambda kind: kind.metric == "fit_seconds")


def _cell(kind: Kind, result: Json) -> Json | None:
    if (score := kind.score_in(result)) is None:
        return None
    versus = score["versus_raw"]
    mean, deviation, show = score["mean"], score["deviation"], kind.style.show
    return {
        "mean": show(mean, mean, False),
        "deviation": None if deviation is None else show(deviation, mean, False),
        "difference": versus and show(versus["mean"], mean, True),
        "judgement": judgement(score),
    }


def table(results: list[Json], kinds: list[Kind]) -> Json:
    rows = [(result["name"], [_cell(kind, result) for kind in kinds]) for result in results]
    columns = [
        {
            "title": f"{kind.view or 'mean'}" if kind.by_view else kind.style.heading,
            "compared": not kind.by_view
            and any((cell := cells[at]) and cell["difference"] for _, cells in rows),
        }
        for at, kind in enumerate(kinds)
    ]
    return {"columns": columns, "rows": rows, "title": kinds[0].style.heading if kinds else ""}


def verdict(results: list[Json], kind: Kind) -> str:
    names: dict[str, list[str]] = {"better": [], "chance": [], "noise": [], "worse": []}
    for result in results:
        if word := judgement(kind.score_in(result)):
            names[word].append(result["name"])
    if not any(names.values()):
        return ""
    better = ", ".join(names["better"]) or "none"
    sentences = [f"Better than learning nothing, on {kind.style.name}: {better}."]
    for key, words in (
        ("chance", "Ahead of raw, but not of the constant guess"),
        ("noise", "Within the noise"),
        ("worse", "Worse"),
    ):
        if names[key]:
            sentences.append(f"{words}: {', '.join(names[key])}.")
    return " ".join(sentences)


def given_options(results: list[Json]) -> list[str]:
    return [
        f"{result['name']} was given "
        + ", ".join(f"{name}={'auto' if v is None else v}" for name, v in settings.items())
        + "."
        for result in results
        if (settings := result["settings"])
    ]
