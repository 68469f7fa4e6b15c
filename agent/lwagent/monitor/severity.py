"""The layer that reads velocity, and holds it against the ISO zones."""

import math
from collections.abc import Iterator
from statistics import fmean, median_low

from lwagent.dsp.velocity import ISO_BAND, SLOW_ISO_BAND, velocity_rms_mm_s
from lwagent.monitor.layer import MACHINE, Assessment
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.stretches import StretchLayer
from lwagent.values.jobs import Chore
from lwagent.values.signal import Block, Samples
from lwagent.values.verdict import UNKNOWN, Finding, Health, Readings

SLOW_RPM = 600
# The standard's range of speeds starts here.
LEAST_RPM = 120
# An anti-alias filter leaves the whole band intact from this rate on.
LEAST_RATE_HZ = 2560
# Of the band's lowest frequency, in a whole stretch and in the shortest snapshot.
CYCLES, LEAST_CYCLES = 10, 1
# A live reading is the median of this many stretches, so that a knock does not move it.
MEMORY = 3
ZONE_MEANINGS = {
    "C": (Health.WARNING, "unfit for long running. Plan a repair."),
    "D": (Health.ALARM, "enough to do damage. Find the cause now."),
}


class Severity(StretchLayer[float]):
    name = "severity"

    def __init__(self, point: PointSpec) -> None:
        self._point, self._calibrated = point, True
        self._band = SLOW_ISO_BAND if point.rpm and point.rpm <= SLOW_RPM else ISO_BAND
        cycle = point.rate_hz / self._band[0]
        frames, least = (max(1, round(cycles * cycle)) for cycles in (CYCLES, LEAST_CYCLES))
        super().__init__(frames, least, MEMORY if point.block_frames else None)

    def feed(self, block: Block) -> Iterator[Chore]:
        self._calibrated = block.calibrated
        if block.calibrated:
            yield from super().feed(block)

    def measure(self, stretch: Samples) -> float:
        """Of several directions the worst counts."""
        return float(velocity_rms_mm_s(stretch, self._point.rate_hz, self._band).max())

    def conclude(self, readings: Readings) -> Assessment:
        if not self._calibrated:
            return Assessment(inactive="not calibrated, so no mm/s")
        zones, live = self._point.zones, self._point.block_frames
        if len(self.results) < (MEMORY - 1 if live else 1):
            return Assessment(inactive="needs more unbroken signal", warming_up=True)
        velocity = (
            median_low(self.results) if live else math.sqrt(fmean(r**2 for r in self.results))
        )
        measured: Readings = {"velocity_mm_s": velocity}
        if self._point.rate_hz < LEAST_RATE_HZ:
            return Assessment(
                measured, inactive=f"the whole band and a zone take {LEAST_RATE_HZ} Hz"
            )
        if self._point.rpm and self._point.rpm < LEAST_RPM:
            return Assessment(measured, inactive=f"there are no zones under {LEAST_RPM} rpm")
        if not zones:
            return Assessment(measured, inactive="a zone takes the machine's power and mounting")
        zone, finding = zones.of(velocity), Finding(self.name, MACHINE)
        if zone in ZONE_MEANINGS:
            health, meaning = ZONE_MEANINGS[zone]
            message = f"{velocity:.1f} mm/s is in zone {zone} of {zones.standard}: {meaning}"
            finding = Finding(self.name, MACHINE, health, UNKNOWN, message)
        return Assessment({**measured, "iso_zone": zone}, (finding,))
