"""Whether a period's signal can be trusted. Bad or absent data is never `ok`."""

import numpy as np

from lwagent.values.signal import Outage, Samples
from lwagent.values.verdict import Finding, Health

SENSOR = "sensor"
SOUND_SIGNAL = Finding(SENSOR, SENSOR)
FLAT = "The signal is a flat line, or drops out"
# A live sensor's own noise changes its samples long before both of these have passed.
FLAT_S = 0.02
FLAT_FRAMES = 128


def sensor_fault(problem: str) -> Finding:
    message = f"{problem}. Check the sensor and its cable; the machine is not being watched."
    return Finding(SENSOR, SENSOR, Health.SENSOR_FAULT, Health.SENSOR_FAULT.value, message)


def outage_finding(outage: Outage) -> Finding:
    problem = f'Sensor "{outage.sensor}" gives no signal: {outage.reason}'
    if outage.expected:
        return Finding(SENSOR, SENSOR, Health.STOPPED, message=f"{problem}.")
    return sensor_fault(problem)


class SignalQuality:
    def __init__(self, channels: int, rate_hz: float) -> None:
        self._flat_frames = max(FLAT_FRAMES, round(FLAT_S * rate_hz))
        self._last = np.full(channels, np.nan, np.float32)
        self._repeats = np.zeros(channels, int)
        self._varied = np.zeros(channels, bool)
        self._problem: str | None = None

    def admit(self, samples: Samples) -> bool:
        """Whether the layers may see these samples."""
        if not np.isfinite(samples).all():
            self._problem = "The signal holds values that are not numbers"
            return False
        if (
            max(self._longest_run(row, channel) for row, channel in enumerate(samples))
            >= self._flat_frames
        ):
            self._problem = FLAT
            return False
        return True

    def conclude(self) -> Finding:
        """On the period since the last call."""
        problem, self._problem = self._problem or (None if self._varied.all() else FLAT), None
        self._varied[:] = False
        return sensor_fault(problem) if problem else SOUND_SIGNAL

    def _longest_run(self, row: int, channel: Samples) -> int:
        """Of equal samples, counting on from the channel's samples before."""
        changes = np.flatnonzero(channel[1:] != channel[:-1]) + 1
        carried = self._repeats[row] if channel[0] == self._last[row] else 0
        runs = np.diff(changes, prepend=-carried, append=len(channel))
        self._last[row], self._repeats[row] = channel[-1], runs[-1]
        self._varied[row] |= bool(len(changes))
        return int(runs.max())
