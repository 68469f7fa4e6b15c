"""Kinds of noise to test with, by default as strong as the signal. No recipe draws from here."""

from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray

from lwagent.inference.frontends import unit_range
from lwagent.values.signal import Samples
from lwmodels.evaluation import Disturbance

Shape = tuple[int, ...]
Waveform = Callable[[Shape, float, Generator], NDArray[np.floating]]
"""Windows of one kind of noise, given their shape and sample rate."""

MAINS_HZ = (50.0, 60.0)
HUM_HARMONICS = (1, 2, 3, 5, 7)
KNOCK_RING_S = 0.003


def pink(shape: Shape, rate_hz: float, rng: Generator) -> NDArray[np.floating]:
    lines = scipy.fft.rfft(rng.standard_normal(shape))
    return np.asarray(scipy.fft.irfft(lines / np.arange(lines.shape[-1]).clip(1) ** 0.5, shape[-1]))


def hum(shape: Shape, rate_hz: float, rng: Generator) -> NDArray[np.floating]:
    """The mains frequency and its harmonics, each weaker than the one before."""
    orders = np.array(HUM_HARMONICS)[:, None, None, None]
    turns = rng.choice(MAINS_HZ, (shape[0], 1, 1)) * np.arange(shape[-1]) / rate_hz
    phases = rng.random((len(orders), *shape[:-1], 1))
    return np.asarray((np.sin(2 * np.pi * (orders * turns + phases)) / orders).sum(axis=0))


def knock(shape: Shape, rate_hz: float, rng: Generator) -> NDArray[np.floating]:
    """One blow in every window, ringing at a frequency of its own."""
    age = (np.arange(shape[-1]) - rng.integers(shape[-1] * 3 // 4, size=(shape[0], 1, 1))).clip(0)
    turns = rng.uniform(0.02, 0.4, (*shape[:-1], 1)) * age
    return np.asarray(np.sin(2 * np.pi * turns) * np.exp(-age / (KNOCK_RING_S * rate_hz)))


WAVEFORMS: dict[str, Waveform] = {"pink noise": pink, "mains hum": hum, "knocks": knock}


def mixed_with(waveform: Waveform, rate_hz: float, snr_db: float = 0) -> Disturbance:
    def disturb(windows: Samples, rng: Generator) -> Samples:
        noise = waveform(windows.shape, rate_hz, rng)
        gain = windows.std(axis=-1, keepdims=True) / noise.std(axis=-1, keepdims=True)
        return unit_range((windows + gain * 10 ** (-snr_db / 20) * noise).astype(np.float32))

    return disturb
