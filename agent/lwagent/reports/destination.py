"""The file that a report goes to."""

import os
from pathlib import Path

from lwagent.values.errors import InputError


def require_writable(path: Path) -> None:
    """Called before the work, so that none of it is lost at the end. Leaves `path` as it was."""
    existed = os.path.lexists(path)
    try:
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise _refusal(path, error) from None


def write_page(path: Path, html: str) -> None:
    try:
        # File names that are not UTF-8 reach the page as lone surrogates.
        path.write_text(html, encoding="utf-8", errors="replace")
    except OSError as error:
        raise _refusal(path, error) from None


def _refusal(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: {error.strerror}. Give --report a file in a folder that you can write to."
    )
