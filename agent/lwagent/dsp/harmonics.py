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
# A tone that falls between two lines shows in both, within this of each other.
PEAK_DB = 8
# How far from a harmonic its energy lies: in lines, and as a share of its frequency.
LINE_WIDTH, DRIFT = 1.2, 0.0015


def trial_combs(
    hz: float, tolerance: float, harmonics: int, line_hz: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Fundamentals within a tolerance of `hz`, and for each the lines of its harmonics."""
    trials = np.arange(hz * (1 - tolerance), hz * (1 + tolerance), TRIAL_STEP * line_hz / harmonics)
    return trials, np.rint(trials[:, None] * np.arange(1, harmonics + 1) / line_hz).astype(np.intp)


def on_harmonics(envelopes: Envelopes, *fundamentals_hz: float) -> NDArray[np.bool_]:
    """Which lines can't be told from a harmonic of one of these."""
    hz = np.arange(envelopes.height_db.shape[1]) * envelopes.line_hz
    distances = np.min([np.abs(hz - one * np.rint(hz / one)) for one in fundamentals_hz], axis=0)
    return np.asarray(distances <= LINE_WIDTH * envelopes.line_hz + DRIFT * hz)


def refined_shaft_hz(envelopes: Envelopes, given_hz: float, tolerance: float) -> float | None:
    """The speed whose harmonics stand out most in signal and envelope; None if none does."""
    trials, lines = trial_combs(given_hz, tolerance, SHAFT_HARMONICS, envelopes.line_hz)
    spectra = np.stack([envelopes.signal_height_db, envelopes.height_db[0]])
    excess = (spectra.clip(NOISE_DB, LOUD_DB) - NOISE_DB).sum(axis=0)
    scores = excess.take(lines, mode="clip") @ np.arange(1, SHAFT_HARMONICS + 1) ** -0.5
    # The speed's own line must be the peak there, or hum or a bearing could pass for harmonics.
    own_db = spectra.max(axis=0)[lines[:, 0]]
    scores *= own_db >= max(NOISE_DB, own_db.max() - PEAK_DB)
    best = np.flatnonzero(scores == scores.max())
    return float(trials[best[len(best) // 2]]) if scores.max() >= SHAFT_SCORE else None
