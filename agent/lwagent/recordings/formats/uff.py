"""The Universal File Format's data set 58, as text or binary."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lwagent.recordings.contents import SPECTRUM, Column, Contents, Piece
from lwagent.recordings.formats.latest import remembered
from lwagent.recordings.formats.strips import strip_pieces
from lwagent.recordings.formats.uff_sets import Function, Header, functions
from lwagent.recordings.timing import rate_of
from lwagent.recordings.units import SECONDS_PER_UNIT, spelled

GENERAL, TIME_RESPONSE = 0, 1
ACCELERATION, FREQUENCY = 12, 18
OTHER_QUANTITIES = {
    2: "stress",
    3: "strain",
    5: "temperature",
    8: "displacement",
    9: "force",
    11: "velocity",
    13: "force",
    15: "pressure",
    19: "speed",
    21: "sound pressure",
}
UNIT_BY_LENGTHS_IN_A_METRE = {1: "m/s2", 3: "ft/s2", 39: "in/s2", 100: "cm/s2", 1000: "mm/s2"}
DIRECTIONS = {1: "+X", 2: "+Y", 3: "+Z", -1: "-X", -2: "-Y", -3: "-Z"}
# The step is written with six digits.
STEP_ERROR = 5e-6


def read(path: Path) -> Contents:
    columns, places = [], []
    for number, function in enumerate(remembered(path, functions)):
        columns.append(signal := _column(function))
        places.append((number, -1))
        if function.header.step is None and not signal.unfit:
            columns.append(
                Column(f"time of {signal.name}", signal.frames, _time_unit(function.header))
            )
            places.append((number, 0))

    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        found = remembered(path, functions)
        parts = [found[number].parts[part] for number, part in (places[row] for row in rows)]
        return strip_pieces(path, parts, min(columns[row].frames or 0 for row in rows))

    return Contents(columns, pieces)


def _column(function: Function) -> Column:
    header = function.header
    quantity, unit = header.ordinate.quantity, header.ordinate.unit
    step = (header.step or 0) * SECONDS_PER_UNIT[_time_unit(header)]
    unfit = None
    if (
        header.kind not in (GENERAL, TIME_RESPONSE)
        or header.abscissa.quantity == FREQUENCY
        or spelled(header.abscissa.unit) == "hz"
        or header.is_complex
    ):
        unfit = SPECTRUM
    # Writers fill in the quantity carelessly, so the unit goes first.
    elif not unit and quantity in OTHER_QUANTITIES:
        unfit = f"{OTHER_QUANTITIES[quantity]}, not acceleration"
    elif not unit and quantity == ACCELERATION:
        unit = UNIT_BY_LENGTHS_IN_A_METRE.get(round(function.lengths_in_a_metre or 0), "")
    return Column(
        _name(header), header.frames, unit or None, rate_of(step, STEP_ERROR * step), unfit
    )


def _name(header: Header) -> str:
    if point := header.point or str(header.node or ""):
        return point + DIRECTIONS.get(header.direction, "")
    return header.title.partition(" : ")[0]


def _time_unit(header: Header) -> str:
    return unit if (unit := spelled(header.abscissa.unit)) in SECONDS_PER_UNIT else "s"
