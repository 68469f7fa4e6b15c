"""Reading a store from any thread or process, whether its agent runs or not.

Trends and waveforms import their libraries when asked for, as `lwagent alarms` needs none of them.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lwagent.store.connections import FAILURES, open_for_reading
from lwagent.store.events import events_from
from lwagent.store.layout import waveform_paths
from lwagent.store.migration import Schema
from lwagent.store.schemas import LEDGER, TRENDS
from lwagent.values.errors import InputError, suggestion
from lwagent.values.verdict import NUMERIC_READINGS, Event, Phase

if TYPE_CHECKING:
    from lwagent.store.courses import Trend
    from lwagent.store.waveforms import SavedWaveform


@dataclass(frozen=True)
class AlarmHistory:
    events: Sequence[Event]
    """Oldest first, and at least one."""

    @property
    def latest(self) -> Event:
        return self.events[-1]

    @property
    def open(self) -> bool:
        return self.latest.phase is not Phase.NORMAL


class StoreReader:
    """It holds nothing open between calls. A store that can't be read is an InputError."""

    def __init__(self, folder: Path | str) -> None:
        self._folder = Path(folder)

    def open_alarms(self) -> list[AlarmHistory]:
        with self._reading(LEDGER) as connection:
            rows = connection.execute("SELECT event FROM open_alarms")
            latest = events_from(text for (text,) in rows)
            known = _histories(connection, [one.alarm_id for one in latest])
        return [known.get(one.alarm_id) or AlarmHistory([one]) for one in latest]

    def alarms(
        self, machine: str | None = None, point: str | None = None, limit: int = 100
    ) -> list[AlarmHistory]:
        """Open and past ones, those with the latest events first."""
        query = """SELECT alarm_id FROM events
                   WHERE machine = coalesce(?, machine) AND point = coalesce(?, point)
                   ORDER BY number DESC"""
        latest: dict[str, None] = {}
        with self._reading(LEDGER) as connection:
            for (alarm_id,) in connection.execute(query, (machine, point)):
                if len(latest) == limit:
                    break
                latest[alarm_id] = None
            return list(_histories(connection, list(latest)).values())

    def alarm(self, alarm_id: str) -> AlarmHistory | None:
        return self.histories([alarm_id]).get(alarm_id)

    def histories(self, alarm_ids: Sequence[str]) -> dict[str, AlarmHistory]:
        """Of those that it knows."""
        with self._reading(LEDGER) as connection:
            return _histories(connection, alarm_ids)

    def trend(
        self,
        machine: str,
        point: str,
        start: float,
        end: float,
        limit: int = 500,
        readings: Collection[str] = NUMERIC_READINGS,
    ) -> "Trend":
        """At most `limit` stretches between two times, in seconds since 1970."""
        from lwagent.store.courses import read_trend

        for name in set(readings) - set(NUMERIC_READINGS):
            raise InputError(f'There is no reading "{name}". {suggestion(name, NUMERIC_READINGS)}')
        with self._reading(TRENDS) as connection:
            return read_trend(connection, f"{machine}/{point}", (start, end), limit, readings)

    def waveforms(
        self, machine: str | None = None, point: str | None = None, name: str | None = None
    ) -> list["SavedWaveform"]:
        """Oldest first. `name` is an alarm's id or a capture's."""
        from lwagent.store.waveforms import described

        wanted = machine, point, name and f"{name}.wav"
        return described(
            [
                path
                for path in waveform_paths(self._folder)
                if all(
                    one in (None, part) for one, part in zip(wanted, path.parts[-3:], strict=True)
                )
            ]
        )

    @contextmanager
    def _reading(self, schema: Schema) -> Iterator[sqlite3.Connection]:
        path = self._folder / schema.file
        try:
            with closing(open_for_reading(path)) as connection:
                connection.execute("BEGIN")
                yield connection
        except FAILURES as error:
            raise InputError(f"{path} cannot be read: {error}.") from None


def _histories(connection: sqlite3.Connection, alarm_ids: Sequence[str]) -> dict[str, AlarmHistory]:
    """In the order given."""
    query = """SELECT event FROM events WHERE alarm_id IN (SELECT value FROM json_each(?))
               ORDER BY number"""
    events: dict[str, list[Event]] = defaultdict(list)
    for event in events_from(
        text for (text,) in connection.execute(query, [json.dumps(alarm_ids)])
    ):
        events[event.alarm_id].append(event)
    return {key: AlarmHistory(events[key]) for key in alarm_ids if key in events}
