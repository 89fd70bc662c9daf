"""The sparse methods' errors on real data, and the bootstrap's coverage on planted columns.

Run it from the top of the repository, as python -m bench.selection.accuracy [DATA].
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf

from experiments.data import Folder

VIGNETTE = [[8, 25], [14, 5], [10, 5]]
PLANTED = 25
WIDTHS = (4000, 500)


def vignette(folder: Path) -> None:
    def load(part: str, *views: str) -> vf.Dataset:
        files = {view: folder / f"{part}-{view}.csv" for view in views}
        return vf.load(files, labels=folder / f"{part}-subtype.csv")

    model = vf.SparseDA(n_features=VIGNETTE).fit(load("train", "mrna", "mirna", "protein"))
    test = load("test", "mrna", "mirna")
    print(f"tumours: {(model.predict(test) != test.labels).sum()} of {len(test.labels)} wrong")


def cohorts(folder: Path) -> None:
    for data in Folder(folder).present(["CLL", "infants"]):
        for tune in (False, True):
            found = vf.evaluate(data, ["sda"], metrics="accuracy", tune=tune).to_frame()
            print(f"{data.name}, {'tuned' if tune else 'default'}: {found['mean'].iloc[-1]:.1%}")


def covered(intervals: Any, truth: Any, sign: float = 1) -> Any:
    return (intervals.lower.ravel() <= sign * truth) & (sign * truth <= intervals.upper.ravel())


def one_planted_set(seed: int, rows: int, resamples: int) -> dict[str, float]:
    """Each planted column is a factor plus as much noise; the truth is that of endless rows."""
    random = np.random.default_rng(seed)
    factor = random.normal(size=(rows, 1))
    views = [random.normal(size=(rows, width)) for width in WIDTHS]
    for view in views:
        view[:, :PLANTED] += factor
    planted = np.arange(WIDTHS[0]) < PLANTED
    variance = PLANTED * (PLANTED + 1)  # of the sum of the planted columns
    model = vf.SparseCCA(1, n_features=PLANTED).fit(views)
    found = vf.bootstrap(model, views, n_resamples=resamples)
    sign = np.sign(model.loadings_[0][planted].sum())
    loadings = covered(found.loadings[0], planted * (PLANTED + 1) / np.sqrt(2 * variance), sign)
    weights = covered(found.weights[0], planted * np.sqrt(2 * WIDTHS[0] / variance), sign)
    supervised = vf.SparseDA(1, n_features=PLANTED, head="knn").fit(views, factor[:, 0] > 0)
    return {
        "found by SparseCCA": model.get_support(0)[planted].sum(),
        "found by SparseDA": supervised.get_support(0)[planted].sum(),
        "loadings covered, planted": loadings[planted].mean(),
        "loadings covered, noise": loadings[~planted].mean(),
        "weights covered, planted": weights[planted].mean(),
        "weights covered, noise": weights[~planted].mean(),
        "correlation covered": covered(found.correlations, PLANTED / (PLANTED + 1)).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="holds breast-tcga, cll and infants")
    parser.add_argument("--sets", type=int, default=100, help="of planted columns")
    parser.add_argument("--resamples", type=int, default=200)
    given = parser.parse_args()
    if given.data:
        vignette(given.data / "breast-tcga")
        cohorts(given.data)
    sets = [one_planted_set(seed, 100, given.resamples) for seed in range(given.sets)]
    for name in sets[0] if sets else ():
        values = [own[name] for own in sets]
        print(f"{name}: mean {np.mean(values):.3f}, least {min(values):.3g}")


if __name__ == "__main__":
    main()
