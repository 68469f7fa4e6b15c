"""Cutting a signal into the windows that a classifier reads."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lwagent.dsp.resampling import resample
from lwagent.values.signal import Samples

# Frames of context, at the lower rate, on each side of a resampled window. A window waits for them:
# 1.3 ms at 12 kHz, where soxr's own stream holds samples back for up to 77 ms.
CONTEXT_FRAMES = 16


def cut(samples: Samples, window: int, hop: int) -> Samples:
    """Channels by frames as windows by channels by frames. A short tail is left out."""
    if samples.shape[1] < window:
        return np.empty((0, len(samples), window), np.float32)
    return sliding_window_view(samples, window, axis=1)[:, ::hop].swapaxes(0, 1)


class WindowStream:
    """Back-to-back windows at a model's rate, from blocks of any size at a sensor's rate.

    A window is complete at each multiple of `hop` frames since the last restart, so blocks of that
    size never leave one waiting.
    """

    def __init__(self, window: int, sensor_hz: float, model_hz: float) -> None:
        ratio = sensor_hz / model_hz
        self._window, self._rates = window, (sensor_hz, model_hz)
        self._lead = 0 if ratio == 1 else math.ceil(CONTEXT_FRAMES / min(ratio, 1))
        self._span = math.ceil((window + 2 * self._lead) * ratio)
        self.hop = max(1, round(window * ratio))
        self.context_s = self._lead / model_hz
        """How long before its completion a window's own last sample was taken."""
        self.restart()

    def restart(self) -> None:
        """Forget the past, so that no window spans a gap."""
        self._held: Samples | None = None
        self._until_next = self.hop

    def feed(self, samples: Samples) -> list[tuple[Samples, int]]:
        """Each window that `samples` completes, with the number of frames that came after it."""
        held = samples if self._held is None else np.concatenate([self._held, samples], axis=1)
        total = held.shape[1]
        ends = range(total - samples.shape[1] + self._until_next, total + 1, self.hop)
        self._until_next += len(ends) * self.hop - samples.shape[1]
        self._held = held[:, max(0, total + self._until_next - self._span) :]
        return [
            (self._at_model_rate(held[:, end - self._span : end]), total - end)
            for end in ends
            if end >= self._span
        ]

    def _at_model_rate(self, span: Samples) -> Samples:
        return resample(span, *self._rates)[:, self._lead : self._lead + self._window]
