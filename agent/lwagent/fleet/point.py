"""What is known of one point: its last state, and its open alarms.

Events tell of every alarm, but only while one listens. States name the open ones at all times, so
they fill in for events that were not heard.
"""

import math
from collections.abc import Container, Iterator
from dataclasses import replace

from lwagent.fleet.hearing import Alarm, EventReport, StateReport
from lwagent.values.verdict import EventKind

# Ten states in a row have not come.
STALE_S = 10.0
# An agent sends a state ahead of the event that explains it.
EVENT_GRACE_S = 2.0
# Long enough for someone who only looks now and then.
CLEARED_SHOWN_S = 15 * 60.0
OPEN, CLOSED = "open", "closed"
"""As `raised` and `cleared`, but learned from a state."""


class Point:
    def __init__(self, now: float) -> None:
        self.state: StateReport | None = None
        self.alarms: dict[str, Alarm] = {}
        self.heard_at = now
        self._cleared: tuple[Alarm, float] | None = None
        self._told_by_events: set[str] = set()
        self._differs_since: float | None = None

    def is_stale(self, now: float) -> bool:
        return now - self.heard_at > STALE_S

    def lately_cleared(self, now: float) -> Alarm | None:
        alarm, moment = self._cleared or (None, now)
        return alarm if now - moment < CLEARED_SHOWN_S else None

    def take_event(self, report: EventReport, now: float) -> None:
        alarm, self._differs_since = report.alarm, None
        if report.event == EventKind.CLEARED:
            # Its own message only says that all is well again.
            self._close(self.alarms.get(alarm.id, alarm), now)
        else:
            self.alarms[alarm.id] = alarm
            self._told_by_events.add(alarm.id)

    def take_state(self, state: StateReport, now: float) -> None:
        if state.retained and state == self.state:
            return
        self.state, self.heard_at = state, now - state.age_s
        if state.alarms and (known := self.alarms.get((urgent := state.alarms[0]).id)):
            if urgent.id not in self._told_by_events:
                severity, fault = urgent.severity or known.severity, urgent.fault or known.fault
                known = replace(urgent, severity=severity, fault=fault)
            self.alarms[urgent.id] = replace(known, state=urgent.state)
        if {alarm.id for alarm in state.alarms} == self.alarms.keys():
            self._differs_since = None
        elif state.retained:
            self._differs_since = -math.inf
        elif self._differs_since is None:
            self._differs_since = now

    def reconcile(self, now: float) -> Iterator[tuple[str, Alarm]]:
        """Believe the state where no event has come to explain it."""
        if self._differs_since is None or now < self._differs_since + EVENT_GRACE_S:
            return
        self._differs_since = None
        named = {alarm.id: alarm for alarm in self.state.alarms} if self.state else {}
        yield from self.close_all(now, but=named)
        for alarm in named.values():
            if alarm.id not in self.alarms:
                self.alarms[alarm.id] = alarm
                yield OPEN, alarm

    def close_all(self, now: float, but: Container[str] = ()) -> Iterator[tuple[str, Alarm]]:
        for alarm in [alarm for alarm in self.alarms.values() if alarm.id not in but]:
            self._close(alarm, now)
            yield CLOSED, alarm

    def _close(self, alarm: Alarm, now: float) -> None:
        self.alarms.pop(alarm.id, None)
        self._told_by_events.discard(alarm.id)
        self._cleared = alarm, now
