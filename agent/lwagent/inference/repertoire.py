"""What a model has heard in training, and whether a second of signal is like it.

A network keeps only what tells its own classes apart, so the test looks at the signal itself.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lwagent.dsp.fourier import rfft
from lwagent.inference.card import Repertoire
from lwagent.values.signal import Samples

# Wide enough that a tone stays in its band when the load changes the speed.
BANDS = 32
# The envelope is averaged over this many samples: rhythms count up to a sixteenth of the rate.
ENVELOPE_HOP = 8
# The variance of Gaussian noise's envelope, over its squared mean.
ENVELOPE_OF_NOISE = np.pi / 2 - 1
# For the spectrum, then the envelope's. What lies below a floor is left to the sensor's own noise.
FLOORS = np.array([[0.01], [0.5]], np.float32)
WEIGHTS = np.array([[1.0], [0.7]], np.float32)
# Each known sound also stands for itself with these shares of white noise in its power.
NOISE_SHARES = (0.0, 0.03, 0.1, 0.25)


def sketches(windows: Samples) -> Samples:
    """Windows by channels by 2 by bands: the power spectra of the signal and of its envelope.

    Gain and offset are gone, and white noise reads 1 throughout.
    """
    outer = windows.shape[:-1]
    centred = windows - windows.mean(axis=-1, keepdims=True)
    envelope = np.abs(centred).reshape(*outer, -1, ENVELOPE_HOP) @ np.ones(ENVELOPE_HOP, np.float32)
    size = envelope.mean(axis=-1, keepdims=True) + np.finfo(np.float32).tiny
    sketched = np.empty((*outer, 2, BANDS), np.float32)
    spectrum = _band_powers(centred / size)
    total = spectrum.mean(axis=-1, keepdims=True) + np.finfo(np.float32).tiny
    sketched[..., 0, :] = spectrum / total
    sketched[..., 1, :] = _band_powers(envelope / size - 1) * (ENVELOPE_HOP / ENVELOPE_OF_NOISE)
    return sketched


def _band_powers(signal: Samples) -> Samples:
    lines = rfft(signal * _taper(signal.shape[-1]))
    parts = lines[..., 1:].view(np.float32).reshape(*signal.shape[:-1], BANDS, -1)
    powers: Samples = np.einsum("...i,...i", parts, parts)
    return powers


@cache
def _taper(frames: int) -> Samples:
    """A Hann window, scaled so that a band of white noise of variance 1 reads 1."""
    hann = np.hanning(frames)
    return np.asarray(hann / np.sqrt(np.sum(hann**2) / frames / 2 / BANDS), np.float32)


def positions(sketched: Samples) -> Samples:
    """Each sketch as a point in the space in which distances are measured."""
    points: Samples = (WEIGHTS * np.log(sketched + FLOORS)).reshape(*sketched.shape[:-3], -1)
    return points


class Sounds:
    """Some sketches, ready to be compared with. `drifts` are directions that count for less."""

    def __init__(self, sketched: Samples, drifts: Samples) -> None:
        noisy = np.concatenate([(1 - share) * sketched + share for share in NOISE_SHARES])
        self._drifts = drifts
        self._points = self._placed(noisy)

    def distance(self, sketch: Samples) -> float:
        """To the nearest."""
        offsets = self._points - self._placed(sketch)
        return float(np.einsum("ij,ij->i", offsets, offsets).min() ** 0.5)

    def _placed(self, sketched: Samples) -> Samples:
        points = positions(sketched)
        return points - points @ self._drifts.T @ self._drifts


class Recogniser:
    def __init__(self, repertoire: Repertoire) -> None:
        drifts = np.array(repertoire.drifts, np.float32)
        self._limits = [known.limits for known in repertoire.classes]
        self._sounds = [
            Sounds(
                np.array(known.sketches, np.float32).reshape(len(known.sketches), -1, 2, BANDS),
                drifts,
            )
            for known in repertoire.classes
        ]

    def knows(self, windows: Sequence[Samples], answer: int) -> bool:
        """Whether these windows, taken together, sound like the class that the network names."""
        return self.strangeness(sketches(np.array(windows)), answer) <= 1

    def strangeness(self, sketched: Samples, answer: int) -> float:
        """The distance of the windows' mean from that class, where 1 is the limit."""
        limits = self._limits[answer]
        limit = limits[min(len(sketched), len(limits)) - 1]
        return self._sounds[answer].distance(sketched.mean(axis=0)) / limit
