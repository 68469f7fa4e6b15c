"""A stretch of one channel, ready for every diagnosis: steadied, enveloped, its speed found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lwagent.dsp.envelope import LOWEST_CARRIER_ORDER, ROUNDING_DEPTH, Envelopes, envelope_spectra
from lwagent.dsp.harmonics import (
    DRIFT,
    MAINS_HZ,
    SHAFT_HARMONICS,
    on_harmonics,
    shaft_speed_hz,
    trial_combs,
    weighted_sum,
    widened,
)
from lwagent.dsp.knocks import without_knocks
from lwagent.dsp.quantiles import quantile
from lwagent.dsp.tracking import by_angle
from lwagent.values.signal import Samples

# Enough to tell a bearing's line from a shaft harmonic 0.3% away.
TURNS, LEAST_TURNS = 150, 12
# With fewer samples than this in a turn, not even the shaft's harmonics are there.
LEAST_FRAMES_A_TURN = 24
HARMONICS = 6
NUMBERS = np.arange(1, HARMONICS + 1)
# A nameplate's speed against the true one: a loaded motor slips 5%, and a belt adds to that.
SPEED_TOLERANCE = 0.07
# Where the signal shows no speed, a wider search would mistake one fault for another.
UNFOUND_TOLERANCE = 0.045
# A rolling element's slip against pure rolling.
SLIP_TOLERANCE = 0.025
# A cage's turn spans these, so that no fault's own rhythm is taken for a knock.
KNOCK_TURNS = 3
# Noise stands this high in one line of sixteen. A single line counts no more than the second.
COUNTS_FROM_DB, COUNTS_TO_DB = 6, 26
# From a bearing of five balls to one of thirty. So many of the highest lines there are tried.
BEARING_ORDERS, CANDIDATES = (1.5, 16.0), 24
# A rhythm may be divided into so many parts. A row has the places between three of its harmonics.
PARTS = np.arange(2, 17)[:, None]
STEPS = np.arange(1, 3 * PARTS.max())
BETWEEN, IS_BETWEEN = STEPS / PARTS, (STEPS < 3 * PARTS) & (STEPS % PARTS > 0)
MIDDLES = np.arange(len(PARTS)), IS_BETWEEN.sum(axis=1) // 2
SLOW_HZ, MOST_SLOW_GAIN, DEEPEST = 8.0, 5.0, 2.0
SLOW_ORDERS = np.array([0.04, 0.9])
# A line this far over those around it is a tone, which noise is once in 60,000 lines.
TONE_RATIO = 4


@dataclass(frozen=True)
class Family:
    """Evenly spaced lines in one of the envelope spectra."""

    hz: float
    way: int
    heights_db: Samples
    """Of each harmonic; 0 where the shaft or the mains has a line of its own."""
    depths: Samples


@dataclass(frozen=True)
class Survey:
    envelopes: Envelopes
    shaft_hz: float
    found: bool
    """Whether the signal itself shows that speed."""

    @property
    def ringing_hz(self) -> tuple[float, float]:
        """The band in which impacts show."""
        return LOWEST_CARRIER_ORDER * self.shaft_hz, np.inf

    @cached_property
    def on_shaft(self) -> NDArray[np.bool_]:
        return on_harmonics(self.envelopes, self.shaft_hz)

    @cached_property
    def on_mains(self) -> NDArray[np.bool_]:
        """A motor's magnetic pull modulates its noise at twice the mains frequency."""
        return on_harmonics(self.envelopes, *(2 * hz for hz in MAINS_HZ))

    @cached_property
    def free_heights_db(self) -> Samples:
        """With the shaft's harmonics taken out, and each line allowed to lie a little aside."""
        return widened(np.where(self.on_shaft, np.float32(0), self.envelopes.height_db))

    @cached_property
    def heights_db(self) -> Samples:
        return widened(self.envelopes.height_db)

    @cached_property
    def depths(self) -> Samples:
        return widened(self.envelopes.depth)

    @cached_property
    def free_depths(self) -> Samples:
        return widened(np.where(self.on_shaft, ROUNDING_DEPTH, self.envelopes.depth))

    def family_near(self, order: float) -> Family:
        tolerance = SLIP_TOLERANCE if self.found else UNFOUND_TOLERANCE
        hz = order * self.shaft_hz
        return self._plainest([(hz * (1 - tolerance), hz * (1 + tolerance))])

    @cached_property
    def stranger(self) -> Family:
        """The plainest family at any order that a bearing might have."""
        first, last = self.lines(self.shaft_hz * np.array(BEARING_ORDERS))
        peaks = first + np.argsort(self._plainness[:, first : last + 1].max(axis=0))[-CANDIDATES:]
        return self._plainest((peaks[:, None] + [-0.5, 0.5]) * self.envelopes.line_hz)

    def toneless(self, family: Family) -> Samples:
        """The depths of its lines where the signal's tones are cut down."""
        lines = self.lines(family.hz * NUMBERS)
        way = 1 + int(weighted_sum(self._plainness[1:, lines].T).argmax())
        return np.asarray(self.free_depths[way, lines])

    def kin_db(self, family: Family, own_parts: int) -> float:
        """How high the lines of a slower rhythm stand between its harmonics, as in a gearbox.

        A bearing's fault has such a rhythm of its own, `own_parts` times slower, which is left out.
        """
        heights = self.envelopes.height_db[family.way][self.lines(family.hz * BETWEEN)]
        medians = np.sort(np.where(IS_BETWEEN, heights, np.float32(np.inf)))[MIDDLES]
        return float(medians[own_parts % PARTS[:, 0] > 0].max())

    def foreign_sidebands(self, family: Family, cage_hz: float | None) -> float:
        """The depth of the deepest slow swaying of it that is not the cage's: another shaft's."""
        own, first, last = self.lines(np.array([family.hz, *self.shaft_hz * SLOW_ORDERS])).tolist()
        steps = np.arange(max(first, 3), last + 1)
        if cage_hz:
            turns = steps * self.envelopes.line_hz / cage_hz
            steps = steps[np.abs(turns - np.rint(turns).clip(1)) > SLIP_TOLERANCE * turns]
        trios = np.minimum(np.abs([steps, own - steps, own + steps]), self.depths.shape[1] - 1)
        plain = self.heights_db[family.way][trios] > 1.5 * COUNTS_FROM_DB
        return float((self.depths[family.way][trios] * plain).min(axis=0).max(initial=0))

    def _plainest(self, ranges_hz: Iterable[Sequence[float]]) -> Family:
        """Of those that are neither the shaft's nor the mains'."""
        trials, lines = trial_combs(ranges_hz, HARMONICS, self.envelopes.line_hz)
        lines = np.minimum(lines, self.depths.shape[1] - 1)
        electrical = self._near_mains[lines[:3]].all(axis=0)
        scores = weighted_sum(self._plainness_by_line.take(lines, axis=0))
        scores[electrical] = 0
        way = int(scores.T.argmax()) // len(trials)
        ties = np.flatnonzero(scores[:, way] == scores[:, way].max())
        best = ties[len(ties) // 2]
        heights = self.free_heights_db[way, lines[:, best]] * ~electrical[best]
        return Family(float(trials[best]), way, heights, self.free_depths[way, lines[:, best]])

    def family_at(self, order: float) -> Family:
        """Of something geared to the shaft, which does not slip."""
        hz = order * self.shaft_hz
        lines = self.lines(hz * NUMBERS)
        heights = self.heights_db[:, lines]
        way = int(weighted_sum(_plainness(heights, self.depths[:, lines]).T).argmax())
        return Family(hz, way, heights[way], self.depths[way, lines])

    def tones(self, hz: NDArray[np.floating]) -> NDArray[np.float64]:
        """The size of the signal's own line at each frequency; 0 where none stands out."""
        sizes, line_hz = self.envelopes.signal_lines, self.envelopes.line_hz
        turn = round(self.shaft_hz / line_hz / 2)
        lines, aside = np.rint(hz / line_hz).astype(np.intp)[:, None], np.arange(-turn, turn)
        around = sizes.take(lines + aside, mode="clip").astype(np.float64)
        own = around * (np.abs(aside) <= np.minimum(1 + np.rint(DRIFT * lines), turn // 2))
        inside = (turn <= lines[:, 0]) & (lines[:, 0] < len(sizes) - turn)
        stands_out = inside & (own.max(axis=1) >= TONE_RATIO * quantile(around, 0.5))
        return np.asarray(stands_out * np.linalg.norm(own, axis=1))

    def lines(self, hz: NDArray[np.floating]) -> NDArray[np.intp]:
        lines = np.rint(np.abs(hz) / self.envelopes.line_hz).astype(np.intp)
        return np.asarray(np.minimum(np.maximum(lines, 1), self.depths.shape[1] - 1))

    @cached_property
    def _near_mains(self) -> NDArray[np.bool_]:
        return widened(self.on_mains)

    @cached_property
    def _plainness(self) -> Samples:
        return _plainness(self.free_heights_db, self.free_depths)

    @cached_property
    def _plainness_by_line(self) -> Samples:
        return np.ascontiguousarray(self._plainness.T)


def _plainness(heights_db: Samples, depths: Samples) -> Samples:
    """A line counts by standing over the floor and, of two that do, the deeper counts more."""
    return np.asarray(
        (heights_db.clip(COUNTS_FROM_DB, COUNTS_TO_DB) - COUNTS_FROM_DB) * np.sqrt(depths)
    )


def least_rate_hz(shaft_hz: float, fastest_order: float) -> float:
    """Each band, a third of the bandwidth, must hold three harmonics and clear the shaft's own."""
    return 2 * 3 * shaft_hz * max(3 * fastest_order, 2 * LOWEST_CARRIER_ORDER)


def slow_gain(shaft_hz: float) -> float:
    """A ring is as short at any speed, so slow impacts have less power. This evens it out."""
    return float(np.clip(np.sqrt(SLOW_HZ / shaft_hz), 1, MOST_SLOW_GAIN))


def speed_within(signal: Samples, rate_hz: float, low_hz: float, high_hz: float) -> float | None:
    top_hz = min((SHAFT_HARMONICS + 1) * high_hz, rate_hz / 2)
    if 3 * high_hz > top_hz:
        return None
    return shaft_speed_hz(envelope_spectra(signal, rate_hz, low_hz, top_hz), low_hz, high_hz)


def survey(signal: Samples, rate_hz: float, given_hz: float, fastest_order: float) -> Survey:
    """`fastest_order` is that of the fastest rhythm that will be looked for."""
    turns = len(signal) / rate_hz * given_hz
    calm = without_knocks(signal, max(1, int(turns / KNOCK_TURNS)))
    top_hz = (
        (max(HARMONICS * fastest_order, 3 * BEARING_ORDERS[1]) + 3)
        * given_hz
        * (1 + SPEED_TOLERANCE)
    )
    envelopes = envelope_spectra(by_angle(calm, rate_hz, given_hz), rate_hz, given_hz, top_hz)
    shaft_hz = shaft_speed_hz(
        envelopes, given_hz * (1 - SPEED_TOLERANCE), given_hz * (1 + SPEED_TOLERANCE)
    )
    gain = slow_gain(given_hz)
    if gain > 1:
        envelopes = replace(envelopes, depth=np.minimum(gain * envelopes.depth, DEEPEST))
    return Survey(envelopes, shaft_hz or given_hz, shaft_hz is not None)
