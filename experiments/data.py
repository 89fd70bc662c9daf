"""Where each data set lies in the data folder, and how it becomes views."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import viewfold as vf
from viewfold import images

DIGIT_VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")
AGE_SETS = ("FG-NET", "AgeDB", "CACD", "IMDB-WIKI")

_TEXTURE = ("grey", "lbp")
_DISTORTIONS = ("grey", "rotated", "flipped", "noisy")
_ANGLE = 45  # a right angle would only reorder the pixels


@dataclass(frozen=True)
class Source:
    """`path` is relative to the data folder. Without an extension, .mat and .npz are tried too."""

    path: str
    read: Callable[[Path], vf.Dataset] = vf.load


def _from_pixels(views: Sequence[str], path: Path) -> vf.Dataset:
    data = vf.load(path)
    pixels = data.views.arrays[0]
    side = math.isqrt(pixels.shape[1])
    pictures = pixels.reshape(-1, side, side).transpose(0, 2, 1)  # MATLAB stores by column
    return replace(data, views=images.extract(pictures / pictures.max(), views, angle=_ANGLE))


def _from_photographs(folder: Path) -> vf.Dataset:
    return images.load_folder(folder, _DISTORTIONS, size=(32, 32), angle=_ANGLE)


def _from_author(path: Path) -> vf.Dataset:
    data = vf.load(path, views=[1, 2])
    return replace(data, views=vf.Views(data.views.arrays, _TEXTURE))


def _digits(folder: Path) -> vf.Dataset:
    files = {view: folder / f"mfeat-{view}.csv" for view in DIGIT_VIEWS}
    return vf.load(files, header=True, labels="last")


def _usps_halves(path: Path) -> vf.Dataset:
    return vf.load(f"left={path}:Train_DAT:1-128", f"right={path}:Train_DAT:129-256")


def _alzheimer(path: Path) -> vf.Dataset:
    return vf.load(f"proteins={path}:2-125", f"markers={path}:tau-Ab_42", labels="Class")


def _tumours(folder: Path) -> vf.Dataset:
    files = {view: folder / f"train-{view}.csv" for view in ("mrna", "mirna", "protein")}
    return vf.load(files, labels=folder / "train-subtype.csv")


def _mice(folder: Path) -> vf.Dataset:
    return vf.load(folder / "gene.csv", folder / "lipid.csv", labels=folder / "diet.csv")


def _with_splits(data: vf.Dataset, samples: pd.Index, folder: Path) -> vf.Dataset:
    return replace(data, splits=pd.read_csv(folder / "splits.csv", index_col=0).loc[samples].values)


def _leukaemia(folder: Path) -> vf.Dataset:
    samples = pd.read_csv(folder / "splits.csv", index_col=0).index
    drugs = pd.read_csv(folder / "drug.tsv", sep="\t").T.loc[samples]
    genes = pd.read_csv(folder / "gene.csv", index_col=0).loc[samples]
    mutations = genes.drop(columns="IGHV").fillna(0)
    views = {"drugs": drugs.values, "mutations": mutations.loc[:, mutations.sum() >= 8].values}
    return _with_splits(vf.Dataset(vf.Views(views), genes["IGHV"].values), samples, folder)


def _infants(folder: Path) -> vf.Dataset:
    genera, metabolites, about = (
        pd.read_csv(folder / f"{name}.tsv", sep="\t", index_col="Sample")
        for name in ("genera.counts", "mtb", "metadata")
    )
    logs = [
        np.log1p(table.loc[about.index, (table > 0).mean() > 0.1].to_numpy(float))
        for table in (genera, metabolites)
    ]
    views = {"genera": logs[0] - logs[0].mean(axis=1, keepdims=True), "metabolites": logs[1]}
    data = vf.Dataset(vf.Views(views), about["diet"].to_numpy(), about["Subject"].to_numpy())
    return _with_splits(data, about.index, folder)


def _ages(path: Path) -> vf.Dataset:
    return vf.load(path, labels="age", groups="person")


SOURCES = {
    "Yale": Source("mfedch-paper/Yale_train4.mat", _from_author),
    "ORL": Source("mfedch-paper/ORL_train4.mat", _from_author),
    "Yale crops": Source("faces/Yale_64x64.mat", partial(_from_pixels, _TEXTURE)),
    "ORL crops": Source("faces/ORL.mat", partial(_from_pixels, _TEXTURE)),
    "ORL distorted": Source("faces/ORL.mat", partial(_from_pixels, _DISTORTIONS)),
    "COIL-20": Source("COIL20.mat", partial(_from_pixels, _TEXTURE)),
    "COIL-20 distorted": Source("COIL20.mat", partial(_from_pixels, _DISTORTIONS)),
    "Multiple Features": Source("mfeat", _digits),
    "USPS": Source("USPS.mat", _usps_halves),
    "100Leaves": Source("100Leaves.mat"),
    "BBCSport": Source("BBCSport.mat"),
    "Alzheimer": Source("alzheimer-csf.csv", _alzheimer),
    "breast-tcga": Source("breast-tcga", _tumours),
    "nutrimouse": Source("nutrimouse", _mice),
    **{
        name: Source(f"benchmarks/{name}.mat")
        for name in ("Prokaryotic", "ProteinFold", "CiteSeer", "Movies")
    },
    "CLL": Source("cll", _leukaemia),
    "infants": Source("infants", _infants),
    "banking77": Source("embeddings/banking77.npz"),
    "FG-NET": Source("faces/fgnet-age.npz", _ages),
    "Corel-1k": Source("corel-1k", _from_photographs),
    "Corel-1k textures": Source("corel-1k", partial(images.load_folder, size=(32, 32))),
    "Corel-1k networks": Source("corel-1k-networks"),
    "ORL networks": Source("orl-networks"),
    "AwA": Source("awa"),
    "ADNI": Source("adni"),
    "AgeDB": Source("agedb", _ages),
    "CACD": Source("cacd", _ages),
    "IMDB-WIKI": Source("imdb-wiki", _ages),
}


class Folder:
    """The data sets that are there, each read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._read: dict[str, vf.Dataset | None] = {}

    def present(self, names: Iterable[str]) -> Iterator[vf.Dataset]:
        for name in names:
            if name not in self._read:
                self._read[name] = self._load(name)
            if (data := self._read[name]) is not None:
                yield data

    def _load(self, name: str) -> vf.Dataset | None:
        source = SOURCES[name]
        paths = [self._root / f"{source.path}{ending}" for ending in (".mat", ".npz", "")]
        path = next(filter(Path.exists, paths), None)
        if path is None:
            print(f"  leaving out {name}: no {source.path} in the folder", file=sys.stderr)
            return None
        data = source.read(path)
        if data.labels is None:
            raise ValueError(f"{path} has no labels")
        return replace(data, name=name)


def with_views(data: vf.Dataset, names: Sequence[str]) -> vf.Dataset:
    return replace(data, views=vf.Views({name: data.views[name] for name in names}))


def smallest_rank(data: vf.Dataset) -> int:
    """Of any view's centred training rows in any split: the widest fit that all splits allow."""
    ranks = []
    for roles in data.splits.T:
        for view in data.views[np.flatnonzero(roles == 1)]:
            rows = np.asarray(view, float)
            lengths = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
            ranks.append(int(np.sum(lengths > 1e-5 * lengths[0])))
    return min(ranks)
