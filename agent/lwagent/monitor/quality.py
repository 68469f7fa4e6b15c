"""Whether a period's signal can be trusted. Bad or absent data is never `ok`."""

import numpy as np

from lwagent.values.signal import Outage, Samples
from lwagent.values.verdict import Finding, Health

SENSOR = "sensor"
SOUND_SIGNAL = Finding(SENSOR, SENSOR)


def sensor_fault(problem: str) -> Finding:
    message = f"{problem}. Check the sensor and its cable; the machine is not being watched."
    return Finding(SENSOR, SENSOR, Health.SENSOR_FAULT, Health.SENSOR_FAULT.value, message)


def outage_finding(outage: Outage) -> Finding:
    problem = f'Sensor "{outage.sensor}" gives no signal: {outage.reason}'
    if outage.expected:
        return Finding(SENSOR, SENSOR, Health.STOPPED, message=f"{problem}.")
    return sensor_fault(problem)


class SignalQuality:
    """Watches one period."""

    def __init__(self, channels: int) -> None:
        self._lowest = np.full(channels, np.inf)
        self._highest = np.full(channels, -np.inf)
        self._finite = True

    def admit(self, samples: Samples) -> bool:
        """Whether the layers may see these samples."""
        lowest, highest = samples.min(axis=1), samples.max(axis=1)
        if not (np.isfinite(lowest).all() and np.isfinite(highest).all()):
            self._finite = False
            return False
        np.minimum(self._lowest, lowest, out=self._lowest)
        np.maximum(self._highest, highest, out=self._highest)
        return True

    def conclude(self) -> Finding:
        if not self._finite:
            return sensor_fault("The signal holds values that are not numbers")
        if (self._lowest == self._highest).any():
            return sensor_fault("The signal is a flat line")
        return SOUND_SIGNAL
