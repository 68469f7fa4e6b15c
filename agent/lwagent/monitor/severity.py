"""The layer that reads velocity, and holds it against the ISO zones."""

import math
from statistics import fmean, median_low

import numpy as np

from lwagent.dsp.velocity import ISO_BAND, SLOW_ISO_BAND, velocity_rms_mm_s
from lwagent.monitor.layer import MACHINE, Assessment, Assessments, Layer, explained, suspected
from lwagent.monitor.period import Period
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.stretches import Start, Stretch, Stretches
from lwagent.values.lacks import Lack
from lwagent.values.verdict import UNKNOWN, Finding, Health, Readings

SLOW_RPM = 600
# The standard's range of speeds starts here.
LEAST_RPM = 120
# An anti-alias filter leaves the whole band intact from this rate on.
LEAST_RATE_HZ = 2560
TOO_SLOW = f"the whole band and a zone take {LEAST_RATE_HZ} Hz"
# Of the band's lowest frequency, in a whole stretch and in the shortest snapshot.
CYCLES, LEAST_CYCLES = 10, 0.95
# A live reading is the median of this many stretches, so that a knock does not move it.
MEMORY = 3
ZONE_MEANINGS = {
    "C": (Health.WARNING, "unfit for long running.", "Plan a repair."),
    "D": (Health.ALARM, "enough to do damage.", "Find the cause now."),
}


class Severity(Layer):
    name = "severity"

    def __init__(self, point: PointSpec, start: Start) -> None:
        self._point, self._calibrated = point, True
        self._stretches = Stretches(_velocity, start, None if point.whole else MEMORY)
        self._shaft_hz: float | None = None
        self._judged_zone = "A"

    def hear(self, period: Period) -> None:
        self._calibrated, self._shaft_hz = period.calibrated, period.shaft_hz
        if period.calibrated and self._reaches_band:
            cycle_s = 1 / _band(period.shaft_hz)[0]
            self._stretches.hear(period, CYCLES * cycle_s, LEAST_CYCLES * cycle_s)

    @property
    def _reaches_band(self) -> bool:
        return self._point.rate_hz / 2 > _band(self._shaft_hz)[0]

    def interrupt(self) -> None:
        self._stretches.flush()

    def conclude(self, so_far: Assessments) -> Assessment:
        if not self._calibrated:
            return Assessment(inactive=Lack.UNIT_FOR_VELOCITY)
        if not self._reaches_band:
            return Assessment(inactive=TOO_SLOW)
        results, zones = self._stretches.results, self._point.zones
        if len(results) < (1 if self._point.whole else MEMORY - 1):
            return Assessment(inactive="needs more unbroken signal", holds=True)
        velocity, strongest_hz = median_low(results)
        if self._point.whole:
            velocity = math.sqrt(fmean(mm_s**2 for mm_s, _ in results))
        measured: Readings = {"velocity_mm_s": velocity}
        if self._point.rate_hz < LEAST_RATE_HZ:
            return Assessment(measured, inactive=TOO_SLOW)
        if self._shaft_hz and 60 * self._shaft_hz < LEAST_RPM:
            return Assessment(measured, inactive=f"there are no zones under {LEAST_RPM} rpm")
        if not zones:
            return Assessment(measured, inactive=Lack.POWER)
        zone, finding = zones.of(velocity), Finding(self.name, MACHINE)
        still = min(self._judged_zone, zones.of(velocity / (1 - self._point.alarms.deadband)))
        self._judged_zone = judged = max(zone, still)
        if judged in ZONE_MEANINGS:
            health, meaning, advice = ZONE_MEANINGS[judged]
            where = "in" if zone == judged else "only just out of"
            message = f"{velocity:.1f} mm/s is {where} zone {judged} of {zones.standard}: {meaning}"
            finding = Finding(self.name, MACHINE, health, UNKNOWN, message)
            finding = explained(finding, suspected(so_far, strongest_hz), advice)
        return Assessment({**measured, "iso_zone": zone}, (finding,))


def _band(shaft_hz: float | None) -> tuple[float, float]:
    return SLOW_ISO_BAND if shaft_hz and 60 * shaft_hz <= SLOW_RPM else ISO_BAND


def _velocity(stretch: Stretch) -> tuple[float, float]:
    """Of the worst direction, with the frequency that adds most to it."""
    spectrum, band = stretch.spectrum(), _band(stretch.shaft_hz)
    velocities, inside = velocity_rms_mm_s(spectrum, band), spectrum.within(band)
    hz = spectrum.hz[inside]
    shares = spectrum.power[velocities.argmax(), inside] / hz**2
    return float(velocities.max()), float(hz[np.argmax(shares)]) if len(hz) else 0.0
