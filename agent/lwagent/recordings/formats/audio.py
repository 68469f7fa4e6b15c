"""WAV, FLAC and their kin, with full scale at 1.0."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from lwagent.recordings.contents import CUT_SHORT, PIECE_FRAMES, Column, Contents, Piece

# In libsndfile's log, which alone tells that it went by the file's size.
WRONG_LENGTH = re.compile(r"^\s*(data|SSND) : \d+ \(should be", re.MULTILINE)


def read(path: Path) -> Contents:
    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        with soundfile.SoundFile(path) as file:
            while len(piece := file.read(PIECE_FRAMES, dtype="float32", always_2d=True)):
                yield [piece[:, row] for row in rows]

    with soundfile.SoundFile(path) as file:
        column = Column("", file.frames, rate_hz=float(file.samplerate))
        notes = [CUT_SHORT] if WRONG_LENGTH.search(file.extra_info) else []
        return Contents([column] * file.channels, pieces, notes, only_signals=True)
