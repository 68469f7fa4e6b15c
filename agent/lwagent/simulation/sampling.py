"""How continuous vibration becomes samples: the block size, and the anti-alias filter."""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]

# Always made in blocks of this size, the signal cannot depend on how it is read. It equals a
# classifier window, so each live read costs one block and none costs a burst.
BLOCK_FRAMES = 1024

# As in an instrument, all is kept up to this share of the rate, and nothing from one half on.
PASSBAND = 0.4
# The Kaiser window that fits 90 dB of stopband between the passband and the Nyquist frequency.
PULSE_FRAMES = 64
KAISER_BETA = 9.0
# Impacts fall between samples. This many steps keeps the timing error 60 dB under the impact.
PULSE_STEPS = 1024


def passband_gain(frequencies_hz: Floats, rate_hz: float) -> Floats:
    return np.interp(frequencies_hz / rate_hz, (PASSBAND, 0.5), (1.0, 0.0))


@cache
def pulse_table() -> Floats:
    """Band-limited unit impulses. Row `n` peaks `n / PULSE_STEPS` frames after its middle."""
    half = PULSE_FRAMES // 2
    offsets = np.arange(-half, half) - np.arange(PULSE_STEPS)[:, None] / PULSE_STEPS
    window = np.i0(KAISER_BETA * np.sqrt(np.maximum(1 - (offsets / half) ** 2, 0)))
    bandwidth = PASSBAND + 0.5  # twice the cut-off, which lies midway through the transition
    table: Floats = bandwidth * np.sinc(bandwidth * offsets) * window / np.i0(KAISER_BETA)
    table.flags.writeable = False
    return table
