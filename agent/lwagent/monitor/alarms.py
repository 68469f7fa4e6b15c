"""A point's alarms, one for each subject: their ids, their shelving, and their events."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lwagent.monitor.alarm import Alarm, Change, Trigger
from lwagent.monitor.layer import MACHINE
from lwagent.monitor.spec import PointSpec
from lwagent.values.signal import Instant
from lwagent.values.verdict import Event, EventKind, Finding, Phase

SHELVED = (Phase.SHELVED, Phase.SHELVED_NORMAL)
REMARKS = {
    (EventKind.CLEARED, Trigger.NORMAL): "It is back to normal. Nothing to do.",
    (EventKind.CLEARED, Trigger.EXPIRE): "It went back to normal while shelved. Nothing to do.",
    (EventKind.CLEARED, Trigger.ACKNOWLEDGE): "It is back to normal, and acknowledged.",
    (EventKind.CHANGED, Trigger.NORMAL_UNSEEN): "It is back to normal. Acknowledge it. It was:",
    (EventKind.CHANGED, Trigger.WORSE): "It has got worse.",
    (EventKind.CHANGED, Trigger.EXPIRE): "Its shelving has run out.",
    (EventKind.ACKNOWLEDGED, Trigger.ACKNOWLEDGE): "Acknowledged.",
    (EventKind.SHELVED, Trigger.SHELVE): "Shelved.",
}


@dataclass
class Entry:
    alarm: Alarm
    id: str = ""
    raised_at: float | None = None
    shelved_until: Instant | None = None
    true_end: float = math.inf
    """Of a shelving that was taken up under a clock that is yet to be set."""


class Alarms:
    def __init__(self, point: PointSpec, last_events: Iterable[Event], now: Instant) -> None:
        """`last_events` has the latest of each alarm that was open."""
        self._point = point
        self.entries: dict[str, Entry] = {}
        for event in last_events:
            entry = self._entry(event.finding.subject)
            entry.id, entry.raised_at = event.alarm_id, event.raised_at or event.time
            age_s = now.wall - entry.raised_at
            entry.alarm.resume(event.phase, event.finding, age_s if age_s >= 0 else math.inf)
            if until := event.shelved_until:
                # A board without a clock of its own wakes in the past, which must not prolong it.
                entry.shelved_until = now.shifted(until - max(now.wall, event.time))
                entry.true_end = until if now.wall < event.time else math.inf

    @property
    def open(self) -> dict[str, Entry]:
        return {
            key: one for key, one in self.entries.items() if one.alarm.phase is not Phase.NORMAL
        }

    def standing(self, subject: str) -> Finding | None:
        return self.entries[subject].alarm.standing if subject in self.entries else None

    def update(self, now: Instant, finding: Finding) -> Iterator[Event]:
        entry = self._entry(finding.subject)
        return self._events(now, entry, entry.alarm.update(finding))

    def expire(self, now: Instant) -> Iterator[Event]:
        for entry in self.entries.values():
            until = entry.shelved_until
            if until and (now.steady >= until.steady or now.wall >= entry.true_end):
                yield from self._events(now, entry, entry.alarm.fire(Trigger.EXPIRE))

    def acknowledge(self, now: Instant, entry: Entry) -> Iterator[Event]:
        return self._events(now, entry, entry.alarm.fire(Trigger.ACKNOWLEDGE))

    def shelve(self, now: Instant, entry: Entry, seconds: float) -> Iterator[Event]:
        entry.shelved_until, entry.true_end = now.shifted(seconds), math.inf
        return self._events(now, entry, entry.alarm.fire(Trigger.SHELVE))

    def _entry(self, subject: str) -> Entry:
        if subject not in self.entries:
            self.entries[subject] = Entry(Alarm(self._point.alarms, lingers=subject == MACHINE))
        return self.entries[subject]

    def _events(self, now: Instant, entry: Entry, change: Change | None) -> Iterator[Event]:
        alarm = entry.alarm
        if alarm.phase not in SHELVED:
            entry.shelved_until = None
        if not change or not alarm.finding:
            return
        if change.kind is EventKind.RAISED:
            origin = repr((self._point.key, alarm.finding.subject, now)).encode()
            entry.id = hashlib.blake2b(origin, digest_size=8).hexdigest()
            entry.raised_at = now.wall
        until = entry.shelved_until
        yield Event(
            *self._point.key,
            now.wall,
            entry.id,
            change.kind,
            alarm.finding,
            alarm.phase,
            REMARKS.get((change.kind, change.trigger), ""),
            now.wall + until.steady - now.steady if until else None,
            entry.raised_at,
        )
