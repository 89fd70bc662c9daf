"""How much longer each method's default fit takes with ten times the rows, columns or classes."""

import argparse
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import Shape, read_views
from timing import best_seconds
from viewfold._registry import CLASSES

BASE = Shape(1_000, (40, 40), classes=5)
SHAPES = (
    BASE,
    replace(BASE, rows=10_000),
    replace(BASE, widths=(400, 400)),
    replace(BASE, classes=50),
)


def made(shape: Shape) -> tuple[list[Any], Any]:
    with tempfile.TemporaryDirectory() as folder:
        return read_views(shape.write(Path(folder))), np.load(f"{folder}/labels.npy").astype(str)


def seconds(method: str, views: list[Any], labels: Any) -> float:
    model = CLASSES[method](n_jobs=1)
    return best_seconds(lambda: model.fit(views, labels), budget=0.1, threads=1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(CLASSES))
    methods = parser.parse_args().methods
    warnings.simplefilter("ignore")
    data = list(map(made, SHAPES))
    print(f"| method | {BASE}, {BASE.classes} classes | rows | columns | classes |")
    print("|---" * 5 + "|")
    for method in methods:
        base, *grown = (seconds(method, *given) for given in data)
        ratios = " | ".join(f"{taken / base:.1f}x" for taken in grown)
        print(f"| {method} | {1000 * base:.0f} ms | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
