"""A trend's unit: the lowest, mean and highest value of one reading over a stretch of time."""

import math
import zlib
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lwagent.values.verdict import NUMERIC_READINGS, Health, State

CELL = np.dtype(
    [("key", "<u4"), ("count", "<u4"), ("low", "<f4"), ("mean", "<f4"), ("high", "<f4")]
)
Cells: TypeAlias = NDArray[np.void]
# In SQL: that the disk has not garbled a row's cells.
WHOLE = f"typeof(cells) = 'blob' AND length(cells) % {CELL.itemsize} = 0"

# From a key's name alone, so that readings can come and go without a migration.
KEYS = {name: zlib.crc32(name.encode()) for name in NUMERIC_READINGS}
HEALTH = 0
"""The key whose value is a place in HEALTHS, so that its highest is the worst."""
HEALTHS = (
    Health.STOPPED,
    Health.STARTING,
    Health.OK,
    Health.SENSOR_FAULT,
    Health.WARNING,
    Health.ALARM,
)
# The level of a standstill or of a loose cable would hide the machine's own.
JUDGED = (Health.OK, Health.WARNING, Health.ALARM)
LARGEST = float(np.finfo(np.float32).max)


def cells_of(states: Iterable[State]) -> Cells:
    values: list[tuple[int, float]] = []
    for state in states:
        values.append((HEALTH, HEALTHS.index(state.health)))
        if state.health in JUDGED:
            readings = state.readings
            values += [(key, float(readings.get(name, math.nan))) for name, key in KEYS.items()]
    return np.array([(key, 1, x, x, x) for key, x in values if abs(x) <= LARGEST], CELL)


def merged(*parts: Cells) -> Cells:
    """One cell for each key."""
    cells = np.concatenate(parts)
    return merged_by(cells["key"], cells)[1]


def merged_by(groups: NDArray[np.integer], cells: Cells) -> tuple[NDArray[np.integer], Cells]:
    """The groups in rising order, and one cell for each."""
    order = np.argsort(groups, kind="stable")
    # `take` copies whole cells, where indexing would go field by field.
    groups, cells = groups[order], cells.take(order)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    result = cells.take(firsts)
    if len(result):
        counts = cells["count"].astype(float)
        result["count"] = totals = np.add.reduceat(counts, firsts)
        result["mean"] = np.add.reduceat(cells["mean"] * counts, firsts) / totals
        result["low"] = np.minimum.reduceat(cells["low"], firsts)
        result["high"] = np.maximum.reduceat(cells["high"], firsts)
    return groups[firsts], result
