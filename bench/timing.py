"""One way to time things, for our side and the peers'."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def best_seconds(work: Callable[[], T]) -> tuple[float, T]:
    """The least time of as many runs as fit in a second (three, if those take under five)."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if sum(times) >= (1 if len(times) >= 3 else 5):
            return min(times), result


def clock_for(threads: int) -> Callable[[], float]:
    """On one thread, processor time, which other work on the machine disturbs less."""
    return time.process_time if threads == 1 else time.perf_counter
