"""SparseCCA, SparseDA and bootstrap beside PMA, mixOmics and cca-zoo, on one thread.

docs/sparse.md says how to install the peers, and holds the results.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf

HERE = Path(__file__).resolve().parent
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
VIGNETTE = [[8, 25], [14, 5], [10, 5]]


def planted(rows: int, widths: tuple[int, ...], seed: int = 0) -> list[Any]:
    """Noise, with one factor in the first 25 columns of each view and a weaker one in the next."""
    random = np.random.default_rng(seed)
    factors = np.repeat(random.normal(size=(rows, 2)) * [1.2, 0.9], 25, axis=1)
    views = [random.normal(size=(rows, width)) for width in widths]
    for view in views:
        view[:, :50] += factors
    return views


def seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < 1:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def bounds_of(model: vf.Estimator) -> list[float]:
    """The L1 norms at which the peers' first component has our numbers of columns."""
    return [float(np.abs(w[:, 0]).sum() / np.linalg.norm(w[:, 0])) for w in model.weights_]


class Peers:
    def __init__(self, given: argparse.Namespace, views: Iterable[Any], labels: Any = None) -> None:
        self.given, self._folder = given, tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        for m, view in enumerate(views, 1):
            np.savetxt(self.folder / f"view{m}.csv", view, delimiter=",")
        if labels is not None:
            np.savetxt(self.folder / "labels.csv", labels, fmt="%s")

    def seconds(self, task: str, *numbers: float) -> list[float]:
        """Of a fit, and of one on a resample."""
        rscript = self.given.pma if task == "pma" else self.given.mixomics
        start = (
            [self.given.zoo, HERE / "zoo.py"]
            if task == "zoo"
            else [rscript, HERE / "peers.R", task]
        )
        words = [*start, self.folder, *map(str, numbers)]
        done = subprocess.run(words, capture_output=True, text=True, env=ONE_THREAD, check=True)
        return [*map(float, done.stdout.split()[-1 if task == "tune" else -2 :])]

    def difference(self, model: vf.Estimator, components: int) -> str:
        """Of the last peer's weights from ours, both at length 1."""
        largest, unshared = 0.0, 0
        for m, weights in enumerate(model.weights_, 1):
            theirs = np.loadtxt(self.folder / f"weights{m}.csv", delimiter=",")[:, :components]
            ours = weights[:, :components] / np.linalg.norm(weights[:, :components], axis=0)
            ours *= np.sign((ours * theirs).sum(axis=0))
            largest = max(largest, np.abs(ours - theirs).max())
            unshared += int(((np.abs(ours) > 1e-4) != (np.abs(theirs) > 1e-4)).sum())
        return f"largest difference {largest:.1e}; features not shared: {unshared}"


def compare_cca(given: argparse.Namespace, name: str, views: list[Any], keep: int) -> None:
    peers, model = Peers(given, views), vf.SparseCCA(2, n_features=keep, n_jobs=1).fit(views)
    times = {"cca-zoo": peers.seconds("zoo", *bounds_of(model))}
    times["PMA"] = peers.seconds("pma", 2, *bounds_of(model))
    print(f"{name}: PMA, component 1: {peers.difference(model, 1)}")
    if len(views) == 2:
        times["spls"] = peers.seconds("spls", *[keep] * 4)
        print(f"{name}: spls, component 1: {peers.difference(model, 1)}")
    resamples = given.resamples // (10 if views[0].size > 1e6 else 1)
    fit = seconds(lambda: model.fit(views))
    each = seconds(lambda: vf.bootstrap(model, views, n_resamples=resamples, n_jobs=1)) / resamples
    for at, (what, ours) in enumerate({"fit": fit, "resample": each}.items()):
        shown = ", ".join(f"{peer} {1e3 * own[at]:.1f}" for peer, own in times.items())
        ratio = min(own[at] for own in times.values()) / ours
        print(f"{name}: ms a {what}: {shown}, ours {1e3 * ours:.2f}: {ratio:.1f}x")


def compare_da(given: argparse.Namespace, data: vf.Dataset) -> None:
    peers = Peers(given, data.views, data.labels)
    model = vf.SparseDA(2, n_features=VIGNETTE, n_jobs=1).fit(data)
    theirs, resampled = peers.seconds("diablo", *np.ravel(VIGNETTE))
    print(f"DIABLO, both components: {peers.difference(model, 2)}")
    for head in ("knn", "linear"):
        ours = seconds(partial(model.set_params(head=head).fit, data))
        print(f"DIABLO: ms a fit {1e3 * theirs:.1f}, {head} {1e3 * ours:.1f}: {theirs / ours:.1f}x")
    each = seconds(lambda: vf.bootstrap(model, data, n_resamples=given.resamples, n_jobs=1))
    each /= given.resamples
    print(
        f"DIABLO: ms a resample {1e3 * resampled:.1f}, ours {1e3 * each:.2f}: {resampled / each:.1f}x"
    )
    if given.tune:
        (theirs,) = peers.seconds("tune", 5, 10, 20, 50, 100)
        ours = seconds(lambda: vf.tune(data, method="sda", n_components=2, repeats=1, n_jobs=1))
        print(f"tune.block.splsda: {theirs:.1f} s, ours {ours:.2f} s: {theirs / ours:.0f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds breast-tcga")
    parser.add_argument("--pma", required=True, help="an Rscript that has PMA")
    parser.add_argument("--mixomics", required=True, help="an Rscript that has mixOmics")
    parser.add_argument("--zoo", required=True, help="a Python with bench/requirements.txt")
    parser.add_argument("--resamples", type=int, default=1000)
    parser.add_argument("--tune", action=argparse.BooleanOptionalAction, default=True)
    given = parser.parse_args()
    folder = given.data / "breast-tcga"
    files = {view: folder / f"train-{view}.csv" for view in ("mrna", "mirna", "protein")}
    tumours = vf.load(files, labels=folder / "train-subtype.csv")
    compare_cca(given, "tumours, 2 views", tumours.views.arrays[:2], 20)
    compare_cca(given, "tumours, 3 views", tumours.views.arrays, 20)
    compare_cca(given, "100 x (4,000 + 1,000)", planted(100, (4000, 1000)), 25)
    compare_cca(given, "500 x (10,000 + 500)", planted(500, (10000, 500)), 25)
    compare_da(given, tumours)


if __name__ == "__main__":
    main()
