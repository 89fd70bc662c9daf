"""Workbooks, through calamine."""

import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine as calamine

from ._parts import Array, Parts


def _take_texts(row: list[Any], places: Iterable[int]) -> dict[int, str]:
    """The text of those of `places` that hold no number, which become NaN."""
    texts = {}
    for at in places:
        if not isinstance(row[at], (float, int)):
            texts[at], row[at] = str(row[at]), np.nan
    return texts


def _cells(sheet: Any) -> tuple[Array, list[str]]:
    """The numbers, with NaN for every other cell, and the text of those."""
    rows = sheet.to_python()
    width = len(rows[0]) if rows else 0
    grid, layout = np.empty((len(rows), width)), struct.Struct(f"{width}d")
    memory = grid.data
    texts: list[str] = []
    places: list[int] = []
    for at, row in enumerate(rows):
        # Most rows have their text where the row above has it, which spares a test of each cell.
        own = _take_texts(row, places)
        try:
            layout.pack_into(memory, at * layout.size, *row)
        except struct.error:
            own = dict(sorted((own | _take_texts(row, range(width))).items()))
            grid[at] = row
        places = [*own]
        texts += own.values()
    return grid, texts


def _holds_data(numbers: Array, texts: list[str]) -> bool:
    """Unlike a sheet of notes, which may hold a number or two."""
    counted = numbers.size - len(texts)
    return len(numbers) > 1 and counted > 2 and 4 * counted > sum(map(bool, texts))


def read(path: Path, parts: Parts) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts.require_room(sum(member.file_size for member in archive.infolist()))
    with calamine.CalamineWorkbook.from_path(path) as book:
        about = [own for own in book.sheets_metadata if own.typ == calamine.SheetTypeEnum.WorkSheet]
        visible = [own.name for own in about if own.visible == calamine.SheetVisibleEnum.Visible]
        wanted = parts.wanted([own.name for own in about], visible)
        sheets = {}
        for own in about:
            if own.name in wanted:
                sheet = book.get_sheet_by_name(own.name, load_merged_cells=False)
                parts.require_room(8 * sheet.height * sheet.width)
                sheets[own.name] = _cells(sheet)
            else:
                parts.unread(own.name)
    sheets = {name: cells for name, cells in sheets.items() if cells[0].size}
    # Several sheets may be views, or years, or training and test rows.
    with_data = [name for name, cells in sheets.items() if _holds_data(*cells)] or list(sheets)
    for name, cells in sheets.items():
        parts.start(name)
        parts.sheet(*cells)
        parts.member(name, with_data == [name])
