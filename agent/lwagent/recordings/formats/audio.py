"""WAV, FLAC and their kin, with full scale at 1.0."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from lwagent.recordings.contents import CUT_SHORT, PIECE_FRAMES, Column, Contents, Piece
from lwagent.values.errors import InputError

# In libsndfile's log, which alone tells that it went by the file's size.
WRONG_LENGTH = re.compile(r"^\s*(data|SSND) : \d+ \(should be", re.MULTILINE)
# A writer may fill in only one of the two.
STATED_SIZES = re.compile(r"^(?:RIFF|data) : (\d+)", re.MULTILINE)
MENDED = "wasn't closed properly. Fixing it"
# Tags that some programs append take less.
TAG_BYTES = 2**16


def read(path: Path) -> Contents:
    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        with soundfile.SoundFile(path) as file:
            while len(piece := file.read(PIECE_FRAMES, dtype="float32", always_2d=True)):
                yield [piece[:, row] for row in rows]

    with soundfile.SoundFile(path) as file:
        column = Column("", file.frames, rate_hz=float(file.samplerate))
        _require_a_finished_header(path, file.extra_info)
        notes = (
            [CUT_SHORT] if WRONG_LENGTH.search(file.extra_info) or MENDED in file.extra_info else []
        )
        return Contents([column] * file.channels, pieces, notes, only_signals=True)


def _require_a_finished_header(path: Path, log: str) -> None:
    """A recorder that is cut off leaves a count of earlier on, and libsndfile stops at that."""
    size = path.stat().st_size
    stated = max(map(int, STATED_SIZES.findall(log))) if "\nRIFF : " in log else size
    if stated + TAG_BYTES < size and MENDED not in log:
        raise InputError(
            f"{path} has {size} bytes, but its header counts only {stated}, as if its recorder "
            "was cut off. Mend it with `sox --ignore-length`, or an audio editor."
        )
