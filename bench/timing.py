"""One way to time things, for our side and the peers'."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
CORES = len(os.sched_getaffinity(0))


def best_seconds(work: Callable[[], T], patience: float = 5, threads: int = 0) -> tuple[float, T]:
    """The least time of as many runs as fit in a second (three, if those take under `patience`)."""
    times: list[float] = []
    clock = clock_for(threads)
    while True:
        start = clock()
        result = work()
        times.append(clock() - start)
        if sum(times) >= (1 if len(times) >= 3 else patience):
            return min(times), result


def clock_for(threads: int) -> Callable[[], float]:
    """On one thread, processor time, which other work on the machine disturbs less."""
    return time.process_time if threads == 1 else time.perf_counter
