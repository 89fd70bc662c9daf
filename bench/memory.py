"""Fits every method under caps on its memory, to check the estimates that refuse a job.

A fit must either finish or be refused with an estimate. Each runs in a child process, under a cap
that rises until it finishes.
"""

import argparse
import json
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from scipy import sparse
from viewfold._registry import CLASSES

MIB = 2**20
ROOMS = [int(64 * 1.5**step) for step in range(11)]  # MiB beyond what the data takes


def dense(rows: int, columns: int) -> list[Any]:
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(rows, 5)) + rng.normal(size=(10, 5))[np.arange(rows) % 10]
    return [shared @ rng.normal(size=(5, columns)) + rng.normal(size=(rows, columns)) for _ in "ab"]


def words(rows: int, columns: int, length: int = 40) -> list[Any]:
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(rows), length)
    ranks = (columns ** rng.random(len(owners))).astype(int)
    places = [(ranks + owners % 10 * step) % columns for step in (1, 2)]
    return [sparse.csr_array((np.ones(len(at)), (owners, at)), (rows, columns)) for at in places]


SHAPES: dict[str, Callable[[], list[Any]]] = {
    "square": lambda: dense(800, 600),
    "wide": lambda: words(120, 40_000),
    "large": lambda: words(4100, 8_000, 20),
}


def address_space(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * int(next(line for line in lines if line.startswith(field)).split()[1])


def estimator(method: str) -> Any:
    model = vf.Auto(n_jobs=1) if method == "auto" else CLASSES[method](n_jobs=1)
    # More steps would take no more memory.
    return model.set_params(max_iter=2) if "max_iter" in model.get_params() else model


def attempt(method: str, views: list[Any], room: int) -> dict[str, Any]:
    """How a fit ends in a child that may take `room` more MiB, its seconds and its peak."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
        before, outcome = address_space("VmSize"), "fitted"
        resource.setrlimit(resource.RLIMIT_AS, (before + room * MIB,) * 2)
        try:
            estimator(method).fit(views, np.arange(views[0].shape[0]) % 10)
        except (ValueError, MemoryError) as error:
            outcome = "refused" if "needs about" in str(error) else str(error)
        peak = address_space("VmPeak") - before
        report = {"outcome": outcome, "seconds": time.process_time(), "peak": peak}
        os.write(writing, json.dumps(report).encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return json.loads(text) if text else {"outcome": "killed", "seconds": 0, "peak": 0}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["auto", *CLASSES])
    parser.add_argument("--shape", action="append", choices=SHAPES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    vf.CCA(n_jobs=1).fit(dense(600, 300))  # OpenBLAS maps its buffers once
    print("| data | method | fits in, MiB | peak, MiB | fit | slowest refusal | failures |")
    print("|---" * 7 + "|")
    failed = False
    for shape in arguments.shape or SHAPES:
        views = SHAPES[shape]()
        for method in arguments.methods:
            wasted, failures = 0.0, []
            for room in ROOMS:
                run = attempt(method, views, room)
                if run["outcome"] == "fitted":
                    break
                if run["outcome"] == "refused":
                    wasted = max(wasted, run["seconds"])
                else:
                    failures.append(f"{room} MiB: {run['outcome']}")
            failed = failed or bool(failures)
            figures = f"{run['peak'] / MIB:.0f} | {run['seconds']:.1f} s | {wasted:.1f} s"
            print(
                f"| {shape} | {method} | {room} | {figures} | {'; '.join(failures)} |", flush=True
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
