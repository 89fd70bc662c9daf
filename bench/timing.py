"""One way to time things, for our side and the peers'."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
CORES = len(os.sched_getaffinity(0))


def best_seconds(work: Callable[[], T], budget: float = 1, threads: int = 0) -> tuple[float, T]:
    """The least time of as many runs as fit in `budget` (three, if they fit in five times that)."""
    times: list[float] = []
    clock = clock_for(threads)
    while True:
        start = clock()
        result = work()
        times.append(clock() - start)
        if sum(times) >= budget * (1 if len(times) >= 3 else 5):
            return min(times), result


def clock_for(threads: int) -> Callable[[], float]:
    """On one thread, processor time, which other work on the machine disturbs less."""
    return time.process_time if threads == 1 else time.perf_counter
