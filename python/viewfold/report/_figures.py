"""The report's figures, as data URLs; None where the results hold nothing to draw."""

import base64
import io
import warnings

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, ScalarFormatter

from .._drawing import look_like_numbers, plain, scatter, style, tidy
from ._tables import Json, Kind, judgement

_COLOURS = {"better": "#1a7f4b", "worse": "#b3362b"}
_PANELS_ACROSS = 5
_LEAST_IN_BIN = 20
_MOST_WRITTEN = 20


def url_of(figure: Figure) -> str:
    svg = io.BytesIO()
    # The browser draws the text, so a glyph that matplotlib's font lacks is no loss.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "viewfold"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def differences(results: list[Json], kind: Kind) -> str | None:
    """Each method's paired difference from raw, with its 95% interval."""
    scores = [(result["name"], kind.score_in(result)) for result in results]
    compared = [(name, score) for name, score in scores if score and score["versus_raw"]]
    if not compared:
        return None
    figure = Figure((5, max(3.2, 0.8 + 0.25 * len(compared))), layout="constrained")
    ax = figure.subplots()
    ax.axvline(0, color="black", linewidth=0.8)
    for row, (_, score) in enumerate(compared):
        versus = score["versus_raw"]
        mean, noise = kind.factor * versus["mean"], kind.factor * (versus["noise"] or 0)
        colour = _COLOURS.get(judgement(score), "#777777")
        ax.errorbar(mean, row, xerr=noise, fmt="o", capsize=3, color=colour)
    ax.set_yticks(range(len(compared)), [plain(name) for name, _ in compared])
    ax.set_ylim(len(compared) - 0.5, -0.5)
    tidy(ax, f"{kind.style.name} minus raw's{', points' if kind.style.is_share else ''}")
    return url_of(figure)


def curves(results: list[Json], kind: Kind) -> str | None:
    """The score of the leading columns of each embedding."""
    scores = [(result, kind.score_in(result)) for result in results]
    if not any(score and score["curve"] for _, score in scores):
        return None
    figure = Figure((6, max(3.2, 0.22 * len(results))), layout="constrained")
    ax = figure.subplots()
    for at, (result, score) in enumerate(scores):
        name = plain(result["name"])
        if score and result["method"] == "raw":
            ax.axhline(kind.factor * score["mean"], color="black", ls="--", lw=1, label=name)
        elif score and score["curve"]:
            values = kind.factor * np.array(score["curve"], dtype=float)
            ax.plot(result["dimensions"], values, markersize=3, label=name, **style(max(at - 1, 0)))
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(ScalarFormatter())
    ax.xaxis.set_minor_locator(NullLocator())
    ticks = [step * 10**power for power in range(7) for step in (1, 2, 5)]
    ax.set_xticks([tick for tick in ticks if ax.get_xlim()[0] <= tick <= ax.get_xlim()[1]])
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    tidy(ax, "dimensions", kind.style.heading)
    return url_of(figure)


def _diagnosed(results: list[Json]) -> list[tuple[int, Json]]:
    return [(at, result) for at, result in enumerate(results) if result.get("diagnostics")]


def _against_diagonal(results: list[Json], key: str, x: str, y: str, marker: str) -> str | None:
    if not (diagnosed := _diagnosed(results)):
        return None
    figure = Figure((5.2, max(3.4, 0.22 * len(results))), layout="constrained")
    ax = figure.subplots()
    ax.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
    for at, result in diagnosed:
        points = np.array(result["diagnostics"][key], dtype=float)
        if key == "calibration":  # the accuracy of a few rows is mostly noise
            points = points[points[:, 2] >= min(_LEAST_IN_BIN, points[:, 2].max())]
        colour = style(at - 1)["color"] if at else "black"
        ax.plot(*points.T[:2], marker=marker, color=colour, lw=1.2, label=plain(result["name"]))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    tidy(ax, x, y)
    return url_of(figure)


def roc(results: list[Json]) -> str | None:
    return _against_diagonal(results, "roc", "false positive rate", "true positive rate", "")


def calibration(results: list[Json]) -> str | None:
    """How often the predicted class is right, against the probability that it was given."""
    return _against_diagonal(results, "calibration", "predicted probability", "accuracy", ".")


def confusion(results: list[Json]) -> str | None:
    """Of the method with the most right answers."""
    if not (diagnosed := _diagnosed(results)):
        return None
    best = max((r for _, r in diagnosed), key=lambda r: np.trace(r["diagnostics"]["confusion"]))
    counts, names = np.array(best["diagnostics"]["confusion"]), best["diagnostics"]["classes"]
    side = np.clip(0.36 * len(names) + 1, 3.2, 7)
    figure = Figure((side + 0.4, side), layout="constrained")
    ax = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(names) <= _MOST_WRITTEN:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            text = f"{counts[row, column]:.0f}"
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    ticks = range(0, len(names), -(-len(names) // _MOST_WRITTEN))
    shown = [plain(names[tick])[:24] for tick in ticks]
    ax.set_xticks(ticks, shown, rotation=90 if max(map(len, shown)) > 3 else 0)
    ax.set_yticks(ticks, shown)
    ax.set(xlabel="predicted", ylabel="true", title=plain(best["name"]))
    return url_of(figure)


def embeddings(results: list[Json]) -> str | None:
    """A panel of test rows for each method."""
    sampled = [result for result in results if result["sample"]]
    if not sampled:
        return None
    down = -(-len(sampled) // _PANELS_ACROSS)
    across = -(-len(sampled) // down)
    figure = Figure((2.1 * across + 1, 2.1 * down), layout="constrained")
    for at, result in enumerate(sampled):
        ax = figure.add_subplot(down, across, at + 1)
        labels = _labels(result["sample"]["labels"])
        points = np.array(result["sample"]["points"], dtype=float)
        scatter(ax, points, labels, _are_numbers(result, labels), key=at == 0)
        ax.set(xticks=[], yticks=[], title=plain(result["name"]))
        ax.spines[:].set_color("0.8")
        if legend := ax.get_legend():
            legend.remove()
            handles, names = ax.get_legend_handles_labels()
            columns = -(-len(names) // (8 * down))
            figure.legend(handles, names, loc="outside right center", frameon=False, ncols=columns)
    return url_of(figure)


def _are_numbers(result: Json, labels: np.typing.NDArray[np.generic] | None) -> bool:
    if labels is None or labels.dtype.kind not in "iuf":
        return False
    metrics = {score["metric"] for score in result["scores"]}
    return bool(metrics & {"mae", "r2"}) or (
        "accuracy" not in metrics and look_like_numbers(labels)
    )


def _labels(texts: list[str]) -> np.typing.NDArray[np.generic] | None:
    """Numbers, where that is how the library would have written them."""
    if not texts:
        return None
    for number in (int, float):
        try:
            values = [number(text) for text in texts]
        except ValueError:
            continue
        if [str(value).removesuffix(".0") for value in values] == texts:
            return np.array(values)
    return np.array(texts)
