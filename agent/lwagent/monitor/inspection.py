"""A period's way through the checks of its signal and then the layers."""

import math
from collections import Counter
from collections.abc import Callable

from lwagent.monitor.anomaly import BaselineLayer
from lwagent.monitor.baseline import LearnedBaseline
from lwagent.monitor.classifier import classifier_layer
from lwagent.monitor.diagnosis import diagnosis_layer
from lwagent.monitor.indicators import Indicators
from lwagent.monitor.layer import Assessment, Assessments, Blind, Layer, Standing
from lwagent.monitor.period import Period
from lwagent.monitor.quality import (
    FLAT,
    NOT_NUMBERS,
    SOUND_SIGNAL,
    TOO_SHORT,
    Continuity,
    distortion,
)
from lwagent.monitor.reference import GivenBaseline
from lwagent.monitor.running import Running
from lwagent.monitor.severity import Severity
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.speed import Speedometer
from lwagent.monitor.stretches import Start
from lwagent.monitor.thresholds import Thresholds
from lwagent.values.keepsakes import Lesson
from lwagent.values.lacks import Lack
from lwagent.values.verdict import Finding, Health

# A whole recording is judged by its sound periods, unless the sensor spoils this share of it.
SPOILED_SHARE = 0.2
NO_SIGNAL = "no usable signal"


class Inspection:
    def __init__(
        self,
        spec: PointSpec,
        start: Start,
        lesson: str | None,
        keep: Callable[[Lesson], None],
        standing: Standing,
    ) -> None:
        self.speed, self.running = Speedometer(spec, start), Running(spec.running)
        self.classifier = classifier_layer(spec)
        self.baseline: BaselineLayer | None = None
        if not spec.whole:
            self.baseline = LearnedBaseline(spec, lesson, keep, standing)
        elif spec.reference:
            self.baseline = GivenBaseline(spec.reference)
        self._continuity = Continuity(len(spec.rows), spec.rate_hz)
        self._layers: tuple[Layer, ...] = (
            self.speed,
            Indicators(),
            diagnosis_layer(spec, start),
            self.classifier,
            Severity(spec, start),
            self.baseline or Blind("baseline", Lack.HEALTHY_RECORDINGS),
            Thresholds(spec.thresholds, spec.alarms.deadband, standing),
        )
        self._signals: list[Finding] = []
        self._measurable: Period | None = None
        """The last period, if it has a level to show should no layer judge."""

    def hear(self, period: Period) -> None:
        broken = self._continuity.check(period)
        signal = broken or self._check(period)
        self._measurable = period if broken in (None, TOO_SHORT) else None
        self._signals.append(signal)
        for layer in self._layers:
            if signal.abnormal:
                layer.interrupt()
            else:
                layer.hear(period)

    def miss(self, signal: Finding) -> None:
        """A period without samples."""
        self._signals, self._measurable = [signal], None
        for layer in self._layers:
            layer.interrupt()

    def conclude(self, since_s: float) -> tuple[Finding, Assessments]:
        """On the signal since the last call, and on the machine."""
        if isinstance(self.baseline, LearnedBaseline):
            self.baseline.pass_time(since_s)
        signals, self._signals = self._signals, []
        if (signal := _overall(signals)).abnormal:
            return signal, {"all": self._unjudged(signal)}
        layers = {"running": Assessment(inactive=self.running.inactive)}
        if left_out := [one for one in signals if one.abnormal]:
            cause = left_out[0].message.partition(". ")[0].rstrip(".")
            layers["signal"] = Assessment(
                inactive=f"{len(left_out)} of {len(signals)} s are left out ({cause})"
            )
        for layer in self._layers:
            layers[layer.name] = layer.conclude(layers)
        return signal, layers

    def _unjudged(self, signal: Finding) -> Assessment:
        if (period := self._measurable) is None:
            return Assessment(inactive=NO_SIGNAL)
        why = NO_SIGNAL if signal.health is Health.SENSOR_FAULT else "it is not running steadily"
        return Assessment({"rms_g" if period.calibrated else "rms": period.plain_rms}, inactive=why)

    def _check(self, period: Period) -> Finding:
        period.shaft_hz = self.speed.shaft_hz(period.end)
        silent_db = (
            self.baseline.baseline.silent_db(period.shaft_hz) if self.baseline else -math.inf
        )
        if finding := self.running.standstill(period, silent_db) or distortion(period):
            return finding
        self.speed.search(period)
        period.shaft_hz = self.speed.shaft_hz(period.end)
        return self.running.transient(period) or SOUND_SIGNAL


def _overall(signals: list[Finding]) -> Finding:
    faults = [signal for signal in signals if signal.health is Health.SENSOR_FAULT]
    if broken := [fault for fault in faults if fault in (FLAT, NOT_NUMBERS)]:
        return broken[0]
    if len(faults) >= SPOILED_SHARE * len(signals):
        return faults[0]
    return SOUND_SIGNAL if SOUND_SIGNAL in signals else Counter(signals).most_common(1)[0][0]
