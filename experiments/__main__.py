"""Runs the experiments on the data sets in a folder, and writes a page of tables for each."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import (
    aims,
    clustering,
    cohort,
    combination,
    dclmp,
    defaults,
    mfedch,
    networks,
    prediction,
    sweeps,
)
from .data import Folder
from .study import Study

EXPERIMENTS: dict[str, Callable[[Study], Iterator[str]]] = {
    "defaults": defaults.tables,
    "prediction": prediction.tables,
    "aims": aims.tables,
    "absent": cohort.absent_tables,
    "unlabelled": cohort.unlabelled_tables,
    "mfedch": mfedch.tables,
    "combination": combination.tables,
    "dclmp": dclmp.tables,
    "networks": networks.tables,
    "clustering": clustering.tables,
    "age": dclmp.age_tables,
    "sweeps": sweeps.tables,
    "times": sweeps.time_tables,
}


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m experiments", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--out", type=Path, default=Path("results"), help="default: results")
    parser.add_argument("--repeats", type=int, help="splits per table, in place of each one's own")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args(words)
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if any(count is not None and count < 1 for count in (arguments.repeats, arguments.threads)):
        parser.error("--repeats and --threads must be at least 1")
    return arguments


def run(name: str, study: Study, page: Path) -> bool:
    """Writes one experiment's page, unless it has no data."""
    wall, cpu = time.perf_counter(), time.process_time()
    tables = list(EXPERIMENTS[name](study))
    if not tables:
        print(f"{name}: skipped, since none of its data sets is there", flush=True)
        return False
    page.write_text("\n".join(tables), encoding="utf-8")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: wrote {page} in {wall:.0f} s ({cpu:.0f} s of CPU)", flush=True)
    return True


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse(words)
    try:
        study = Study(
            Folder(arguments.data), arguments.out / "runs", arguments.repeats, arguments.threads
        )
        written = [run(name, study, arguments.out / f"{name}.md") for name in arguments.only]
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; the same command carries on from here", file=sys.stderr)
        return 130
    if not any(written):
        print(f"error: docs/reproducing.md lists what {arguments.data} may hold", file=sys.stderr)
    return 0 if any(written) else 2


if __name__ == "__main__":
    sys.exit(main())
