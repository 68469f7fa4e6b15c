"""Which of a file's columns make its recording: the signals that share a rate and a length."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from lwagent.recordings import headings
from lwagent.recordings.axes import Axes, first_values, is_axis
from lwagent.recordings.calibration import Calibration
from lwagent.recordings.contents import SHORTEST_SHARE, SPECTRUM, WORDS, Column, Contents, Values
from lwagent.recordings.facts import Facts
from lwagent.recordings.long_format import require_a_column_a_channel
from lwagent.recordings.timing import same_rate
from lwagent.values.errors import InputError

NAMES_SHOWN = 4


class Selection:
    def __init__(self, path: Path, contents: Contents, facts: Facts) -> None:
        self._path, self._columns, self._given_hz = path, contents.columns, facts.rate_hz
        self._left_out: dict[str, list[int]] = defaultdict(list)
        self.rows = list(range(len(self._columns)))
        self._leave_out(lambda column: column.unfit or ("empty" if column.frames == 0 else None))
        words = [row for row, column in enumerate(self._columns) if column.unfit == WORDS]
        starts = {} if contents.only_signals else first_values(contents, self.rows + words)
        self._axes = Axes(contents, self._take_axes(starts))
        self._leave_out(headings.other_quantity)
        signals = self.rows
        self.calibration = Calibration(self.columns, facts)
        self._keep_calibrated()
        self._keep_one_rate()
        self.clock = self._axes.clock(max(self.columns, key=lambda column: column.frames or 0))
        self.keep_long({row: self._columns[row].frames or 0 for row in self.rows})
        # A workspace's other arrays say nothing about the rows of these.
        lengths = {column.frames for column in self.columns}
        signals = [row for row in signals if self._columns[row].frames in lengths]
        require_a_column_a_channel(path, contents, starts, signals, self.clock)
        self._require_known_times()

    @property
    def columns(self) -> list[Column]:
        return [self._columns[row] for row in self.rows]

    def keep_long(self, lengths: Mapping[int, int]) -> None:
        shortest = SHORTEST_SHARE * max(lengths.values())
        self._drop({row: "far shorter" for row in self.rows if lengths[row] < shortest})

    def notes(self) -> list[str]:
        left_out = [f"Left out: {self._reasons()}."] if self._left_out else []
        return left_out + self.calibration.notes(self.columns[0])

    def _take_axes(self, starts: Mapping[int, Values]) -> dict[int, Values]:
        """Takes out the columns of times and sample numbers, and returns their starts."""
        axes = {
            row: column
            for row, column in zip(self.rows, self.columns, strict=True)
            if row in starts and is_axis(column, starts[row])
        }
        timed = {axis.frames for axis in axes.values() if headings.may_be_time(axis)}
        spectra = {axis.frames for axis in axes.values() if headings.may_be_frequency(axis)} - timed
        if not timed and max((c.frames for c in self.columns), key=lambda n: n or 0) in spectra:
            raise InputError(f"{self._path} is {SPECTRUM}. Export the time signal.")
        self._leave_out(lambda column: SPECTRUM if column.frames in spectra else None)
        # A temperature may well do nothing but rise.
        taken = [r for r in self.rows if r in axes and not headings.other_quantity(axes[r])]
        if taken == self.rows:
            raise InputError(f"{self._path} holds only times or sample numbers, and no signal.")
        self.rows = [row for row in self.rows if row not in taken]
        return {row: starts[row] for row in taken}

    def _keep_calibrated(self) -> None:
        in_g = self.calibration.g_per_sample
        if any(map(in_g, self.columns)):
            reason = "not readable in g without --unit or --sensitivity, unlike the rest"
            self._leave_out(lambda column: None if in_g(column) else reason)

    def _keep_one_rate(self) -> None:
        """That of the longest signal, unless the rate that is given is another's."""
        given = self._given_hz
        own = {c: next(iter(self._axes.rates_hz(c)), c.rate_hz) for c in self.columns}
        asked = [column for column, rate in own.items() if given and same_rate(rate or 0, given)]
        main = max(asked or own, key=lambda column: (column.frames or 0, own[column] or 0))

        def other_rate(column: Column) -> str | None:
            rate, kept = own[column] or given, own[main] or given
            if same_rate(rate or 0, kept or 0) and column.rate_hz == main.rate_hz:
                return None
            if own[column]:
                return f"sampled at another rate, and read with --rate {own[column]:g}"
            return "without times or a rate, unlike the rest"

        self._leave_out(other_rate)

    def _require_known_times(self) -> None:
        for column in () if self._given_hz else self.columns:
            if len(rates := self._axes.rates_hz(column)) > 1:
                raise InputError(
                    f"{self._path} has columns of times at {rates[0]:g} Hz and at {rates[1]:g} Hz. "
                    "Give --channels and their --rate, or export each rate to a file."
                )

    def _leave_out(self, reason_for: Callable[[Column], str | None]) -> None:
        self._drop({row: why for row in self.rows if (why := reason_for(self._columns[row]))})

    def _drop(self, reasons: Mapping[int, str]) -> None:
        for row, reason in reasons.items():
            self._left_out[reason].append(row)
        self.rows = [row for row in self.rows if row not in reasons]
        if not self.rows:
            if set(self._left_out) <= {"empty"}:
                raise InputError(f"{self._path} holds no samples.")
            raise InputError(
                f"{self._path} holds no acceleration waveform: {self._reasons()}. "
                "Export an accelerometer's time signal."
            )

    def _reasons(self) -> str:
        return "; ".join(f"{self._named(rows)} {why}" for why, rows in self._left_out.items())

    def _named(self, rows: list[int]) -> str:
        names = [f'"{n}"' if (n := self._columns[r].name) else f"column {r + 1}" for r in rows]
        more = f" and {len(names) - NAMES_SHOWN} more" if names[NAMES_SHOWN:] else ""
        return f"{', '.join(names[:NAMES_SHOWN])}{more} {'are' if names[1:] else 'is'}"
