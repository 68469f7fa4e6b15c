"""The random vibration of a running machine: a broad floor, and its resonances humming on it."""

from collections.abc import Sequence

import numpy as np

from lwagent.simulation.paths import TransferPath
from lwagent.simulation.sampling import BLOCK_FRAMES, Floats, passband_gain

# Enough of the power for resonances to stand 10 to 15 dB over the floor, as in real spectra.
RESONANT_SHARE = 0.7
FLOOR_CORNER_HZ = 8000.0
# The level is set over this grid, not the sampled band, so that it is the same at any rate.
LEVEL_STEP_HZ = 10.0
LEVEL_GRID_HZ = np.arange(0.0, 48_000.0, LEVEL_STEP_HZ)

SEGMENT_FRAMES = 2 * BLOCK_FRAMES
# The squares of its two halves add up to one, so overlapped segments have a steady variance.
WINDOW = np.sin(np.pi * (np.arange(SEGMENT_FRAMES) + 0.5) / SEGMENT_FRAMES)


def _density(path: TransferPath, frequencies_hz: Floats) -> Floats:
    """Power per hertz, of a total of one."""

    def parts(at_hz: Floats) -> Floats:
        floor = 1 / (1 + (at_hz / FLOOR_CORNER_HZ) ** 4)
        return np.stack([floor, np.abs(path.response(at_hz)) ** 2])

    totals = parts(LEVEL_GRID_HZ).sum(axis=1) * LEVEL_STEP_HZ
    weights = np.array([1 - RESONANT_SHARE, RESONANT_SHARE]) / totals
    density: Floats = (weights[:, None] * parts(frequencies_hz)).sum(axis=0)
    return density


class Noise:
    """Random spectra of the right shape, overlapped. Each channel has a generator of its own."""

    def __init__(
        self,
        rms_g: float,
        paths: Sequence[TransferPath],
        rate_hz: float,
        random: np.random.Generator,
    ) -> None:
        frequencies_hz = np.arange(BLOCK_FRAMES + 1.0) * rate_hz / SEGMENT_FRAMES
        shapes = np.stack([path.gain * np.sqrt(_density(path, frequencies_hz)) for path in paths])
        shapes[:, 0] = 0
        # A line of variance rate x length / 2 gives unit density; the draws have 2 x 1/12.
        scale = rms_g * np.sqrt(3 * rate_hz * SEGMENT_FRAMES)
        self._shapes = scale * shapes * passband_gain(frequencies_hz, rate_hz)
        self._randoms = random.spawn(len(paths))
        self._overlap = self._segment()[:, BLOCK_FRAMES:]

    def next_block(self) -> Floats:
        segment = self._segment()
        block = segment[:, :BLOCK_FRAMES] + self._overlap
        self._overlap = segment[:, BLOCK_FRAMES:]
        return block

    def _segment(self) -> Floats:
        # Uniform draws cost a fraction of normal ones, and a sum of so many lines is Gaussian.
        draws = np.empty((len(self._randoms), 2 * (BLOCK_FRAMES + 1)))
        for random, row in zip(self._randoms, draws, strict=True):
            random.random(out=row)
        draws -= 0.5
        segment: Floats = np.fft.irfft(draws.view(np.complex128) * self._shapes) * WINDOW
        return segment
