"""One SQLite file on a disk that may fail. No failure leaves here as an exception."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from lwagent.store.connections import FAILURES, open_for_writing, open_untouched
from lwagent.store.damage import check, is_damage, salvage, set_aside
from lwagent.store.migration import Schema, migrate, version_of
from lwagent.store.troubles import Troubles
from lwagent.values.errors import InputError

Work: TypeAlias = Callable[[sqlite3.Connection], object]


class Database:
    """For one thread at a time."""

    def __init__(self, folder: Path, schema: Schema, troubles: Troubles) -> None:
        self._path, self._schema, self._troubles = folder / schema.file, schema, troubles
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        """None while the file is open for reading only."""
        self._checked = not schema.small
        self.renewals = 0
        """How often a new file has taken the place of a damaged or vanished one."""

    @property
    def failing(self) -> bool:
        return self._schema.holds in self._troubles

    def read(self, query: str, *values: object) -> list[Any] | None:
        """None if it can't be read."""
        for _ in range(2):
            try:
                return (self._connection or self._open()).execute(query, values).fetchall()
            except FAILURES as error:
                self._failed(error)
        try:
            self._connection = self._connection or open_untouched(self._path)
            if not version_of(self._connection):
                self.close()
                return []
            return self._connection.execute(query, values).fetchall()
        except FAILURES:
            return None if _exists(self._path) else []

    def write(self, work: Work, synced: bool = True) -> bool:
        """One transaction. Unless it is synced, a power cut may undo it, but never in part."""
        try:
            connection = self._for_writing()
            connection.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            # Damage must be met on the disk, and not be hidden by a cache until the next start.
            connection.execute("PRAGMA shrink_memory")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                work(connection)
        except (*FAILURES, InputError) as error:
            self._failed(error)
            return False
        self._troubles.end(self._schema.holds)
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._inode = None

    def _for_writing(self) -> sqlite3.Connection:
        if self._connection and self._inode:
            with suppress(FileNotFoundError):
                if self._path.stat().st_ino == self._inode:
                    return self._connection
            self.close()
            self.renewals += 1
            self._troubles.tell(f"{self._path} has been deleted or replaced while in use.")
            raise sqlite3.OperationalError("the file has gone")
        self.close()
        return self._open()

    def _open(self) -> sqlite3.Connection:
        connection = open_for_writing(self._path)
        try:
            if not self._checked:
                check(connection)
                self._checked = True
            migrate(connection, self._schema, self._path)
            self._inode = self._path.stat().st_ino
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _failed(self, error: Exception) -> None:
        if self._connection and not self.failing and not is_damage(error):
            # Some damage shows as a mere failure to write, which no waiting would mend.
            try:
                check(self._connection)
            except FAILURES as found:
                error = found if is_damage(found) else error
        if is_damage(error):
            try:
                return self._renew(error)
            except FAILURES as failure:
                return self._troubles.begin(
                    self._schema.holds,
                    f"{self._path} is damaged ({error}), and cannot be replaced: {failure}.",
                )
        return self._troubles.cannot_save(self._schema.holds, error)

    def _renew(self, error: Exception) -> None:
        # Before it is closed, which would write to it.
        aside = set_aside(self._path)
        self.close()
        self.renewals += 1
        self._troubles.tell(
            f"The file of {self._schema.holds} is damaged ({error}). It is kept in {aside.parent}, "
            "and a new one takes over what can still be read. Check the disk."
        )
        salvage(aside, self._open())


def _exists(path: Path) -> bool:
    """Or might, for all that can be seen."""
    try:
        return path.stat().st_size > 0
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
