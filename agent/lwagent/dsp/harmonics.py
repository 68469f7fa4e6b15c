"""Families of evenly spaced lines in a spectrum."""

import numpy as np
from numpy.typing import NDArray

from lwagent.dsp.envelope import Envelopes

# The highest harmonic moves by this share of a line from one trial to the next.
TRIAL_STEP = 0.4
SHAFT_HARMONICS = 8
# Noise rarely stands 10 dB over the floor, and no single line may count for more than 20.
NOISE_DB, LOUD_DB = 10, 30
# About two plain harmonics. Noise scores under half of it.
SHAFT_SCORE = 20


def trial_combs(
    hz: float, tolerance: float, harmonics: int, line_hz: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Fundamentals within a tolerance of `hz`, and for each the lines of its harmonics."""
    trials = np.arange(hz * (1 - tolerance), hz * (1 + tolerance), TRIAL_STEP * line_hz / harmonics)
    return trials, np.rint(trials[:, None] * np.arange(1, harmonics + 1) / line_hz).astype(np.intp)


def refined_shaft_hz(envelopes: Envelopes, given_hz: float, tolerance: float) -> float | None:
    """The speed whose harmonics stand out most in signal and envelope; None if none does."""
    trials, lines = trial_combs(given_hz, tolerance, SHAFT_HARMONICS, envelopes.line_hz)
    spectra = np.stack([envelopes.signal_height_db, envelopes.height_db[0]])
    excess = (spectra.clip(NOISE_DB, LOUD_DB) - NOISE_DB).sum(axis=0)
    # Low harmonics count most, or a bearing's line near 3 times the speed could pass for them.
    scores = excess.take(lines, mode="clip") @ np.arange(1, SHAFT_HARMONICS + 1) ** -0.5
    best = np.flatnonzero(scores == scores.max())
    return float(trials[best[len(best) // 2]]) if scores.max() >= SHAFT_SCORE else None
