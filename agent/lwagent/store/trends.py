"""Each point's readings over time, at three resolutions. The finer, the sooner it is dropped."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from lwagent.store.cells import CELL, WHOLE, Cells, cells_of, merged
from lwagent.store.database import Database
from lwagent.store.schemas import TRENDS
from lwagent.store.troubles import Troubles
from lwagent.values.verdict import State

MINUTE, DAY = 60, 86_400
# Of time spent watching, which a clock can't skip.
KEPT_S_BY_STEP = {MINUTE: 7 * DAY, 15 * MINUTE: 90 * DAY, 240 * MINUTE: 3650 * DAY}
# While the disk takes nothing: a day of 16 points, in about 12 MB.
UNSAVED_MINUTES = 16 * 1440
SHRINK_SHARE = 0.1
# Two queries, since SQLite finds either end at once only when it is asked for nothing else.
TURNS = """SELECT (SELECT min(turn) FROM trends WHERE step = ?1),
                  (SELECT max(turn) FROM trends WHERE step = ?1)"""


class Trends:
    def __init__(self, folder: Path, troubles: Troubles) -> None:
        self._database = Database(folder, TRENDS, troubles)
        self._database.read("SELECT 1 FROM trends LIMIT 1")
        self._unsaved: dict[tuple[int, str], Cells] = {}

    @property
    def failing(self) -> bool:
        return self._database.failing

    def take(self, states: Iterable[State]) -> None:
        minutes: dict[tuple[int, str], list[State]] = defaultdict(list)
        for state in states:
            start = int(state.time // MINUTE) * MINUTE
            minutes[start, f"{state.machine}/{state.point}"].append(state)
        for key, of_minute in minutes.items():
            cells = cells_of(of_minute)
            self._unsaved[key] = merged(self._unsaved.get(key, cells[:0]), cells)
        while len(self._unsaved) > UNSAVED_MINUTES:
            del self._unsaved[next(iter(self._unsaved))]

    def save(self) -> None:
        if self._unsaved and self._database.write(self._write, synced=False):
            self._unsaved.clear()

    def shrink(self) -> bool:
        """Drop the oldest of the resolution that has the most. False if nothing could go."""
        spans = []
        for step in KEPT_S_BY_STEP:
            for first, last in self._database.read(TURNS, step) or ():
                if isinstance(first, int) and isinstance(last, int) and first < last:
                    spans.append((last - first, step, first))
        if not spans:
            return False
        turns, step, first = max(spans)
        drop = partial(_drop, step, first + int(SHRINK_SHARE * turns))
        if shrunk := self._database.write(drop, synced=False):
            self._database.read("PRAGMA wal_checkpoint(TRUNCATE)")
        return shrunk

    def close(self) -> None:
        self.save()
        self._database.close()

    def _write(self, connection: sqlite3.Connection) -> None:
        for step, kept_s in KEPT_S_BY_STEP.items():
            stretches: dict[tuple[int, str], list[Cells]] = defaultdict(list)
            for (minute, point), cells in self._unsaved.items():
                stretches[minute // step * step, point].append(cells)
            newest = _whole(connection.execute(TURNS, (step,)).fetchone()[1] or 0)
            for (start, point), parts in stretches.items():
                query = """SELECT turn FROM trends INDEXED BY trends_by_time
                           WHERE step = ? AND start = ? LIMIT 1"""
                (turn,) = connection.execute(query, (step, start)).fetchone() or (newest + 1,)
                newest, place = max(newest, _whole(turn)), (step, turn, point)
                query = f"""SELECT cells FROM trends
                            WHERE step = ? AND turn = ? AND point = ? AND {WHOLE}"""
                parts += [np.frombuffer(old, CELL) for (old,) in connection.execute(query, place)]
                row = *place, start, merged(*parts).tobytes()
                connection.execute("INSERT OR REPLACE INTO trends VALUES (?, ?, ?, ?, ?)", row)
            _drop(step, newest - kept_s // step, connection)


def _whole(turn: object) -> int:
    if not isinstance(turn, int):
        raise sqlite3.DatabaseError("a row is garbled")
    return turn


def _drop(step: int, last_turn: int, connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM trends WHERE step = ? AND turn <= ?", (step, last_turn))
