"""What a benchmark reports."""

import statistics
import time
from dataclasses import dataclass

FRAME_MS = 1000 / 60


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    baseline: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self):
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


def percentile(samples, share):
    return sorted(samples)[min(len(samples) - 1, int(len(samples) * share))]


def median_ms(action, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)
