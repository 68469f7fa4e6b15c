"""A dataset's index.csv, as a program or a spreadsheet saves it."""

import csv
import io
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lwagent.recordings.dates import epoch_seconds
from lwagent.values.errors import InputError

INDEX = "index.csv"
DELIMITERS = ",;\t|"
# Only in these could "1.480" mean a thousand times more than it seems to.
IN_THOUSANDS = ("rate_hz", "rpm", "scale", "sensitivity_mv_per_g")


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]
    decimal_commas: bool

    def text(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def positive(self, column: str) -> float | None:
        if (cell := self.text(column)) is None:
            return None
        try:
            number = float(self._with_decimal_point(cell, column))
        except ValueError:
            number = math.nan
        if not 0 < number < math.inf:
            raise InputError(f'{self.place}: {column} is "{cell}". Write a plain number above 0.')
        return number

    def time(self, column: str, day_first: bool | None) -> float | None:
        if (cell := self.text(column)) is None:
            return None
        try:
            return epoch_seconds(cell, day_first)
        except ValueError as error:
            raise InputError(
                f'{self.place}: {column} is "{cell}", {error}. Write it as 2024-03-17 14:30:00.'
            ) from None

    def _with_decimal_point(self, cell: str, column: str) -> str:
        if not self.decimal_commas:
            return cell
        whole, _, fraction = cell.replace(",", ".").partition(".")
        if column in IN_THOUSANDS and len(fraction) == 3 and 0 < len(whole) <= 3 and whole != "0":
            raise InputError(
                f'{self.place}: {column} is "{cell}", which could be thousands or decimals. '
                "Leave out the thousands separator, or add a 0 to the decimals."
            )
        return cell.replace(",", ".")


def find_index(folder: Path) -> Path | None:
    """Windows does not mind the case of a name."""
    stems, suffixes = ("index", "Index", "INDEX"), ("csv", "CSV")
    paths = (folder / f"{stem}.{suffix}" for stem in stems for suffix in suffixes)
    return next(filter(Path.is_file, paths), None)


def spelled_alike(rows: Sequence[Row], column: str) -> None:
    """Gives "Healthy" and "healthy." the spelling that most rows have, to keep them one class."""

    def plain(cell: str) -> str:
        return unicodedata.normalize("NFKC", cell).casefold().rstrip(".")

    counts = Counter(row.cells.get(column, "") for row in rows)
    usual = {plain(cell): cell for cell, _ in reversed(counts.most_common())}
    for row in rows:
        row.cells[column] = usual[plain(row.cells.get(column, ""))]


@dataclass(frozen=True)
class Table:
    """An index as it is written."""

    delimiter: str
    above: list[list[str]]
    """Titles, and whatever else stands over the header."""
    header: list[str]
    rows: list[tuple[int, list[str]]]
    """Each with the number of its line."""

    @property
    def names(self) -> list[str]:
        return _names(self.header)


def read_table(path: Path) -> Table:
    """The header is the first line with a `file` column."""
    try:
        return _table(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}. Is a quote left open?") from None


def _table(path: Path, text: str) -> Table:
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        above = []
        for line in reader:
            if "file" not in (names := _names(line)):
                above.append(line)
            elif twice := [name for name in names if name and names.count(name) > 1]:
                raise InputError(
                    f'{path}:{reader.line_num}: the column "{twice[0]}" appears twice.'
                )
            else:
                return Table(delimiter, above, line, [(reader.line_num, row) for row in reader])
    raise InputError(f'{path} has no header with a "file" column.')


def read_index(path: Path) -> Iterator[Row]:
    table = read_table(path)
    names, delimiter = table.names, table.delimiter
    for number, line in table.rows:
        cells, place = [cell.strip() for cell in line], f"{path}:{number}"
        if any(cells[len(names) :]):
            raise InputError(
                f'{place}: more cells than columns. Put quotes round a cell with "{delimiter}".'
            )
        if any(cells):
            yield Row(place, dict(zip(names, cells, strict=False)), delimiter != ",")


def _names(header: list[str]) -> list[str]:
    return [cell.strip().lower().replace(" ", "_") for cell in header]
