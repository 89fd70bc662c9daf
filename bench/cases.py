"""What is timed, on what data, against whom."""

from dataclasses import dataclass, field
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
                view *= view > np.quantile(view[:500], 1 - self.density)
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
    def is_bound_by_gram(self) -> bool:
        """Whether one Gram product of the data is the floor under the work."""
        large = self.shape in (TALL, TALL_DOUBLE, WIDE)
        return large and self.work == "fit" and self.method != "dca"


SMALL = Shape(60, (20, 15), classes=4)
MEDIUM = Shape(2_000, (216, 240))
TALL = Shape(200_000, (128, 128), "float32")
TALL_DOUBLE = Shape(50_000, (400, 300))
WIDE = Shape(300, (10_000, 6_000))
SPARSE = Shape(10_000, (1_500, 1_000), density=0.01)
GRAPH = Shape(10_000, (128, 128))

TEN = {"n_components": 10}
RIDGE = {**TEN, "shrinkage": 0.1}
# The objective alone, which is what the PyTorch peer states.
PLAIN_MFEDCH = {"n_components": 64, "damping": 0, "smoothing": 0}
GRAPH_METHODS = ("dclmp", "cdclmp", "lpcca", "alpcca", "ldcca", "slcr")


def three_views(shape: Shape) -> Shape:
    return Shape(
        shape.rows, (*shape.widths, shape.widths[1]), shape.dtype, shape.classes, shape.density
    )


def all_cases() -> list[Case]:
    shapes = (SMALL, MEDIUM, TALL, TALL_DOUBLE, WIDE, SPARSE)
    cases = [
        Case(
            "kernel",
            "kernel",
            "InfoNCE",
            Shape(rows, (64, 64), "float32"),
            ("torch_eager", "torch_compiled"),
        )
        for rows in (4_096, 16_384)
    ]
    for rows, peers in [(2_000, ("torch_mfedch", "torch_paper")), (8_000, ("torch_mfedch",))]:
        cases.append(
            Case("mfedch", "fit", "mfedch", Shape(rows, (256, 256), "float32"), peers, PLAIN_MFEDCH)
        )
    for shape in shapes:
        cases.append(Case("cca", "fit", "cca", shape, ("zoo_ridge", "zoo_multi"), RIDGE))
        cases.append(Case("cca", "fit", "pls", shape, ("zoo_pls",), TEN))
        cases.append(Case("cca", "fit", "cca", three_views(shape), ("zoo_multi",), RIDGE))
    for shape in (SMALL, Shape(1_000, (100, 100))):
        cases.append(Case("cca", "fit", "kcca", shape, ("zoo_kernel",), RIDGE))
    for shape in (SMALL, MEDIUM, WIDE, GRAPH):
        for method in GRAPH_METHODS:
            options = TEN if "dclmp" in method else RIDGE
            cases.append(Case("graph", "fit", method, shape, ("numpy_method",), options))
    for method in (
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
    ):
        shrinkage = {} if method in ("pca", "dca", "cdca") else {"shrinkage": 0.1}
        for shape in (MEDIUM, GRAPH if method in ("gdmcca", "mpecca") else TALL_DOUBLE):
            cases.append(
                Case(
                    "baselines",
                    "fit",
                    method,
                    shape,
                    ("numpy_method",),
                    {"n_components": 8, **shrinkage},
                )
            )
    cases += [
        Case("baselines", "fit", "kmsa", Shape(1_000, (100, 100)), ("numpy_method",), RIDGE),
        Case("search", "tune", "cca", Shape(1_000, (100, 80)), ("zoo_search",)),
        Case("search", "permute", "cca", Shape(500, (30, 20)), ("zoo_permute",)),
        Case(
            "apply", "transform", "cca", Shape(2_000, (128, 128)), ("zoo_transform",), {"rows": 1}
        ),
        Case(
            "apply", "transform", "cca", Shape(1_000_000, (128, 128), "float32"), ("zoo_transform",)
        ),
        Case("apply", "knn", "raw", Shape(400, (20, 20)), ("sklearn_knn",)),
        Case("apply", "knn", "raw", Shape(40_000, (32, 32)), ("sklearn_knn",)),
        Case(
            "large",
            "fit",
            "cdclmp",
            Shape(200_000, (128, 128), "float32", 100),
            ("numpy_method",),
            TEN,
        ),
    ]
    return cases


SHRINKAGES = [float(value) for value in np.geomspace(0.001, 0.99, 20)]
COMPONENTS = [40, 20, 10, 5, 2]
