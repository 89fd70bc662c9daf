"""Figures as the cells of Markdown tables."""

import math
import statistics
from collections.abc import Container, Iterable, Mapping, Sequence

from .study import Score

STAR = "A star marks a difference from raw beyond the 95% noise of the paired splits."


def number(value: float, digits: int = 1, sign: str = "") -> str:
    return "-" if math.isnan(value) else f"{value:{sign}z.{digits}f}"


def percent(share: float, sign: str = "") -> str:
    return number(100 * share, sign=sign)


def figure(value: float, metric: str) -> str:
    return number(value, 2) if metric == "mae" else percent(value)


def cell(score: Score, spread: bool = False) -> str:
    """The mean, optionally its deviation over the splits, and a star as STAR says."""
    if not score:
        return "-"
    text = figure(score["mean"], score["metric"])
    if spread and score["deviation"] is not None:
        text += f" ± {figure(score['deviation'], score['metric'])}"
    return text + ("\\*" if (score["versus_raw"] or {}).get("exceeds_noise") else "")


def gain(before: Score, after: Score) -> str:
    """The mean paired difference in points, with its standard error."""
    if not before or not after:
        return "-"
    gains = [new - old for old, new in zip(before["values"], after["values"])]
    text = percent(statistics.fmean(gains), "+")
    if len(gains) > 1:
        text += f" ± {percent(statistics.stdev(gains) / math.sqrt(len(gains)))}"
    return text


def set_lines(names: Iterable[str], development: Container[str]) -> dict[str, list[str]]:
    """The sets in each line of a table: each alone, all, and those that shaped no default."""
    names = list(names)
    lines = {f"{name} †" if name in development else name: [name] for name in names}
    lines["mean"] = names
    lines["mean without †"] = [name for name in names if name not in development]
    return {title: members for title, members in lines.items() if members}


def table(title: str, note: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---", *["---:"] * (len(head) - 1)], *rows]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"## {title}\n\n{note}\n\n{body}"


def by_column(
    title: str, note: str, columns: Mapping[str, Mapping[str, str]], corner: str = "method"
) -> str:
    """A table from its columns, each of which maps a row's name to its cell."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = ([name, *(column.get(name, "-") for column in columns.values())] for name in names)
    return table(title, note, [corner, *columns], rows)
