"""The spectrum of about a second of signal, from which most indicators are read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lwagent.dsp.fourier import COMPLEX_FACTORS, Lines, fast_length, fast_length_within, ifft, rfft
from lwagent.values.signal import Samples

Band = tuple[float, float]

# A Hann window keeps this share of the power.
HANN_POWER = 3 / 8


@dataclass(frozen=True)
class Spectrum:
    power: NDArray[np.float64]
    """Channels by lines, under a Hann window. A channel's lines add up to its variance."""
    line_hz: float
    lines: Lines
    """The same without a window, as `rfft` gives them."""

    @property
    def hz(self) -> NDArray[np.float64]:
        return np.arange(self.power.shape[1], dtype=np.float64) * self.line_hz

    def within(self, band_hz: Band) -> slice:
        return slice(int(np.ceil(band_hz[0] / self.line_hz)), int(band_hz[1] / self.line_hz) + 1)


def spectrum_of(samples: Samples, rate_hz: float) -> Spectrum:
    """Of as many of the frames, counted from the last, as transform quickly."""
    frames = fast_length_within(samples.shape[1])
    kept = samples[:, -frames:]
    lines = rfft(kept - kept.mean(axis=1, keepdims=True))
    # The mean that the window sees, so that a knock at either end leaves no offset.
    lines[:, 0] = lines[:, 1].real
    # The window, applied after the transform, so that one transform serves with and without it.
    tapered, halves = lines.copy(), 0.5 * lines
    tapered[:, 1:] -= halves[:, :-1]
    tapered[:, :-1] -= halves[:, 1:]
    tapered[:, 0] = 0
    power = np.square(np.abs(tapered), dtype=np.float64)
    power *= 0.5 / HANN_POWER
    return Spectrum(power, rate_hz / frames, lines)


def envelope_rms(spectrum: Spectrum, band_hz: Band) -> NDArray[np.float64]:
    """How much the envelope of each channel's band swings about its own mean."""
    band = spectrum.lines[:, spectrum.within(band_hz)]
    length = fast_length(band.shape[1], COMPLEX_FACTORS)
    return np.asarray(2 * length * np.abs(ifft(band, length)).std(axis=1, dtype=np.float64))
