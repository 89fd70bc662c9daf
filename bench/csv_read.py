"""Time reading a numeric CSV file: the viewfold program, pandas and pyarrow.

    python bench/csv_read.py [--megabytes 500] [--digits 9]

Each reader runs in a process of its own, in turns, on a file in the page cache. Viewfold's time is
that of the whole `viewfold inspect` process; the others' is that of the read call alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
COLUMNS = 100
BLOCK_ROWS = 5000
PEER = """
import json, sys, time
from {module} import read_csv
start = time.perf_counter()
rows = len(read_csv(sys.argv[1]))
print(json.dumps({{"n_samples": rows, "seconds": time.perf_counter() - start}}))
"""


def write_table(path: Path, megabytes: int, digits: int) -> int:
    """Return the number of rows. One block is repeated, since writing is slow."""
    numbers = np.random.default_rng(0).normal(size=(BLOCK_ROWS, COLUMNS))
    block = "".join(",".join(f"{value:.{digits}g}" for value in row) + "\n" for row in numbers)
    repeats = max(1, round(megabytes * 1e6 / len(block)))
    with path.open("w") as file:
        file.write(",".join(f"x{column}" for column in range(COLUMNS)) + "\n")
        file.writelines([block] * repeats)
    return repeats * BLOCK_ROWS


def measure(command: list[str], rows: int) -> tuple[float, float]:
    """Return seconds and the peak of resident bytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        answer = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    assert answer["n_samples"] == rows
    return answer.get("seconds", seconds), usage.ru_maxrss * 1024.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--digits", type=int, default=9)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--program", default=str(ROOT / "build" / "viewfold"))
    arguments = parser.parse_args()
    commands = {
        "viewfold": [arguments.program, "inspect", "--json"],
        "pandas": [sys.executable, "-c", PEER.format(module="pandas")],
        "pyarrow": [sys.executable, "-c", PEER.format(module="pyarrow.csv")],
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        rows = write_table(path, arguments.megabytes, arguments.digits)
        print(f"{path.stat().st_size / 1e6:.0f} MB, {rows} x {COLUMNS}\n")
        for _ in range(arguments.rounds):
            for name, command in commands.items():
                runs[name].append(measure([*command, str(path)], rows))
    print("| reader | seconds | times Viewfold's | peak memory / matrix |\n|---|---|---|---|")
    for name, results in runs.items():
        seconds = min(results)[0]
        peak = max(result[1] for result in results) / (8 * rows * COLUMNS)
        print(f"| {name} | {seconds:.2f} | {seconds / min(runs['viewfold'])[0]:.1f} | {peak:.2f} |")


if __name__ == "__main__":
    main()
