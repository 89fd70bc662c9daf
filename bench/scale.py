"""How time and memory grow with the rows: in memory, beyond it, and over Dask workers."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from cases import Shape, read_views

PROGRAM = Path(__file__).parent.parent / "build" / "viewfold"
MIB = 2**20
HELD_OUT = 100_000
CANDIDATES = 2_000
ANCHORED = ("--method", "mfedch", "--solver", "anchored", "--n-components", 32)


def program(*words: object, allowed: int = resource.RLIM_INFINITY) -> tuple[float, float]:
    """Seconds, and peak resident bytes with mapped files included. `allowed` caps allocation."""
    limit = [] if allowed == resource.RLIM_INFINITY else ["prlimit", f"--data={allowed}"]
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["time", "-f", "%e %M", "-o", report.name, *limit, PROGRAM, *words]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        seconds, kibibytes = report.read().split()
    return float(seconds), 1024 * float(kibibytes)


def recall(model: Any, views: list[Any]) -> float:
    """The share of rows that find their partner among CANDIDATES, over many such draws."""
    first, second = (np.split(z, len(z) // CANDIDATES) for z in model.transform_views(views))
    found = np.array([(a @ b.T).argmax(axis=1) for a, b in zip(first, second, strict=True)])
    return float((found == np.arange(CANDIDATES)).mean())


def saved(folder: Path, stem: str, views: list[Any]) -> list[Path]:
    files = [folder / f"{stem}{number}.npy" for number in range(len(views))]
    for file, view in zip(files, views, strict=True):
        np.save(file, view)
    return files


def mfedch(folder: Path) -> None:
    views = read_views(Shape(1_000_000 + HELD_OUT, (256, 256), "float32").write(folder))
    test, model = [view[-HELD_OUT:] for view in views], folder / "model.npz"
    print(
        "| rows | time | steps | peak memory / data | recall@1 among 2,000 |\n" + "|---" * 5 + "|"
    )
    for rows in (100_000, 1_000_000):
        files = saved(folder, "train", [view[:rows] for view in views])
        seconds, peak = program("fit", *files, *ANCHORED, "-o", model)
        fitted, size = vf.load_model(model), sum(file.stat().st_size for file in files)
        print(
            f"| {rows:,} | {seconds:.1f} s | {len(fitted.loss_history_) - 1} | {peak / size:.2f} | {recall(fitted, test):.1%} |",
            flush=True,
        )


def beyond_memory(folder: Path) -> None:
    files = Shape(1_000_000, (256, 256), "float32").write(folder)
    size, model = sum(file.stat().st_size for file in files), folder / "model.npz"
    print(f"{size / MIB:,.0f} MiB of data; the process may allocate {size / 4 / MIB:,.0f} MiB\n")
    for name, words in {
        "fit cca": ["fit", *files, "--method", "cca", "-o", model],
        "fit lda": [
            "fit",
            *files,
            "--method",
            "lda",
            "--labels",
            folder / "labels.npy",
            "-o",
            model,
        ],
        "fit mfedch": ["fit", *files, *ANCHORED, "-o", model],
        "transform": ["transform", model, *files, "-o", folder / "fused.npy"],
    }.items():
        print(f"- {name}: {program(*words, allowed=size // 4)[0]:.1f} s", flush=True)


def cdclmp(folder: Path) -> None:
    rows, labels, model = 200_000, folder / "labels.npy", folder / "model.npz"
    views = read_views(Shape(rows + 20_000, (128, 128), "float32", 100).write(folder))
    y = np.load(labels)
    np.save(labels, y[:rows])
    files = saved(folder, "train", [view[:rows] for view in views])
    size = sum(file.stat().st_size for file in files)
    print("| `n_probes` | time | peak memory / data | accuracy on 20,000 |\n" + "|---" * 4 + "|")
    for probes in (0, 16, 4):
        options = ["--method=cdclmp", f"--set=n_probes={probes}", "--labels", labels]
        seconds, peak = program("fit", *files, *options, "-o", model)
        right = vf.load_model(model).predict([view[rows:] for view in views]) == y[rows:]
        print(
            f"| {probes} | {seconds:.1f} s | {peak / size:.2f} | {right.mean():.1%} |", flush=True
        )


def kcca(folder: Path) -> None:
    files = Shape(100_000, (64, 64)).write(folder)
    seconds, peak = program("fit", *files, "--method", "kcca", "-o", folder / "model.npz")
    print(f"100,000 rows: {seconds:.0f} s, peak memory {peak / MIB:,.0f} MiB")


def cluster(_: Path) -> None:
    import dask.array as da
    import viewfold.dask
    from distributed import Client, LocalCluster

    options: dict[str, Any] = {
        "n_workers": os.cpu_count(),
        "threads_per_worker": 1,
        "dashboard_address": None,
    }
    with LocalCluster(host="127.0.0.1", **options) as workers, Client(workers) as client:
        rng = da.random.default_rng(0)
        shared = rng.standard_normal((200_000, 256), chunks=(25_000, -1), dtype="float32")
        arrays = client.persist(
            [
                shared + rng.standard_normal(shared.shape, chunks=shared.chunks, dtype="float32")
                for _ in range(2)
            ]
        )
        views = [array.compute() for array in arrays]
        for model in (vf.CCA(), vf.MFEDCH(32, solver="anchored")):
            start = time.perf_counter()
            viewfold.dask.fit(model, arrays)
            middle = time.perf_counter()
            # LocalCluster has set OMP_NUM_THREADS to 1 in this process too.
            model.set_params(n_jobs=os.cpu_count()).fit(views)
            print(
                f"- {type(model).__name__}: {middle - start:.2f} s on the cluster, {time.perf_counter() - middle:.2f} s in one process"
            )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (mfedch, beyond_memory, cdclmp, kcca, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies), help=", ".join(studies))
    for name in parser.parse_args().studies:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            studies[name](Path(scratch))
