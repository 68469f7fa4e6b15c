"""One reader for each format, imported with its library only for a file of its own."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lwagent.recordings.contents import Contents
from lwagent.values.errors import InputError

# The module, the format's name and its endings. A file with any other ending is tried as text.
FORMATS = (
    ("audio", "WAV or FLAC", (".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff")),
    ("matlab", "a MAT-file", (".mat",)),
    ("npy", "NPY", (".npy",)),
    ("tdms", "TDMS", (".tdms",)),
    ("uff", "UFF", (".uff", ".unv", ".uff58")),
    ("lvm", "LVM", (".lvm",)),
    ("text", "a table", (".csv", ".tsv", ".txt", ".dat", ".asc")),
)
BY_SUFFIX = {suffix: (module, name) for module, name, suffixes in FORMATS for suffix in suffixes}
CAUSE_CHARACTERS = 200


def has_known_suffix(path: Path) -> bool:
    """Loggers also name their text files by the time alone: 2004.02.12.10.32.39."""
    return path.suffix.lower() in BY_SUFFIX or path.suffix[1:].isdigit()


def contents_of(path: Path) -> Contents:
    contents: Contents = importlib.import_module(f"{__name__}.{_format(path)[0]}").read(path)
    return contents


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """On a damaged file these libraries raise anything, down to a bare Exception."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        yield
    except (InputError, ImportError):
        raise
    except PermissionError:
        raise InputError(f"{path}: no permission to read it.") from None
    except Exception as error:
        cause = str(getattr(error, "error_string", error)).strip(" .\n'")[:CAUSE_CHARACTERS]
        raise InputError(
            f"{path} cannot be read as {_format(path)[1]}: {cause or 'it is damaged'}. "
            "If it is damaged or cut short, copy or export it again."
        ) from error


def _format(path: Path) -> tuple[str, str]:
    return BY_SUFFIX.get(path.suffix.lower(), BY_SUFFIX[".txt"])
