"""python zoo.py FOLDER BOUND...: prints the processor seconds of cca-zoo's PMD on FOLDER/view*.csv."""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from cca_zoo.sparse import PMDCCA

views = [np.loadtxt(path, delimiter=",") for path in sorted(Path(sys.argv[1]).glob("view*.csv"))]
shares = [
    float(bound) / view.shape[1] ** 0.5 for bound, view in zip(sys.argv[2:], views, strict=True)
]
times: list[float] = []
while sum(times) < 1:
    start = time.process_time()
    PMDCCA(2, l1_bound=shares, random_state=0).fit([view / view.std(axis=0) for view in views])
    times.append(time.process_time() - start)
print(statistics.median(times))
