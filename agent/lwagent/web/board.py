"""Where the processing loop posts what it knows. What is posted is replaced, never changed."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lwagent.diagnosis.comparison import Comparison
from lwagent.monitor.layer import Assessments
from lwagent.monitor.point import WAITING, Point
from lwagent.monitor.spec import PointSpec
from lwagent.store.ledger import Key
from lwagent.values.payloads import Payload
from lwagent.values.signal import Block
from lwagent.values.verdict import State

# A point gives a state each second, with or without its sensor.
STALE_S = 10.0
# Ten minutes: the store's trends lag by up to five.
RECENT_STATES = 600


@dataclass(frozen=True)
class Sight:
    """A point at its latest verdict."""

    spec: PointSpec
    state: State
    recent: deque[State]
    """The one thing that grows. Copy it before going through it."""
    signal: Sequence[Block] = ()
    assessments: Assessments = field(default_factory=dict)
    comparison: Comparison | None = None
    posted_at: float = field(default_factory=time.monotonic)

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.posted_at

    @property
    def stale(self) -> bool:
        return self.age_s > STALE_S


class Board:
    def __init__(self) -> None:
        self.agent = ""
        self.provider: str | None = None
        self.telemetry: Payload = {}
        self.sights: dict[Key, Sight] = {}
        self.arranged = 0.0
        """When the points last changed. Look at it before them, which are replaced first."""
        self._points: Mapping[Key, Point] = {}

    @property
    def stalled(self) -> bool:
        return all(sight.stale for sight in self.sights.values())

    def watch(self, points: Mapping[Key, Point]) -> None:
        self.sights = {
            key: self.sights[key] if point is self._points.get(key) else self._fresh(point.spec)
            for key, point in points.items()
        }
        if points != self._points:
            self._points, self.arranged = dict(points), time.time()

    def post(self, state: State) -> None:
        if point := self._points.get(key := (state.machine, state.point)):
            recent, baseline = self.sights[key].recent, point.inspection.baseline
            recent.append(state)
            comparison = baseline.comparison if baseline else None
            self.sights[key] = Sight(
                point.spec, state, recent, point.recorder.recent, point.assessments, comparison
            )

    def _fresh(self, spec: PointSpec) -> Sight:
        """A point that a reload has changed keeps the states that the store has yet to write."""
        state = State(*spec.key, time.time(), WAITING.health, None, WAITING.message, {}, {})
        before = self.sights.get(spec.key)
        return Sight(spec, state, before.recent if before else deque(maxlen=RECENT_STATES))
