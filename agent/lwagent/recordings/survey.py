"""One pass over a file whose header does not tell its length or its rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lwagent.recordings.contents import Contents
from lwagent.recordings.timing import Clock, Timing


@dataclass(frozen=True)
class Survey:
    lengths: dict[int, int]
    """Of each column, without the empty cells at its end."""
    frames: int
    timing: Timing
    notes: Sequence[str]


def survey(contents: Contents, rows: Sequence[int], clock_row: int | None) -> Survey:
    """Reads nothing where the header tells all."""
    stated = {row: contents.columns[row].frames or 0 for row in rows}
    if clock_row is None and (frames := min(stated.values())):
        return Survey(stated, frames, Timing(), _cut(frames, max(stated.values())))
    clock = None if clock_row is None else Clock(contents.columns[clock_row])
    lengths, read, whole = dict.fromkeys(rows, 0), 0, 0
    for piece in contents.pieces(rows if clock_row is None else [*rows, clock_row]):
        if clock:
            clock.follow(piece[-1])
        read, all_filled = read + len(piece[0]), np.ones(len(piece[0]), bool)
        for row, values in zip(rows, piece, strict=False):
            all_filled &= (filled := ~np.isnan(values))
            if filled.any():
                lengths[row] = read - (0 if filled[-1] else int(filled[::-1].argmax()))
        whole += int(np.count_nonzero(all_filled))
    # Empty cells at the end are a last row cut short, or columns of different lengths.
    frames = min(lengths.values()) or read
    notes = _cut(frames, max(read, *stated.values()))
    if whole < frames:
        notes.append(f"{frames - whole} row(s) lack a value, which reads as not a number.")
    return Survey(lengths, frames, clock.timing() if clock else Timing(), notes)


def _cut(shortest: int, longest: int) -> list[str]:
    note = f"Only the first {shortest} of {longest} samples were read, as a channel ends there."
    return [note] if shortest < longest else []
