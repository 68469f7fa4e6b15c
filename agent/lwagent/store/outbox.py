"""Events on their way to the broker. Each gets its `seq` here, and stays until acknowledged."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from lwagent.values.errors import InputError
from lwagent.values.payloads import Payload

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
            self._db = sqlite3.connect(path, timeout=1, isolation_level=None)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                raise InputError(f"{path} was written by a newer lwagent. Upgrade this one.")
            self._db.executescript(SCHEMA)
            self.size: int = self._db.execute("SELECT count(*) FROM outbox").fetchone()[0]
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{path} cannot be used: {error}. "
                "Set state_dir to a writable folder that no other running agent uses."
            ) from None

    def add(self, topic: str, payload: Payload) -> None:
        """It is on the disk when this returns."""
        self._db.execute(
            "INSERT INTO outbox (topic, payload) VALUES (?, ?)", (topic, json.dumps(payload))
        )
        self.size += 1

    def oldest(self, count: int) -> list[Letter]:
        rows = self._db.execute(
            "SELECT seq, topic, payload FROM outbox ORDER BY seq LIMIT ?", (count,)
        )
        return [Letter(seq, topic, json.loads(payload)) for seq, topic, payload in rows]

    def remove_through(self, seq: int) -> None:
        self.size -= self._db.execute("DELETE FROM outbox WHERE seq <= ?", (seq,)).rowcount

    def close(self) -> None:
        self._db.close()
