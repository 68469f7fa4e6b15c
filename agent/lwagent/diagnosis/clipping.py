"""Samples at a sensor's limit, and whether impacts put them there."""

import numpy as np
from numpy.typing import NDArray

from lwagent.diagnosis.evidence import PLAIN, has_slower_rhythm, is_swayed_by_another_shaft
from lwagent.diagnosis.survey import LEAST_TURNS, least_rate_hz, survey
from lwagent.dsp.envelope import TINY, height_db
from lwagent.dsp.fourier import fast_length, rfft
from lwagent.dsp.harmonics import PLAIN_DB, widened
from lwagent.values.signal import Samples

Mask = NDArray[np.bool_]

# A rail holds more samples than this share of the range just inside it, which no smooth peak does.
MARGIN, LEAST_SAMPLES = 0.04, 4
# Noise after the limit blurs it. The margin then holds this share of all samples, and this many
# times as many as the next one. A sine's holds 2.4 times as many.
BLURRED_SHARE, BLURRED_RATIO = 0.01, 5
# A computed tone touches its peak again and again too, but comes from fewer places than this.
LEAST_ENTRIES = 6
# Impacts swing the squared envelope by this much, which a gear's mesh does not. Out of step with
# the shaft, they need only the second.
DEPTH, OUT_OF_STEP_DEPTH = 0.6, 0.3
# An impact is at the rail for a moment. A large slow swing stays there.
LONGEST_IMPACT_S = 0.0005
# A slower rhythm than this many beats in the signal is none.
LEAST_BEATS = 3


def clipped_samples(signal: Samples) -> Mask | None:
    """Which samples lie at a rail; None where there is no rail."""
    highest, lowest = signal.max(), signal.min()
    margin = float(MARGIN * (highest - lowest))
    piles = (_pile(signal, distances, margin) for distances in (highest - signal, signal - lowest))
    rails = [pile for pile in piles if pile is not None]
    return np.logical_or.reduce(rails) if rails else None


def _pile(signal: Samples, distances: Samples, margin: float) -> Mask | None:
    near = distances < margin
    if (count := np.count_nonzero(near)) < LEAST_SAMPLES:
        return None
    at_rail = distances == 0
    if (exact := np.count_nonzero(at_rail)) >= LEAST_SAMPLES:
        entries = signal[:-1][at_rail[1:] & ~at_rail[:-1]]
        # Under a coarse converter the next step may lie beyond the margin, and hold more.
        next_step = np.count_nonzero(distances == distances[~at_rail].min())
        varied = exact >= 3 * len(entries) or np.ptp(entries) >= margin
        if varied and exact > max(count - exact, next_step):
            return np.asarray(at_rail)
    if 2 * exact < count > BLURRED_SHARE * len(signal):
        entries = np.unique(np.rint(signal[:-1][near[1:] & ~near[:-1]] / margin))
        inside = np.count_nonzero(distances < 2 * margin) - count
        if count > BLURRED_RATIO * inside and len(entries) >= LEAST_ENTRIES:
            return near
    return None


def are_repeating_impacts(
    signal: Samples, clipped: Mask, rate_hz: float, shaft_hz: float | None
) -> bool:
    visits = max(1, int(np.count_nonzero(clipped[1:] & ~clipped[:-1])))
    if np.count_nonzero(clipped) / visits > max(3, LONGEST_IMPACT_S * rate_hz):
        return False
    return _has_deep_rhythm(signal) or bool(shaft_hz and _has_own_rhythm(signal, rate_hz, shaft_hz))


def _has_deep_rhythm(signal: Samples) -> bool:
    power = np.diff(signal / np.ptp(signal)) ** 2
    length = fast_length(2 * len(power))
    # Impacts come at most once in 16 samples. Above that lie the beats of their ringing.
    lines = rfft(power / power.mean() - 1, length)[: length // 8]
    depths = np.asarray(2 * length / len(power) * np.abs(lines) + TINY, np.float32)
    plain = height_db(depths, len(depths) // 16) >= PLAIN_DB
    firsts = np.flatnonzero((plain & (depths >= DEPTH))[: len(depths) // 2])
    return bool(widened(plain, 2)[2 * firsts[firsts > 2 * LEAST_BEATS]].any())


def _has_own_rhythm(signal: Samples, rate_hz: float, shaft_hz: float) -> bool:
    if len(signal) / rate_hz * shaft_hz < LEAST_TURNS or rate_hz < least_rate_hz(shaft_hz, 0):
        return False
    seen = survey(signal, rate_hz, shaft_hz, 0)
    family, (count, least_db) = seen.stranger, PLAIN
    return bool(
        np.count_nonzero(family.heights_db >= least_db) >= count
        and float(family.depths.max()) >= OUT_OF_STEP_DEPTH
        and not has_slower_rhythm(seen, family)
        and not is_swayed_by_another_shaft(seen, family, None)
    )
