"""The file formats whose libraries are Python's.

``load`` calls ``read``, and the program runs this package. It imports nothing else of Viewfold, and
each format's library only when it is needed, so that it starts quickly.
"""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ._parts import Array, Parts, Result

# By the ending of a name: the module, and the extra that installs its library.
_FORMATS = {
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"): ("_sheets", "excel"),
    (".parquet", ".parquet.gzip", ".pq", ".feather", ".arrow", ".arrows"): ("_arrow", "arrow"),
    (".h5ad", ".h5mu"): ("_annotated", "anndata"),
    (".safetensors",): ("_tensors", "safetensors"),
    (".rds", ".rda", ".rdata"): ("_r", "r"),
}
_MATRIX_MARKET = ("_market", "formats")


def _format_of(path: Path) -> tuple[str, str]:
    name = path.name.lower()
    return next((how for ends, how in _FORMATS.items() if name.endswith(ends)), _MATRIX_MARKET)


@contextmanager
def _explained(path: Path, verb: str) -> Iterator[None]:
    """The libraries raise anything at all on a damaged file."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{path.suffix} files need the package {error.name}; run "
            f"`pip install 'viewfold[{_format_of(path)[1]}]'`"
        ) from None
    except Parts.Refusal as error:
        raise ValueError(f"{path}: {error}") from None
    except Exception as error:
        raise ValueError(f"{path}: cannot {verb} it ({type(error).__name__}: {error})") from error


def read(path: Path, most_bytes: float, selectors: Sequence[str]) -> list[tuple[str, Array]]:
    """The file's contents, as ``Parts`` lists them."""
    parts = Parts(most_bytes, selectors)
    with _explained(path, "read"):
        importlib.import_module(f"{__name__}.{_format_of(path)[0]}").read(path, parts)
    return parts.arrays


def write(path: Path, results: Sequence[Result], samples: Array | None) -> None:
    """Writes a Parquet file, or adds to an .h5ad or .h5mu file."""
    with _explained(path, "write"):
        importlib.import_module(f"{__name__}.{_format_of(path)[0]}").write(path, results, samples)
