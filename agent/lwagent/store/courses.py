"""A point's trend over any span of time, out of the cells that `trends` has saved."""

import json
import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lwagent.store.cells import CELL, HEALTH, HEALTHS, KEYS, WHOLE, merged_by
from lwagent.store.trends import KEPT_S_BY_STEP
from lwagent.values.verdict import Health

# As one row, since each that is fetched lets go of the GIL, and a busy agent is slow to return it.
# The index is gone through by itself, or SQLite would look up the other points' rows too.
STRETCHES = f"""
    SELECT json_group_array(start), json_group_array(length(cells)), group_concat(hex(cells), '')
    FROM trends
    WHERE step = ?1 AND point = ?4 AND {WHOLE} AND +start >= ?2 AND +start < ?3 AND turn IN (
        SELECT turn FROM trends INDEXED BY trends_by_time
        WHERE step = ?1 AND start >= ?2 AND start < ?3 AND point = ?4
    )"""


@dataclass(frozen=True)
class Trend:
    step_s: int
    times: NDArray[np.int64]
    """The start of each stretch in which the point was watched."""
    health: Sequence[Health]
    """The worst in each."""
    readings: Mapping[str, NDArray[np.float32]]
    """Rows of the lowest, the mean and the highest value; NaN where there was none."""


def read_trend(
    connection: sqlite3.Connection,
    point: str,
    span: tuple[float, float],
    limit: int,
    readings: Iterable[str],
) -> Trend:
    start, end = span
    step = _fitting_step(connection, start, end, (end - start) / limit)
    origin = int(start // step) * step
    step_s = step * max(1, math.ceil((end - origin) / limit / step))
    found = connection.execute(STRETCHES, (step, origin, end, point)).fetchone()
    starts, lengths = (np.array(json.loads(numbers), np.int64) for numbers in found[:2])
    cells = np.frombuffer(bytes.fromhex(found[2] or ""), CELL)
    stretches, columns = np.unique((starts - origin) // step_s, return_inverse=True)
    columns = columns.repeat(lengths // CELL.itemsize)
    keys = cells["key"].copy()

    def course(key: int) -> NDArray[np.float32] | None:
        if not len(own := np.flatnonzero(keys == key)):
            return None
        values = np.full((3, len(stretches)), np.nan, np.float32)
        filled, joint = merged_by(columns[own], cells.take(own))
        values[:, filled] = joint["low"], joint["mean"], joint["high"]
        return values

    ranks = course(HEALTH)
    worst = np.zeros(len(stretches)) if ranks is None else np.nan_to_num(ranks[2])
    health = [HEALTHS[rank] for rank in worst.clip(0, len(HEALTHS) - 1).astype(int).tolist()]
    courses = {name: values for name in readings if (values := course(KEYS[name])) is not None}
    return Trend(step_s, origin + stretches * step_s, health, courses)


def _fitting_step(connection: sqlite3.Connection, start: float, end: float, wanted_s: float) -> int:
    """The coarsest that is fine enough or, where that has been thinned away, a coarser one."""
    query = "SELECT min(start) FROM trends WHERE step = ? AND start >= ? AND start < ?"

    def first(step: int, since: float) -> float:
        found = connection.execute(query, (step, since, end)).fetchone()[0]
        return math.inf if found is None else float(found)

    for step, coarser in pairwise(KEPT_S_BY_STEP):
        begins = first(step, start // step * step)
        reaches = begins < math.inf and all(
            begins < first(other, start) + other for other in KEPT_S_BY_STEP if other > step
        )
        if coarser > wanted_s and reaches:
            return step
    return max(KEPT_S_BY_STEP)
