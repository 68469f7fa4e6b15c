"""CSV, TSV and columns parted by spaces: finding the table in a file as people save it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path

from lwagent.recordings.contents import MAX_CHANNELS, WORDS, Column, Contents
from lwagent.recordings.formats.blocks import Layout
from lwagent.recordings.formats.cells import (
    THOUSANDS_OR_DECIMALS,
    VALUES,
    Kind,
    Row,
    cells_of,
    delimiter_of,
    kind_of,
    shape_of,
    width_of,
)
from lwagent.recordings.formats.header_rows import names_and_units
from lwagent.recordings.formats.preamble import stated_rate_hz, stated_unit
from lwagent.recordings.formats.table import Table, open_text
from lwagent.values.errors import InputError

HEAD_CHARACTERS = 2**17
# The table must begin in the first half of these.
HEAD_LINES = 400
# So few fractions may all have three digits by chance.
FEW_CELLS = 20
# A line break inside a quoted cell does not end the line.
LINE = re.compile(r'(?:(?<![^,;\t|\n])"[^"]*"|[^"\n]+|")+\n?|\n')
DIGIT, FRACTION_OR_TIME = re.compile(r"\d"), re.compile(r"[.,:]\d")
EMPTY = "empty, or nearly so in its first rows"
FORMATS = "WAV, FLAC, CSV or other text, MAT, NPY, TDMS, UFF and LVM"


def read(path: Path) -> Contents:
    lines = _head(path)
    delimiter = delimiter_of(lines)
    shapes = list(map(shape_of, lines))
    parted = {shape: cells_of(shape, delimiter) for shape in set(shapes)}
    filled = [number for number, shape in enumerate(shapes) if any(parted[shape])]
    # The later half is samples, whatever stands above them.
    body = Counter(shapes[number] for number in filled[len(filled) // 2 :])
    kinds = _kinds(path, [(parted[shape], count) for shape, count in body.items()])
    start = filled[_start(path, [lines[number] for number in filled], delimiter, kinds)]
    above = [cells_of(lines[n].lstrip("#% "), delimiter) for n in filled if n < start]
    headings = names_and_units(f"{path}:{start + 1}", above, kinds, delimiter)
    kinds += [Kind.NOTHING] * (len(headings) - len(kinds))
    rate_hz, shared_unit = stated_rate_hz(lines[:start]), stated_unit(lines[:start])
    columns = [
        Column(name, None, "s" if kind is Kind.STAMP else unit or shared_unit, rate_hz)
        if kind in VALUES
        else Column(name, None, unfit=WORDS if kind is Kind.TEXT else EMPTY)
        for kind, (name, unit) in zip(kinds, headings, strict=True)
    ]
    samples = [parted[shape] for shape in set(shapes[start:])]
    _require_no_thousands(path, lines[start:], samples, delimiter)
    layout = Layout(delimiter, _decimal(samples), kinds)
    table = Table(path, layout, [(sum(map(len, lines[:start])), math.inf)])
    return Contents(columns, table.pieces, _empty_lines(table) if len(columns) == 1 else ())


def _head(path: Path) -> list[str]:
    with open_text(path) as file:
        head = file.read(HEAD_CHARACTERS)
    if head.count("\0") + head.count("\ufffd") > len(head) / 10:
        raise InputError(
            f'{path} is not UTF-8 text. Save a table as "CSV UTF-8". These are read: {FORMATS}.'
        )
    lines = [line[0] for line in islice(LINE.finditer(head), HEAD_LINES)]
    if len(head) == HEAD_CHARACTERS:
        lines.pop()
    if len(lines) < 2 and len(head) > HEAD_CHARACTERS / 100:
        raise InputError(f"{path} is one long line. Give each sample a row of its own.")
    return lines


def _kinds(path: Path, rows: Sequence[tuple[Row, int]]) -> list[Kind]:
    """What each column mostly holds. Each row comes with how many there are like it."""
    votes: list[Counter[Kind]] = [
        Counter() for _ in range(max((len(r) for r, _ in rows), default=0))
    ]
    for row, count in rows:
        for at, column in enumerate(votes):
            column[kind_of(row[at]) if row[at:] else Kind.NOTHING] += count
    kinds = [column.most_common(1)[0][0] for column in votes]
    while kinds and kinds[-1] is Kind.NOTHING:
        kinds.pop()
    if Kind.NUMBER not in kinds:
        raise InputError(f"{path} holds no column of plain numbers. These are read: {FORMATS}.")
    if kinds.count(Kind.NUMBER) > MAX_CHANNELS:
        raise InputError(
            f"{path} has {len(kinds)} columns. "
            f"Give each sample a row, and each of up to {MAX_CHANNELS} channels a column."
        )
    return kinds


def _decimal(rows: Iterable[Row]) -> str:
    numbers = "".join(cell for row in rows for cell in row if kind_of(cell) is Kind.NUMBER)
    return "," if numbers.count(",") > numbers.count(".") else "."


def _require_no_thousands(
    path: Path, lines: Sequence[str], shapes: Sequence[Row], delimiter: str
) -> None:
    """Among whole numbers, 2.051 is no fraction: those would not all have three digits."""
    for at, column in enumerate(zip_longest(*shapes, fillvalue="")):
        if {len(cell.replace(",", ".").partition(".")[2]) for cell in column if cell} == {0, 3}:
            cells = [cell for line in lines for cell in cells_of(line, delimiter)[at : at + 1]]
            marked = [cell for cell in cells if FRACTION_OR_TIME.search(cell)]
            if marked[FEW_CELLS:] and all(map(THOUSANDS_OR_DECIMALS.fullmatch, marked)):
                raise InputError(
                    f'{path}: "{marked[0]}" in column {at + 1} could be thousands or decimals. '
                    "Save the numbers without thousands separators."
                )


def _start(path: Path, lines: Sequence[str], delimiter: str, kinds: Sequence[Kind]) -> int:
    """Which of these lines holds the first sample."""
    row = cache(lambda line: cells_of(lines[line], delimiter))

    def values(line: int) -> Row:
        return [cell for cell, kind in zip(row(line), kinds, strict=False) if kind in VALUES]

    def full(line: int) -> bool:
        return len(row(line)) >= width_of(kinds)

    def sound(line: int) -> bool:
        found = [kind_of(cell) for cell in values(line)]
        return full(line) and Kind.TEXT not in found and any(kind in VALUES for kind in found)

    def marred(line: int) -> bool:
        """Samples with a bad cell among them, which must not pass for headings."""
        cells = values(line)
        # Whole numbers also head columns, but then not beside a word with digits.
        telling = DIGIT if all(map(DIGIT.search, cells)) else FRACTION_OR_TIME
        sure = [cell for cell in cells if kind_of(cell) in VALUES and telling.search(cell)]
        mostly = full(line) and len(sure) >= len(cells) / 2
        return mostly and not stated_rate_hz([" ".join(row(line))])

    first = next((line for line in range(len(lines) - 1) if sound(line) and sound(line + 1)), None)
    if first is None:
        raise InputError(f"{path} holds no two rows of numbers in a row.")
    for above in reversed(range(first)):
        if sound(above) or marred(above):
            first = above
        elif full(above):
            break
    # Unless told otherwise, pandas heads the columns 0, 1, 2.
    top = [cell for cell in values(first) if cell]
    numbered = top[1:] and top == [str(number) for number in range(len(top))]
    return first + bool(numbered and any(map(FRACTION_OR_TIME.search, values(first + 1))))


def _empty_lines(table: Table) -> list[str]:
    """In a single column, an empty line may be an empty cell."""
    count = table.empty_lines()
    return [f"{count} empty line(s) among the samples were skipped."] if count else []
