"""The methods on the features of two pretrained networks, which the DCLMP paper uses."""

from collections.abc import Iterator

from .dclmp import METHODS
from .study import Study
from .tables import STAR, by_column, cell

SIZES = {"Corel-1k networks": 5, "ORL networks": 3}
_MORE = ("mfedch", "gcca", "fecca", "fegcca", "fedcca", "mulda", "gmml")
_ON_NEIGHBOURS = ("colpp", "mse", "mrpe", "cmsre")


def tables(study: Study) -> Iterator[str]:
    methods = {name: name for name in (*METHODS, *_MORE, *_ON_NEIGHBOURS)}
    columns = {}
    for data in study.present(SIZES):
        size = SIZES[data.name]
        rows = study.measure(study.drawn(data, size, repeats=5), methods)
        title = f"{data.name.removesuffix(' networks')}, {size} rows a class"
        columns[title] = {name: cell(row.score(), spread=True) for name, row in rows.items()}
        for view in data.views.names:
            alone = cell(rows["raw"].score(of="view", view=view), spread=True)
            columns[title][f"raw, {view} alone"] = alone
    if columns:
        note = f"Fused 1-NN accuracy, %, with default options. {STAR}"
        yield by_column("Features of pretrained networks", note, columns)
