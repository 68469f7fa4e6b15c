"""One measuring point: it cuts its signal into periods, and gives a verdict on each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from lwagent.monitor.alarms import Alarms
from lwagent.monitor.cadence import Cadence
from lwagent.monitor.classifier import ClassifierVotes
from lwagent.monitor.inspection import Inspection
from lwagent.monitor.layer import Assessments
from lwagent.monitor.neighbours import Neighbours
from lwagent.monitor.period import Period
from lwagent.monitor.policy import Policy
from lwagent.monitor.quality import SENSOR, outage_finding
from lwagent.monitor.recorder import Recorder
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.stretches import Start
from lwagent.values.jobs import Answer, Job
from lwagent.values.keepsakes import Lesson, Waveform
from lwagent.values.signal import Block, Instant, Outage
from lwagent.values.verdict import Event, EventKind, Finding, Health, State

Report: TypeAlias = State | Event | Lesson | Waveform

# Time enough for a sound card to open, or for a busy board to catch up.
SILENCE_S = 4.0
# Ticks this far apart mean that the agent stood still, which is no fault of the sensor.
OWN_PAUSE_S = 2.0
WAITING = Finding(SENSOR, SENSOR, Health.STARTING, message="Waiting for the first samples.")


@dataclass(frozen=True)
class Memory:
    """What a point left behind when it last ran."""

    last_events: Sequence[Event] = ()
    lesson: str | None = None


@dataclass(frozen=True)
class Surroundings:
    report: Callable[[Report], None]
    start: Start
    neighbours: Neighbours
    now: Instant
    delay_s: float


class Point:
    def __init__(self, spec: PointSpec, memory: Memory, around: Surroundings) -> None:
        self.spec, self._report = spec, around.report
        self.alarms = Alarms(spec, memory.last_events, around.now)
        self.inspection = Inspection(
            spec, around.start, memory.lesson, around.report, self.alarms.standing
        )
        self.recorder = Recorder(spec, around.report)
        self.assessments: Assessments = {}
        """Behind the latest verdict."""
        self._policy = Policy(spec, self.alarms, around.neighbours)
        self._cadence = Cadence(spec.rate_hz, spec.block_frames, around.delay_s)
        self._pieces: list[Block] = []
        self._unanswered = 0
        self._concluded_at: float | None = None
        self._outage: Outage | None = None
        self._heard_at: float | None = None
        self.has_samples = False
        self._ticked_at = self._next_absence_report = 0.0

    def feed(self, delivery: Block | Outage) -> None:
        if isinstance(delivery, Outage):
            self._outage = delivery
            return
        samples = delivery.samples[list(self.spec.rows)]
        continues = delivery.continues and self.has_samples
        self._cadence.add(replace(delivery, samples=samples, continues=continues))
        self._outage, self._heard_at, self.has_samples = None, delivery.end.steady, True

    def jobs(self) -> list[Job]:
        """Read on, but close no period before its own jobs are answered."""
        jobs: list[Job] = []
        while True:
            if self._cadence.complete:
                if self._unanswered:
                    return jobs
                self._close_period()
            if (piece := self._cadence.next_piece()) is None:
                return jobs
            self._pieces.append(piece)
            if isinstance(classifier := self.inspection.classifier, ClassifierVotes):
                jobs += (asked := classifier.windows(piece))
                self._unanswered += len(asked)

    def take(self, answer: Answer) -> None:
        assert isinstance(self.inspection.classifier, ClassifierVotes), "only that layer asks"
        self.inspection.classifier.take(answer)
        self._unanswered -= 1

    def tick(self, now: Instant) -> None:
        """Keep up one state a second while no samples come."""
        if self._heard_at is None or now.steady - self._ticked_at > OWN_PAUSE_S:
            self._heard_at = now.steady
        self._ticked_at = now.steady
        outage = self._outage
        if not outage and now.steady - self._heard_at > SILENCE_S:
            outage = Outage(self.spec.sensor, "its samples have stopped")
        if (outage or not self.has_samples) and now.steady >= self._next_absence_report:
            self._next_absence_report = max(self._next_absence_report, now.steady - 0.5) + 1
            if outage:
                self._pieces, self.has_samples = [], False
                self._cadence.begin()
                self.recorder.cut_short()
            self.inspection.miss(outage_finding(outage) if outage else WAITING)
            self._conclude(now)

    def announce(self, reports: Iterable[State | Event]) -> None:
        for report in reports:
            self._report(report)
            if isinstance(report, State):
                self.recorder.rpm = float(report.readings.get("rpm", 0)) or None
            elif report.kind is EventKind.RAISED and self.spec.block_frames:
                self.recorder.around_now(report.alarm_id)

    def _close_period(self) -> None:
        pieces, self._pieces = self._pieces, []
        period = Period(pieces, self.spec.rate_hz, self._since(pieces[-1].end))
        self._cadence.begin()
        self.recorder.hear(period)
        self.inspection.hear(period)
        if period.final or not self.spec.whole:
            self._conclude(period.end)
        self._concluded_at = period.end.steady

    def _conclude(self, now: Instant) -> None:
        signal, self.assessments = self.inspection.conclude(self._since(now))
        self.announce(self._policy.judge(now, signal, self.assessments))
        self._concluded_at = now.steady

    def _since(self, now: Instant) -> float:
        return 0 if self._concluded_at is None else max(0, now.steady - self._concluded_at)
