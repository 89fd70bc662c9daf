"""Hides a tenth of the cells of real data, and compares GFA with mofapy2 and KNNImputer.

python bench/impute.py FOLDER

FOLDER is as for `make reproduce`, and mofapy2 must be installed. The error is the root mean square
over the hidden cells, in units of each column's deviation, averaged over the views. A column's mean
scores about 1. Times are processor times on one thread.
"""

import argparse
import contextlib
import io
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from sklearn.impute import KNNImputer
from threadpoolctl import threadpool_limits

Arrays = list[NDArray[Any]]


def data_sets(folder: Path) -> dict[str, Arrays]:
    cll = [folder / "cll" / name for name in ("drug.tsv", "gene.csv", "protein.tsv.gz")]
    tumours = [folder / "breast-tcga" / f"train-{v}.csv" for v in ("mrna", "mirna", "protein")]
    digits = [folder / "mfeat" / f"mfeat-{view}.csv" for view in ("fou", "fac", "zer")]
    sets = {
        "CLL": vf.load(*cll, join="outer"),
        "breast-tcga": vf.load(*tumours),
        "nutrimouse": vf.load(folder / "nutrimouse/gene.csv", folder / "nutrimouse/lipid.csv"),
        "Multiple Features": vf.load(*digits, header=True, labels="last"),
    }
    return {name: [np.asarray(view, float) for view in data.views] for name, data in sets.items()}


def standardised(view: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    mean, deviation = np.nanmean(view, axis=0), np.nanstd(view, axis=0)
    deviation[~(deviation > 0)] = 1
    return (view - mean) / deviation, mean, deviation


def by_neighbours(views: Arrays) -> Arrays:
    z, mean, deviation = standardised(np.hstack(views))
    whole = KNNImputer(keep_empty_features=True).fit_transform(z) * deviation + mean
    return np.hsplit(whole, np.cumsum([view.shape[1] for view in views[:-1]]))


def by_mofa(views: Arrays) -> Arrays:
    """With the 15 factors of its R package. Its Bernoulli likelihood imputes CLL far worse."""
    from mofapy2.run.entry_point import entry_point

    scaled = [standardised(view) for view in views]
    with contextlib.redirect_stdout(io.StringIO()):
        mofa = entry_point()
        mofa.set_data_matrix([[z] for z, _, _ in scaled], likelihoods=["gaussian"] * len(views))
        mofa.set_model_options(factors=15)
        mofa.set_train_options(seed=0)
        mofa.build()
        mofa.run()
    nodes = mofa.model.getExpectations()
    return [
        nodes["Z"]["E"] @ weights["E"].T * deviation + mean
        for weights, (_, mean, deviation) in zip(nodes["W"], scaled, strict=True)
    ]


def error(found: Arrays, given: Arrays, truth: Arrays) -> float:
    errors = []
    for estimate, view, whole in zip(found, given, truth, strict=True):
        misses = ((estimate - whole) / standardised(whole)[2])[np.isnan(view)]
        errors.append(np.sqrt(np.nanmean(misses**2)))
    return float(np.mean(errors))


def by_gfa(views: Arrays, factors: int | None) -> Arrays:
    return vf.GFA(factors, n_jobs=1).fit(views).impute(views)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    methods: dict[str, Callable[[Arrays], Arrays]] = {
        "KNNImputer": by_neighbours,
        "mofapy2": by_mofa,
        "GFA, 15 factors": partial(by_gfa, factors=15),
        "GFA": partial(by_gfa, factors=None),
    }
    print(f"| data | {' | '.join(methods)} |\n|---|{'---:|' * len(methods)}")
    for name, truth in data_sets(parser.parse_args().folder).items():
        random = np.random.default_rng(0)
        given = [np.where(random.random(view.shape) < 0.1, np.nan, view) for view in truth]
        cells = []
        for method in methods.values():
            start = time.process_time()
            found = method(given)
            seconds = time.process_time() - start
            cells.append(f"{error(found, given, truth):.3f} in {seconds:.2f} s")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
