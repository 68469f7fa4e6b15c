"""The layer that names a damaged bearing or gear with no labels and no learning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from lwagent.diagnosis.baseline import SAME_SPEED
from lwagent.diagnosis.orders import LABELS
from lwagent.diagnosis.stretch import Diagnosis, diagnose
from lwagent.diagnosis.survey import LEAST_FRAMES_A_TURN, LEAST_TURNS, TURNS, least_rate_hz
from lwagent.monitor.layer import MACHINE, Assessment, Assessments, Blind, Layer, all_readings
from lwagent.monitor.period import Period
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.stretches import Start, Stretch, Stretches
from lwagent.values.lacks import Lack
from lwagent.values.verdict import HEALTHY, UNKNOWN, Finding, Health

NAME = "diagnosis"
# Bounds a stretch to 16 MB a channel.
MOST_FRAMES = 2**22
# A live verdict takes two of the last three stretches.
MEMORY = 3


def diagnosis_layer(point: PointSpec, start: Start) -> Layer:
    return Diagnoses(point, start) if point.speed.known else Blind(NAME, Lack.SPEED)


class Diagnoses(Layer):
    name = NAME

    def __init__(self, point: PointSpec, start: Start) -> None:
        self._point = point
        self._stretches = Stretches(self._measure, start, None if point.whole else MEMORY)
        self._shaft_hz: float | None = None

    def hear(self, period: Period) -> None:
        self._shaft_hz = period.shaft_hz
        if not period.shaft_hz or self._unfit(period.shaft_hz):
            self.interrupt()
            return
        seconds = min(TURNS / period.shaft_hz, MOST_FRAMES / period.rate_hz)
        self._stretches.hear(period, seconds, LEAST_TURNS / period.shaft_hz)

    def interrupt(self) -> None:
        self._stretches.flush()

    def conclude(self, so_far: Assessments) -> Assessment:
        results, whole = self._stretches.results, self._point.whole
        if not (whole and results):
            if not self._shaft_hz:
                return Assessment(inactive=Lack.SPEED, holds=True)
            if reason := self._unfit(self._shaft_hz):
                return Assessment(inactive=reason, holds=True)
        needed = 1 if whole else MEMORY // 2 + 1
        if len(results) < needed:
            more = "" if whole else f"{needed} stretches of "
            return Assessment(
                inactive=f"needs {more}{LEAST_TURNS} to {TURNS} turns of signal without a gap",
                holds=True,
            )
        quorum = max(needed, len(results) / 2)
        probabilities = _mean_probabilities(results)
        finding = _finding(results, quorum, probabilities or {}, so_far)
        suspected = Counter(fault for one in results for fault in {s.fault for s in one.suspicions})
        suspicions = tuple(
            # What is named already needs no second sentence.
            replace(one, message=finding.message) if one.fault == finding.fault else one
            for result in reversed(results)
            for one in result.suspicions
            if suspected[one.fault] >= quorum
        )
        # A sensor that can't hear a bearing can't clear it.
        deaf = self._point.rate_hz < self._least_rate_hz and not finding.abnormal
        return Assessment(
            self._readings(results, probabilities),
            () if deaf else (finding,),
            self._shortcoming(),
            False,
            suspicions,
            probabilities,
        )

    def _measure(self, stretch: Stretch) -> Diagnosis:
        assert stretch.shaft_hz, "only periods with a speed are heard"
        point = self._point
        diagnosis = diagnose(
            stretch.samples, stretch.rate_hz, stretch.shaft_hz, point.parts, point.judge
        )
        if point.witness:
            point.witness(stretch, diagnosis)
        return diagnosis

    def _unfit(self, shaft_hz: float) -> str | None:
        frames_a_turn = self._point.rate_hz / shaft_hz
        if frames_a_turn < LEAST_FRAMES_A_TURN:
            return self._shortcoming()
        if LEAST_TURNS * frames_a_turn > MOST_FRAMES:
            return f"{LEAST_TURNS} turns are too many samples; sample slower"
        return None

    @property
    def _least_rate_hz(self) -> float:
        return least_rate_hz(self._shaft_hz or 0, self._point.parts.fastest_order)

    def _shortcoming(self) -> str | None:
        if self._point.rate_hz < (least_hz := self._least_rate_hz):
            return f"at this speed, hearing a bearing takes a sample rate of {least_hz:.0f} Hz"
        return None if self._point.parts.bearing else Lack.BEARING

    def _readings(
        self, results: Sequence[Diagnosis], probabilities: dict[str, float] | None
    ) -> dict[str, float | str]:
        readings: dict[str, float | str] = {}
        # A speed from before a change would be worse than the unrefined one.
        speeds = [
            one.shaft_hz for one in results if one.shaft_hz and self._is_current(one.shaft_hz)
        ]
        if speeds:
            readings["rpm"] = 60 * (median(speeds) if self._point.whole else speeds[-1])
        if probabilities:
            readings["builtin_fault"] = max(probabilities, key=probabilities.__getitem__)
            readings["builtin_confidence"] = max(probabilities.values())
        return readings

    def _is_current(self, shaft_hz: float) -> bool:
        return self._point.speed.rpm is not None or (
            abs(shaft_hz / (self._shaft_hz or shaft_hz) - 1) < SAME_SPEED
        )


def _finding(
    results: Sequence[Diagnosis],
    quorum: float,
    probabilities: dict[str, float],
    so_far: Assessments,
) -> Finding:
    found = [result.named for result in results if result.named]
    counts = Counter(evidence.fault for evidence in found)
    if len(found) < quorum:
        return Finding(NAME, MACHINE, confidence=probabilities.get(HEALTHY))
    # The name that most of them give and, of two such, the one with the deeper evidence.
    best = max(found, key=lambda one: (one.fault != UNKNOWN, counts[one.fault], one.depth))
    readings = all_readings(so_far)
    # A level without a unit says nothing beside one in g.
    measure = "envelope_g" if "envelope_g" in readings else "envelope"
    level = float(readings.get(measure, 0))
    return Finding(
        NAME,
        MACHINE,
        Health.WARNING,
        best.fault,
        best.sentence,
        # What only half of the stretches show does not outweigh the user's own model.
        evidence=2 * counts[best.fault] > len(results),
        confidence=probabilities.get(best.fault),
        strength_db=20 * math.log10(level) if level else None,
        hz=best.hz,
        pattern=measure,
    )


def _mean_probabilities(results: Sequence[Diagnosis]) -> dict[str, float] | None:
    known = [result.probabilities for result in results if result.probabilities is not None]
    return dict(zip(LABELS, np.mean(known, axis=0).tolist(), strict=True)) if known else None
