"""How far a spectrum lies from the operating states that were learned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lwagent.diagnosis.states import OperatingState, Sample
from lwagent.dsp.bands import CENTRES_HZ, SKIRT_DB_AN_OCTAVE

Floats = NDArray[np.float64]

# A band may differ by this, and by so many of its own standard deviations: about double or half.
MARGIN_DB, DEVIATIONS = 4.5, 3.0
# By chance, the level of a few lines falls much further than it rises.
FALLING_DEVIATIONS = 4.5
# A machine whose levels go with its load will meet loads beyond those learned: by this share.
UNSEEN_SHARE = 0.5
# Two states within this RMS distance are loads of one machine, and all between them is normal too.
NEIGHBOURS_DB = 6.0
# At another speed, levels go with its cube, tones slide along the skirts, and resonances differ.
SPEED_DB_AN_OCTAVE, OTHER_SPEED_DB = 18 + SKIRT_DB_AN_OCTAVE, 3.0


@dataclass(frozen=True)
class Comparison:
    """Channels by bands, NaN where one side lacks the band."""

    change_db: Floats
    scatter_db: Floats
    leeway_db: Floats
    """For loads and speeds that were not learned."""

    @cached_property
    def scores(self) -> Floats:
        """1 is the limit of what is normal."""
        deviations = np.where(self.change_db < 0, FALLING_DEVIATIONS, DEVIATIONS)
        return np.abs(self.change_db) / (MARGIN_DB + deviations * self.scatter_db + self.leeway_db)

    def worst(self, scores: Floats) -> tuple[float, float, float]:
        """The highest of these scores, with its band's centre and change."""
        at = np.unravel_index(np.nanargmax(scores), scores.shape)
        return float(scores[at]), float(CENTRES_HZ[at[1]]), float(self.change_db[at])


def compare(
    sample: Sample, states: Sequence[OperatingState], speed_ratio: float = 1
) -> Comparison | None:
    """With the nearest state, or the span from it to the next. None without a band in common."""
    levels_db = sample.levels_db
    by_distance = sorted(states, key=lambda state: state.distance_db(levels_db))
    nearest = by_distance[0]
    loads = [one for one in by_distance if nearest.distance_db(one.mean_db) <= NEIGHBOURS_DB]
    means = np.array([state.mean_db for state in loads or [nearest]])
    change_db = levels_db - np.clip(levels_db, np.fmin.reduce(means[:2]), np.fmax.reduce(means[:2]))
    leeway_db = UNSEEN_SHARE * (np.fmax.reduce(means) - np.fmin.reduce(means))
    if speed_ratio != 1:
        leeway_db += OTHER_SPEED_DB + SPEED_DB_AN_OCTAVE * abs(math.log2(speed_ratio))
    # A shorter sample than those learned scatters more.
    shorter = (sample.chance_db**2 - nearest.chance_db**2).clip(0)
    comparison = Comparison(change_db, np.sqrt(nearest.scatter_db**2 + shorter), leeway_db)
    return None if np.isnan(comparison.scores).all() else comparison
