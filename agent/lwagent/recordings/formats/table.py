"""The body of a text file, read block by block once its layout is known."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from lwagent.recordings.contents import PIECE_FRAMES, Piece, Values
from lwagent.recordings.formats.blocks import BadRowError, Block, Layout, parsed
from lwagent.recordings.formats.cells import Kind, kind_of
from lwagent.recordings.formats.latest import remembered
from lwagent.values.errors import InputError

# Only the steps between times matter. Counted round a clock face, they need no date, AM or PM.
CLOCK_FACE_S = 12 * 3600
# A larger file is parsed on opening and again for reading, so that it never has to fit into memory.
KEPT_MB = 100
CELL_CHARACTERS = 10
# A block does not end inside a quoted cell of up to this many lines.
QUOTED_LINES = 50
# After so many rows that end in numbers of one length, a shorter one is not complete.
ALIKE_ROWS = 20
SIGNS_AND_FRACTION = re.compile(r"[ +-]|[.,]\d*")

Span = tuple[int, float]
"""From one character up to another, or up to infinity."""


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


@dataclass(frozen=True)
class Table:
    path: Path
    layout: Layout
    body: Sequence[Span]
    """The runs of whole lines that hold the samples."""

    def pieces(self, columns: Sequence[int]) -> Iterator[Piece]:
        latest = {at: 0.0 for at in columns if self.layout.kinds[at] is Kind.STAMP}
        for block in self._blocks():
            piece = {at: block.columns[at] for at in columns}
            for at in latest:
                piece[at], latest[at] = _counted_on(piece[at], latest[at])
            yield [piece[at] for at in columns]

    def empty_lines(self) -> int:
        """In a single column, between the first row of samples and the last."""
        return sum(block.empty_lines for block in self._blocks())

    def _blocks(self) -> Iterable[Block]:
        if self.path.stat().st_size > KEPT_MB * 1e6:
            return self._parsed()
        return remembered(self.path, self._parsed_whole)

    def _parsed_whole(self, _path: Path) -> list[Block]:
        return list(self._parsed())

    def _parsed(self) -> Iterator[Block]:
        for number, text in enumerate(self._texts()):
            try:
                block = parsed(text, self.layout)
            except BadRowError as error:
                above = sum(earlier.count("\n") for earlier in islice(self._texts(), number))
                raise InputError(f"{self.path}:{above + error.line}: {error}") from None
            if block.rows:
                yield block

    def _texts(self) -> Iterator[str]:
        """The file in blocks of whole rows. Lines outside the body are there, but empty."""
        size = PIECE_FRAMES * CELL_CHARACTERS * len(self.layout.kinds)
        at, parts, held = 0, [], 0
        with open_text(self.path) as file:
            for start, stop in self.body:
                parts.append("\n" * file.read(start - at).count("\n"))
                at = start
                while part := _rows(file, size - held, stop - at):
                    parts.append(
                        part if part.endswith("\n") else _without_stump(part, self.layout.delimiter)
                    )
                    at, held = at + len(part), held + len(part)
                    if held >= size:
                        yield "".join(parts)
                        parts, held = [], 0
        if held:
            yield "".join(parts)


def _rows(file: TextIO, size: int, left: float) -> str:
    """At least `size` characters, up to the end of a row, or all that are `left`."""
    if left <= size:
        return file.read(int(left))
    text = file.read(size) + file.readline()
    if left == math.inf and '"' in text:
        quotes = text.count('"')
        for _ in range(QUOTED_LINES):
            if not quotes % 2:
                break
            text += (line := file.readline())
            quotes += line.count('"')
    return text


def _without_stump(text: str, delimiter: str) -> str:
    """A file cut short may end in a number of quite another size: 1.25 of 1.25e-03."""
    rows = text.rsplit("\n", ALIKE_ROWS + 1)[-ALIKE_ROWS - 1 :]
    *others, last = (row.rpartition(delimiter)[2] for row in rows)
    if len(others) < ALIKE_ROWS or kind_of(others[-1].strip()) is not Kind.NUMBER:
        return text
    *usual, own = (len(SIGNS_AND_FRACTION.sub("", cell)) for cell in (*others, last))
    return text.removesuffix(last) if own < min(usual) == max(usual) else text


def _counted_on(seconds: Values, latest: float) -> tuple[Values, float]:
    """From the `latest` time, and with the new one."""
    counted, known = seconds.copy(), ~np.isnan(seconds)
    unwound = np.unwrap(np.append(latest, seconds[known]), period=CLOCK_FACE_S)
    counted[known] = unwound[1:]
    return counted, float(unwound[-1])
