"""A file's columns of times and sample numbers, and which of them each signal runs along."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from lwagent.recordings import headings
from lwagent.recordings.contents import Column, Contents, Values
from lwagent.recordings.timing import Clock, same_rate

# MATLAB's `0:dt:T` is one longer than the signal.
SAME_LENGTH = 1
RISES_TO_A_FALL = 50


def first_values(contents: Contents, rows: Iterable[int]) -> dict[int, Values]:
    by_length = defaultdict(list)
    for row in rows:
        by_length[contents.columns[row].frames].append(row)
    return {
        row: values
        for alike in by_length.values()
        for row, values in zip(alike, next(contents.pieces(alike)), strict=True)
    }


def is_axis(column: Column, values: Values) -> bool:
    return headings.is_time(column) or headings.is_counter(column) or _counts_up(values)


def _counts_up(values: Values) -> bool:
    """As times and sample numbers do, even if they start again now and then. Vibration doesn't."""
    needed = max(5, RISES_TO_A_FALL * int(np.count_nonzero(values[1:] < values[:-1])))
    return needed < len(values) and bool(np.count_nonzero(values[1:] > values[:-1]) >= needed)


class Axes:
    def __init__(self, contents: Contents, starts: Mapping[int, Values]) -> None:
        """`starts` has the first values of each axis."""
        self._columns = contents.columns
        self._rows = sorted(starts, key=self._rank)
        self._rates_hz = {}
        for row, values in starts.items():
            clock = Clock(self._columns[row])
            clock.follow(values)
            timing = clock.timing()
            # Whatever else rises, such as an angle or a drift, does so unevenly.
            if timing.rate_hz and (headings.may_be_time(self._columns[row]) or not timing.flaws):
                self._rates_hz[row] = timing.rate_hz

    def clock(self, signal: Column) -> int | None:
        return next(iter(self._along(signal)), None)

    def rates_hz(self, signal: Column) -> list[float]:
        """Several, where nothing tells which times are the signal's own."""
        return self._different_rates(self._along(signal))

    def _along(self, signal: Column) -> list[int]:
        """The axes of its length. If they disagree, those named like it: `t2` for `x2`.

        Then those named as times, since an angle may rise just as evenly.
        """
        rows = [row for row in self._rows if _as_long(self._columns[row], signal)]
        if len(self._different_rates(rows)) < 2:
            return rows
        words = set(headings.words_in(signal.name))
        fits = {
            row: (len(words & set(headings.words_in(axis.name))), headings.may_be_time(axis))
            for row, axis in ((row, self._columns[row]) for row in rows if row in self._rates_hz)
        }
        return [row for row, fit in fits.items() if fit == max(fits.values())]

    def _different_rates(self, rows: Iterable[int]) -> list[float]:
        rates = [self._rates_hz[row] for row in rows if row in self._rates_hz]
        return rates[:1] + [rate for rate in rates[1:] if not same_rate(rate, rates[0])]

    def _rank(self, row: int) -> tuple[int, ...]:
        column = self._columns[row]
        unitless = headings.seconds_per_unit(column) is None
        return unitless, not headings.may_be_time(column), headings.is_counter(column), row


def _as_long(one: Column, other: Column) -> bool:
    return math.isclose(one.frames or 0, other.frames or 0, abs_tol=SAME_LENGTH)
