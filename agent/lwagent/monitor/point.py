"""One measuring point: it leads its signal through the layers, period by period."""

from collections import deque
from dataclasses import replace

from lwagent.monitor.bearing import bearing_layer
from lwagent.monitor.classifier import ClassifierVotes, classifier_layer
from lwagent.monitor.indicators import Indicators
from lwagent.monitor.layer import Assessment
from lwagent.monitor.periods import Periods
from lwagent.monitor.policy import Policy
from lwagent.monitor.quality import SENSOR, SignalQuality, outage_finding
from lwagent.monitor.severity import Severity
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.thresholds import Thresholds
from lwagent.values.jobs import Answer, Chore, Job
from lwagent.values.signal import Block, Instant, Outage
from lwagent.values.verdict import Event, Finding, Health, State

# Time enough for a sound card to open, or for a busy board to catch up.
SILENCE_S = 4.0
# Ticks this far apart mean that the agent stood still, which is no fault of the sensor.
OWN_PAUSE_S = 2.0
WAITING = Finding(SENSOR, SENSOR, Health.STARTING, message="Waiting for the first samples.")


class Point:
    def __init__(self, spec: PointSpec, reports: list[State | Event], chores: list[Chore]) -> None:
        self._spec, self._reports, self._chores = spec, reports, chores
        self._classifier = classifier_layer(spec)
        self._layers = (
            Indicators(),
            Severity(spec),
            bearing_layer(spec),
            self._classifier,
            Thresholds(spec.thresholds),
        )
        self._policy = Policy(spec)
        self._periods = Periods(spec.rate_hz, spec.block_frames)
        self._quality = SignalQuality(len(spec.rows), spec.rate_hz)
        self._unread: deque[Block] = deque()
        self._unanswered = 0
        self._unbroken = False
        self._last_sample: Instant | None = None
        self._outage: Outage | None = None
        self._heard_at: float | None = None
        self._ticked_at = self._next_absence_report = 0.0

    def feed(self, delivery: Block | Outage) -> None:
        if isinstance(delivery, Outage):
            self._outage = delivery
        else:
            self._outage, self._heard_at = None, delivery.end.steady
            self._unread.append(replace(delivery, samples=delivery.samples[list(self._spec.rows)]))

    def jobs(self) -> list[Job]:
        """Read on, but close no period before its own jobs are answered."""
        jobs: list[Job] = []
        while True:
            if self._periods.complete:
                if self._unanswered:
                    return jobs
                self.conclude()
            if not self._unread:
                return jobs
            asked = self._read(self._next_piece())
            self._unanswered += len(asked)
            jobs += asked

    def take(self, answer: Answer) -> None:
        assert isinstance(self._classifier, ClassifierVotes), "only that layer asks"
        self._classifier.take(answer)
        self._unanswered -= 1

    def tick(self, now: Instant) -> None:
        """Keep up one state a second while no samples come."""
        if self._heard_at is None or now.steady - self._ticked_at > OWN_PAUSE_S:
            self._heard_at = now.steady
        self._ticked_at = now.steady
        outage = self._outage
        if not outage and now.steady - self._heard_at > SILENCE_S:
            outage = Outage(self._spec.sensor, "its samples have stopped")
        if (outage or not self._last_sample) and now.steady >= self._next_absence_report:
            self._next_absence_report = max(self._next_absence_report, now.steady - 0.5) + 1
            self._quality.conclude()
            self._conclude_without_signal(now, outage_finding(outage) if outage else WAITING)

    def flush(self) -> None:
        self._chores += [chore for layer in self._layers for chore in layer.flush()]

    def conclude(self) -> None:
        """Close the period with its verdict."""
        assert self._last_sample, "a period has samples"
        signal = self._quality.conclude()
        if signal.abnormal:
            self._conclude_without_signal(self._last_sample, signal)
            return
        readings: dict[str, float | str] = {"rpm": self._spec.rpm} if self._spec.rpm else {}
        assessments = {}
        for layer in self._layers:
            assessments[layer.name] = layer.conclude(readings)
            readings.update(assessments[layer.name].readings)
        self._reports += self._policy.judge(self._last_sample.wall, signal, readings, assessments)
        self._periods.begin()

    def _conclude_without_signal(self, time: Instant, signal: Finding) -> None:
        for layer in self._layers:
            layer.discard()
        self._reports += self._policy.judge(
            time.wall, signal, {}, {"all": Assessment(inactive="no usable signal")}
        )
        self._periods.begin()

    def _next_piece(self) -> Block:
        """As much of the oldest block as belongs to this period."""
        block = self._unread.popleft()
        if not block.continues:
            self._periods.realign()
        frames = self._periods.frames_left
        if block.frames <= frames:
            return block
        self._unread.appendleft(replace(block, samples=block.samples[:, frames:], continues=True))
        end = block.end.shifted((frames - block.frames) / self._spec.rate_hz)
        return replace(block, samples=block.samples[:, :frames], end=end)

    def _read(self, piece: Block) -> list[Job]:
        self._periods.advance(piece.frames)
        self._last_sample = piece.end
        if not self._unbroken:
            piece = replace(piece, continues=False)
        self._unbroken = self._quality.admit(piece.samples)
        if not self._unbroken:
            return []
        asked = [work for layer in self._layers for work in layer.feed(piece)]
        self._chores += [work for work in asked if isinstance(work, Chore)]
        return [work for work in asked if isinstance(work, Job)]
