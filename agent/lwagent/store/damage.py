"""Telling a damaged SQLite file from a failing disk, and saving what is left of it."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from lwagent.store.connections import FAILURES, open_untouched

DAMAGED = "damaged"
GARBLED = "unknown function", "unsupported file format"


def check(connection: sqlite3.Connection) -> None:
    if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])


def is_damage(error: Exception) -> bool:
    # SQLite's two codes for it are the only ones with no subclass of their own.
    plain = type(error) in (sqlite3.DatabaseError, UnicodeDecodeError)
    return plain or str(error).startswith(GARBLED)


def set_aside(path: Path) -> Path:
    """Gives its new path."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    folder = path.parent / DAMAGED / f"{stamp}-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    # The log first: a new file must not find it.
    for name in (f"{path.name}-wal", f"{path.name}-shm", path.name):
        with suppress(FileNotFoundError):
            path.with_name(name).rename(folder / name)
    return folder / path.name


def salvage(damaged: Path, new: sqlite3.Connection) -> None:
    tables = new.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    for (table,) in tables:
        names = [column[1] for column in new.execute(f"PRAGMA table_info({table})")]
        rows = _readable_rows(damaged, f"SELECT {', '.join(names)} FROM {table}")
        with suppress(*FAILURES), new:
            marks = ", ".join("?" * len(names))
            new.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)


def _readable_rows(path: Path, query: str) -> Iterator[Any]:
    with suppress(*FAILURES), closing(open_untouched(path)) as connection:
        yield from connection.execute(query)
