"""python zoo.py FOLDER BOUND...: times cca-zoo's PMD on FOLDER/view*.csv, as peers.R does."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from cca_zoo.sparse import PMDCCA

views = [np.loadtxt(path, delimiter=",") for path in sorted(Path(sys.argv[1]).glob("view*.csv"))]
shares = [
    float(bound) / view.shape[1] ** 0.5 for bound, view in zip(sys.argv[2:], views, strict=True)
]


def times_on(draw: Callable[[], Any]) -> list[float]:
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start, rows = time.process_time(), draw()
        drawn = [view[rows] for view in views]
        PMDCCA(2, l1_bound=shares, random_state=0).fit([x / x.std(axis=0) for x in drawn])
        times.append(time.process_time() - start)
    return times


random, count = np.random.default_rng(0), len(views[0])
print(statistics.median(times_on(lambda: slice(None))))
print(statistics.mean(times_on(lambda: random.integers(count, size=count))))
