"""Numbers that lie in a file as they would in memory, read a piece at a time.

Mapping the file is no quicker, and kills the process if the file shrinks meanwhile.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from lwagent.recordings.contents import Piece, Values, spans


@dataclass(frozen=True)
class Strip:
    """One value in each of a run of records. All places are in bytes."""

    dtype: np.dtype[Any]
    start: int
    stride: int
    within: int = 0


def strip_pieces(path: Path, strips: Sequence[Strip | Values], frames: int) -> Iterator[Piece]:
    """Strips in the same records share one read. Some columns may be in memory already."""
    with path.open("rb", buffering=0) as file:
        for span in spans(frames):
            read, count = cache(partial(os.pread, file.fileno())), span.stop - span.start
            piece = []
            for strip in strips:
                if isinstance(strip, Strip):
                    records = read(count * strip.stride, strip.start + span.start * strip.stride)
                    if len(records) < count * strip.stride:
                        return
                    piece.append(
                        np.ndarray(count, strip.dtype, records, strip.within, strip.stride)
                    )
                else:
                    piece.append(strip[span])
            yield piece
