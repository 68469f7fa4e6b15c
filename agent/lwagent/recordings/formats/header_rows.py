"""Which of the rows above a table name its columns, and which gives their units."""

from collections.abc import Sequence
from itertools import pairwise

from lwagent.recordings.formats.cells import SPACES, Kind, Row, width_of
from lwagent.recordings.formats.preamble import stated_rate_hz, stated_unit
from lwagent.recordings.headings import name_and_unit
from lwagent.recordings.units import G_PER_UNIT, SECONDS_PER_UNIT, is_unit, spelled
from lwagent.values.errors import InputError

# Names, units, and a row that some loggers add for each column's type.
HEADING_ROWS = 3


def names_and_units(
    place: str, above: list[Row], kinds: Sequence[Kind], delimiter: str
) -> list[tuple[str, str | None]]:
    """One for each column, and for any heading beyond the last."""
    width = width_of(kinds)
    names, units = (above[-1] if above else []), []
    for upper, lower in pairwise(above[-HEADING_ROWS:]):
        bare = [cell.strip("()[] ") for cell in lower]
        # Further up, `Unit,g` is a title and no row of the table.
        in_line = lower is above[-1] or (len(lower) == len(above[-1]) and not _is_setting(lower))
        if in_line and sum(map(bool, upper)) >= kinds.count(Kind.NUMBER) and _are_units(bare):
            names, units = upper, bare
    line = " ".join(names)
    is_title = len(names) < width or (delimiter == SPACES and len(names) > len(kinds))
    if stated_rate_hz([line]) or stated_unit([line]):
        names = []
    elif is_title and len(names) > 1 and delimiter != SPACES:
        raise InputError(
            f"{place}: the rows have {width} cells, but the header names {len(names)}. "
            "Name each column. With decimal commas, part the cells by semicolons."
        )
    elif is_title:
        names = []
    while names and not names[-1]:
        names.pop()
    named = [name_and_unit(name) for name in names] + [("", None)] * (len(kinds) - len(names))
    units += [""] * len(named)
    return [
        (name, unit or below.strip("-") or None)
        for (name, unit), below in zip(named, units, strict=False)
    ]


def _is_setting(row: Row) -> bool:
    """A word and its value, whatever empty cells a spreadsheet has padded them with."""
    return not is_unit(row[0].strip("()[] ")) and not any(row[2:])


def _are_units(cells: Row) -> bool:
    """Not so H, V and A, which are directions."""
    filled = [cell for cell in cells if cell.strip("-")]
    telling = any(spelled(cell) in G_PER_UNIT | SECONDS_PER_UNIT for cell in filled)
    return telling or all(map(is_unit, filled))
