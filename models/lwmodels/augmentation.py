"""What may differ between the training recordings and the machine next month."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray

from lwagent.inference.frontends import spectrum_rows
from lwagent.values.signal import Samples
from lwmodels.noise import normal_noise

# An induction motor's speed moves about this much between no load and full load.
SPEED_CHANGE = 0.05
# Another mounting or load moves resonances, which lifts and sinks narrow bands by this much.
RESPONSE_DB = 10.0
RESPONSE_KNOTS = 40
# A whole window's gain is lost in its scaling to 0..1, so only a change within it is left to learn.
GAIN_DRIFT_DB = 3.0
GAIN_KNOTS = 3
# Other machines add up to this share of the signal's RMS, far from evenly over the spectrum.
BACKGROUND_SHARE = 1.5
BACKGROUND_DB = 40.0

Lines = NDArray[np.complex64]


def stretch_lengths(window: int) -> list[int]:
    """Lengths of signal that become one window at another speed, and have a quick FFT."""
    reach = round(SPEED_CHANGE * window)
    lengths = range(window - reach, window + reach + 1)
    return [length for length in lengths if scipy.fft.next_fast_len(length) == length]


def remounted(stretches: Samples, window: int, rng: Generator) -> Samples:
    """Each stretch squeezed into `window` frames, as another mounting and gain would give it."""
    lines = scipy.fft.rfft(stretches - stretches.mean(axis=-1, keepdims=True))
    lines *= wavy_gain(lines.shape, RESPONSE_DB, RESPONSE_KNOTS, rng)
    lines += _background(lines, rng)
    windows: Samples = scipy.fft.irfft(lines, window)
    return windows * wavy_gain(windows.shape, GAIN_DRIFT_DB, GAIN_KNOTS, rng)


def swap_spectra(rows: Samples, window: int, share: float, rng: Generator) -> None:
    """Give a share of these `spectra` features the spectrum of some other window.

    Its exact lines give a recording away, and move with the load. So the network must also learn
    to answer from the spectrogram alone.
    """
    chosen = np.flatnonzero(rng.random(len(rows)) < share)
    bands = spectrum_rows(window)
    rows[chosen, :bands] = rows[rng.integers(len(rows), size=len(chosen)), :bands]


def _background(lines: Lines, rng: Generator) -> Lines:
    """Noise with humps at random frequencies, so that a band that was empty may be loud."""
    noise = normal_noise((*lines.shape, 2), rng).view(np.complex64)[..., 0]
    noise *= wavy_gain(lines.shape, BACKGROUND_DB, RESPONSE_KNOTS, rng)
    shares = BACKGROUND_SHARE * rng.random((len(lines), 1, 1), np.float32) ** 2
    sizes, noise_sizes = (np.linalg.norm(one, axis=-1, keepdims=True) for one in (lines, noise))
    return np.asarray(noise * shares * sizes / noise_sizes, np.complex64)


def wavy_gain(shape: tuple[int, ...], most_db: float, knots: int, rng: Generator) -> Samples:
    """Random along the last axis, straight between knots, and of its own depth in each window."""
    depth_db = most_db * rng.random((shape[0], 1, 1))
    knots_db = depth_db * rng.standard_normal((*shape[:-1], knots + 1))
    places = np.linspace(0, knots - 1, shape[-1], endpoint=False) + rng.random()
    below, share = places.astype(int), (places % 1).astype(np.float32)
    exponents = (knots_db * np.log(10) / 20).astype(np.float32)
    gain: Samples = np.exp(exponents[..., below] * (1 - share) + exponents[..., below + 1] * share)
    return gain
