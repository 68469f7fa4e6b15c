"""Power by frequency. The line at 0 Hz is left out, and white noise of variance 1 reads 1."""

from functools import cache

import numpy as np

from lwagent.dsp.fourier import rfft
from lwagent.values.signal import Samples


def power_spectrum(samples: Samples) -> Samples:
    """Half as many lines as there are samples."""
    power: Samples = np.abs(rfft(samples)[..., 1:])
    power *= power * samples.shape[-1]
    return power


def spectrogram(samples: Samples, frame: int) -> Samples:
    """A power spectrum for each half `frame` of samples: frames by lines, overlapping by half."""
    hop, length = frame // 2, samples.shape[-1]
    padded = np.zeros((*samples.shape[:-1], length + hop), np.float32)
    padded[..., hop // 2 : hop // 2 + length] = samples
    halves = padded.reshape(*samples.shape[:-1], -1, hop)
    frames = np.concatenate([halves[..., :-1, :], halves[..., 1:, :]], axis=-1)
    return power_spectrum(frames * _taper(frame))


@cache
def _taper(frame: int) -> Samples:
    """A sine window: overlapped by half, it gives each sample the same weight in the power."""
    return np.asarray(2**0.5 * np.sin(np.pi * (np.arange(frame) + 0.5) / frame), np.float32)
