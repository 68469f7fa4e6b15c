"""Whether a period's signal can be trusted. Bad or absent data is never `ok`."""

import numpy as np

from lwagent.diagnosis.sensor import hum_hz, is_ski_slope
from lwagent.monitor.period import Period
from lwagent.values.signal import Outage, Samples
from lwagent.values.verdict import Finding, Health

SENSOR = "sensor"
SOUND_SIGNAL = Finding(SENSOR, SENSOR)
CHECK = "Check the sensor and its cable"
# A live sensor's own noise changes its samples long before both of these have passed.
FLAT_S = 0.02
FLAT_FRAMES = 128
# In a signal that hardly ever repeats a sample, this many in a row are a dropout already.
DROPOUT_FRAMES, RESTLESS_SHARE = 24, 0.05
# Instruments write 9.9e37 for an overload. No converter counts up to this, and sums of squares
# of smaller values stay within single precision.
LARGEST = 1e12
# Fewer say nothing, whatever they hold.
LEAST_FRAMES = 48
TOO_SHORT = Finding(
    SENSOR, SENSOR, Health.STARTING, message=f"It takes {LEAST_FRAMES} samples without a gap."
)


def sensor_fault(problem: str, mend: str = CHECK) -> Finding:
    message = f"{problem}. {mend}; the machine is not being watched."
    return Finding(SENSOR, SENSOR, Health.SENSOR_FAULT, Health.SENSOR_FAULT.value, message)


NOT_NUMBERS = sensor_fault("The signal holds values that are not numbers")
FLAT = sensor_fault("The signal is a flat line, or drops out")


def outage_finding(outage: Outage) -> Finding:
    problem = f'Sensor "{outage.sensor}" gives no signal: {outage.reason}'
    if outage.expected:
        return Finding(SENSOR, SENSOR, Health.STOPPED, message=f"{problem}.")
    return sensor_fault(problem)


class Continuity:
    """Finds what breaks a signal off, after which nothing of the period can be measured."""

    def __init__(self, channels: int, rate_hz: float) -> None:
        self._flat_frames = max(FLAT_FRAMES, round(FLAT_S * rate_hz))
        self._last = np.full(channels, np.nan, np.float32)
        self._repeats = np.zeros(channels, int)

    def check(self, period: Period) -> Finding | None:
        if not all(np.abs(run.samples).max(initial=0) < LARGEST for run in period.runs):
            return NOT_NUMBERS
        # Not `any` of a generator: each channel's count must go on to its end.
        stuck = [self._sticks(*one) for run in period.runs for one in enumerate(run.samples)]
        if any(stuck) or not np.ptp(period.samples, axis=1).all():
            return FLAT
        return TOO_SHORT if period.samples.shape[1] < LEAST_FRAMES else None

    def _sticks(self, row: int, channel: Samples) -> bool:
        """Whether it stays at one value too long, counting on from the samples before."""
        carried = self._repeats[row] if channel[0] == self._last[row] else 0
        same = channel[1:] == channel[:-1]
        # Each run of two or more begins and ends at one of these.
        edges = np.flatnonzero(np.diff(same, prepend=False, append=False))
        runs = edges[1::2] - edges[::2] + 1
        if len(runs) and not edges[0]:
            runs[0] += carried
        self._last[row] = channel[-1]
        self._repeats[row] = runs[-1] if len(runs) and same[-1] else 1 + carried * (not len(same))
        if runs.max(initial=carried + 1) >= self._flat_frames:
            return True
        values = channel[edges[::2][runs >= DROPOUT_FRAMES]]
        if not len(values) or len(runs) > RESTLESS_SHARE * len(channel):
            return False
        # At either end of the range, it is clipping.
        return bool(((channel.min() < values) & (values < channel.max())).any())


def distortion(period: Period) -> Finding | None:
    """What a sensor adds to a signal that is otherwise whole."""
    clipping, spectrum = period.clipping, period.spectrum
    if clipping.harmful and not clipping.on_impacts:
        return sensor_fault(
            f"The signal is clipped: {clipping.share:.1%} of its samples lie at the limit",
            "Lower the gain, or use a sensor with a wider range",
        )
    for power in spectrum.power:
        if mains_hz := hum_hz(power, spectrum.line_hz, period.shaft_hz):
            return sensor_fault(
                f"The signal is {mains_hz:g} Hz mains hum and little else",
                "Check the cable, its shield and the sensor's supply",
            )
        if is_ski_slope(power, spectrum.line_hz, period.shaft_hz, period.knocked):
            return sensor_fault(
                "The signal drifts, which puts a ski slope in its spectrum",
                "Unless it settles in a minute, check the sensor for heat, shocks and its supply",
            )
    return None
