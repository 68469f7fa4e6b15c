"""Families of evenly spaced lines in a spectrum."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from lwagent.dsp.envelope import Envelopes

Line = TypeVar("Line", np.float32, np.bool_)
Size = TypeVar("Size", np.float32, np.float64)

MAINS_HZ = (50.0, 60.0)
# The highest harmonic moves by this share of a line from one trial to the next.
TRIAL_STEP = 0.4
SHAFT_HARMONICS = 8
# Noise rarely stands 10 dB over the floor, and no single line may count for more than 20.
NOISE_DB, PLAIN_DB, LOUD_DB = 10, 14, 30
# About two plain harmonics. Noise scores under half of it.
SHAFT_SCORE = 20
# A tone that falls between two lines shows in both, within this of each other.
PEAK_DB = 8
# A speed's own line is the highest within this share of it.
PEAK_SPAN = 0.05
# A harmonic of the mains may be the shaft's too, so it counts, but less.
MAINS_WEIGHT = 0.5
# How far from a harmonic its energy lies: in lines, and as a share of its frequency.
LINE_WIDTH, DRIFT = 1.2, 0.0015


def trial_combs(
    ranges_hz: Iterable[Sequence[float]], harmonics: int, line_hz: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Fundamentals within some ranges, and the lines of their harmonics: a row for each number."""
    step_hz = TRIAL_STEP * line_hz / harmonics
    trials = np.concatenate([np.arange(low, high, step_hz) for low, high in ranges_hz])
    return trials, np.rint(np.arange(1, harmonics + 1)[:, None] * trials / line_hz).astype(np.intp)


def weighted_sum(harmonics: NDArray[Size]) -> NDArray[Size]:
    """Over the first axis, where the higher harmonics count less. Equal combs tie exactly."""
    weights = np.arange(1, len(harmonics) + 1, dtype=harmonics.dtype) ** -0.5
    return np.asarray((harmonics * weights.reshape(-1, *[1] * (harmonics.ndim - 1))).sum(axis=0))


def widened(lines: NDArray[Line], reach: int = 1) -> NDArray[Line]:
    """Each line as the highest within `reach` of it, along the last axis."""
    highest, reached = lines, 0
    while reached < reach:
        step = min(reached + 1, reach - reached)
        narrower, highest = highest, highest.copy()
        np.maximum(highest[..., step:], narrower[..., :-step], out=highest[..., step:])
        np.maximum(highest[..., :-step], narrower[..., step:], out=highest[..., :-step])
        reached += step
    return highest


def on_harmonics(envelopes: Envelopes, *fundamentals_hz: float) -> NDArray[np.bool_]:
    """Which lines can't be told from a harmonic of one of these."""
    return _on_harmonics(envelopes.height_db.shape[1], envelopes.line_hz, fundamentals_hz)


# The mains, and a steady shaft, lie on the same lines from one stretch to the next.
@lru_cache(maxsize=32)
def _on_harmonics(count: int, line_hz: float, fundamentals: tuple[float, ...]) -> NDArray[np.bool_]:
    hz = np.arange(count) * line_hz
    distances = np.min([np.abs(hz - one * np.rint(hz / one)) for one in fundamentals], axis=0)
    near = np.asarray(distances <= LINE_WIDTH * line_hz + DRIFT * hz)
    near.flags.writeable = False
    return near


def shaft_speed_hz(envelopes: Envelopes, low_hz: float, high_hz: float) -> float | None:
    """The speed whose harmonics stand out most in signal and envelope; None if none does."""
    trials, lines = trial_combs([(low_hz, high_hz)], SHAFT_HARMONICS, envelopes.line_hz)
    spectra = np.stack([envelopes.signal_height_db, envelopes.height_db[0]])
    excess = (spectra.clip(NOISE_DB, LOUD_DB) - NOISE_DB).sum(axis=0)
    excess[on_harmonics(envelopes, *MAINS_HZ)] *= MAINS_WEIGHT
    scores = weighted_sum(excess.take(lines, mode="clip").astype(np.float64))
    # The speed's own line must be a peak, or hum or a bearing could pass for its harmonics.
    reach = max(2, round(PEAK_SPAN * low_hz / envelopes.line_hz))
    own = spectra[:, : lines[0, -1] + reach + 1]
    # A bearing's sidebands crowd the envelope there, so the signal's own line goes first.
    low_end = own[0] if own[0, lines[0]].max() >= PLAIN_DB else own.max(axis=0)
    is_peak = low_end >= np.maximum(NOISE_DB, widened(low_end, reach) - PEAK_DB)
    scores *= is_peak[lines[0]]
    best = np.flatnonzero(scores == scores.max())
    return float(trials[best[len(best) // 2]]) if scores.max() >= SHAFT_SCORE else None
