"""Alarms, their events and the points that they belong to, saved together with the outbox."""

import sqlite3
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeAlias

from lwagent.store.database import Database
from lwagent.store.events import event_text, events_from
from lwagent.store.outbox import UNSAVED_EVENTS, Outbox
from lwagent.values.payloads import event_payload
from lwagent.values.verdict import Event, Phase

Key: TypeAlias = tuple[str, str]
"""A machine and one of its points."""


class Ledger:
    """What is open is held in memory, and after any trouble written whole, which mends the file."""

    def __init__(self, database: Database, kept_events: int) -> None:
        self._database, self.kept_events = database, kept_events
        self.outbox = Outbox(database)
        texts = (text for (text,) in database.read("SELECT event FROM open_alarms") or ())
        self.open: Mapping[str, Event] = {event.alarm_id: event for event in events_from(texts)}
        """The latest event of each open alarm. Replaced, never changed, so any thread may look."""
        rows = database.read("SELECT machine, point, fingerprint FROM points") or ()
        self.points: dict[Key, str | None] = {(machine, name): mark for machine, name, mark in rows}
        """Each one's fingerprint, or None once it is removed. Saved with the next `record`."""
        self._unsaved: deque[Event] = deque(maxlen=UNSAVED_EVENTS)
        self._saved_in: int | None = None
        self._saved_points: dict[Key, str | None] = {}

    def record(self, events: Sequence[Event]) -> None:
        """They are synced to the disk when this returns, if the disk takes them."""
        latest = dict(self.open)
        for event in events:
            latest[event.alarm_id] = event
            if event.phase is Phase.NORMAL:
                del latest[event.alarm_id]
        self.open = latest
        self._unsaved.extend(events)
        letters = [(f"{one.machine}/{one.point}/fault", event_payload(one)) for one in events]
        saved_in, self._saved_in = self._saved_in, None
        if self.outbox.add(letters, also=partial(self._write, saved_in)):
            self._unsaved.clear()
            self._saved_in, self._saved_points = self._database.renewals, dict(self.points)

    def catch_up(self) -> None:
        if self._saved_in != self._database.renewals or self._database.failing:
            self.record([])

    def close(self) -> None:
        self.catch_up()
        self._database.close()

    def _write(self, saved_in: int | None, connection: sqlite3.Connection) -> None:
        texts = [(one, event_text(one)) for one in self._unsaved]
        connection.executemany(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?)",
            [(one.alarm_id, one.machine, one.point, text) for one, text in texts],
        )
        connection.execute(
            "DELETE FROM events WHERE number <= (SELECT max(number) FROM events) - ?",
            (self.kept_events,),
        )
        whole = saved_in != self._database.renewals
        if whole:
            connection.execute("DELETE FROM open_alarms")
            texts = [(one, event_text(one)) for one in self.open.values()]
        for key, text in {one.alarm_id: text for one, text in texts}.items():
            connection.execute("DELETE FROM open_alarms WHERE alarm_id = ?", (key,))
            if key in self.open:
                connection.execute("INSERT INTO open_alarms VALUES (?, ?)", (key, text))
        if not whole and self.points == self._saved_points:
            return
        connection.execute("DELETE FROM points")
        connection.executemany(
            "INSERT INTO points VALUES (?, ?, ?)",
            ((*key, fingerprint) for key, fingerprint in self.points.items()),
        )
