"""Time each reader beside its library's own call, and the refusal of a file past the size limit.

    python -m bench.formats [NAME...] [limit]

Times are processor seconds, the least of five runs in turns, on files in the page cache. The program
is run twice, beside a Python process that imports the library and makes that call.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import ml_dtypes
import mudata
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import rdata
import safetensors.numpy
import viewfold as vf
from scipy import io, sparse

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "viewfold"
RANDOM = np.random.default_rng(0)


def table(rows: int, columns: int) -> Any:
    names = [f"S{row}" for row in range(rows)]
    return pd.DataFrame(RANDOM.normal(size=(rows, columns)).round(6), names).add_prefix("x")


def vectors() -> Any:
    return RANDOM.standard_normal((50_000, 384), np.float32)


def counts(cells: int = 10_000) -> Any:
    matrix = sparse.random(cells, 10_000, 0.05, "csr", np.float32, RANDOM)
    matrix.data = np.ceil(20 * matrix.data)
    return matrix


def cells() -> Any:
    return anndata.AnnData(counts(), obsm={"protein": RANDOM.normal(size=(10_000, 20))})


def write_with_layer(path: Path) -> None:
    data = cells()
    data.layers["counts"] = data.X
    data.write_h5ad(path)


def write_10x(path: Path) -> None:
    path.mkdir()
    with gzip.open(path / "matrix.mtx.gz", "wb", compresslevel=1) as file:
        io.mmwrite(file, counts(4000).T.astype(int))
    (path / "barcodes.tsv").write_text("".join(f"AC{at}-1\n" for at in range(4000)))
    (path / "features.tsv").write_text("".join(f"E{at}\tG{at}\n" for at in range(10_000)))


def write_vectors(path: Path) -> None:
    column = pa.FixedSizeListArray.from_arrays(vectors().ravel(), 384)
    pq.write_table(pa.table({"id": np.arange(50_000), "v": column}), path)


# The file, how to write it, and the library's way to the same matrix.
CASES: dict[str, tuple[Callable[[Path], Any], str]] = {
    "table.csv.gz": (
        lambda path: table(20_000, 200).to_csv(
            path, compression={"method": "gzip", "compresslevel": 1}
        ),
        "import pyarrow.csv; pyarrow.csv.read_csv(path)",
    ),
    "table.xlsx": (
        lambda path: table(2000, 100).to_excel(path),
        (
            "import numpy, python_calamine; book = python_calamine.load_workbook(path); "
            "rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python(); "
            "numpy.array([row[1:] for row in rows[1:]])"
        ),
    ),
    "table.parquet": (
        lambda path: table(50_000, 200).to_parquet(path),
        "import pandas; pandas.read_parquet(path).to_numpy()",
    ),
    "table.feather": (
        lambda path: table(50_000, 200).to_feather(path),
        "import pandas; pandas.read_feather(path).to_numpy()",
    ),
    "vectors.parquet": (
        write_vectors,
        "import pyarrow.parquet as pq; pq.read_table(path)['v'].combine_chunks().values.to_numpy()",
    ),
    "plain.h5ad": (
        lambda path: cells().write_h5ad(path),
        "import anndata; anndata.read_h5ad(path)",
    ),
    "packed.h5ad": (
        lambda path: cells().write_h5ad(path, compression="gzip"),
        "import anndata; anndata.read_h5ad(path)",
    ),
    "layers.h5ad": (write_with_layer, "import anndata; anndata.read_h5ad(path)"),
    "plain.h5mu": (
        lambda path: mudata.MuData({"a": cells(), "b": cells()}).write(path),
        "import mudata; mudata.read_h5mu(path)",
    ),
    "counts.mtx": (
        lambda path: io.mmwrite(path, counts(4000).astype(int)),
        "import scipy.io; scipy.io.mmread(path).tocsr()",
    ),
    "10x": (write_10x, "import scipy.io; scipy.io.mmread(path + '/matrix.mtx.gz').T.tocsr()"),
    "float32.safetensors": (
        lambda path: safetensors.numpy.save_file({"v": vectors()}, path),
        "import safetensors.numpy as s; s.load_file(path)",
    ),
    "bfloat16.safetensors": (
        lambda path: safetensors.numpy.save_file({"v": vectors().astype(ml_dtypes.bfloat16)}, path),
        "import ml_dtypes, safetensors.numpy as s; s.load_file(path)['v'].astype('float32')",
    ),
    "table.rds": (
        lambda path: rdata.write_rds(path, table(10_000, 200)),
        "import rdata; rdata.read_rds(path).to_numpy()",
    ),
}


def seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = used()
    work()
    return used() - start


def compare(path: str, call: str) -> str:
    def process(*words: str | Path) -> Callable[[], object]:
        return lambda: subprocess.run(words, capture_output=True, check=True)

    in_python = [lambda: exec(call, {"path": path}), lambda: vf.load(path, n_jobs=1)]  # noqa: S102
    whole = [
        process(sys.executable, "-c", f"path = {path!r}; {call}"),
        process(PROGRAM, "inspect", "--threads", "1", path),
    ]
    cells = []
    for pair, runs in ((in_python, 5), (whole, 2)):
        theirs, ours = np.min([[seconds(work) for work in pair] for _ in range(runs)], axis=0)
        cells += [f"{theirs:.3f}", f"{ours:.3f}", f"{ours / theirs:.2f}"]
    return " | ".join(cells)


def refuse(path: Path) -> None:
    said = subprocess.run([PROGRAM, "inspect", path], capture_output=True, check=False)
    assert b"over the limit" in said.stderr, said.stderr


def main(names: list[str]) -> None:
    print("| file | library | `load` | ratio | library's process | program | ratio |")
    print("|---|" + "--:|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in CASES if not names or name in names):
            write, call = CASES[name]
            write(Path(folder, name))
            print(f"| {name} | {compare(f'{folder}/{name}', call)} |", flush=True)
        for name in ("bomb.csv.gz", "bomb.rds") if not names or "limit" in names else ():
            bomb = Path(folder, name)
            bomb.write_bytes(gzip.compress(b"0," * 2**23) * 640)
            print(f"{name}, 10 GiB unpacked: refused in {seconds(partial(refuse, bomb)):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
