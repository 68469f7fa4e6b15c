"""WAV, FLAC and their kin, with full scale at 1.0."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from lwagent.recordings.contents import CUT_SHORT, PIECE_FRAMES, Column, Contents, Piece
from lwagent.values.errors import InputError

# In libsndfile's log, which alone tells that it went by the file's size.
WRONG_LENGTH = re.compile(r"^\s*(data|SSND) : \d+ \(should be", re.MULTILINE)
# What follows the samples is no chunk.
STRAY_BYTES = re.compile(r"Unknown chunk marker|Have 0 marker|Chunk size \d+ > file length")
MENDED = "wasn't closed properly. Fixing it"
# Tags and padding that some programs append take less, and less than the samples.
TAG_BYTES = 2**16


def read(path: Path) -> Contents:
    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        with soundfile.SoundFile(path) as file:
            while len(piece := file.read(PIECE_FRAMES, dtype="float32", always_2d=True)):
                yield [piece[:, row] for row in rows]

    with soundfile.SoundFile(path) as file:
        column, log = Column("", file.frames, rate_hz=float(file.samplerate)), file.extra_info
        columns = [column] * file.channels
    notes = [CUT_SHORT] if WRONG_LENGTH.search(log) or MENDED in log else []
    if STRAY_BYTES.search(log):
        notes += _uncounted(path)
    return Contents(columns, pieces, notes, only_signals=True)


def _uncounted(path: Path) -> list[str]:
    """A recorder that is cut off leaves a count of earlier on, and libsndfile stops at that."""
    with path.open("rb", buffering=0) as raw:
        with soundfile.SoundFile(raw.fileno(), closefd=False) as file:
            file.seek(0, os.SEEK_END)
        counted, size = raw.tell(), path.stat().st_size
    if size - counted > min(TAG_BYTES, counted):
        raise InputError(
            f"{path} has {size} bytes, but its header counts only {counted}, as if its recorder "
            "was cut off. Mend it with `sox --ignore-length`, or an audio editor."
        )
    note = f"Its last {size - counted} bytes were not read, as its header does not count them."
    return [note] if counted < size else []
