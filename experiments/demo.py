"""Prints scikit-learn's accuracy beside `auto`'s, on the splits that `make demo` saved."""

import argparse
import json
from pathlib import Path
from statistics import fmean

import numpy as np
import viewfold as vf

from .peers import PEERS, joined, peer_scores
from .study import Row
from .tables import percent, table


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.demo", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON of viewfold evaluate")
    parser.add_argument("splits", type=Path, help="what its --save-splits wrote")
    parser.add_argument("views", nargs="+", help="its CSV files, with the labels last")
    arguments = parser.parse_args()
    data = vf.load(*arguments.views, header=True, labels="last", splits=arguments.splits)
    X, y = joined(data.views), np.asarray(data.labels)
    scores = [peer_scores(X, y, roles) for roles in data.splits.T]
    accuracy = {name: fmean(split[name] for split in scores) for name in PEERS}
    results = json.loads(arguments.results.read_bytes())["comparisons"][0]["results"]
    accuracy |= {each["name"]: Row(each).mean() for each in results if each["name"] == "auto"}
    ranked = sorted(accuracy, key=accuracy.__getitem__, reverse=True)
    rows = ([name, percent(accuracy[name])] for name in ranked)
    note = "On the same splits, best first. Its models get the views side by side, standardised."
    print(table("Beside scikit-learn", note, ["model", "accuracy, %"], rows))


if __name__ == "__main__":
    main()
