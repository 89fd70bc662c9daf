"""What the plots and the report draw in the same way."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from numpy.typing import NDArray

from ._labels import distinct

_MARKERS = "o^sDvP"
MOST_IN_LEGEND = 20
_LONGEST_NAME = 22


def plain(text: object) -> str:
    """Text that matplotlib will neither read as a formula nor hide from a legend."""
    if isinstance(text, float) and text.is_integer():  # a missing label turns codes into floats
        text = int(text)
    shown = "".join(c if c.isprintable() else " " for c in str(text)).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown


def short(text: object) -> str:
    """Long names often start alike, so their end is kept, and of a lineage only that."""
    name, half = str(text), _LONGEST_NAME // 2
    if len(name) <= _LONGEST_NAME:
        return plain(text)
    if ";" in name:
        ranks = [rank for rank in name.split(";") if rank.strip() and not rank.endswith("__")]
        return short(ranks[-1].strip() if ranks else "")
    return plain(f"{name[:half]}…{name[1 - half :]}")


def style(position: int) -> dict[str, Any]:
    return {
        "color": colormaps["tab10"](position % 10),
        "marker": _MARKERS[position // 10 % len(_MARKERS)],
    }


def tidy(ax: Axes, x: str = "", y: str = "") -> Axes:
    ax.set(xlabel=plain(x), ylabel=plain(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def look_like_numbers(labels: NDArray[Any]) -> bool:
    """Fractions, or more values than have a colour each, unless all are as common, as codes are."""
    classes, codes = distinct(labels)
    if classes.dtype.kind not in "iuf":
        return False
    counts = np.bincount(codes[codes >= 0])
    uneven = counts.min() < counts.max() or counts.max() == 1
    return bool(np.any(classes % 1)) or (len(classes) > 10 and uneven)


def scatter(
    ax: Axes,
    points: NDArray[Any],
    labels: NDArray[Any] | None,
    numbers: bool = False,
    *,
    key: bool = True,
    ellipses: bool = False,
) -> None:
    """Colours the points by class, or along a scale if the labels are `numbers`."""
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
    if (codes < 0).any():
        ax.scatter(x[codes < 0], y[codes < 0], color="0.8", label="no label", **look)
    if numbers:
        dots = ax.scatter(x[codes >= 0], y[codes >= 0], c=classes[codes[codes >= 0]], **look)
        if key:
            ax.figure.colorbar(dots, ax=ax)
        return
    for code, name in enumerate(classes):
        ax.scatter(x[codes == code], y[codes == code], label=plain(name), **style(code), **look)
        if ellipses and len(classes) <= MOST_IN_LEGEND:
            _ellipse(ax, points[codes == code], style(code)["color"])
    if key and len(classes) <= MOST_IN_LEGEND:
        ax.legend(
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            markerscale=np.sqrt(30 / look["s"]),
        )


def _ellipse(ax: Axes, points: NDArray[Any], colour: Any) -> None:
    """It would hold 95% of normal points with their mean and covariance."""
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 3:
        return
    variances, axes = np.linalg.eigh(np.cov(points.T))
    width, height = 2 * np.sqrt(-2 * np.log(0.05) * np.maximum(variances, 0))
    angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
    centre = tuple(points.mean(axis=0))
    ax.add_patch(Ellipse(centre, width, height, angle=angle, fill=False, color=colour, lw=1))
