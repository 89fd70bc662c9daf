"""Times `auto` beside a nine-point grid search over an RBF SVC, on real data.

python bench/predict.py FOLDER

FOLDER is as for `make reproduce`. The search uses every core, as `auto` does.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

CASES = (("USPS", 3000), ("banking77", 3000), ("banking77", 10000))
MOST_TESTED = 3000


def read(folder: Path, name: str) -> vf.Dataset:
    if name == "banking77":
        return vf.load(folder / "embeddings" / "banking77.npz")
    path = folder / "USPS.mat"
    return vf.load(f"left={path}:Train_DAT:1-128", f"right={path}:Train_DAT:129-256")


def timed(model: Any, X: Any, y: Any, train: Any, test: Any) -> tuple[float, float]:
    start = time.perf_counter()
    model.fit(X[train], y[train])
    return time.perf_counter() - start, model.score(X[test], y[test])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(
        "| data | rows | auto | accuracy, % | grid search | accuracy, % | ratio |\n"
        + "|---" * 7
        + "|"
    )
    for name, rows in CASES:
        data = read(folder, name)
        order = np.random.default_rng(0).permutation(len(data.views))
        split = order[:rows], order[rows : rows + MOST_TESTED]
        grid = {"C": [1, 10, 100], "gamma": np.array([0.3, 1, 3]) / data.views.shape[1]}
        peer = make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, n_jobs=-1))
        ours = timed(vf.Auto(), data.views, data.labels, *split)
        theirs = timed(peer, np.asarray(data.views), data.labels, *split)
        cells = [f"{seconds:.1f} s | {100 * accuracy:.1f}" for seconds, accuracy in (ours, theirs)]
        print(f"| {name} | {rows:,} | {' | '.join(cells)} | {theirs[0] / ours[0]:.1f}x |")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
