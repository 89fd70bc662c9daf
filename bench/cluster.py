"""Times the default clusterer beside spectral clustering, and on many rows."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from sklearn.cluster import SpectralClustering
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits
from timing import clock_for

ROWS = 5_000
Problem = tuple[list[Any], Any]


def synthetic(rows: int, widths: tuple[int, ...] = (128, 128), clusters: int = 10) -> Problem:
    rng = np.random.default_rng(0)
    labels = rng.integers(clusters, size=rows)
    sources = rng.standard_normal((clusters, 24))[labels] + rng.standard_normal((rows, 24))
    views = [
        sources @ rng.standard_normal((24, width)) + 5 * rng.standard_normal((rows, width))
        for width in widths
    ]
    return views, labels


def problems(folder: Path | None) -> dict[str, Problem]:
    found = {"synthetic, 128+128": synthetic(ROWS), "synthetic, 20+30": synthetic(ROWS, (20, 30))}
    if folder is not None:
        digits = folder / "USPS.mat"
        for name, data in {
            "USPS": vf.load(f"a={digits}:Train_DAT:1-128", f"b={digits}:Train_DAT:129-256"),
            "banking77": vf.load(folder / "embeddings/banking77.npz"),
        }.items():
            rows = np.random.default_rng(0).permutation(len(data.views))[:ROWS]
            found[name] = [np.array(view[rows], float) for view in data.views], data.labels[rows]
    return found


def spectral(solver: str, views: list[Any], clusters: int) -> Any:
    model = SpectralClustering(
        clusters, affinity="nearest_neighbors", eigen_solver=solver, random_state=0
    )
    return model.fit_predict(vf.Raw().fit_transform(views))


def measured(work: Callable[[list[Any], int], Any], problem: Problem, threads: int) -> str:
    views, labels = problem
    clock = clock_for(threads)
    start = clock()
    found = work(views, len(set(labels)))
    seconds = clock() - start
    return f"{seconds:.2f} s, NMI {100 * normalized_mutual_info_score(labels, found):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rows", type=int, nargs="*", default=[50_000, 200_000])
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    ours = partial(vf.cluster, n_jobs=given.threads)
    works = [ours, partial(spectral, "arpack"), partial(spectral, "lobpcg")]
    print(f"| {ROWS:,} rows | cluster | scikit-learn | with LOBPCG |\n|---|---|---|---|")
    with threadpool_limits(given.threads):
        for name, problem in problems(given.data).items():
            cells = " | ".join(measured(work, problem, given.threads) for work in works)
            print(f"| {name} | {cells} |", flush=True)
    for rows in given.rows:
        print(f"{rows:,} rows of 128+128: {measured(ours, synthetic(rows), given.threads)}")


if __name__ == "__main__":
    main()
