"""Ways to open an SQLite file, on a disk that may be full, read-only or garbled."""

import sqlite3
from pathlib import Path

from lwagent.store.migration import version_of

# A lock is held only for the moment of opening or closing, or by a person with an SQLite shell.
BUSY_S = 1.0
# The last comes when SQLite's own message quotes garbled bytes.
FAILURES = OSError, sqlite3.Error, UnicodeDecodeError


def open_for_writing(path: Path) -> sqlite3.Connection:
    return _connect(path, "mode=rwc")


def open_for_reading(path: Path) -> sqlite3.Connection:
    """Beside a running agent, which it never holds up."""
    connection = _connect(path, "mode=ro")
    try:
        version_of(connection)
    except sqlite3.OperationalError:
        connection.close()
        return open_untouched(path)
    except FAILURES:
        connection.close()
        raise
    return connection


def open_untouched(path: Path) -> sqlite3.Connection:
    """With no locks and no shared memory, both of which take a disk that can be written."""
    logged = path.with_name(f"{path.name}-wal").exists()
    connection = _connect(path, "mode=ro&vfs=unix-none" if logged else "mode=ro&immutable=1")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _connect(path: Path, how: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{how}"
    connection = sqlite3.connect(uri, timeout=BUSY_S, uri=True, check_same_thread=False)
    # One garbled letter must not cost all the rows behind it.
    connection.text_factory = lambda text: text.decode(errors="replace")
    return connection
