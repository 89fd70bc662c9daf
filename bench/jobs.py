"""Times users' jobs with default options, beside the fastest other ways to do them.

Each side is scored on rows that it has not seen. A ratio is to the fastest peer that comes within
half a point of Viewfold's score, or to the best peer if none does. Without --data, the jobs on
public data sets are left out. Under `taskset -c 0` the times are processor times.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import job_data
import job_peers as peers
import numpy as np
import viewfold as vf
from retrieval_peers import K, numpy_top_k
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from timing import CORES, best_seconds

SAME_SCORE = 0.5
Fit = Callable[[], Any]


@dataclass(frozen=True)
class Rows:
    name: str
    train: list[Any]
    labels: Any
    test: list[Any]
    truth: Any

    @classmethod
    def of(cls, name: str, views: list[Any], labels: Any, count: int) -> "Rows":
        """The first `count` rows train, and the rest test."""
        widths = " + ".join(f"{view.shape[1]:,}" for view in views)
        train, test = ([view[part] for view in views] for part in np.s_[:count, count:])
        return cls(f"{name}, {count:,} x {widths}", train, labels[:count], test, labels[count:])

    def accuracy(self, model: Any) -> float:
        return 100 * float(np.mean(model.predict(self.test) == self.truth))

    def probe(self, model: Any) -> float:
        """The accuracy of one linear classifier on either side's embedding."""
        head = LinearDiscriminantAnalysis().fit(model.transform(self.train), self.labels)
        return 100 * float(head.score(model.transform(self.test), self.truth))


def timed(fit: Fit, score: Callable[[Any], float]) -> tuple[float, float]:
    seconds, model = best_seconds(fit, budget=0.3, threads=CORES)
    return seconds, score(model)


def race(job: str, rows: Rows, score: Callable[[Any], float], ours: Fit, **others: Fit) -> str:
    seconds, reached = timed(ours, score)
    found = {name.replace("_", " "): timed(fit, score) for name, fit in others.items()}
    bar = min(reached, max(score for _, score in found.values())) - SAME_SCORE
    fastest = min(found.keys(), key=lambda name: (found[name][1] < bar, found[name][0]))
    cells = [
        f"{name} {taken:.2f} s, {score:.1f}" + f", **{taken / seconds:.2g}x**" * (name == fastest)
        for name, (taken, score) in found.items()
    ]
    return f"| {job} | {rows.name} | {seconds:.2f} s, {reached:.1f} | {'; '.join(cells)} |"


def alone(job: str, rows: Rows, score: Callable[[Any], float], ours: Fit) -> str:
    seconds, reached = timed(ours, score)
    return f"| {job} | {rows.name} | {seconds:.2f} s, {reached:.1f} | |"


def text(_: Path | None) -> Iterator[str]:
    counts = Rows.of("word counts", *job_data.text(23_000), 20_000)
    steps = [TfidfTransformer(sublinear_tf=True).fit(view) for view in counts.train]
    train, test = (
        [step.transform(view).astype("f") for step, view in zip(steps, views, strict=True)]
        for views in (counts.train, counts.test)
    )
    y = counts.labels
    rows = Rows(counts.name.replace("word counts", "tf-idf"), train, y, test, counts.truth)
    yield race(
        "`PCA`",
        rows,
        rows.probe,
        lambda: vf.PCA(40).fit(train),
        TruncatedSVD=lambda: peers.joined(peers.svd(40)).fit(train),
    )
    yield race(
        "`CCA`",
        rows,
        rows.probe,
        lambda: vf.CCA(40).fit(train),
        SVD_100_and_NumPy=lambda: peers.ReducedCCA(40, 100).fit(train),
        SVD_256_and_NumPy=lambda: peers.ReducedCCA(40, 256).fit(train),
    )
    yield race(
        "`LDA`",
        rows,
        rows.accuracy,
        lambda: vf.LDA().fit(train, y),
        SVD_256_and_LDA=lambda: peers.joined(peers.svd(256), peers.lda()).fit(train, y),
        LinearSVC=lambda: peers.joined(peers.linear_svc()).fit(train, y),
        SGDClassifier=lambda: peers.joined(peers.sgd()).fit(train, y),
    )
    yield race(
        "`Auto`",
        counts,
        counts.accuracy,
        lambda: vf.Auto().fit(counts.train, y),
        tfidf_and_LinearSVC=lambda: peers.weighted(peers.linear_svc()).fit(counts.train, y),
        tfidf_and_SGDClassifier=lambda: peers.weighted(peers.sgd()).fit(counts.train, y),
    )


def genome(_: Path | None) -> Iterator[str]:
    rows = Rows.of("simulated alleles", *job_data.genome(700, 200_000), 500)
    train, y = rows.train, rows.labels
    yield race(
        "`CCA`",
        rows,
        rows.probe,
        lambda: vf.CCA(10).fit(train),
        NumPy=lambda: peers.DualCCA(10).fit(train),
    )
    yield race(
        "`Auto`",
        rows,
        rows.accuracy,
        lambda: vf.Auto().fit(train, y),
        RidgeClassifierCV=lambda: peers.standardised(peers.ridge_cv()).fit(train, y),
    )
    yield alone("`CDCLMP`", rows, rows.accuracy, lambda: vf.CDCLMP().fit(train, y))
    for methods in (["cca", "pls", "lda", "cdclmp"], ["mfedch"], ["auto"]):
        job = f"`evaluate` of {', '.join(methods)}"
        yield alone(job, rows, last_score, partial(vf.evaluate, train, methods, y=y))


def last_score(table: Any) -> float:
    scores = table.to_dict()["comparisons"][0]["results"][-1]["scores"]
    return 100 * float(next(score["mean"] for score in scores if score["of"] == "fused"))


def cells(_: Path | None) -> Iterator[str]:
    rows = Rows.of("simulated cells", *job_data.cells(103_000), 100_000)
    yield alone("`Auto`", rows, rows.accuracy, lambda: vf.Auto().fit(rows.train, rows.labels))
    for cls in (vf.GFA, vf.SparseCCA, vf.MFEDCH):
        yield alone(f"`{cls.__name__}`", rows, rows.probe, partial(cls().fit, rows.train))


def shuffled(name: str, data: vf.Dataset, count: int) -> Rows:
    order = np.random.default_rng(0).permutation(len(data.labels))[: count + 3000]
    views = [np.asarray(view)[order] for view in data.views]
    return Rows.of(name, views, np.asarray(data.labels)[order], count)


def tables(folder: Path | None) -> Iterator[str]:
    if folder is None:
        return
    usps = folder / "USPS.mat"
    sets = [
        ("Prokaryotic", vf.load(folder / "benchmarks/Prokaryotic.mat"), 300),
        ("USPS", vf.load(f"a={usps}:Train_DAT:1-128", f"b={usps}:Train_DAT:129-256"), 3000),
        ("banking77", vf.load(folder / "embeddings/banking77.npz"), 10_000),
    ]
    for name, data, count in sets:
        rows = shuffled(name, data, count)
        given = rows.train, rows.labels
        yield race(
            "`LDA`, with probabilities",
            rows,
            rows.accuracy,
            partial(vf.LDA().fit, *given),
            LDA=partial(peers.standardised(peers.lda("auto")).fit, *given),
            LogisticRegression=partial(peers.standardised(peers.logistic()).fit, *given),
        )
        searched = {"SVC_on_a_grid": partial(peers.standardised(peers.svc_grid()).fit, *given)}
        yield race(
            "`Auto`",
            rows,
            rows.accuracy,
            partial(vf.Auto().fit, *given),
            LogisticRegression=partial(peers.standardised(peers.logistic()).fit, *given),
            SVC=partial(peers.standardised(peers.svc()).fit, *given),
            **(searched if count <= 3000 else {}),  # it takes a quarter of an hour on the last
        )


def search(folder: Path | None) -> Iterator[str]:
    if folder is None:
        return
    arrays = np.load(folder / "embeddings/english-german.npz")
    views = [arrays[name].astype("f") for name in ("english", "german")]
    rows = Rows.of("english-german", views, np.arange(13_000), 10_000)
    model, queries = vf.MFEDCH().fit(rows.train), rows.test[0]
    yield race(
        "`search`, 3,000 among 13,000",
        rows,
        lambda found: 100 * float(np.mean(found[:, 0] == rows.truth)),
        lambda: model.search([queries, None], [None, views[1]], K)[0],
        NumPy=lambda: numpy_top_k(
            *map(partial(peers.embedded, model), (0, 1), (queries, views[1]))
        ),
    )


def main() -> None:
    groups = {group.__name__: group for group in (tables, search, text, genome, cells)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=groups, help=f"some of: {', '.join(groups)}")
    parser.add_argument("--data", type=Path, help="a folder as for `make reproduce`")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{vf.backend()}\n\n| job | data | Viewfold, score in % | peers |\n|---|---|---|---|")
    for name in arguments.groups:
        for line in groups[name](arguments.data):
            print(line, flush=True)


if __name__ == "__main__":
    main()
