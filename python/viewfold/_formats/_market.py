"""Matrix Market, through SciPy, and the 10x folders that hold one."""

import io
from collections import Counter
from pathlib import Path
from typing import Any

import scipy.io

from ._cells import by_feature_type
from ._files import unpacked
from ._parts import Parts, Texts


def _first_of(folder: Path, *names: str) -> Path | None:
    paths = (folder / (name + ending) for name in names for ending in ("", ".gz"))
    return next((path for path in paths if path.exists()), None)


def _matrix(path: Path, parts: Parts) -> Any:
    contents = unpacked(path, parts) if path.suffix == ".gz" else None
    rows, columns, entries, *_ = scipy.io.mminfo(io.BytesIO(contents) if contents else path)
    parts.require_room(8 * (rows + columns + entries))
    return scipy.io.mmread(io.BytesIO(contents) if contents else path)


def _records(path: Path, parts: Parts) -> list[list[str]]:
    return [line.split("\t") for line in unpacked(path, parts).decode().splitlines() if line]


def read(path: Path, parts: Parts) -> None:
    file = (_first_of(path, "matrix.mtx") if path.is_dir() else None) or path
    # GEO puts the sample's name before each of the three.
    prefix, found, _ = file.name.partition("matrix.mtx")
    barcodes = _first_of(file.parent, f"{prefix}barcodes.tsv")
    features = _first_of(file.parent, f"{prefix}features.tsv", f"{prefix}genes.tsv")
    matrix = _matrix(file, parts)
    parts.start()
    if not (found and barcodes and features):
        if path.is_dir():
            raise Parts.Refusal(
                "a 10x folder needs barcodes.tsv and features.tsv beside its matrix"
            )
        parts.variable("", matrix)
        return
    cells, genes = _records(barcodes, parts), _records(features, parts)
    if matrix.shape != (len(genes), len(cells)):
        raise Parts.Refusal(
            f"its matrix is {matrix.shape[0]} x {matrix.shape[1]}, but it names {len(genes)} "
            f"features and {len(cells)} barcodes"
        )
    symbols = [gene[min(1, len(gene) - 1)] for gene in genes]
    uses = Counter(symbols)
    names = [own if uses[own] == 1 else gene[0] for own, gene in zip(symbols, genes, strict=True)]
    types = [gene[2] if len(gene) > 2 else "Gene Expression" for gene in genes]
    parts.table([("", Texts.of(cell[0] for cell in cells))], len(cells))
    by_cell = matrix.T.tocsr() if hasattr(matrix, "tocsr") else matrix.T
    for assay in by_feature_type(by_cell, names, types):
        parts.member(assay.name, True, assay.values(), assay.features)
