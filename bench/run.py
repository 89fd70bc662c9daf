"""Times each case through C++, Python and the program, beside its peers, and prints a table."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from cases import ANSWER_ROWS, COMPONENTS, SHRINKAGES, Case, all_cases, read_views
from timing import best_seconds
from viewfold._registry import CLASSES

HERE = Path(__file__).parent
BUILD = HERE.parent / "build"
# Each side draws its own folds, mixtures and clusters, so those agree only to sampling noise.
TOLERANCES = {"InfoNCE": 1e-4, "tune": 0.03, "mochi": 0.03, "pcl": 0.03, "hcsc": 0.03}
USUAL_TOLERANCE = 2e-3
# glibc would otherwise hand PyTorch's logits back to the system after every step.
KEEP_MEMORY = ("env", f"MALLOC_MMAP_THRESHOLD_={32 << 20}", f"MALLOC_TRIM_THRESHOLD_={4 << 30}")


@dataclass
class Ours:
    answer: Any
    seconds: dict[str, float] = field(default_factory=dict)
    note: str = ""


def output_of(*command: object) -> str:
    run = subprocess.run(list(map(str, command)), check=False, capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"{' '.join(run.args)} failed:\n{run.stderr}")
    return run.stdout


class Runner:
    """Our side of one case. Each kind of work is a method."""

    def __init__(self, case: Case, files: list[Path]) -> None:
        self.case, self.files, self.folder = case, files, files[0].parent
        self.views = read_views(files)
        self.labels = np.load(self.folder / "labels.npy")

    def _native(self, work: str, **settings: object) -> Any:
        pairs = [f"{name}={value}" for name, value in settings.items()]
        return json.loads(output_of(BUILD / "viewfold_bench", work, *self.files, *pairs))

    def _program(self, *words: object) -> float:
        """The whole command: starting, reading the files and writing the result."""
        return best_seconds(lambda: output_of(BUILD / "viewfold", *words, "--no-transpose"))[0]

    def _write(self, views: list[Any]) -> list[Path]:
        files = [file.with_stem(f"{file.stem}_rows") for file in self.files]
        for file, view in zip(files, views, strict=True):
            np.save(file, view)
        return files

    def _scores(self, model: Any) -> Any:
        return model.transform_views([view[:ANSWER_ROWS] for view in self.views])[0][:, :10]

    def kernel(self) -> Ours:
        for file, view in zip(self.files, self.views, strict=True):
            np.save(file, view / np.linalg.norm(view, axis=1, keepdims=True))
        found = self._native("kernel", tau=0.5)
        note = (
            f"{found['gflops']:.0f} GFLOP/s, {found['gflops'] / found['sgemm_gflops']:.0%} of sgemm"
        )
        return Ours(found["answer"], {"C++": found["seconds"]}, note)

    def fit(self) -> Ours:
        method, options = self.case.method, self.case.options
        # The peers only project, so the head, which refits on folds, is left out.
        options = {**options, "head": "knn", "reference_rows": 10000}
        model = CLASSES[method](**options)
        supervised = model._info.needs_labels
        labels = {"labels": self.folder / "labels.npy"} if supervised else {}
        flags = [f"--set={name}={value}" for name, value in options.items()] + [
            f"--labels={file}" for file in labels.values()
        ]
        seconds = {
            "C++": self._native("fit", method=method, **labels, **options)["seconds"],
            "Python": best_seconds(
                lambda: model.fit(self.views, self.labels if supervised else None)
            )[0],
            "CLI": self._program(
                "fit",
                *self.files,
                "--brief",
                "--method",
                method,
                *flags,
                "-o",
                self.folder / "model.npz",
            ),
        }
        ours = Ours(
            model.loss_history_[-1:] if method == "mfedch" else self._scores(model), seconds
        )
        if self.case.is_bound_by_gram:
            ours.note = f"{seconds['C++'] / self._native('gram')['seconds']:.2f}x our Gram"
        return ours

    def transform(self) -> Ours:
        model = vf.CCA(n_components=32, shrinkage=0.1).fit(self.views)
        saved = self.folder / "model.npz"
        model.save(saved)
        rows = [view[: self.case.options.get("rows")] for view in self.views]
        self.files = self._write(rows)
        seconds = {
            "C++": self._native("transform", model=saved)["seconds"],
            "Python": best_seconds(lambda: model.transform(rows))[0],
            "CLI": self._program("transform", saved, *self.files, "-o", self.folder / "fused.npy"),
        }
        return Ours(self._scores(model), seconds)

    def knn(self) -> Ours:
        half = len(self.labels) // 2
        train, test = [view[:half] for view in self.views], [view[half:] for view in self.views]
        model = vf.Raw(scale="none", head="knn")
        seconds, predicted = best_seconds(
            lambda: model.fit(train, self.labels[:half]).predict(test)
        )
        saved = self.folder / "model.npz"
        model.save(saved)
        times = {
            "C++": self._native("knn", labels=self.folder / "labels.npy")["seconds"],
            "Python": seconds,
            "CLI": self._program("predict", saved, *self._write(test), "-o", self.folder / "y.csv"),
        }
        return Ours([(predicted == self.labels[half:]).mean()], times)

    def tune(self) -> Ours:
        grid: dict[str, Any] = {"shrinkage": SHRINKAGES, "n_components": COMPONENTS}
        seconds, model = best_seconds(
            lambda: vf.tune(self.views, self.labels, "cca", grid=grid, repeats=1, knn=1)
        )
        lists = {name: ",".join(map(str, values)) for name, values in grid.items()}
        labels = self.folder / "labels.npy"
        flags = [f"--grid={name}={values}" for name, values in lists.items()]
        times = {
            "C++": self._native("tune", method="cca", labels=labels, **lists)["seconds"],
            "Python": seconds,
            "CLI": self._program(
                "tune",
                *self.files,
                "--method=cca",
                f"--labels={labels}",
                "--repeats=1",
                "--knn=1",
                *flags,
            ),
        }
        trials = model.search_["trials"]
        best = max(trial["mean"] for trial in trials if len(trial["values"]) == 5)
        return Ours([best], times, f"{sum(len(t['values']) for t in trials)} of 500 fits")

    def permute(self) -> Ours:
        """The program has no command for this."""
        seconds, result = best_seconds(lambda: vf.cca_permutation_test(self.views))
        return Ours(
            result.correlations, {"C++": self._native("permute")["seconds"], "Python": seconds}
        )


def difference(ours: Any, theirs: Any) -> float:
    """Relative. Scores are compared a component at a time, whatever their sign and scale."""
    a, b = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    if a.ndim == 2:
        a, b = a / np.linalg.norm(a, axis=0), b / np.linalg.norm(b, axis=0)
        b = b * np.sign((a * b).sum(axis=0))
    return float(np.linalg.norm(a - b) / np.linalg.norm(b))


def shown(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * factor:.3g} {unit}"


def measure(number: int, case: Case, files: list[Path], pythons: list[str]) -> tuple[float, bool]:
    """Prints a row for the case. Returns the ratio to the fastest peer, and whether all agreed."""

    def best_run(peer: str) -> Any:
        prefix = KEEP_MEMORY if peer.startswith("torch") else ()
        runs = (
            output_of(*prefix, python, HERE / "peers.py", number, peer, *files)
            for python in pythons
        )
        return min(map(json.loads, runs), key=lambda run: run["seconds"])

    ours: Ours = getattr(Runner(case, files), case.work)()
    own = ours.seconds.get("Python") or ours.seconds["C++"]
    peers = {name: best_run(name) for name in case.peers}
    if case.is_bound_by_gram and case.group == "cca" and case.shape.rows > sum(case.shape.widths):
        ours.note += f", {own / best_run('numpy_gram')['seconds']:.2f}x NumPy's"
    gap = max(difference(ours.answer, peer["answer"]) for peer in peers.values() if peer["answer"])
    agreed = gap <= TOLERANCES.get(case.work, TOLERANCES.get(case.name, USUAL_TOLERANCE))
    cells = [
        f"{case.work} {case.name}",
        str(case.shape) + (", 1 row" if "rows" in case.options else ""),
        *(shown(ours.seconds.get(name)) for name in ("C++", "Python", "CLI")),
        "; ".join(
            f"{name} {shown(peer['seconds'])}, **{peer['seconds'] / own:.1f}x**"
            for name, peer in peers.items()
        ),
        f"{gap:.0e}" + ("" if agreed else " DIFFERENT"),
        ours.note,
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return min(peer["seconds"] for peer in peers.values()) / own, agreed


def main() -> int:
    cases = all_cases()
    groups = list(dict.fromkeys(case.group for case in cases))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=groups, help=f"some of: {', '.join(groups)}")
    parser.add_argument(
        "--peer-python",
        required=True,
        action="append",
        help="with torch, cca-zoo and scikit-learn; if given again, a peer's best time counts",
    )
    parser.add_argument(
        "--match", default="", help="only cases whose method and shape hold this text"
    )
    arguments = parser.parse_args()
    print(vf.backend())
    all_agreed = True
    for group in arguments.groups:
        print(f"\n## {group}\n\n| work | data | C++ | Python | CLI | peers | difference | note |")
        print("|---" * 8 + "|")
        ratios = []
        for number, case in enumerate(cases):
            if case.group == group and arguments.match in f"{case.name} {case.shape}":
                with tempfile.TemporaryDirectory() as folder:
                    ratio, agreed = measure(
                        number, case, case.shape.write(Path(folder)), arguments.peer_python
                    )
                ratios.append(ratio)
                all_agreed &= agreed
        if ratios:
            print(
                f"\nAgainst the fastest peer: geometric mean {np.exp(np.log(ratios).mean()):.1f}x, least {min(ratios):.1f}x."
            )
    return 0 if all_agreed else 1


if __name__ == "__main__":
    sys.exit(main())
