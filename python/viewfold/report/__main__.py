"""Makes one self-contained HTML page from the JSON of viewfold evaluate."""

import argparse
import json
import sys
from pathlib import Path

from .. import _core
from . import render


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m viewfold.report", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="by default, RESULTS with .html")
    given = parser.parse_args(arguments)
    try:
        results = json.loads(given.results.read_bytes())
        output = given.output or given.results.with_suffix(".html")
        if output.exists() and output.samefile(given.results):
            parser.error(f"{output} is the input; choose another name with -o")
        _core.write_text(output, render(results))
    except (OSError, ValueError, RecursionError) as error:
        parser.exit(2, f"error: cannot make a report of {given.results}: {error}\n")
    print(f"wrote {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
