"""Layers that measure seconds of signal at a time, as chores."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from lwagent.monitor.layer import Layer
from lwagent.values.jobs import Chore
from lwagent.values.signal import Block, Samples

Result = TypeVar("Result")

# When gaps or a busy worker leave this much unmeasured, the old results no longer count.
STALE_STRETCHES = 3


class StretchLayer(Layer, Generic[Result]):
    """A stretch never spans a gap. One that a gap cuts short is measured if it is worth it."""

    def __init__(self, frames: int, least_frames: int, memory: int | None) -> None:
        """`results` holds the latest `memory` measurements, or all of them."""
        self._frames, self._least_frames = frames, least_frames
        self._held: list[Samples] = []
        self._held_frames = 0
        self._had_whole = False
        self._frames_since_result = 0
        self.results: deque[Result] = deque(maxlen=memory)

    @abstractmethod
    def measure(self, stretch: Samples) -> Result:
        """It runs on another thread, so it must change nothing."""

    def feed(self, block: Block) -> Iterator[Chore]:
        if not block.continues:
            yield from self.flush()
        if self.results.maxlen and self._frames_since_result > STALE_STRETCHES * self._frames:
            self.results.clear()
        self._frames_since_result += block.frames
        self._held.append(block.samples)
        self._held_frames += block.frames
        if self._held_frames >= self._frames:
            ends = range(self._frames, self._held_frames + 1, self._frames)
            *stretches, rest = np.split(np.concatenate(self._held, axis=1), ends, axis=1)
            self._held, self._held_frames, self._had_whole = [rest], rest.shape[1], True
            yield from map(self._chore, stretches)

    def flush(self) -> Iterable[Chore]:
        # After whole stretches, a short end would only add a poor measurement to good ones.
        enough = self._frames // 2 if self._had_whole else self._least_frames
        chores = (
            [self._chore(np.concatenate(self._held, axis=1))] if self._held_frames >= enough else []
        )
        self._held, self._held_frames, self._had_whole = [], 0, False
        return chores

    def discard(self) -> None:
        self._held, self._held_frames, self._had_whole = [], 0, False
        # A new deque, so that chores still under way deliver to the old one.
        self.results = deque(maxlen=self.results.maxlen)

    def _chore(self, stretch: Samples) -> Chore:
        return Chore(partial(self.measure, stretch), partial(self._take, self.results))

    def _take(self, results: deque[Result], result: Result) -> None:
        results.append(result)
        self._frames_since_result = 0
