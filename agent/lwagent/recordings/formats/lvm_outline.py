"""Where an LVM file's headers and samples lie, and what the headers say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from lwagent.recordings.formats.cells import seconds_into_day
from lwagent.recordings.formats.table import Span, open_text
from lwagent.values.errors import InputError

X_VALUE = "X_Value"
# With the start of the next line, if that is a row of samples.
HEADER_LINE = re.compile(r"\n((?!NaN|Inf)[^-+.,\d\s].*)(?=(\n[\t,]?-?\d)?)")
ABOVE_SAMPLES = (X_VALUE, "***End_of_Header***", "***End_Special***")
# Each line of a header has one of these. Looking for them is far quicker than looking at lines.
HEADER_MARKS = "aeiouX*"
BLOCK_CHARACTERS = 2**16
# Segments that differ in any of these are different measurements.
SET_UP = (X_VALUE, "Y_Unit_Label", "X_Dimension", "Delta_X")


@dataclass(frozen=True)
class Segment:
    start_s: float | None = None
    """Its time of day."""
    frames: int = 0
    """Of its longest channel."""


@dataclass
class Outline:
    delimiter: str = "\t"
    header: dict[str, list[str]] = field(default_factory=dict)
    """The lines above the first segment by their first cell, in line with the columns."""
    body: list[Span] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)

    def cell(self, key: str, column: int = 1) -> str:
        return "".join(self.header.get(key, [])[column : column + 1])


def outline_of(path: Path) -> Outline:
    outline, special, done, segment = Outline(), False, 0, Segment()
    for start, line, above_samples in _header_lines(path):
        if outline.segments and not special and start > done:
            outline.body.append((done, start))
        done = start + len(line) + 1
        if line.startswith("Separator") and not outline.segments:
            outline.delimiter = line[len("Separator") :][:1] or "\t"
        key, *cells = (cell.strip() for cell in line.split(outline.delimiter))
        special = key == "***Start_Special***" or (special and key != "***End_Special***")
        if above_samples and not special and key not in ABOVE_SAMPLES:
            raise InputError(
                f'{path}: "{key[:40]}" stands among the samples. Mend or remove its row.'
            )
        if not outline.segments:
            outline.header[key] = [key, *cells]
        elif key in SET_UP and [key, *cells] != outline.header.get(key):
            raise InputError(
                f"{path}: its segment {len(outline.segments) + 1} has another {key} than the "
                "first, so it is another measurement. Save each to a file of its own."
            )
        if key == "Time":
            segment = replace(segment, start_s=seconds_into_day(line))
        elif key == "Samples":
            counts = [int(cell) for cell in cells if cell.isdigit()]
            segment = replace(segment, frames=max(counts, default=0))
        elif key == X_VALUE:
            outline.segments.append(segment)
            segment = Segment()
    return outline


def _header_lines(path: Path) -> Iterator[tuple[int, str, bool]]:
    """Where each starts, and whether samples follow it. An empty one stands at the end."""
    at = 0
    with open_text(path) as file:
        while block := file.read(BLOCK_CHARACTERS) + file.readline():
            if any(mark in block for mark in HEADER_MARKS):
                for line in HEADER_LINE.finditer("\n" + block):
                    yield at + line.start(), line[1], bool(line[2])
            at += len(block)
    yield at, "", False
