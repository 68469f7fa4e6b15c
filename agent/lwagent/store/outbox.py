"""Events on their way to the broker. Each gets its `seq` here, and stays until acknowledged."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lwagent.values.errors import InputError
from lwagent.values.payloads import Payload

log = logging.getLogger(__name__)

STORE = "store.sqlite"
SCHEMA_VERSION = 1
# AUTOINCREMENT goes on counting after the rows are deleted, which keeps `seq` gapless.
SCHEMA = f"""
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS outbox (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL
    );
    PRAGMA user_version = {SCHEMA_VERSION};
"""


@dataclass(frozen=True)
class Letter:
    seq: int
    topic: str
    payload: Payload


class Outbox:
    def __init__(self, folder: Path) -> None:
        path = folder / STORE
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=1)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                raise InputError(f"{path} was written by a newer lwagent. Upgrade this one.")
            self._db.executescript(SCHEMA)
            self._saved: int = self._db.execute("SELECT count(*) FROM outbox").fetchone()[0]
            counted = self._db.execute("SELECT max(seq) FROM sqlite_sequence").fetchone()[0]
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{path} cannot be used: {error}. "
                "Set state_dir to a writable folder that no other running agent uses."
            ) from None
        self._last_seq: int = counted or 0
        self._delivered_seq = 0
        self._unsaved: list[Letter] = []
        self._failing = False

    @property
    def size(self) -> int:
        return self._saved + len(self._unsaved)

    def add(self, letters: Iterable[tuple[str, Payload]]) -> None:
        """They are on the disk when this returns or, if the disk refuses them, kept in memory."""
        for topic, payload in letters:
            self._last_seq += 1
            self._unsaved.append(Letter(self._last_seq, topic, payload))
        rows = [(one.seq, one.topic, json.dumps(one.payload)) for one in self._unsaved]
        if self._write("INSERT INTO outbox VALUES (?, ?, ?)", rows):
            self._saved += len(rows)
            self._unsaved.clear()

    def oldest(self, count: int) -> list[Letter]:
        query = "SELECT * FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?"
        rows = self._db.execute(query, (self._delivered_seq, count))
        saved = [Letter(seq, topic, json.loads(payload)) for seq, topic, payload in rows]
        return [*saved, *self._unsaved[: count - len(saved)]]

    def remove(self, delivered: Sequence[Letter]) -> None:
        """`delivered` is what `oldest` gave."""
        self._delivered_seq, size = delivered[-1].seq, self.size - len(delivered)
        self._unsaved = [letter for letter in self._unsaved if letter.seq > self._delivered_seq]
        self._saved = size - len(self._unsaved)
        self._write("DELETE FROM outbox WHERE seq <= ?", [(self._delivered_seq,)])

    def close(self) -> None:
        self._db.close()

    def _write(self, statement: str, rows: Sequence[tuple[object, ...]]) -> bool:
        try:
            with self._db:
                self._db.executemany(statement, rows)
        except sqlite3.Error as error:
            if not self._failing:
                log.error("The store cannot be written: %s. Events are kept in memory only.", error)
            self._failing = True
        else:
            self._failing = False
        return not self._failing
