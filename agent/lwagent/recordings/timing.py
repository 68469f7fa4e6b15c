"""The sample rate, from a column of times or from a stated step."""

import math
from dataclasses import dataclass

import numpy as np

from lwagent.recordings.contents import Column, Values
from lwagent.recordings.headings import is_counter, may_be_time, seconds_per_unit

# From 2001 to 2065, in seconds. In finer units the same years lie a thousand times apart.
EPOCH_SPAN_S = (1e9, 3e9)
# From 2000 to 2050, in the days that spreadsheets count.
SERIAL_DATES = (36_526, 54_789)
SERIAL_DATES_REFUSAL = (
    "has times that look like a spreadsheet's serial dates, which count days. "
    'Only times of day, or a heading with a unit such as "time (s)", tell the rate'
)
# Faster than any accelerometer is sampled: such steps are in days or hours.
MAX_RATE_HZ = 1e6
# Only a damaged header has a smaller one.
LEAST_STEP_S = 1e-12
# Larger steps may as well be milliseconds, at a rate below 100 kHz, or a frequency axis.
MAX_UNITLESS_STEP = 0.0101
# A step this much longer than nearly all others has lost samples.
GAP_RATIO = 1.5
# A microcontroller's clock runs round at one of these: micros() does every 72 minutes.
CLOCK_SPANS = (2**16, 2**24, 2**32)
# Rounding alone scatters times about their line by one tick of the clock.
EVEN_TICKS = 1.25
# With fewer ticks in a piece, its ends decide the scatter.
LEAST_TICKS = 20
# Samples this far out of place turn a fault's rhythm of 200 Hz by a quarter. More blurs its line.
HARMLESS_S = 1.25e-3
# A drift by this share of the time moves a line less than slip does.
HARMLESS_DRIFT = 1e-3
# Two rates this close put a fault's line in the same place, as far as slip lets anyone tell.
SAME_RATE = 0.01


def rate_of(step_s: float, error_s: float = 0.0) -> float | None:
    """A whole number where the step, known to within `error_s`, allows one."""
    if not LEAST_STEP_S < step_s < math.inf:
        return None
    whole = round(1 / step_s)
    if whole and abs(1 / whole - step_s) <= error_s:
        return float(whole)
    return float(f"{1 / step_s:.7g}")


def same_rate(one_hz: float, other_hz: float) -> bool:
    return math.isclose(one_hz, other_hz, rel_tol=SAME_RATE)


@dataclass(frozen=True)
class Timing:
    rate_hz: float | None = None
    notes: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()
    """Sentences on why the samples can't be taken as evenly spaced at the file's rate."""
    refusal: str | None = None
    """Why there is no rate, where more can be said than that. It follows the file's name."""


class Clock:
    """Follows a column of times, piece by piece."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._first, self._last = math.nan, math.nan
        self._unit_s = seconds_per_unit(column)
        self._fractional = False
        self._frames = 0
        self._jumps, self._jumped, self._first_jump = 0, 0.0, 0
        self._scatter = self._wander = self._span = 0.0
        self._blurs = False
        self._steps, self._elapsed = 0, 0.0
        # Both at a tick, so that a clock coarser than the samples still gives their rate.
        self._first_tick: tuple[int, float] | None = None
        self._last_tick = (0, 0.0)

    @np.errstate(invalid="ignore", over="ignore")
    def follow(self, values: Values) -> None:
        times = np.asarray(values, float)
        if not math.isfinite(self._first):
            self._first = float(times[np.isfinite(times).argmax()])
            self._unit_s = self._unit_s or self._epoch_unit()
        self._fractional = self._fractional or bool((times > np.floor(times)).any())
        steps = np.diff(times, prepend=self._last) if self._frames else np.diff(times)
        self._frames, self._last = self._frames + len(times), float(times[-1])
        if len(steps) and 0 < steps.max() <= GAP_RATIO * steps.min() < math.inf:
            ticks = steps
        else:
            steps = self._unbroken(steps)
            ticks = steps[steps > 0]
        if len(ticks):
            self._advance(steps, len(ticks), float(ticks.min()))
        self._steps += len(steps)

    def timing(self) -> Timing:
        if self._first_tick is None or self._first_tick == self._last_tick:
            return Timing()
        steps, elapsed = map(float, np.subtract(self._last_tick, self._first_tick))
        step, notes = elapsed / steps, []
        if (seconds := self._unit_s) is None:
            if self._may_be_serial_dates(step):
                return Timing(refusal=SERIAL_DATES_REFUSAL)
            if not self._reads_as_seconds(step):
                return Timing()
            seconds = 1.0
            # Smaller steps, read as milliseconds, would give a rate that nobody samples at.
            if step > 1e3 / MAX_RATE_HZ or not may_be_time(self._column):
                notes.append("The column of times has no unit, and was read as seconds.")
        flaws = []
        if self._jumps:
            flaws.append(
                f"The times jump at {self._jumps} place(s), first after sample {self._first_jump}, "
                f"by {self._jumped * seconds:.3g} s in all."
            )
        uneven = f"The times are uneven, by up to {self._wander * seconds:.3g} s."
        if self._blurs:
            flaws.append(uneven)
        elif self._wander:
            notes.append(f"{uneven} That is too little to blur a fault's line.")
        error = min(self._scatter, step) / steps
        return Timing(rate_of(step * seconds, error * seconds), tuple(notes), tuple(flaws))

    @property
    def _harmless(self) -> float:
        return HARMLESS_S / (self._unit_s or 1.0)

    def _unbroken(self, steps: Values) -> Values:
        """Without the steps beside a missing time, and without the jumps, which are counted.

        A smaller loss, or that of a single sample, is judged with rounding and jitter.
        """
        known = np.isfinite(steps)
        forward = steps[known & (steps > 0)]
        usual = float(np.quantile(forward, 0.95)) if len(forward) else 0.0
        # Where the clock is coarser than the samples, most steps are none.
        sample = float(np.median(steps[known])) if len(forward) else 0.0
        longest = max(GAP_RATIO * usual, usual + max(self._harmless, GAP_RATIO * sample))
        for span in CLOCK_SPANS:
            steps = np.where((steps >= -span) & (steps <= longest - span), steps + span, steps)
        jumps = known & ((steps < -self._harmless) | (steps > longest))
        if jumps.any():
            self._first_jump = self._first_jump or self._frames - len(steps) + int(jumps.argmax())
            self._jumps += int(jumps.sum())
            self._jumped += float(np.abs(steps[jumps] - usual).sum())
        return steps[known & ~jumps]

    def _advance(self, steps: Values, ticks: int, least_tick: float) -> None:
        elapsed, moves = self._elapsed + np.cumsum(steps), steps > 0
        first, last = int(moves.argmax()), len(steps) - 1 - int(moves[::-1].argmax())
        self._first_tick = self._first_tick or (self._steps + first, elapsed[first])
        self._last_tick, self._elapsed = (self._steps + last, elapsed[last]), elapsed[last]
        if ticks > 2:
            scatter = _scatter_about_line(elapsed[first : last + 1])
            self._scatter = max(self._scatter, scatter)
            # The last piece may be short, and wanders no less for that.
            self._span = max(self._span, elapsed[last] - elapsed[first])
            tick = max(least_tick, float(steps.mean()))
            if scatter > EVEN_TICKS * tick and ticks >= LEAST_TICKS:
                self._wander = max(self._wander, scatter)
                self._blurs |= bool(scatter > max(self._harmless, HARMLESS_DRIFT * self._span))

    def _epoch_unit(self) -> float | None:
        low, high = EPOCH_SPAN_S
        units = (1.0, 1e-3, 1e-6, 1e-9)
        return next((unit for unit in units if low < self._first * unit < high), None)

    def _may_be_serial_dates(self, step: float) -> bool:
        low, high = SERIAL_DATES
        return step < MAX_UNITLESS_STEP and low < self._first < high

    def _reads_as_seconds(self, step: float) -> bool:
        """Whole numbers could be in any unit."""
        plausible = 1 / MAX_RATE_HZ <= step < MAX_UNITLESS_STEP
        return plausible and self._fractional and not is_counter(self._column)


def _scatter_about_line(values: Values) -> float:
    """Peak to peak. Written out, the fit takes a fraction of `np.polyfit`'s time."""
    count = len(values)
    at, rise = np.arange((1 - count) / 2, count / 2), values - values[0]
    at *= np.einsum("i,i", at, rise) / (count * (count**2 - 1) / 12)
    rise -= at
    return float(np.ptp(rise))
