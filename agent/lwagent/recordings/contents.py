"""What a file holds, as its format's reader finds it and before anything is chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[Any]
"""A run of one column, of any numeric type. It may be a view, and is never written to."""
Piece: TypeAlias = Sequence[Values]
"""The same run of several columns."""

# Small enough for the CPU's cache, large enough that a library's cost per call is lost in it.
PIECE_FRAMES = 2**15
# A matrix or a table wider than this is a stack of windows or a picture.
MAX_CHANNELS = 64
# Cutting all to a channel shorter than this would lose more than leaving it out.
SHORTEST_SHARE = 0.5
CUT_SHORT = "The file was not written to its end."
SPECTRUM = "a spectrum, not a waveform"
NOT_NUMBERS = "not numeric"
WORDS = "text"
"""Such a column can still be read, and gives a whole number for each different word."""


@dataclass(frozen=True)
class Column:
    name: str
    """Empty where the file has none."""
    frames: int | None
    """None where only reading to the end tells."""
    unit: str | None = None
    rate_hz: float | None = None
    unfit: str | None = None
    """Why this is no signal, where the format tells. It follows "is"."""


@dataclass(frozen=True)
class Contents:
    columns: Sequence[Column]
    pieces: Callable[[Sequence[int]], Iterator[Piece]]
    """Reads these columns from the start until the shortest ends, some `PIECE_FRAMES` at a time."""
    notes: Sequence[str] = ()
    flaws: Sequence[str] = ()
    """As in `Timing`."""
    rpm: float | None = None
    only_signals: bool = False
    """True where no column can be one of times or sample numbers."""


def spans(frames: int) -> Iterator[slice]:
    return (slice(at, min(at + PIECE_FRAMES, frames)) for at in range(0, frames, PIECE_FRAMES))


def recut(pieces: Iterable[NDArray[Any]], frames: int) -> Iterator[NDArray[Any]]:
    """The same samples in pieces of `frames` along their last axis, then what is left."""
    held: list[NDArray[Any]] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += piece.shape[-1]
        if count >= frames:
            joined = np.concatenate(held, axis=-1) if held[1:] else piece
            count %= frames
            end = joined.shape[-1] - count
            yield from (joined[..., at : at + frames] for at in range(0, end, frames))
            held = [joined[..., end:]] if count else []
    if count:
        yield np.concatenate(held, axis=-1)
