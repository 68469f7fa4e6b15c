"""LabVIEW's measurement files: a table, with a header above each of its segments."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from lwagent.recordings.contents import SHORTEST_SHARE, SPECTRUM, Column, Contents
from lwagent.recordings.formats.blocks import Layout
from lwagent.recordings.formats.cells import NUMBER, Kind
from lwagent.recordings.formats.lvm_outline import X_VALUE, Outline, outline_of
from lwagent.recordings.formats.table import Table
from lwagent.recordings.timing import rate_of
from lwagent.values.errors import InputError

# What LabVIEW writes when nobody gave it a step.
NO_STEP = 1
# LabVIEW rounds a step to this many decimals at the least. A shorter one is exact so far.
STEP_DECIMALS = 6
# A rate less sure than this misplaces a fault's harmonics.
STEP_DOUBT = 0.006
# What NI's and others' converters run at, from the rate on where a step can be in doubt.
USUAL_RATES_HZ = (
    *(102_400 / divisor for divisor in range(1, 9)),
    *(96_000 / divisor for divisor in (1, 2, 3, 4, 6, 8)),
    *(100_000 / divisor for divisor in range(1, 9)),
    40_000,
    44_100,
)
# A segment's time comes from the computer's clock, and its length from a rounded step.
SEGMENT_SLACK = 0.05
# Windows' clock moves in steps of 1/64 s.
CLOCK_TICK_S = 0.016
DAY_S = 24 * 3600


def read(path: Path) -> Contents:
    outline = outline_of(path)
    if not outline.body:
        raise InputError(f'{path} has no samples below a line that starts with "{X_VALUE}".')
    names = outline.header[X_VALUE]
    steps = {
        at: _step(path, cell)
        for at in range(1, len(names))
        if (cell := outline.cell("Delta_X", at)) and not _unfit(outline, at)
    }
    # Times that are written out give the rate more finely than a step of a few digits does.
    timed = outline.cell("X_Columns") != "No" and len(set(steps.values())) <= 1
    columns = {0: Column("time", None, None if NO_STEP in steps.values() else "s")} if timed else {}
    for at, name in enumerate(names):
        if name not in ("", X_VALUE, "Comment"):
            step = None if timed else steps.get(at)
            unit = outline.cell("Y_Unit_Label", at) or None
            columns[at] = Column(name, None, unit, _rate_hz(step), _unfit(outline, at))
    decimal = outline.cell("Decimal_Separator") or ("," if "," in outline.cell("Delta_X") else ".")
    kinds = [Kind.NUMBER if at in columns else Kind.NOTHING for at in range(len(names) + 1)]
    table, places = Table(path, Layout(outline.delimiter, decimal, kinds), outline.body), [*columns]
    return Contents(
        [*columns.values()],
        lambda rows: table.pieces([places[row] for row in rows]),
        flaws=[] if timed else [*_flaws(outline, steps.values())],
    )


def _step(path: Path, cell: str) -> Decimal:
    if not NUMBER.fullmatch(cell):
        raise InputError(f'{path}: Delta_X is "{cell[:40]}", which is not a number.')
    return Decimal(cell.replace(",", "."))


def _rate_hz(step: Decimal | None) -> float | None:
    if not step or step == NO_STEP:
        return None
    return next(iter(_possible_rates(step)), None) or rate_of(float(step))


def _possible_rates(step: Decimal) -> list[float]:
    """Its own where it has the digits for that, and else the usual ones that round to it."""
    error = 0.5 * 10.0 ** min(int(step.as_tuple().exponent), -STEP_DECIMALS)
    usual = sorted({rate for rate in USUAL_RATES_HZ if abs(1 / rate - float(step)) <= error})
    sure = error <= STEP_DOUBT * float(step) and rate_of(float(step), error)
    return usual if len(usual) == 1 or not sure else [sure]


def _flaws(outline: Outline, steps: Iterable[Decimal]) -> Iterator[str]:
    known = [step for step in steps if step > 0 and step != NO_STEP]
    if any(len(_possible_rates(step)) != 1 for step in known):
        yield "Delta_X has too few digits to tell the rate."
    step_s = float(min(known, default=math.inf)) * (1 + SEGMENT_SLACK)
    if pauses := _pauses(outline, step_s):
        yield f"By their times, there is a pause after {pauses} of its segments."


def _pauses(outline: Outline, step_s: float) -> int:
    """A segment that was only stamped late is made up for by the next. Pauses add up."""
    pauses, late_s = 0, 0.0
    for before, after in pairwise(outline.segments):
        if before.frames and before.start_s is not None and after.start_s is not None:
            late_s += (after.start_s - before.start_s) % DAY_S - before.frames * step_s
            pauses += late_s > CLOCK_TICK_S
            late_s = late_s if 0 < late_s <= CLOCK_TICK_S else 0.0
    return pauses


def _unfit(outline: Outline, at: int) -> str | None:
    if outline.cell("X_Dimension", at) == "Frequency":
        return SPECTRUM
    own = outline.cell("Samples", at)
    if own.isdigit() and int(own) < SHORTEST_SHARE * outline.segments[0].frames:
        return "far shorter" if int(own) else "empty"
    return None
