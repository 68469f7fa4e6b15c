"""Vibration velocity, on which the ISO severity zones are defined."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from lwagent.values.signal import STANDARD_GRAVITY_M_S2, Samples

Band = tuple[float, float]

ISO_BAND: Band = (10.0, 1000.0)
SLOW_ISO_BAND: Band = (2.0, 1000.0)


def velocity_rms_mm_s(
    samples_g: Samples, rate_hz: float, band_hz: Band = ISO_BAND
) -> NDArray[np.float64]:
    """Broadband velocity of each channel as ISO 20816 defines it: each line divided by 2 pi f."""
    frames = samples_g.shape[-1]
    length = scipy.fft.next_fast_len(frames, real=True)
    # Without a taper, slow drift would leak into the band, where the division magnifies it.
    taper = np.sin(np.pi * (np.arange(frames, dtype=np.float32) + 0.5) / frames) ** 2
    lines = scipy.fft.rfft((samples_g - samples_g.mean(axis=-1, keepdims=True)) * taper, length)
    hz = scipy.fft.rfftfreq(length, 1 / rate_hz)
    inside = (band_hz[0] <= hz) & (hz <= band_hz[1])
    velocities = (
        np.abs(lines[..., inside]) * 1000 * STANDARD_GRAVITY_M_S2 / (2 * np.pi * hz[inside])
    )
    return np.asarray(np.sqrt(2 * (velocities**2).sum(axis=-1) / (length * (taper @ taper))))
