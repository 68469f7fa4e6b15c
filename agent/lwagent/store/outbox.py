"""Events on their way to the broker. Each gets its `seq` here, and stays until acknowledged.

No two events ever share both `store_id` and `seq`. So the id changes as soon as the disk can't
vouch for the count: when its file is new, and before an event leaves that it has not taken.
"""

import json
import secrets
import sqlite3
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from lwagent.store.database import Database, Work
from lwagent.values.payloads import Payload, to_json

# While neither the disk nor the broker takes them: about 10 MB.
UNSAVED_EVENTS = 10_000


@dataclass(frozen=True)
class Letter:
    seq: int
    topic: str
    payload: Payload


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database, self._renewals = database, 0
        counter = database.read("SELECT store_id, seq FROM counter")
        ends = database.read("SELECT min(seq), max(seq) FROM outbox")
        self._blind = counter is None or ends is None
        """The file may hold anything, so it is left alone until the next start."""
        saved_id, counted = counter[0] if counter else (None, 0)
        self._saved_id: str | None = saved_id
        self.store_id: str = self._saved_id or _new_id()
        first, last = ends[0] if ends else (None, None)
        self._last_seq: int = max(counted, last or 0)
        self._delivered_seq: int = first - 1 if first else self._last_seq
        self._unsaved: deque[Letter] = deque(maxlen=UNSAVED_EVENTS)
        self._undeleted: list[int] = []

    @property
    def size(self) -> int:
        return self._last_seq - self._delivered_seq

    def add(self, letters: Iterable[tuple[str, Payload]], also: Work | None = None) -> bool:
        """True if they, all before them and `also` are on the disk, from one transaction.

        Otherwise the letters wait in memory, and go out all the same.
        """
        new = list(letters)
        if self._renewals != self._database.renewals:
            self._renewals, self.store_id = self._database.renewals, _new_id()
        saved = self._save(self._numbered(new), also)
        renewed = self._renewals != self._database.renewals
        if not saved and (renewed or (new and self.store_id == self._saved_id)):
            self._renewals, self.store_id = self._database.renewals, _new_id()
            saved = self._save(self._numbered(new), also)
        if not saved:
            self._unsaved.extend(self._numbered(new))
        self._last_seq += len(new)
        return saved

    def oldest(self, count: int) -> list[Letter]:
        query = "SELECT seq, topic, payload FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?"
        rows = None if self._blind else self._database.read(query, self._delivered_seq, count)
        saved = [Letter(seq, topic, json.loads(payload)) for seq, topic, payload in rows or ()]
        if rows == [] and not self._unsaved:
            # The rest went with a damaged file.
            self._delivered_seq = self._last_seq
        return [*saved, *islice(self._unsaved, count - len(saved))]

    def remove(self, delivered: Sequence[Letter]) -> None:
        """`delivered` is what `oldest` gave."""
        self._delivered_seq = max(self._delivered_seq, delivered[-1].seq)
        for letter in delivered:
            if not self._unsaved or letter.seq < self._unsaved[0].seq:
                self._undeleted.append(letter.seq)
            else:
                self._unsaved.popleft()
        # Not synced: if it is undone, an event merely arrives twice.
        if self._undeleted and not self._blind and self._database.write(self._delete, synced=False):
            self._undeleted.clear()

    def _numbered(self, letters: Sequence[tuple[str, Payload]]) -> list[Letter]:
        return [
            Letter(seq, topic, {**payload, "store_id": self.store_id})
            for seq, (topic, payload) in enumerate(letters, self._last_seq + 1)
        ]

    def _save(self, new: Sequence[Letter], also: Work | None) -> bool:
        def work(connection: sqlite3.Connection) -> None:
            if self._undeleted:
                self._delete(connection)
            connection.executemany(
                "INSERT OR REPLACE INTO outbox VALUES (?, ?, ?)",
                ((one.seq, one.topic, to_json(one.payload)) for one in (*self._unsaved, *new)),
            )
            connection.execute("DELETE FROM counter")
            counter = self.store_id, self._last_seq + len(new)
            connection.execute("INSERT INTO counter VALUES (?, ?)", counter)
            if also:
                also(connection)

        if self._blind or not self._database.write(work):
            return False
        self._saved_id = self.store_id
        self._unsaved.clear()
        self._undeleted.clear()
        return True

    def _delete(self, connection: sqlite3.Connection) -> None:
        query = "DELETE FROM outbox WHERE seq IN (SELECT value FROM json_each(?))"
        connection.execute(query, (json.dumps(self._undeleted),))


def _new_id() -> str:
    return secrets.token_hex(6)
