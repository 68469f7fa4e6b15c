"""The layer that learns a baseline live, and then holds the spectrum against it."""

from collections.abc import Callable

from lwagent.diagnosis.baseline import Baseline
from lwagent.diagnosis.memory import from_text, to_text
from lwagent.diagnosis.states import Sample
from lwagent.monitor.anomaly import BaselineLayer, anomaly, anomaly_score, sample_of, surge
from lwagent.monitor.layer import MACHINE, Assessment, Assessments, Standing, all_findings
from lwagent.monitor.period import Period
from lwagent.monitor.spec import PointSpec
from lwagent.values.keepsakes import Lesson
from lwagent.values.verdict import Finding

# Blows in more periods than this, one after the other, are how the machine runs.
KNOCKED_PERIODS = 2
# A change must outlast a coast-down: two minutes, or a hundredth of a shorter learning time. A
# snapshot counts for half of it at most.
LASTING_S, LASTING_SHARE = 120.0, 0.01
# How often a baseline that is learning is saved, as a share of the learning time: each 10 minutes.
SAVING_SHARE = 1 / 144
# A new speed is held against a frozen one this near, as damage itself may have slowed the machine.
REACH = 0.15


class LearnedBaseline(BaselineLayer):
    def __init__(
        self, point: PointSpec, text: str | None, keep: Callable[[Lesson], None], standing: Standing
    ) -> None:
        current, *successors = from_text(text) if text else [Baseline()]
        super().__init__(current)
        self._successor = next(iter(successors), None)
        for baseline in (current, *successors):
            baseline.learning_s = point.learning_s
        self._point, self._keep, self._standing = point, keep, standing
        self._lasting_s = min(LASTING_S, LASTING_SHARE * point.learning_s)
        self._heard: Sample | None = None
        self._shaft_hz: float | None = None
        self._changed_s = self._unsaved_s = 0.0
        self._taught = False
        self._knocked = 0

    def relearn(self) -> None:
        fresh = Baseline(self._point.learning_s)
        if self.baseline.first_learning:
            self.baseline = fresh
        else:
            self._successor = fresh
        self.save()

    def save(self) -> None:
        self._keep(Lesson(*self._point.key, to_text(self._baselines)))
        self._unsaved_s, self._taught = 0, False

    def pass_time(self, seconds: float) -> None:
        froze = [baseline.grow_older(seconds) for baseline in self._baselines]
        if self._successor and not self._successor.first_learning:
            self.baseline, self._successor, self._changed_s = self._successor, None, 0
        self._unsaved_s += seconds
        due = self._taught and self._unsaved_s >= SAVING_SHARE * self._point.learning_s
        if due or any(froze):
            self.save()

    def hear(self, period: Period) -> None:
        self._knocked = self._knocked + 1 if period.knocked else 0
        self._heard = None if 0 < self._knocked <= KNOCKED_PERIODS else sample_of(period)
        self._shaft_hz = period.shaft_hz
        if self.baseline.calibrated not in (None, period.calibrated):
            # Another sensor has been plugged in, whose levels mean something else.
            self.baseline, self._successor = Baseline(self._point.learning_s), None
        for baseline in self._baselines:
            baseline.calibrated = period.calibrated
            if self._heard and not period.calibrated and not self._standing(MACHINE):
                baseline.forget_standstill(self._heard)

    def conclude(self, so_far: Assessments) -> Assessment:
        finding = self._judge(self._heard, so_far) if self._heard else None
        others = [one for one in (*all_findings(so_far), self._standing(MACHINE)) if one]
        clean = not any(one.abnormal and one.source != self.name for one in others)
        clean &= not (finding and finding.abnormal)
        for baseline in self._baselines:
            if self._heard and (clean or baseline.first_learning):
                self._taught |= baseline.learn(self._shaft_hz, self._heard)
        learning = self._successor or self.baseline
        readings = {"baseline_progress": learning.progress(learning.at(self._shaft_hz))}
        if self.comparison:
            readings["anomaly_score"] = anomaly_score(self.comparison)
        lasting = self._lasting(finding, self._heard) if finding and self._heard else ()
        return Assessment(readings, lasting, self._why_not(clean), holds=True)

    def _judge(self, sample: Sample, so_far: Assessments) -> Finding | None:
        self.comparison = self.baseline.compare(self._shaft_hz, sample, REACH)
        if self.comparison:
            ongoing = self._changed_s >= self._lasting_s
            finding = anomaly(self.comparison, so_far, self._shaft_hz, ongoing)
        elif self.baseline.first_learning and (speed := self.baseline.at(self._shaft_hz)):
            return surge(sample, speed)
        else:
            return None
        # The wide limits of another speed can find a change, but can't tell that one is over.
        return finding if finding.abnormal or self._knows_speed else None

    def _lasting(self, finding: Finding, sample: Sample) -> tuple[Finding, ...]:
        seconds = min(sample.seconds, self._lasting_s / 2) * (1 if finding.abnormal else -1)
        self._changed_s = min(max(self._changed_s + seconds, 0), self._lasting_s)
        return () if finding.abnormal and self._changed_s < self._lasting_s else (finding,)

    @property
    def _knows_speed(self) -> bool:
        return bool((speed := self.baseline.at(self._shaft_hz)) and speed.frozen)

    @property
    def _baselines(self) -> list[Baseline]:
        return [self.baseline, self._successor] if self._successor else [self.baseline]

    def _why_not(self, clean: bool) -> str | None:
        if self._knows_speed:
            return None
        if self.baseline.first_learning:
            return "still learning"
        return "learning this speed" if clean else "this speed is learned once nothing is wrong"
