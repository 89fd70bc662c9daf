"""Times the related methods on one thread, beside careful NumPy and SciPy statements of them."""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy_clusterers
import numpy_related
import viewfold as vf
from cases import MEDIUM, SMALL, WIDE, Shape, read_views
from numpy_views import View
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits
from viewfold._registry import CLASSES

PROJECTIONS = (
    "gcca",
    "fecca",
    "fegcca",
    "fedcca",
    "mulda",
    "gmml",
    "colpp",
    "mse",
    "mrpe",
    "cmsre",
)
LOSSES = ("instdisc", "pirl")
CLUSTERERS = ("uomvsc", "e2omvc")


def cpu_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least of as many runs as fit in a fifth of a second."""
    times: list[float] = []
    while sum(times) < 0.2:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def subspace_cosine(a: Any, b: Any) -> float:
    return float(np.linalg.svd(np.linalg.qr(a)[0].T @ np.linalg.qr(b)[0])[1].min())


def compare(name: str, views: list[Any], y: Any, shape: Shape) -> tuple[float, float, float]:
    """Our time, NumPy's, and how alike the answers are, where 1 is the same."""
    if name in CLUSTERERS:
        method: Any = name
        ours, found = cpu_seconds(
            partial(vf.cluster, views, shape.classes, method=method, n_jobs=1)
        )
        theirs, other = cpu_seconds(partial(getattr(numpy_clusterers, name), views, shape.classes))
        return ours, theirs, adjusted_rand_score(found, other)
    d = min(8, shape.classes - 1)
    options: dict[str, Any] = {} if name == "gmml" else {"shrinkage": 0.1}
    if name in LOSSES:
        options = {"sample_loss": name, "structure_weight": 0, "damping": 0, "smoothing": 0}
        options["max_iter"] = numpy_related.STEPS
    cls = CLASSES["mfedch" if name in LOSSES else name]
    model = cls(n_components=d, head="knn", n_jobs=1, **options)
    ours, _ = cpu_seconds(partial(model.fit, views, y if cls._info.needs_labels else None))

    def peer() -> Any:
        xs = [View.of(view).row_space() for view in views]
        return xs[0].times(getattr(numpy_related, name)(xs, y, d)[: xs[0].width])

    theirs, scores = cpu_seconds(peer)
    return ours, theirs, subspace_cosine(View.of(views[0]).times(model.weights_[0]), scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*PROJECTIONS, *LOSSES, *CLUSTERERS])
    names = parser.parse_args().names
    warnings.simplefilter("ignore")
    shapes, cells = (SMALL, MEDIUM, WIDE), {name: "" for name in names}
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            views, y = read_views(shape.write(Path(folder))), np.load(Path(folder) / "labels.npy")
            for name in names:
                ours, theirs, alike = compare(name, views, y, shape)
                cells[name] += f" {1000 * ours:.3g} ms, {theirs / ours:.1f}x, {alike:.3f} |"
    print("Our time, NumPy's over ours, and the likeness of the answers.\n")
    print(f"| method | {' | '.join(map(str, shapes))} |\n{'|---' * (1 + len(shapes))}|")
    print(*(f"| {name} |{line}" for name, line in cells.items()), sep="\n")


if __name__ == "__main__":
    main()
