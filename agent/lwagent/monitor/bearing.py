"""The layer that names a bearing's fault from its envelope spectrum, with no labels."""

from collections import Counter
from statistics import median

from lwagent.diagnosis.bearing import HARMONICS, Diagnosis, Evidence, diagnose, least_rate_hz
from lwagent.dsp.kinematics import BearingOrders
from lwagent.monitor.layer import MACHINE, Assessment, Blind, Layer
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.stretches import StretchLayer
from lwagent.values.signal import Samples
from lwagent.values.verdict import Finding, Health, Readings

NAME = "bearing"
# Enough to tell a bearing's line from a shaft harmonic 0.3% away, yet the speed drifts little.
TURNS, LEAST_TURNS = 150, 20
# Bounds a stretch to 16 MB a channel.
MOST_FRAMES = 2**22
# A live verdict takes two of the last three stretches.
MEMORY = 3
WORDS = {
    "outer_race": "the outer-race",
    "inner_race": "the inner-race",
    "ball": "twice the ball-spin",
}


def bearing_layer(point: PointSpec) -> Layer:
    if not point.rpm or not point.bearing:
        return Blind(NAME, "it takes the speed and the bearing")
    shaft_hz = point.rpm / 60
    if point.rate_hz < (least_hz := least_rate_hz(point.bearing, shaft_hz)):
        return Blind(NAME, f"at this speed it takes a sample rate of {least_hz:.0f} Hz")
    if LEAST_TURNS * point.rate_hz / shaft_hz > MOST_FRAMES:
        return Blind(NAME, f"{LEAST_TURNS} turns are too many samples; sample slower")
    return BearingEvidence(point, shaft_hz, point.bearing)


class BearingEvidence(StretchLayer[Diagnosis]):
    name = NAME

    def __init__(self, point: PointSpec, shaft_hz: float, orders: BearingOrders) -> None:
        self._given, self._live = (point.rate_hz, shaft_hz, orders), bool(point.block_frames)
        turn = point.rate_hz / shaft_hz
        frames, least = min(round(TURNS * turn), MOST_FRAMES), round(LEAST_TURNS * turn)
        super().__init__(frames, least, MEMORY if self._live else None)

    def measure(self, stretch: Samples) -> Diagnosis:
        return diagnose(stretch, *self._given)

    def conclude(self, readings: Readings) -> Assessment:
        needed = MEMORY // 2 + 1 if self._live else 1
        if len(self.results) < needed:
            turns = needed * TURNS if self._live else LEAST_TURNS
            return Assessment(inactive=f"needs {turns} turns of signal", warming_up=True)
        speeds = [result.shaft_hz for result in self.results if result.shaft_hz]
        measured: Readings = {"rpm": 60 * median(speeds)} if speeds else {}
        found = [result.evidence for result in self.results if result.evidence]
        for fault, count in Counter(evidence.fault for evidence in found).most_common(1):
            if count >= max(needed, len(self.results) / 2):
                latest = next(evidence for evidence in reversed(found) if evidence.fault == fault)
                finding = Finding(
                    NAME, MACHINE, Health.WARNING, fault, _told(latest), evidence=True
                )
                return Assessment(measured, (finding,))
        return Assessment(measured, (Finding(NAME, MACHINE),))


def _told(evidence: Evidence) -> str:
    return (
        f"{HARMONICS} harmonics of {evidence.hz:.1f} Hz, {WORDS[evidence.fault]} frequency, stand "
        f"{evidence.height_db:.0f} dB over the floor of the envelope spectrum. "
        "Check the bearing's lubrication, and plan to replace it."
    )
