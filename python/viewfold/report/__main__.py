"""Makes one self-contained HTML page from the JSON of viewfold evaluate, or on a model and its data."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from .. import _core, load, load_model
from . import ModelReport, render

_TABLES = ("explained_variance", "samples", "correlation_circle", "loadings", "heatmap", "network")


def _words(text: str) -> list[str]:
    return text.split(",")


def _numbers(text: str) -> list[int]:
    return [*map(int, _words(text))]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m viewfold.report", description=__doc__)
    parser.add_argument("source", type=Path, metavar="RESULTS|MODEL")
    parser.add_argument("data", nargs="*", metavar="DATA", help="a model's data, as for viewfold")
    parser.add_argument("-o", "--output", type=Path, help="by default, the first name with .html")
    model = parser.add_argument_group("for a model")
    model.add_argument("--tables", type=Path, metavar="FOLDER", help="also write the CSV tables")
    model.add_argument(
        "--resamples", type=int, help="for intervals; 0 for none. By default 200, if that is quick"
    )
    model.add_argument("--components", type=_numbers, metavar="A,B", help="by default 1,2")
    for name in ("labels", "groups"):
        model.add_argument(f"--{name}", metavar="FILE|NAME", help="as for viewfold fit")
    for name in ("covariates", "transpose-only"):
        model.add_argument(f"--{name}", action="append", default=[], help="likewise")
    for name in ("key", "views"):
        model.add_argument(f"--{name}", type=_words, action="extend", default=[], help="likewise")
    model.add_argument("--encoding", help="likewise")
    model.add_argument("--join", default="exact", help="likewise")
    model.add_argument("--decimal", help="likewise")
    model.add_argument("--transpose", action=argparse.BooleanOptionalAction, help="likewise")
    for name in ("header", "row-names"):
        model.add_argument(f"--{name}", choices=["yes", "no"], help="likewise")
    return parser


def _model_report(given: argparse.Namespace) -> ModelReport:
    model = load_model(given.source)
    names = ("labels", "groups", "covariates", "key", "views", "join", "decimal", "encoding")
    options: dict[str, Any] = {name: getattr(given, name) for name in names}
    options["transpose"] = given.transpose_only or given.transpose
    for name in ("header", "row_names"):
        options[name] = {"yes": True, "no": False}.get(getattr(given, name))
    data = load(given.data, model=model, **options)
    return ModelReport(model, data, components=given.components, n_resamples=given.resamples)


def _is_input(output: Path, given: argparse.Namespace) -> bool:
    """Whether an argument of the form [NAME=]FILE[:COLUMNS] names that file."""
    specs = [
        str(given.source),
        *given.data,
        *given.covariates,
        given.labels or "",
        given.groups or "",
    ]
    names = {name for spec in specs for name in (spec, spec.partition("=")[2])}
    names |= {name.rsplit(":", cuts)[0] for name in names for cuts in (1, 2)}
    return output.exists() and any(Path(name).exists() and output.samefile(name) for name in names)


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)
    if not given.data and (given.source.suffix == ".npz" or given.tables):
        parser.error("a report on a model needs its data too: MODEL DATA...")
    try:
        output = given.output or given.source.with_suffix(".html")
        tables = [given.tables / f"{name}.csv" for name in _TABLES] if given.tables else []
        for path in (output, *tables):
            if _is_input(path, given):
                parser.error(f"{path} is the input; choose another name with -o or --tables")
        if given.data:
            report = _model_report(given)
            report.save(output)
            if given.tables:
                report.save_tables(given.tables)
        else:
            _core.write_text(output, render(json.loads(given.source.read_bytes())))
    except (OSError, ValueError, RecursionError) as error:
        parser.exit(2, f"error: cannot make a report of {given.source}: {error}\n")
    print(f"wrote {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
