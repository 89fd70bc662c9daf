"""Parquet and Arrow, through pyarrow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet as pq

from ._files import replacing
from ._parts import Array, Column, Parts, Result, Texts

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def _is_number(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def is_vectors(kind: Any) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return isinstance(kind, _LISTS) and _is_number(kind.value_type)


def _numbers(column: Any) -> Array:
    if column.null_count and not pa.types.is_floating(column.type):
        column = column.cast(pa.float64(), safe=False)
    return np.asarray(column)


def vectors(column: Any, name: str) -> Array:
    """A column of lists as a matrix, with a row of NaN for one that is missing or empty."""
    column = column.cast(getattr(column.type, "storage_type", column.type))
    lengths = np.asarray(pc.list_value_length(column).fill_null(0))
    width, present = int(lengths.max(initial=0)), lengths > 0
    if (uneven := np.flatnonzero(present & (lengths != width))).size:
        raise ValueError(
            f"the vectors of column {name!r} differ in length: row {uneven[0] + 1} has "
            f"{lengths[uneven[0]]} numbers, and others have {width}"
        )
    values = _numbers(pc.list_flatten(column)).reshape(int(present.sum()), width)
    if present.all():
        return values
    matrix = np.full((len(lengths), width), np.nan, np.result_type(values.dtype, np.float32))
    matrix[present] = values
    return matrix


def _texts(column: Any) -> Texts:
    text = column.cast(pa.large_string()).fill_null("")
    nothing, zero = (pa.scalar(own, pa.large_string()) for own in ("", "\0"))
    ended = pc.binary_join_element_wise(text, nothing, zero).combine_chunks()
    offsets = np.frombuffer(ended.buffers()[1], np.int64)
    joined = np.frombuffer(ended.buffers()[2] or b"", np.uint8)[: offsets[len(ended)]]
    plain = len(joined) - np.count_nonzero(joined) == len(ended)
    return Texts(joined) if plain else Texts.of(text.to_pylist())


def _column(column: Any) -> Column:
    kind = column.type
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return _numbers(column.cast(pa.float64()))
    if _is_number(kind):
        return _numbers(column)
    try:
        return _texts(column)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # images, records and the like
        return Texts(np.zeros(len(column), np.uint8))


def _read_parquet(path: Path, parts: Parts) -> Any:
    values = 0
    for file in pq.ParquetDataset(path).files if path.is_dir() else [path]:
        about = pq.read_metadata(file)
        for group in map(about.row_group, range(about.num_row_groups)):
            values += sum(group.column(at).num_values for at in range(group.num_columns))
            parts.require_room(max(8 * values, group.total_byte_size))
    return pq.read_table(path)


def _read_arrow(path: Path, parts: Parts) -> Any:
    source = pa.memory_map(str(path))
    if source.read_at(4, 0) == b"FEA1":  # of R's feather package, and never compressed
        return pa.feather.read_table(path)
    if source.read_at(6, 0) == b"ARROW1":
        file = pa.ipc.open_file(source)
        rows = pa.dataset.dataset(path, format="ipc").count_rows()
        parts.require_room(8 * rows * len(file.schema))
        return file.read_all()
    stream = pa.ipc.open_stream(source)
    batches, size = [], 0
    for batch in stream:
        batches.append(batch)
        parts.require_room(size := size + batch.nbytes)
    return pa.Table.from_batches(batches, stream.schema)


def _index_first(table: Any) -> list[tuple[str, Any]]:
    """The columns. pandas stores its index last, or only describes it if it is a range."""
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = list(zip(table.column_names, table.columns, strict=True))
    columns.sort(key=lambda column: column[0] not in stored)
    for own in stored:
        if isinstance(own, dict) and own["name"] not in table.column_names:
            numbers = np.arange(own["start"], own["stop"], own["step"])
            is_default = (own["name"], own["start"], own["step"]) == (None, 0, 1)
            # A folder has the range of its first file.
            if len(numbers) == table.num_rows and not is_default:
                columns.insert(0, (str(own["name"] or ""), pa.array(numbers)))
    return [("" if name.startswith("__index_level_") else name, own) for name, own in columns]


def read(path: Path, parts: Parts) -> None:
    is_parquet = path.suffix.lower() in (".parquet", ".gzip", ".pq")
    table = (_read_parquet if is_parquet else _read_arrow)(path, parts)
    named = _index_first(table)
    lists = {name: column for name, column in named if is_vectors(column.type)}
    columns = [(name, _column(column)) for name, column in named if name not in lists]
    parts.start()
    if columns:
        parts.table(columns, table.num_rows)
        parts.member("columns" if lists else "", not lists)
    wanted = parts.wanted(["columns", *lists], lists)
    for name, column in lists.items():
        if name not in wanted:
            parts.unread(name)
            continue
        try:
            parts.member(name, True, vectors(column, name))
        except ValueError:  # token numbers, say, which are no view unless asked for
            if name in parts.wanted(list(lists), ()) or len(lists) == 1:
                raise
            parts.unread(name)


def write(path: Path, results: Sequence[Result], samples: Array | None) -> None:
    columns = [] if samples is None else [("sample", samples)]
    for _, values, names in results:
        columns += zip(names, np.atleast_2d(values.T), strict=True)
    with replacing(path) as temporary:
        headings, arrays = map(list, zip(*columns, strict=True))
        pq.write_table(pa.table(arrays, names=headings), temporary)
