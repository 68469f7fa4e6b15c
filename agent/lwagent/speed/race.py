"""Timing rivals side by side."""

import statistics
import time
from collections.abc import Callable, Mapping

ROUNDS = 20
TURN_S = 0.02


def race(rivals: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Each one's median seconds a call. Short turns give all the same disturbances."""
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(ROUNDS):
        for name, call in rivals.items():
            call()  # The first call of a turn refills the caches.
            turn_ends = (started := time.perf_counter()) + TURN_S
            while started < turn_ends:
                call()
                seconds[name].append((ended := time.perf_counter()) - started)
                started = ended
    return {name: statistics.median(times) for name, times in seconds.items()}
