"""One way in which a machine runs: the mean and scatter of its band levels."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Levels that differ by this, beyond chance and as an RMS over the bands, are another state's.
APART_DB = 1.0
# What chance alone would give weighs as much as this many samples.
PRIOR_SAMPLES = 3
WHITE_DB, ROLL_OFF_BANDS = 4.0, 2


@dataclass(frozen=True)
class Sample:
    levels_db: NDArray[np.float64]
    """Channels by bands; NaN for a band that was not measured."""
    chance_db: NDArray[np.float64]
    level_db: float
    """Of the loudest channel as a whole."""
    seconds: float
    """The running time that it stands for."""


@dataclass
class OperatingState:
    samples: int
    seconds: float
    level_db: float
    mean_db: NDArray[np.float64]
    variance: NDArray[np.float64]
    chance_db: NDArray[np.float64]

    @classmethod
    def of(cls, sample: Sample) -> "OperatingState":
        levels = sample.levels_db
        return cls(1, sample.seconds, sample.level_db, levels, 0 * levels, sample.chance_db)

    @property
    def scatter_db(self) -> NDArray[np.float64]:
        prior = PRIOR_SAMPLES * self.chance_db**2
        return np.sqrt((self.samples * self.variance + prior) / (self.samples + PRIOR_SAMPLES))

    @property
    def is_white(self) -> bool:
        """White noise rises by 1 dB from one third-octave to the next. The top may roll off."""
        tilted = (self.mean_db - np.arange(self.mean_db.shape[1]))[:, self.chance_db < WHITE_DB / 4]
        known = tilted[:, ~np.isnan(tilted[0])][:, :-ROLL_OFF_BANDS]
        return bool(known.size and (np.ptp(known, axis=1) < WHITE_DB).all())

    def distance(self, other: "OperatingState") -> float:
        """Under 1 for the same state."""
        chance_db = np.hypot(self.chance_db, other.chance_db)
        return _rms((self.mean_db - other.mean_db) / (APART_DB + chance_db))

    def distance_db(self, levels_db: NDArray[np.float64]) -> float:
        """Bands that scatter by chance count less."""
        return _rms((levels_db - self.mean_db) * APART_DB / (APART_DB + self.chance_db))

    def absorb(self, other: "OperatingState") -> None:
        share = other.samples / (self.samples + other.samples)
        # A band that only one of them has stays as that one has it.
        mean_db = np.where(np.isnan(self.mean_db), other.mean_db, self.mean_db)
        parts = np.array([other.mean_db - mean_db, self.variance, other.variance])
        step, own, others = np.where(np.isnan(parts), 0, parts)
        self.variance = (1 - share) * (own + share * step**2) + share * others
        self.mean_db = mean_db + share * step
        self.level_db += share * (other.level_db - self.level_db)
        self.samples += other.samples
        self.seconds += other.seconds


def _rms(values: NDArray[np.float64]) -> float:
    known = values[~np.isnan(values)]
    return math.sqrt(known @ known / len(known)) if len(known) else math.inf
