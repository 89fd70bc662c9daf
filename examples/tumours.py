"""Trains on three views of breast tumours, and classifies tumours that have only two.

python examples/tumours.py FOLDER

FOLDER holds the breast.TCGA tables of the R package mixOmics, each with the sample names first:
train-mrna.csv, train-mirna.csv, train-protein.csv and train-subtype.csv, and the same with test-
but for the proteins, which were not measured.
"""

import argparse
from pathlib import Path

import pandas as pd
import viewfold as vf
from matplotlib import pyplot
from viewfold import plot

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv", index_col=0)


train = {view: read(f"train-{view}") for view in ("mrna", "mirna", "protein")}
test = {view: read(f"test-{view}") for view in ("mrna", "mirna")}
subtype, truth = read("train-subtype").squeeze(), read("test-subtype").squeeze()

model = vf.CDCLMP(n_components=2).fit(train, subtype)
for each in (vf.Raw().fit(train, subtype), model):
    print(f"{each}: accuracy {each.score(test, truth):.1%}")
print(model.get_loadings("mrna").sort_values("cdclmp0", key=abs, ascending=False).head())

figure, (left, middle, right) = pyplot.subplots(1, 3, figsize=(13, 4), layout="constrained")
plot.embedding(model, test, truth, ax=left)
plot.view_against_view(model, test, truth, views=("mrna", "mirna"), ax=middle)
plot.loadings(model, "mrna", ax=right)
figure.savefig("tumours.png")
