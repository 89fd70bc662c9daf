"""What the plots and the report draw in the same way."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ._labels import distinct

_MARKERS = "o^sDvP"
_MOST_IN_LEGEND = 20


def plain(text: object) -> str:
    """Text that matplotlib will neither read as a formula nor hide from a legend."""
    shown = "".join(c if c.isprintable() else " " for c in str(text)).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown


def style(position: int) -> dict[str, Any]:
    return {
        "color": colormaps["tab10"](position % 10),
        "marker": _MARKERS[position // 10 % len(_MARKERS)],
    }


def tidy(ax: Axes, x: str = "", y: str = "") -> Axes:
    ax.set(xlabel=plain(x), ylabel=plain(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def scatter(ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None, key: bool = True) -> None:
    """Colours the points by class, or along a scale where the labels are measurements."""
    look: dict[str, Any] = {
        "s": np.clip(6000 / max(len(points), 1), 2, 24),
        "alpha": 0.85,
        "linewidths": 0,
        "rasterized": len(points) > 5000,
    }
    x, y = points.T
    if labels is None:
        ax.scatter(x, y, **look)
        return
    classes, codes = distinct(labels)
    if labels.dtype.kind in "iuf" and len(classes) > 10 * len(_MARKERS) or _has_fractions(classes):
        dots = ax.scatter(x, y, c=labels, **look)
        if key:
            ax.figure.colorbar(dots, ax=ax)
        return
    for code, name in enumerate(classes):
        ax.scatter(x[codes == code], y[codes == code], label=plain(name), **style(code), **look)
    if key and len(classes) <= _MOST_IN_LEGEND:
        ax.legend(
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            markerscale=np.sqrt(30 / look["s"]),
        )


def _has_fractions(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "f" and bool(np.any(values % 1))
