"""The layer that holds readings against the user's limits. Each limit has an alarm of its own."""

from collections.abc import Mapping

from lwagent.monitor.layer import Assessment, Layer
from lwagent.monitor.spec import Limits
from lwagent.values.verdict import UNKNOWN, Finding, Health, Readings


class Thresholds(Layer):
    name = "threshold"

    def __init__(self, limits: Mapping[str, Limits]) -> None:
        self._limits = limits

    def conclude(self, readings: Readings) -> Assessment:
        findings = [
            self._judge(key, float(readings[key])) for key in self._limits if key in readings
        ]
        missing = ", ".join(key for key in self._limits if key not in readings)
        return Assessment({}, tuple(findings), f"there is no {missing}" if missing else None)

    def _judge(self, key: str, value: float) -> Finding:
        limits = self._limits[key]
        for health, limit in ((Health.ALARM, limits.alarm), (Health.WARNING, limits.warning)):
            if limit is not None and value > limit:
                message = (
                    f"{key} is {value:.4g}, over its {health.value} limit of {limit:g}. "
                    "Find out what changed on the machine."
                )
                return Finding(self.name, key, health, UNKNOWN, message)
        return Finding(self.name, key)
