"""Fingerprints by which a signal is known again after it was cut, rescaled or saved anew."""

import hashlib

import numpy as np
import scipy.ndimage

from lwagent.values.signal import Samples

Marks = tuple[tuple[float, str], ...]
"""In order: where in a recording, as a share of its length, and the fingerprint there."""

SPACING_S = 0.25
FRAMES = 96
# A smooth or clipped stretch has its samples in the same order as in any other recording.
LEAST_TURNS = 8


def marks_of(samples: Samples, rate_hz: float) -> Marks:
    """A hash of the order, by size, of the first channel's samples after each highest peak.

    The peaks are found in the signal itself, so it does not matter where a file begins.
    """
    signal, spacing = samples[0], max(FRAMES, round(SPACING_S * rate_hz))
    peaks = np.flatnonzero(signal == scipy.ndimage.maximum_filter1d(signal, spacing))
    peaks = peaks[(np.diff(peaks, prepend=-spacing) > spacing / 2) & (peaks < len(signal) - FRAMES)]
    return tuple(
        (float(peak / len(signal)), _hash(stretch))
        for peak, stretch in zip(peaks, signal[peaks[:, None] + np.arange(FRAMES)], strict=True)
        if np.diff(np.diff(stretch) > 0).sum() >= LEAST_TURNS
    )


def _hash(stretch: Samples) -> str:
    order = stretch.argsort(kind="stable").astype(np.uint8)
    return hashlib.blake2b(order.tobytes(), digest_size=6).hexdigest()
