"""Reading a store from any thread or process, whether its agent runs or not."""

import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lwagent.store.cells import CELL, HEALTH, HEALTHS, KEYS, cells_in, merged_by
from lwagent.store.connections import FAILURES, open_for_reading
from lwagent.store.events import events_from
from lwagent.store.migration import Schema
from lwagent.store.schemas import LEDGER, TRENDS
from lwagent.store.trends import KEPT_S_BY_STEP
from lwagent.store.waveforms import SavedWaveform, described, waveform_paths
from lwagent.values.errors import InputError
from lwagent.values.verdict import Event, Health, Phase

OF_POINT = "coalesce(machine = :machine, 1) AND coalesce(point = :point, 1)"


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


@dataclass(frozen=True)
class Trend:
    step_s: int
    times: NDArray[np.int64]
    """The start of each stretch in which the point was watched."""
    health: Sequence[Health]
    """The worst in each."""
    readings: Mapping[str, NDArray[np.float32]]
    """Rows of the lowest, the mean and the highest value; NaN where there was none."""


class StoreReader:
    """It holds nothing open between calls. A store that can't be read is an InputError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def open_alarms(self) -> list[AlarmHistory]:
        with self._reading(LEDGER) as connection:
            rows = connection.execute("SELECT event FROM open_alarms")
            latest = events_from(text for (text,) in rows)
            return [_history(connection, one.alarm_id) or AlarmHistory([one]) for one in latest]

    def alarms(
        self, machine: str | None = None, point: str | None = None, limit: int = 100
    ) -> list[AlarmHistory]:
        """Open and past ones, those with the latest events first."""
        query = f"""SELECT alarm_id FROM events WHERE {OF_POINT}
                    GROUP BY alarm_id ORDER BY max(number) DESC LIMIT :limit"""
        with self._reading(LEDGER) as connection:
            rows = connection.execute(query, {"machine": machine, "point": point, "limit": limit})
            return [found for (key,) in rows.fetchall() if (found := _history(connection, key))]

    def alarm(self, alarm_id: str) -> AlarmHistory | None:
        with self._reading(LEDGER) as connection:
            return _history(connection, alarm_id)

    def trend(self, machine: str, point: str, start: float, end: float, limit: int = 500) -> Trend:
        """At most `limit` stretches between two times, in seconds since 1970."""
        query = """SELECT start, cells FROM trends INDEXED BY trends_by_time
                   WHERE step = ? AND start >= ? AND start < ? AND point = ?"""
        with self._reading(TRENDS) as connection:
            step = _fitting_step(connection, start, end, (end - start) / limit)
            origin = int(start // step) * step
            rows = connection.execute(query, (step, origin, end, f"{machine}/{point}")).fetchall()
        step_s = step * max(1, math.ceil((end - origin) / limit / step))
        parts = [cells_in(stored) for _, stored in rows]
        cells = np.frombuffer(b"".join(part.data for part in parts), CELL)
        starts = np.repeat(np.array([row[0] for row in rows], np.int64), list(map(len, parts)))
        stretches, columns = np.unique((starts - origin) // step_s, return_inverse=True)

        def course(key: int) -> NDArray[np.float32]:
            own, values = cells["key"] == key, np.full((3, len(stretches)), np.nan, np.float32)
            joint = merged_by(columns[own], cells[own])
            values[:, np.unique(columns[own])] = joint["low"], joint["mean"], joint["high"]
            return values

        worst = np.nan_to_num(course(HEALTH)[2]).clip(0, len(HEALTHS) - 1).astype(int)
        readings = {name: course(key) for name, key in KEYS.items() if key in cells["key"]}
        return Trend(step_s, origin + stretches * step_s, [HEALTHS[at] for at in worst], readings)

    def waveforms(
        self, machine: str | None = None, point: str | None = None, name: str | None = None
    ) -> list[SavedWaveform]:
        """Oldest first. `name` is an alarm's id or a capture's."""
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


def _history(connection: sqlite3.Connection, alarm_id: str) -> AlarmHistory | None:
    query = "SELECT event FROM events WHERE alarm_id = ? ORDER BY number"
    events = events_from(text for (text,) in connection.execute(query, (alarm_id,)))
    return AlarmHistory(events) if events else None


def _fitting_step(connection: sqlite3.Connection, start: float, end: float, wanted_s: float) -> int:
    """The coarsest that is fine enough or, where that has been thinned away, a coarser one."""
    query = "SELECT min(start) FROM trends WHERE step = ? AND start >= ? AND start < ?"

    def first(step: int, since: float) -> float:
        found = connection.execute(query, (step, since, end)).fetchone()[0]
        return math.inf if found is None else float(found)

    for step, coarser in pairwise(KEPT_S_BY_STEP):
        begins = first(step, start // step * step)
        reaches = begins < math.inf and all(
            begins < first(other, start) + other for other in KEPT_S_BY_STEP if other > step
        )
        if coarser > wanted_s and reaches:
            return step
    return max(KEPT_S_BY_STEP)
