"""MFEDCH and search beside Procrustes, ridge, a linear head in PyTorch, NumPy and FAISS."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viewfold as vf
from retrieval_peers import K, unit
from run import KEEP_MEMORY
from timing import clock_for

SETS = {"english-german": ("english", "german"), "banking77": ("minilm", "e5")}
TEST_ROWS = 3000


@dataclass(frozen=True)
class Bench:
    pythons: list[str]
    threads: int
    data: Path | None

    def timed(self, work: Callable[[], Any]) -> tuple[float, Any]:
        clock = clock_for(self.threads)
        start = clock()
        result = work()
        return clock() - start, result

    def peer(self, job: str, given: list[Any]) -> dict[str, Any]:
        """The answer from the Python in which the job is fastest."""
        limits = [f"{library}_NUM_THREADS={self.threads}" for library in ("OMP", "OPENBLAS", "MKL")]
        script, answers = Path(__file__).with_name("retrieval_peers.py"), []
        with tempfile.TemporaryDirectory() as folder:
            for number, array in enumerate(given):
                np.save(f"{folder}/given{number}", array)
            for python in self.pythons:
                words = [*KEEP_MEMORY, *limits, python, script, job, folder, self.threads]
                subprocess.run(list(map(str, words)), check=True)
                answers.append(dict(np.load(f"{folder}/answer.npz")))
        return min(answers, key=lambda answer: float(answer["seconds"]))

    def torch(self, train: list[Any], test: list[Any]) -> tuple[float, float]:
        """Its seconds and its recall."""
        head = self.peer("torch", train)
        a, b = (y - x.mean(axis=0, dtype=float) for x, y in zip(train, test, strict=True))
        return float(head["seconds"]), recall(a @ head["first"], b @ head["second"])

    def real_sets(self) -> Iterator[tuple[str, list[Any]]]:
        for name, views in SETS.items() if self.data else ():
            arrays = np.load(f"{self.data}/embeddings/{name}.npz")
            yield name, [arrays[view].astype(np.float32) for view in views]


def synthetic(rows: int) -> list[Any]:
    """256 shared factors of falling size, mixed into two noisy views of 256 columns."""
    random = np.random.default_rng(0)
    shared = random.standard_normal((rows, 256), np.float32) / np.arange(1, 257, dtype="f") ** 0.5
    return [
        shared @ random.standard_normal((256, 256), np.float32)
        + 5 * random.standard_normal((rows, 256), np.float32)
        for _ in range(2)
    ]


def split(views: list[Any], rows: int) -> tuple[list[Any], list[Any]]:
    return [view[:rows] for view in views], [view[-TEST_ROWS:] for view in views]


def hits(found: Any) -> float:
    return 100 * float((found == np.arange(len(found))).mean())


def one_way(queries: Any, index: Any) -> float:
    return hits((unit(queries) @ unit(index).T).argmax(axis=1))


def recall(a: Any, b: Any) -> float:
    return (one_way(a, b) + one_way(b, a)) / 2


def linear_maps(train: list[Any], test: list[Any], centred: bool) -> dict[str, float]:
    """Recall in the other view's space, over both directions. Ridge's penalty is the best on test."""
    recalls = []
    for source, target in ((0, 1), (1, 0)):
        x, y = (train[m] - train[m].mean(axis=0) for m in (source, target))
        left, _, right = np.linalg.svd(x.T @ y, full_matrices=False)
        maps = [left @ right * np.linalg.norm(y) / np.linalg.norm(x @ left)]
        for share in (0.01, 0.1, 0.3, 1):
            ridge = share * (x**2).sum() / x.shape[1] * np.eye(x.shape[1], dtype="f")
            maps.append(np.linalg.solve(x.T @ x + ridge, x.T @ y))
        queries, mean = test[source] - train[source].mean(axis=0), train[target].mean(axis=0)
        shift = mean if centred else 0
        recalls.append([one_way(queries @ w + mean - shift, test[target] - shift) for w in maps])
        if centred:  # both views may then be cut to the directions that they share
            recalls[-1][0] = max(
                recalls[-1][0], one_way(queries @ left, (test[target] - mean) @ right.T)
            )
    means = np.mean(recalls, axis=0)
    return {"Procrustes": means[0], "ridge": means[1:].max()}


def print_rows(rows: Iterator[dict[str, Any]]) -> None:
    for number, row in enumerate(rows):
        if number == 0:
            print(f"\n| {' | '.join(row)} |\n{'|---' * len(row)}|")
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print(f"| {' | '.join(cells)} |", flush=True)


def cases(bench: Bench) -> Iterator[tuple[str, list[Any], list[Any]]]:
    for name, views in bench.real_sets():
        for rows in (500, 2_000, 10_000):
            yield f"{name}, {rows:,}", *split(views, rows)


def recalls(bench: Bench) -> Iterator[dict[str, Any]]:
    for name, train, test in cases(bench):
        seconds, plain = bench.timed(partial(vf.MFEDCH(n_jobs=bench.threads).fit, train))
        tuning, tuned = bench.timed(partial(vf.tune, train, metric="recall", n_jobs=bench.threads))
        sides = [test[0], None], [None, test[1]]
        found = [tuned.search(*pair, k=1)[0][:, 0] for pair in (sides, sides[::-1])]
        yield {
            "pairs": name,
            **linear_maps(train, test, centred=True),
            "PyTorch": bench.torch(train, test)[1],
            "`MFEDCH()`": recall(*plain.transform_views(test)),
            "tuned": recall(*tuned.transform_views(test)),
            "tuned, `search`": (hits(found[0]) + hits(found[1])) / 2,
            "tuning, in default fits": tuning / seconds,
        }


def untouched(bench: Bench) -> Iterator[dict[str, Any]]:
    for name, train, test in cases(bench):
        model = vf.MFEDCH(n_jobs=bench.threads).fit(train)
        forward = one_way(model.predict_view([test[0], None], 1), test[1])
        backward = one_way(model.predict_view([None, test[1]], 0), test[0])
        maps = linear_maps(train, test, centred=False)
        yield {"pairs": name, **maps, "`predict_view`": (forward + backward) / 2}


def race(bench: Bench, name: str, views: list[Any], rows: int, repeats: int) -> dict[str, Any]:
    """Our time is that of the whole fit with the fewest steps that reaches PyTorch's recall."""
    train, test = split(views, rows)

    def ours(steps: int | None) -> tuple[float, float]:
        seconds, model = bench.timed(
            lambda: vf.MFEDCH(max_iter=steps, n_jobs=bench.threads).fit(train)
        )
        return seconds, recall(*model.transform_views(test))

    theirs, target = bench.torch(train, test)
    for steps in (0, 10, 20, 30, 40, 60, 120, None):
        seconds, reached = ours(steps)
        if reached >= target:
            break
    default, default_recall = ours(None)
    for _ in range(repeats - 1):
        theirs = min(theirs, bench.torch(train, test)[0])
        seconds, default = min(seconds, ours(steps)[0]), min(default, ours(None)[0])
    level = f"{seconds:.2f} s, **{theirs / seconds:.1f}x**, `max_iter={steps}`"
    return {
        "pairs": f"{name}, {rows:,}",
        "PyTorch, 15 passes": f"{theirs:.2f} s, {target:.1f}%",
        "MFEDCH to that recall": level if reached >= target else "not reached",
        "`MFEDCH()`": f"{default:.2f} s, {theirs / default:.1f}x, {default_recall:.1f}%",
    }


def speed(bench: Bench) -> Iterator[dict[str, Any]]:
    for name, views in bench.real_sets():
        yield race(bench, name, views, 10_000, repeats=3)


def million(bench: Bench) -> Iterator[dict[str, Any]]:
    yield race(bench, "synthetic", synthetic(1_000_000 + TEST_ROWS), 1_000_000, repeats=1)


def search(bench: Bench) -> Iterator[dict[str, Any]]:
    """Every side embeds both the queries and the index. The best of three turns counts."""
    views = synthetic(200_000)
    model = vf.MFEDCH(max_iter=0, n_jobs=bench.threads).fit(split(views, 10_000)[0])
    for count in (100, 2_000):
        sides, given = [views[0][:count], views[1]], []
        for parts in zip(sides, model.means_, model.scales_, model.weights_, strict=True):
            rows, mean, scale, weights = parts
            given += [rows, mean.astype("f"), (scale[:, None] * weights).astype("f")]
        find = partial(model.search, [sides[0], None], [None, sides[1]], K)
        turns = [
            (bench.timed(find)[0], bench.peer("numpy", given), bench.peer("faiss", given))
            for _ in range(3)
        ]
        ours, plain = min(turn[0] for turn in turns), find(hubness=0)[0]
        row = {"queries": f"{count:,}", "`search`": f"{ours:.2f} s"}
        for place, peer in enumerate(("NumPy", "FAISS"), 1):
            best: Any = min((turn[place] for turn in turns), key=lambda answer: answer["seconds"])  # type: ignore[index]
            assert (best["rows"] == plain).mean() > 0.999
            row[peer] = f"{best['seconds']:.2f} s, **{best['seconds'] / ours:.1f}x**"
            row[f"{peer}, rows already embedded"] = f"{best['after_embedding']:.2f} s"
        yield row


def main() -> None:
    tables = {table.__name__: table for table in (speed, million, recalls, untouched, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=tables, help=f"some of: {', '.join(tables)}")
    parser.add_argument(
        "--peer-python", required=True, action="append", help="with torch and faiss"
    )
    parser.add_argument(
        "--data", type=Path, help="holds embeddings/; without it, synthetic data only"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    print(vf.backend())
    for name in arguments.tables:
        print_rows(tables[name](Bench(arguments.peer_python, arguments.threads, arguments.data)))


if __name__ == "__main__":
    main()
