"""Plain files that a power cut or a full disk leaves whole, or as they were."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, content: bytes | memoryview, draft_name: str = ".draft") -> None:
    """A link is followed, and a file that is there keeps its mode and, if it can, its owner.

    With one name for a folder's drafts, crashes leave no pile of them. Writers that may share a
    folder each need their own.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(draft_name)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            # There may be no such file, and some file systems have no modes or owners.
            with suppress(OSError):
                shutil.copymode(path, draft)
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Until then, a power cut may undo a rename in it. Some network shares can't do it."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """Makes it, and waits for any other writer. Some network shares have no locks on folders."""
    path.mkdir(parents=True, exist_ok=True)
    folder = os.open(path, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
