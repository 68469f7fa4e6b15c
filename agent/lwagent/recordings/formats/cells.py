"""How a text file's first lines part into cells, and what those hold."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

SPACES = " "
"""As a delimiter, it stands for any run of spaces and tabs."""
# Of two that fit equally well, the earlier one.
DELIMITERS = ("\t", ";", "|", ",", SPACES)
NO_VALUE = re.compile(r"[+-]?(nan|inf(inity)?)|n/?a|null|none|-*|#[\w/]+[!?]?", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
NUMBER = re.compile(r"[+\u2212-]?(\d+([.,]\d+|\.)?|\.\d+)([eE][+-]?\d+|D[+-]\d+)?")
# Meant as samples. Reading one is an error that names it, where text would only be left out.
DRESSED_NUMBER = re.compile(rf"\({NUMBER.pattern}\)|{NUMBER.pattern} ?(-|m?[gVs]|m/s.+)")
DATE = r"[\w./-]+|([a-zA-Z]+,? )?(\d\d?\.? )?[^\W\d]{3,9}\.? (\d\d?,? )?\d{4},?"
STAMP = re.compile(rf"(({DATE})[ T])?{TIME_OF_DAY.pattern} ?(Z|UTC|[AP]M|[+-]\d\d:?\d\d)?")
WORD_WITH_UNIT = re.compile(r'"[^"]*"|[^\s(\[]+\s*[(\[][^)\]]*[)\]]|\S+')
# Nobody writes whole numbers as -0 or 05.
ONLY_AS_DECIMALS = re.compile(r"-0,|,0\d|,\d+[eE]")
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
LINES_COMPARED = 50
AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


class Kind(Enum):
    NUMBER = auto()
    STAMP = auto()
    TEXT = auto()
    NOTHING = auto()


VALUES = (Kind.NUMBER, Kind.STAMP)

Row = list[str]


def shape_of(text: str) -> str:
    """Its cells are of the same kinds. Rows of samples have few shapes, so these are compared."""
    return text.encode().translate(AS_ZEROS).decode()


@lru_cache
def kind_of(cell: str) -> Kind:
    if NUMBER.fullmatch(cell) or DRESSED_NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if STAMP.fullmatch(cell):
        return Kind.STAMP
    return Kind.NOTHING if NO_VALUE.fullmatch(cell) else Kind.TEXT


def seconds_into_day(cell: str) -> float | None:
    if time := TIME_OF_DAY.search(cell):
        return int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3].replace(",", "."))
    return None


def cells_of(line: str, delimiter: str) -> Row:
    if delimiter == SPACES:
        return [cell.strip('"') for cell in WORD_WITH_UNIT.findall(line)]
    (cells,) = csv.reader([line.replace("\n", " ")], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def delimiter_of(lines: Sequence[str]) -> str:
    """The one that leaves the least of the last lines unexplained."""
    numeric = (shape for shape in map(shape_of, reversed(lines)) if "0" in shape)
    body = Counter(islice(numeric, LINES_COMPARED))

    def unexplained(delimiter: str) -> int:
        return sum(
            count * len(cell)
            for shape, count in body.items()
            for cell in cells_of(shape, delimiter)
            if kind_of(cell) is Kind.TEXT
        )

    best = min(DELIMITERS, key=unexplained)
    one_column = all(len(cells_of(line, best)) == 1 for line in body)
    if (
        one_column
        and any("," in shape for shape in body)
        and unexplained(",") == unexplained(best)
        and _two_columns(lines)
    ):
        return ","
    return best


def _two_columns(lines: Sequence[str]) -> bool:
    """Whether `12,5` is two whole numbers, and not one with a decimal comma."""
    texts = [line.strip() for line in lines if line.strip()]
    numbers = [text for text in texts if kind_of(text) is not Kind.TEXT]
    above = texts[: texts.index(numbers[0])] if numbers else []
    if any(map(ONLY_AS_DECIMALS.search, numbers)) or not all("," in text for text in numbers):
        return False
    return not above or "," in above[-1]


def width_of(kinds: Sequence[Kind]) -> int:
    """Up to the last column of values."""
    return max(at for at, kind in enumerate(kinds, 1) if kind in VALUES)
