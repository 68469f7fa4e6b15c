"""Impacts in, the ringing of the structure at each sensor out."""

import math
from collections.abc import Sequence

import numpy as np

from lwagent.simulation.machine import Machine
from lwagent.simulation.paths import TransferPath
from lwagent.simulation.sampling import (
    BLOCK_FRAMES,
    PULSE_FRAMES,
    PULSE_STEPS,
    Floats,
    pulse_table,
)

# A band-limited impulse begins before its impact, so impacts must be known this far ahead.
LEAD_FRAMES = PULSE_FRAMES // 2
PULSE_OFFSETS = np.arange(PULSE_FRAMES)


class Ringing:
    """Filters with the continuous response, so a resonance above the band cannot alias into it."""

    def __init__(self, machine: Machine, paths: Sequence[TransferPath], rate_hz: float) -> None:
        longest_s = max(r.ring_s + 1 / r.frequency_hz for r in machine.resonances)
        needed = BLOCK_FRAMES + PULSE_FRAMES + longest_s * rate_hz
        self._frames = BLOCK_FRAMES * math.ceil(needed / BLOCK_FRAMES)
        frequencies_hz = np.arange(self._frames // 2 + 1.0) * rate_hz / self._frames
        self._responses = rate_hz * np.stack([path.response(frequencies_hz) for path in paths])
        self._pulses = pulse_table()
        self._tail: Floats = np.zeros((len(paths), self._frames - BLOCK_FRAMES))

    def next_block(self, positions: Floats, strengths_g: Floats) -> Floats:
        """`positions` are frames from 0 to BLOCK_FRAMES, counted from LEAD_FRAMES into it."""
        if strengths_g.any():
            rings = np.fft.irfft(np.fft.rfft(self._force(positions, strengths_g)) * self._responses)
        else:
            rings = np.zeros((len(self._tail), self._frames))
        rings[:, :-BLOCK_FRAMES] += self._tail
        self._tail = rings[:, BLOCK_FRAMES:]
        return rings[:, :BLOCK_FRAMES]

    def _force(self, positions: Floats, strengths_g: Floats) -> Floats:
        frames, steps = np.divmod(np.rint(positions * PULSE_STEPS).astype(np.int64), PULSE_STEPS)
        pulses = self._pulses[steps] * strengths_g[:, None]
        places = frames[:, None] + PULSE_OFFSETS
        return np.asarray(np.bincount(places.ravel(), pulses.ravel(), self._frames), np.float64)
