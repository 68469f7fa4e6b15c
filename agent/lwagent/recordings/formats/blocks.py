"""From a block of rows to numbers: through Arrow's parser if they are regular, else row by row."""

import csv
import io
import math
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from arro3.core import ChunkedArray, DataType, Field, Schema
from arro3.io import read_csv

from lwagent.recordings.contents import Values
from lwagent.recordings.formats.cells import NO_VALUE, SPACES, Kind, seconds_into_day

# The parser's buffers for these stay in the CPU's cache.
BATCH_ROWS = 4096
# With a longer last row, a block is read row by row.
ROW_CHARACTERS = 4096
# A remark may have several lines, but none that starts like a row of samples.
SWALLOWED_ROW = re.compile(r"\n[^a-zA-Z\n]*\d[.,;\t|]-?\d")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    kinds: Sequence[Kind]
    """Stamps are read as seconds into their day, and each different text as a whole number."""


@dataclass(frozen=True)
class Block:
    columns: Sequence[Values]
    empty_lines: int
    """Between its rows. They are counted only where there is a single column."""

    @property
    def rows(self) -> int:
        return len(self.columns[0])


class BadRowError(Exception):
    def __init__(self, line: int, message: str) -> None:
        """`line` counts from 1 in its block."""
        super().__init__(message)
        self.line = line


def parsed(text: str, layout: Layout) -> Block:
    # A power cut leaves NULs in a file, and Arrow aborts the process over one in a number.
    text = _unpadded(text.replace("\0", "\ufffd"), layout.delimiter)
    try:
        columns = _regular(text, layout)
    except Exception:  # Arrow raises nothing more particular, and names no line.
        columns = _row_by_row(text, layout)
    if len(columns) > 1:
        return Block(columns, 0)
    # `str.count` would add a tenth to the whole.
    lines = 1 + int(np.count_nonzero(np.frombuffer(text.strip().encode(), np.uint8) == ord("\n")))
    return Block(columns, max(0, lines - len(columns[0])))


def _unpadded(text: str, delimiter: str) -> str:
    """Without the spaces that start a cell, or that follow another."""
    if delimiter == SPACES:
        text = text.replace("\t", " ")
    if " " not in text:
        return text
    codes = np.frombuffer(f"\n{text}".encode(), np.uint8)
    before, own = codes[:-1], codes[1:]
    follows = (before == ord(" ")) | (before == ord("\n")) | (before == ord(delimiter))
    return own.compress(~(follows & (own == ord(" ")))).tobytes().decode()


def _regular(text: str, layout: Layout) -> list[Values]:
    """Raises on anything but rows as wide as the last, with plain numbers in them."""
    if layout.decimal != layout.delimiter:
        text = text.replace(layout.decimal, ".")
    last = text[-ROW_CHARACTERS:].rstrip("\n").rpartition("\n")[2]
    width = len(next(csv.reader([last], delimiter=layout.delimiter)))
    kinds = [*layout.kinds, *[Kind.TEXT] * width][:width]
    table = read_csv(
        io.BytesIO(text.encode()),
        Schema([Field("", _arrow_type(kind)) for kind in kinds]),
        has_header=False,
        batch_size=BATCH_ROWS,
        delimiter=layout.delimiter,
    ).read_all()
    cells = table.columns
    if any(over.null_count < len(over) for over in cells[len(layout.kinds) :]):
        raise ValueError("a row runs over")
    if all(column.null_count for column in cells):
        raise ValueError("a row may be empty")
    columns = [_converted(*column) for column in zip(cells, layout.kinds, strict=False)]
    return columns + [np.broadcast_to(np.nan, table.num_rows)] * (len(layout.kinds) - width)


def _arrow_type(kind: Kind) -> DataType:
    return DataType.float64() if kind is Kind.NUMBER else DataType.string()


def _converted(cells: ChunkedArray, kind: Kind) -> Values:
    if cells.null_count == len(cells):
        return np.broadcast_to(np.nan, len(cells))
    if kind is not Kind.NUMBER:
        return np.array([CONVERTERS[kind](cell or "") for cell in cells.to_pylist()])
    return np.array(cells.to_pylist(), float) if cells.null_count else cells.to_numpy()


def _row_by_row(text: str, layout: Layout) -> list[Values]:
    converters = [CONVERTERS.get(kind, partial(_number, layout.decimal)) for kind in layout.kinds]
    width, values, line = len(converters), [], 1
    reader = csv.reader(io.StringIO(text), delimiter=layout.delimiter)
    try:
        for cells in reader:
            if "".join(cells).strip():
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise BadRowError(line, "more cells than columns. Mend the row.")
                cells += [""] * (width - len(cells))
                for convert, cell in zip(converters, cells, strict=False):
                    values.append(convert(cell))
            line = reader.line_num + 1
    except csv.Error:
        message = "a cell is far too long, or its quote is not closed. Mend the row."
        raise BadRowError(line, message) from None
    except ValueError as error:
        cell = cells[(column := len(values) % width)].strip()[:40]
        message = f'"{cell}" in column {column + 1} {error}. Mend the cell, or remove the row.'
        raise BadRowError(line, message) from None
    return list(np.array(values, float).reshape(-1, width).T)


def _number(decimal: str, cell: str) -> float:
    try:
        return float(cell.replace(decimal, ".").replace("\u2212", "-").replace("D", "E"))
    except ValueError:
        return _missing(cell, f"a number like -1{decimal}25")


def _stamp(cell: str) -> float:
    seconds = seconds_into_day(cell)
    return _missing(cell, "a time of day") if seconds is None else seconds


def _missing(cell: str, expected: str) -> float:
    if not NO_VALUE.fullmatch(cell.strip()):
        raise ValueError(f"is not {expected}")
    return math.nan


@lru_cache
def _code(cell: str) -> float:
    if SWALLOWED_ROW.search(cell):
        raise ValueError("opens a quote that runs on over other rows")
    word = cell.strip().replace(",", ".")
    return float(zlib.crc32(word.encode())) if word else math.nan


CONVERTERS: dict[Kind, Callable[[str], float]] = {
    Kind.STAMP: _stamp,
    Kind.TEXT: _code,
    Kind.NOTHING: _code,
}
