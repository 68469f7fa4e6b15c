"""The LWConvFormer paper's noise test."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtri

from lwagent.values.signal import Samples

_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


def normal_noise(shape: tuple[int, ...], rng: Generator) -> Samples:
    """N(0, 1) to 16 bits, which is several times as quick as numpy's."""
    noise: Samples = _QUANTILES.take(rng.integers(len(_QUANTILES), size=shape, dtype=np.uint16))
    return noise


def paper_noise(
    scaled: Samples, level: float | Samples, rng: Generator, chance: float = 0.5
) -> Samples:
    """To each window by `chance`, N(0, level) is added; then, by `chance`, N(1, level) multiplies.

    The windows are scaled to 0..1. The level is a standard deviation: one, or one for each window.
    """
    noisy = scaled.copy()
    levels = np.broadcast_to(np.asarray(level, np.float32), len(scaled))

    def draw() -> tuple[NDArray[np.intp], Samples]:
        chosen = np.flatnonzero(rng.random(len(scaled)) < chance)
        noise = normal_noise((len(chosen), *scaled.shape[1:]), rng)
        return chosen, noise * levels[chosen, None, None]

    chosen, noise = draw()
    noisy[chosen] += noise
    chosen, noise = draw()
    noisy[chosen] *= 1 + noise
    return noisy
