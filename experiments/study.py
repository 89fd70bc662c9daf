"""Draws splits, runs ``viewfold.evaluate`` on them, and keeps each result for the next run."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from .data import Folder

TRAIN, TEST = 1, 2
Score = dict[str, Any]


@dataclass
class Row:
    """One method's entry in the JSON of an evaluation."""

    result: dict[str, Any]

    def score(self, metric: str = "accuracy", of: str = "fused", view: str | None = None) -> Score:
        """Empty if the method refused the data, or has no such figure."""
        for score in self.result["scores"]:
            if (score["metric"], score["of"], score["view"]) == (metric, of, view):
                return dict(score)
        return {}

    def mean(self, metric: str = "accuracy", of: str = "fused", view: str | None = None) -> float:
        return float(self.score(metric, of, view).get("mean", np.nan))

    def recall(self) -> float:
        return self.mean("recall@1", "mean")


@dataclass
class Tuned:
    """Tunes a method on the rows it is fitted on.

    ``evaluate(tune=True)`` does the same on up to 15 folds and the whole grid. This takes one round
    of three folds, and optionally a smaller grid.
    """

    method: str
    options: dict[str, Any] = field(default_factory=dict)
    folds: int = 3

    def fit(self, views: list[Any], labels: NDArray[Any]) -> None:
        self.model_ = vf.tune(
            views, labels, self.method, folds=self.folds, repeats=1, **{"knn": 1, **self.options}
        )

    def transform(self, views: list[Any]) -> Any:
        return self.model_.transform(views)

    def transform_views(self, views: list[Any]) -> Any:
        return self.model_.transform_views(views)


class Study:
    def __init__(
        self, folder: Folder, runs: Path, repeats: int | None = None, threads: int | None = None
    ) -> None:
        self.present = folder.present
        self.threads = threads
        self._runs = runs
        self._repeats = repeats
        # Results of another build of the library are not this one's.
        self.build = hashlib.sha256(Path(vf._core.__file__).read_bytes()).hexdigest()
        # For work that does not depend on the library.
        self.remembered = joblib.Memory(runs, verbose=0).cache
        runs.mkdir(parents=True, exist_ok=True)

    def drawn(
        self, data: vf.Dataset, per_class: int, repeats: int, most_tested: int | None = None
    ) -> vf.Dataset:
        """`data` with `per_class` random training rows a class, or with its own such splits."""
        classes, codes, counts = np.unique(data.labels, return_inverse=True, return_counts=True)
        if counts.min() <= per_class:
            raise ValueError(
                f"{data.name} needs more than {per_class} rows in each class, "
                f"but class {classes[counts.argmin()]} has {counts.min()}"
            )
        repeats = self._repeats or repeats
        if data.splits is not None and repeats <= data.splits.shape[1]:
            trained = [np.bincount(codes, roles == TRAIN) for roles in data.splits.T]
            if np.all(np.equal(trained, per_class)):
                return replace(data, splits=data.splits[:, :repeats])
        splits = np.zeros((len(codes), repeats), np.int8)
        for repeat, roles in enumerate(splits.T):
            order = np.random.default_rng([per_class, repeat]).permutation(len(codes))
            for code in range(len(classes)):
                roles[order[codes[order] == code][:per_class]] = TRAIN
            # Shuffled afresh: small classes are used up early in `order`, and would be tested less.
            rest = np.random.default_rng(repeat).permutation(np.flatnonzero(roles != TRAIN))
            roles[rest[:most_tested]] = TEST
        return replace(data, splits=splits)

    def by_person(self, data: vf.Dataset, share: float = 1) -> vf.Dataset:
        """Five folds of people, each trained on this share of the people in the other four."""
        folds = GroupKFold(5, shuffle=True, random_state=0).split(data.groups, groups=data.groups)
        splits = np.zeros((len(data.groups), 5), np.int8)
        for roles, (train, test) in zip(splits.T, folds):
            people = np.random.default_rng(0).permutation(np.unique(data.groups[train]))
            roles[np.isin(data.groups, people[: max(2, round(share * len(people)))])] = TRAIN
            roles[test] = TEST
        return replace(data, splits=splits[:, : self._repeats])

    def measure(
        self, data: vf.Dataset, methods: Mapping[str, Any], **options: Any
    ) -> dict[str, Row]:
        """A row for raw and for each method. Says which methods refused the data."""
        rows = self.attempt(data, methods, **options)
        for name, row in rows.items():
            report_refusal(data, name, [row])
        return rows

    def attempt(
        self, data: vf.Dataset, methods: Mapping[str, Any], **options: Any
    ) -> dict[str, Row]:
        """As `measure`, but silent on refusals. Fits only what no earlier run has left."""
        options = {"metrics": "accuracy", "knn": 1, **options}
        inputs = (data.views.names, data.views.arrays, data.labels, data.groups, data.splits)
        common = joblib.hash((self.build, inputs, sorted(options.items())))
        methods = {"raw": "raw", **methods}
        files = {
            name: self._runs / f"{joblib.hash((common, method))}.json"
            for name, method in methods.items()
        }
        if missing := {name: methods[name] for name, file in files.items() if not file.exists()}:
            print(f"  {data.name}: {', '.join(missing)}"[:100], file=sys.stderr, flush=True)
            found = vf.evaluate(data, missing, n_jobs=self.threads, **options).to_dict()
            for result in found["comparisons"][0]["results"]:
                if result["name"] not in files:  # a yardstick of recall
                    continue
                unfinished = files[result["name"]].with_suffix(f".{os.getpid()}")
                unfinished.write_text(json.dumps(result), encoding="utf-8")
                unfinished.replace(files[result["name"]])
        return {name: Row(json.loads(file.read_bytes())) for name, file in files.items()}


def report_refusal(data: vf.Dataset, name: str, rows: Sequence[Row]) -> None:
    if all(row.result["error"] for row in rows):
        print(f"  {data.name}: no figure for {name}: {rows[0].result['error']}", file=sys.stderr)
