"""What is timed, on what data, against whom."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

SOURCES = 24
ANSWER_ROWS = 200


@dataclass(frozen=True)
class Shape:
    rows: int
    widths: tuple[int, ...]
    dtype: str = "float64"
    classes: int = 10
    density: float = 1

    def __str__(self) -> str:
        kind = self.dtype if self.density == 1 else f"{self.density:.0%} sparse"
        return f"{self.rows:,} x {'+'.join(map(str, self.widths))}, {kind}"

    def write(self, folder: Path) -> list[Path]:
        """Noisy views of shared sources, with a mean column variance of 1 so that shrinkage means
        the same here and in cca-zoo. The labels go to labels.npy."""
        rng = np.random.default_rng(0)
        # One class is twice the size, since balanced classes spare some methods a pass.
        labels = np.arange(self.rows) % (self.classes + 1) % self.classes
        np.save(folder / "labels.npy", labels)
        sources = rng.standard_normal((self.rows, SOURCES), dtype=np.float32)
        sources += rng.standard_normal((self.classes, SOURCES), dtype=np.float32)[labels]
        sources *= np.geomspace(0.3, 0.05, SOURCES, dtype=np.float32)
        files = []
        for number, width in enumerate(self.widths):
            view: Any = rng.standard_normal((self.rows, width), dtype=np.float32)
            view += sources @ rng.standard_normal((SOURCES, width), dtype=np.float32)
            view = view.astype(self.dtype, copy=False)
            if self.density < 1:
                # No row is left empty: those would all tie as neighbours, and the peers allow one tie.
                cut = np.quantile(view[:500], 1 - self.density)
                view *= view >= np.minimum(cut, view.max(axis=1, keepdims=True))
            view /= np.sqrt(view.var(axis=0, ddof=1, dtype=np.float64).mean())
            files.append(folder / f"view{number + 1}.{'npz' if self.density < 1 else 'npy'}")
            if self.density < 1:
                sparse.save_npz(files[-1], sparse.csr_matrix(view), compressed=False)
            else:
                np.save(files[-1], view)
        return files


def read_views(files: list[Path]) -> list[Any]:
    return [sparse.load_npz(file) if file.suffix == ".npz" else np.load(file) for file in files]


@dataclass(frozen=True)
class Case:
    group: str
    work: str
    """kernel, fit, transform, knn, tune or permute."""
    method: str
    shape: Shape
    peers: tuple[str, ...]
    """Functions of peers.py. The table shows each; a ratio is the peer's time over ours."""
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.options.get("sample_loss", self.method))

    @property
    def is_bound_by_gram(self) -> bool:
        """Whether one Gram product of the data is the floor under the work."""
        large = self.shape in (TALL, TALL_DOUBLE, WIDE)
        return large and self.work == "fit" and self.method not in ("raw", "dca")


SMALL = Shape(60, (20, 15), classes=4)
MEDIUM = Shape(2_000, (216, 240))
TALL = Shape(200_000, (128, 128), "float32")
TALL_DOUBLE = Shape(50_000, (400, 300))
WIDE = Shape(300, (10_000, 6_000))
SPARSE = Shape(10_000, (1_500, 1_000), density=0.01)
GRAPH = Shape(10_000, (128, 128))

# About the size of the public text sets, for methods whose cost grows fast with the rows.
FEW_SPARSE = Shape(1_000, (3_000, 2_000), density=0.01)
KERNEL_SHAPES = (SMALL, Shape(1_000, (100, 100)), GRAPH, WIDE, FEW_SPARSE)

TEN: dict[str, Any] = {"n_components": 10}
RIDGE = {**TEN, "shrinkage": 0.1}
# MFEDCH's objective alone, which is what the PyTorch peer states.
PLAIN: dict[str, Any] = {"damping": 0, "smoothing": 0}
SAMPLE_LOSSES = ("simclr", "moco", "invp", "mochi", "pcl", "hcsc", "byol", "simsiam")
GRAPH_METHODS = ("dclmp", "cdclmp", "lpcca", "alpcca", "ldcca", "slcr")
BASELINES = (
    "raw",
    "pca",
    "lda",
    "dcca",
    "cecca",
    "gmlda",
    "mvda",
    "dca",
    "cdca",
    "gdmcca",
    "mpecca",
)


def three_views(shape: Shape) -> Shape:
    return replace(shape, widths=(*shape.widths, shape.widths[1]))


def contrastive_cases() -> Iterator[Case]:
    for rows in (4_096, 16_384):
        shape = Shape(rows, (64, 64), "float32")
        yield Case("kernel", "kernel", "InfoNCE", shape, ("torch_eager", "torch_compiled"))
    for rows, peers in [(2_000, ("torch_mfedch", "torch_paper")), (8_000, ("torch_mfedch",))]:
        shape = Shape(rows, (256, 256), "float32")
        yield Case("mfedch", "fit", "mfedch", shape, peers, {"n_components": 64, **PLAIN})
    for shape in (SMALL, WIDE, SPARSE):
        options = {"n_components": 8 if shape is SMALL else 64, **PLAIN}
        yield Case("mfedch", "fit", "mfedch", shape, ("torch_mfedch",), options)
    for loss in SAMPLE_LOSSES:
        steps = {} if loss == "simclr" else {"max_iter": 19}  # the steps between two clusterings
        for shape in (SMALL, Shape(4_000, (64, 64), "float32"), WIDE, FEW_SPARSE):
            options = {"n_components": 8 if shape is SMALL else 32, "sample_loss": loss}
            yield Case("losses", "fit", "mfedch", shape, ("torch_mfedch",), options | steps | PLAIN)


def cca_cases() -> Iterator[Case]:
    for shape in (SMALL, MEDIUM, TALL, TALL_DOUBLE, WIDE, SPARSE):
        yield Case("cca", "fit", "cca", shape, ("zoo_ridge", "zoo_multi"), RIDGE)
        yield Case("cca", "fit", "pls", shape, ("zoo_pls",), TEN)
        yield Case("cca", "fit", "cca", three_views(shape), ("zoo_multi",), RIDGE)
    for shape in KERNEL_SHAPES:
        # cca-zoo has no landmarks, and would need a matrix of side 20,000.
        peers = ("numpy_kernel",) if shape is GRAPH else ("numpy_kernel", "zoo_kernel")
        yield Case("cca", "fit", "kcca", shape, peers, RIDGE)


def numpy_cases() -> Iterator[Case]:
    for method in GRAPH_METHODS:
        options = TEN if "dclmp" in method else RIDGE
        for shape in (SMALL, MEDIUM, GRAPH, WIDE, SPARSE):
            yield Case("graph", "fit", method, shape, ("numpy_method",), options)
    for method in BASELINES:
        tall = GRAPH if method in ("gdmcca", "mpecca") else TALL_DOUBLE
        for shape in (SMALL, MEDIUM, tall, WIDE, SPARSE):
            options = {} if method == "raw" else {"n_components": min(8, shape.classes - 1)}
            if method not in ("raw", "pca", "dca", "cdca"):
                options = {**options, "shrinkage": 0.1}
            yield Case("baselines", "fit", method, shape, ("numpy_method",), options)
    for shape in KERNEL_SHAPES:
        yield Case("baselines", "fit", "kmsa", shape, ("numpy_kernel",), RIDGE)


def all_cases() -> list[Case]:
    million = Shape(1_000_000, (128, 128), "float32")
    large = Shape(200_000, (128, 128), "float32", 100)
    return [
        *contrastive_cases(),
        *cca_cases(),
        *numpy_cases(),
        Case("search", "tune", "cca", Shape(1_000, (100, 80)), ("zoo_search",)),
        Case("search", "permute", "cca", Shape(500, (30, 20)), ("zoo_permute",)),
        Case(
            "apply", "transform", "cca", Shape(2_000, (128, 128)), ("zoo_transform",), {"rows": 1}
        ),
        Case("apply", "transform", "cca", million, ("zoo_transform",)),
        Case("apply", "knn", "raw", Shape(400, (20, 20)), ("sklearn_knn",)),
        Case("apply", "knn", "raw", Shape(40_000, (32, 32)), ("sklearn_knn",)),
        Case("large", "fit", "cdclmp", large, ("numpy_method",), TEN),
    ]


SHRINKAGES = [float(value) for value in np.geomspace(0.001, 0.99, 20)]
COMPONENTS = [40, 20, 10, 5, 2]
