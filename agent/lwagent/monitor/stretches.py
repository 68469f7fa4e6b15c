"""Seconds of signal, gathered from periods and measured as chores."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Generic, TypeVar

import numpy as np

from lwagent.dsp.spectrum import Spectrum, spectrum_of
from lwagent.monitor.period import Period
from lwagent.values.jobs import Chore
from lwagent.values.signal import Samples

Result = TypeVar("Result")
Start = Callable[[Chore], None]

# When gaps or a busy worker leave this much unmeasured, the old results no longer count.
STALE_STRETCHES = 3
# A stretch is made of whole periods, so it may fall short, or be cut back, by this share.
SLACK = 0.1
# A speed this far from its stretch's first begins a new one. Less is resampled by angle.
SPEED_CHANGE = 0.1


@dataclass(frozen=True)
class Stretch:
    samples: Samples
    rate_hz: float
    shaft_hz: float | None
    known_spectrum: Spectrum | None = None
    """A period's, where that is all of the stretch."""

    def spectrum(self) -> Spectrum:
        return self.known_spectrum or spectrum_of(self.samples, self.rate_hz)


class Stretches(Generic[Result]):
    """A stretch never spans a gap. One that a gap cuts short is measured if it is worth it."""

    def __init__(
        self, measure: Callable[[Stretch], Result], start: Start, memory: int | None
    ) -> None:
        """`measure` runs on another thread. `results` holds the latest `memory`, or all."""
        self._measure, self._start = measure, start
        self._held: list[Stretch] = []
        self._frames = self._least_frames = self._frames_since_result = 0
        self._had_whole = False
        self.results: deque[Result] = deque(maxlen=memory)

    def hear(self, period: Period, seconds: float, least_seconds: float) -> None:
        first_hz = self._held[0].shaft_hz if self._held else None
        if first_hz and abs((period.shaft_hz or first_hz) / first_hz - 1) > SPEED_CHANGE:
            self.flush()
        self._frames = round(seconds * period.rate_hz)
        self._least_frames = round(least_seconds * period.rate_hz)
        if self.results.maxlen and self._frames_since_result > STALE_STRETCHES * max(
            self._frames, period.rate_hz
        ):
            self.results.clear()
        for run in period.runs:
            if not run.continues:
                self.flush()
            self._frames_since_result += run.frames
            known = period.spectrum if run.samples is period.samples and not self._held else None
            self._held.append(Stretch(run.samples, period.rate_hz, period.shaft_hz, known))
            if self._held_frames >= (1 - SLACK) * self._frames:
                self._hand_out()
                self._had_whole = True
        if period.final:
            self.flush()

    def flush(self) -> None:
        # After whole stretches, a short end would only add a poor measurement to good ones.
        enough = self._frames // 2 if self._had_whole else self._least_frames
        if self._held and self._held_frames >= enough:
            self._hand_out()
        self._held, self._had_whole = [], False

    @property
    def _held_frames(self) -> int:
        return sum(part.samples.shape[1] for part in self._held)

    def _hand_out(self) -> None:
        held, self._held = self._held, []
        most_frames = round((1 + SLACK) * self._frames)
        self._start(Chore(partial(self._work, held, most_frames), self._take))

    def _work(self, held: list[Stretch], most_frames: int) -> Result:
        if len(held) == 1 and held[0].samples.shape[1] <= most_frames:
            return self._measure(held[0])
        samples = np.concatenate([part.samples for part in held], axis=1)[:, :most_frames]
        speeds = [part.shaft_hz for part in held if part.shaft_hz]
        return self._measure(Stretch(samples, held[-1].rate_hz, fmean(speeds) if speeds else None))

    def _take(self, result: Result) -> None:
        self.results.append(result)
        self._frames_since_result = 0
