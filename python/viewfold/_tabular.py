"""Tables as columns by name, and their CSV."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Table: TypeAlias = dict[str, NDArray[Any]]


def stacked(parts: list[dict[str, Any]]) -> Table:
    """The rows of each part in turn. Within a part, a single value stands for a whole column."""
    columns = zip(*(np.broadcast_arrays(*part.values()) for part in parts), strict=True)
    return {name: np.concatenate(own) for name, own in zip(parts[0], columns, strict=True)}


def to_csv(table: Table) -> str:
    """NaN is left empty, and no text can pass for a formula."""

    def field(value: Any) -> str:
        if isinstance(value, float):
            return "" if np.isnan(value) else f"{value + 0:.7g}"
        return "" if value is None else _core.csv_field(str(value))

    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return "".join(",".join(map(field, row)) + "\n" for row in [tuple(table), *rows])
