"""The pictures with many names in them: the correlation circle, the heat map and the network."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from ._arrays import Floats
from ._drawing import MOST_IN_LEGEND, plain, short, style, tidy
from ._labels import distinct
from ._model_tables import Clustered
from ._tabular import Table

_SIGNED = "RdBu_r"


def view_colour(view: str, view_names: list[str]) -> Any:
    """Not the classes' colours, which may be in the same picture."""
    return colormaps["Dark2"]([0, 2, 5, 3, 6, 4, 1, 7][view_names.index(view) % 8])


def _view_key(shown: NDArray[Any], view_names: list[str]) -> list[Line2D]:
    return [
        Line2D([], [], marker="o", ls="", color=view_colour(view, view_names), label=short(view))
        for view in view_names
        if view in shown
    ]


def circle(ax: Axes, table: Table, view_names: list[str]) -> Axes:
    """Names the features from the rim inwards, as far as there is room."""
    views, names, x, y = table.values()
    colours = [view_colour(view, view_names) for view in views]
    for radius in (0.5, 1):
        ax.add_patch(Circle((0, 0), radius, fill=False, color="0.75", linewidth=0.8))
    ax.axhline(0, color="0.85", linewidth=0.8, zorder=0)
    ax.axvline(0, color="0.85", linewidth=0.8, zorder=0)
    ax.scatter(x, y, c=colours, s=14, linewidths=0)
    # Boxes are (left, right, bottom, top), for 6.5-point text on axes of about 5 inches.
    taken = [(a - 0.012, a + 0.012, b - 0.012, b + 0.012) for a, b in zip(x, y, strict=True)]
    for at in np.argsort(-np.hypot(x, y)):
        width = 0.029 * len(short(names[at]))
        for side, rise in [
            (s * np.copysign(1, x[at]), r) for r in (0, 0.04, -0.04) for s in (1, -1)
        ]:
            start, level = x[at] + 0.02 * side, y[at] + rise
            left, right = sorted((start, start + side * width))
            if max(-left, right) < 1.2 and not any(
                left < r and l < right and level - 0.023 < t and b < level + 0.023
                for l, r, b, t in taken
            ):
                taken.append((left, right, level - 0.023, level + 0.023))
                look = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": 6.5}
                ax.text(start, level, short(names[at]), look, color=colours[at])
                break
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.1, 1.1), aspect="equal")
    ax.set(xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))
    key = _view_key(views, view_names)
    ax.legend(handles=key, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return tidy(ax, *(f"correlation with {name}" for name in list(table)[2:]))


def _draw_tree(ax: Axes, tree: Floats | None, upright: bool) -> None:
    """Leaves are one unit apart, from 0."""
    ax.set_axis_off()
    if tree is None:
        return
    count = len(tree) + 1
    place, height = np.zeros(2 * count - 1), np.append(np.zeros(count), tree[:, 2])
    place[hierarchy.leaves_list(tree)] = np.arange(count)
    lines = []
    for node, (a, b) in enumerate(tree[:, :2].astype(int), count):
        place[node] = (place[a] + place[b]) / 2
        line = np.column_stack([place[[a, a, b, b]], height[[a, node, node, b]]])
        lines.append(line if upright else line[:, ::-1])
    ax.add_collection(LineCollection(lines, colors="0.35", linewidths=0.6))
    top = 1.02 * height.max() or 1
    if upright:
        ax.set(xlim=(-0.5, count - 0.5), ylim=(0, top))
    else:
        ax.set(ylim=(count - 0.5, -0.5), xlim=(top, 0))


def _label_strip(ax: Axes, strip: Axes, labels: NDArray[Any], numbers: bool) -> list[Any]:
    """Returns the classes' entries for the legend."""
    if numbers:
        image = strip.imshow(labels[None].astype(float), aspect="auto", interpolation="none")
        bar = ax.inset_axes((0.56, -0.05, 0.3, 0.018))
        ax.figure.colorbar(image, bar, orientation="horizontal", label="label")
        return []
    classes, codes = distinct(labels)
    colours = [style(code)["color"] if code >= 0 else (1, 1, 1, 1) for code in codes]
    strip.imshow([colours], aspect="auto", interpolation="none")
    if len(classes) > MOST_IN_LEGEND // 2:  # the colours would repeat
        return []
    return [Patch(color=style(at)["color"], label=short(name)) for at, name in enumerate(classes)]


def heatmap(
    ax: Axes, found: Clustered, labels: NDArray[Any] | None, numbers: bool, view_names: list[str]
) -> Axes:
    """`ax` is the frame; the cells, trees and strips are axes within it."""
    views, names, values = found.features
    ax.set_axis_off()
    cells = ax.inset_axes((0.12, 0, 0.76, 0.86))
    shades = colormaps[_SIGNED].with_extremes(bad="0.75")
    image = cells.imshow(values.T, shades, Normalize(-3, 3), aspect="auto", interpolation="none")
    cells.set_yticks(range(len(names)), [*map(short, names)], fontsize=min(8, 400 / len(names)))
    cells.tick_params(left=False, labelleft=False, labelright=True, pad=1)
    cells.set_xticks([])
    _draw_tree(ax.inset_axes((0, 0, 0.095, 0.86)), found.feature_tree, upright=False)
    _draw_tree(ax.inset_axes((0.12, 0.895, 0.76, 0.105)), found.row_tree, upright=True)
    owners, strip = (
        ax.inset_axes((0.098, 0, 0.018, 0.86)),
        ax.inset_axes((0.12, 0.866, 0.76, 0.025)),
    )
    owners.set_axis_off()
    strip.set_axis_off()
    colours = [[view_colour(view, view_names)] for view in views]
    owners.imshow(colours, aspect="auto", interpolation="none")
    key: list[Any] = _view_key(views, view_names)
    if labels is not None:
        key += _label_strip(ax, strip, labels[found.rows], numbers)
    bar = ax.inset_axes((0.14, -0.05, 0.3, 0.018))
    ax.figure.colorbar(image, bar, orientation="horizontal", label="standard deviations")
    ax.legend(handles=key, loc="upper left", bbox_to_anchor=(1.1, 0.87), frameon=False)
    return ax


def network(ax: Axes, edges: Table, view_names: list[str]) -> Axes:
    """Features on a circle, a view at a time, with a chord for each pair."""
    ends = [
        list(zip(edges[f"{side}view"], edges[f"{side}feature"], strict=True))
        for side in ("", "other_")
    ]
    nodes = sorted(dict.fromkeys(ends[0] + ends[1]), key=lambda node: view_names.index(node[0]))
    room = 1.15 + 0.035 * max((len(short(name)) for _, name in nodes), default=0)
    ax.set(xlim=(-room, room), ylim=(-room, room), aspect="equal")
    ax.set_axis_off()
    if not nodes:
        ax.text(0, 0, "no pair of features reaches the cutoff", ha="center")
        return ax
    owners = np.array([view for view, _ in nodes], dtype=object)
    steps = np.cumsum(1 + 1.5 * (owners != np.roll(owners, 1)))  # a gap between views
    angles = 2 * np.pi * steps / steps[-1]
    points = dict(zip(nodes, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    shades = ScalarMappable(Normalize(-1, 1), _SIGNED)
    for a, b, r in reversed(list(zip(*ends, edges["correlation"], strict=True))):
        bend = 0.15 * (points[a] + points[b])
        chord = Path([points[a], bend, points[b]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        ax.add_patch(PathPatch(chord, fill=False, color=shades.to_rgba(r), lw=1.1, alpha=0.85))
    colours = [view_colour(view, view_names) for view in owners]
    ax.scatter(np.cos(angles), np.sin(angles), c=colours, s=36, zorder=3)
    for (_, name), (x, y), angle in zip(nodes, points.values(), np.degrees(angles), strict=True):
        look = {"ha": "left" if x >= 0 else "right", "va": "center", "rotation_mode": "anchor"}
        ax.text(1.05 * x, 1.05 * y, short(name), look, rotation=angle + 180 * (x < 0), fontsize=7)
    bar = ax.inset_axes((1.04, 0.12, 0.025, 0.35))
    ax.figure.colorbar(shades, bar, label="correlation")
    key = _view_key(owners, view_names)
    ax.legend(handles=key, loc="lower left", bbox_to_anchor=(1, 0.52), frameon=False)
    return ax


def variance_bars(ax: Axes, table: Table, view_names: list[str], most: int) -> Axes:
    width = 0.8 / len(view_names)
    for at, view in enumerate(view_names):
        own = (table["view"] == view) & (table["component"] <= most)
        places = table["component"][own] + (at + 0.5) * width - 0.4
        colour = view_colour(view, view_names)
        ax.bar(places, 100 * table["training"][own], width, color=colour, label=plain(view))
        for rows in list(table)[3:]:
            name = f"{rows.replace('_', '-')} rows" if at == 0 else None
            ax.plot(places, 100 * table[rows][own], "kD", ms=4, label=name)
    ax.set_xticks(range(1, min(most, table["component"].max()) + 1))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return tidy(ax, "component", "variance explained, %")
