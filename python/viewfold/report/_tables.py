"""The report's tables and sentences."""

from collections import Counter
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = dict[str, Any]

_TITLES = {"mae": "MAE", "nmi": "NMI", "kmeans_accuracy": "k-means", "fit_seconds": "fit"}


class Kind(NamedTuple):
    """What one column measures."""

    metric: str
    of: str
    view: str | None

    @property
    def is_share(self) -> bool:
        """Shares are shown as percentages, and only for them is more better."""
        return self.metric not in ("mae", "fit_seconds")

    @property
    def factor(self) -> int:
        return 100 if self.is_share else 1

    @property
    def by_view(self) -> bool:
        return self.metric in ("accuracy", "mae") and self.of != "fused"

    @property
    def name(self) -> str:
        return _TITLES.get(self.metric, self.metric)

    @property
    def title(self) -> str:
        return self.name + (", %" if self.is_share else ", s" if self.name == "fit" else "")

    def score_in(self, result: Json) -> Json | None:
        return next((score for score in result["scores"] if _kind(score) == self), None)

    def show(self, value: float, sign: str = "") -> str:
        if self.metric == "fit_seconds":
            return f"{value:{sign}.3f}"
        return f"{100 * value:{sign}.1f}" if self.is_share else f"{value:{sign}#.3g}".rstrip(".")

    def judge(self, score: Json | None) -> str:
        """better, worse or noise; empty where there is no test."""
        versus = score and score["versus_raw"]
        if not versus or versus["noise"] is None:
            return ""
        if not versus["exceeds_noise"]:
            return "noise"
        return "better" if (versus["mean"] > 0) == self.is_share else "worse"


def _kind(score: Json) -> Kind:
    return Kind(score["metric"], score["of"], score["view"])


def kinds_of(results: list[Json]) -> list[Kind]:
    kinds = dict.fromkeys(_kind(score) for result in results for score in result["scores"])
    return sorted(kinds, key=lambda kind: kind.metric == "fit_seconds")


def _cell(kind: Kind, result: Json) -> Json | None:
    if (score := kind.score_in(result)) is None:
        return None
    versus = score["versus_raw"]
    return {
        "mean": kind.show(score["mean"]),
        "deviation": None if score["deviation"] is None else kind.show(score["deviation"]),
        "difference": versus and kind.show(versus["mean"], "+"),
        "judgement": kind.judge(score),
    }


def table(results: list[Json], kinds: list[Kind]) -> Json:
    rows = [(result["name"], [_cell(kind, result) for kind in kinds]) for result in results]
    columns = [
        {
            "title": f"{kind.view or 'mean'}" if kind.by_view else kind.title,
            "compared": not kind.by_view
            and any((cell := cells[at]) and cell["difference"] for _, cells in rows),
        }
        for at, kind in enumerate(kinds)
    ]
    return {"columns": columns, "rows": rows, "title": kinds[0].title if kinds else ""}


def verdict(results: list[Json], kind: Kind) -> str:
    names: dict[str, list[str]] = {"better": [], "noise": [], "worse": []}
    for result in results:
        if judgement := kind.judge(kind.score_in(result)):
            names[judgement].append(result["name"])
    if not any(names.values()):
        return ""
    sentences = [
        f"Better than learning nothing, on {kind.name}: {', '.join(names['better']) or 'none'}."
    ]
    for key, words in (("noise", "Within the noise"), ("worse", "Worse")):
        if names[key]:
            sentences.append(f"{words}: {', '.join(names[key])}.")
    return " ".join(sentences)


def _options(settings: Json) -> str:
    return ", ".join(f"{name}={'auto' if v is None else v}" for name, v in settings.items())


def notes(results: list[Json]) -> list[str]:
    lines = []
    for result in results:
        if result["error"]:
            lines.append(f"{result['name']} failed on {result['error']}.")
        if result["settings"]:
            lines.append(f"{result['name']} was given {_options(result['settings'])}.")
        if tuned := result["tuned"]:
            choices = Counter(f"{c['method']} {_options(c['settings'])}".strip() for c in tuned)
            choice, count = choices.most_common(1)[0]
            lines.append(
                f"{result['name']} was tuned inside each training set, "
                f"and chose {choice} in {count} of {len(tuned)}."
            )
    return lines
