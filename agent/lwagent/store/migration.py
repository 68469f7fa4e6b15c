"""Bringing a file's tables up to its schema."""

import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lwagent.values.errors import InputError

# The first must come before the file's first page is written. Small logs keep the cap exact.
SETTINGS = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA wal_autocheckpoint = 250;
    PRAGMA journal_size_limit = 1100000;
"""


@dataclass(frozen=True)
class Schema:
    file: str
    holds: str
    """In words for people."""
    migrations: Sequence[str]
    """The nth leads to version n. Once released, one is never changed: another is added."""
    small: bool = True
    """Whether there is time to check all of it at each start."""


def migrate(connection: sqlite3.Connection, schema: Schema, path: Path) -> None:
    version = version_of(connection)
    if version > len(schema.migrations):
        raise InputError(f"{path} was written by a newer lwagent. Upgrade this one.")
    if connection.execute("PRAGMA application_id").fetchone()[0] != _checksum(connection):
        raise sqlite3.DatabaseError("its tables are not as they were made")
    connection.executescript(SETTINGS)
    for number, script in enumerate(schema.migrations[version:], version + 1):
        with connection:
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}")
            connection.execute(f"PRAGMA application_id = {_checksum(connection)}")


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _checksum(connection: sqlite3.Connection) -> int:
    """Of the tables' definitions, in which SQLite's own check passes any slip that still parses."""
    query = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return zlib.crc32("".join(sorted(sql for (sql,) in connection.execute(query))).encode()) >> 1
