"""The layer that holds readings against the user's limits. Each limit has an alarm of its own."""

from collections.abc import Mapping

from lwagent.monitor.layer import Assessment, Assessments, Layer, Standing, all_readings
from lwagent.monitor.spec import Limits
from lwagent.values.verdict import UNKNOWN, Finding, Health


class Thresholds(Layer):
    name = "threshold"

    def __init__(self, limits: Mapping[str, Limits], deadband: float, standing: Standing) -> None:
        self._limits, self._deadband, self._standing = limits, deadband, standing

    def conclude(self, so_far: Assessments) -> Assessment:
        readings = all_readings(so_far)
        findings = [
            self._judge(key, float(readings[key])) for key in self._limits if key in readings
        ]
        missing = ", ".join(key for key in self._limits if key not in readings)
        inactive = f"there is no {missing}" if missing else None
        return Assessment({}, tuple(findings), inactive, holds=bool(missing))

    def _judge(self, key: str, value: float) -> Finding:
        limits, standing = self._limits[key], self._standing(key)
        for health, limit in ((Health.ALARM, limits.alarm), (Health.WARNING, limits.warning)):
            if limit is None:
                continue
            # Only a limit that has raised the alarm has a deadband.
            raised = standing is not None and standing.health in (health, Health.ALARM)
            slack = self._deadband * abs(limit) * raised
            if value > limit - slack:
                message = (
                    f"{key} is {value:.4g}, {'over' if value > limit else 'only just under'} its "
                    f"{health.value} limit of {limit:g}. Find out what changed on the machine."
                )
                return Finding(self.name, key, health, UNKNOWN, message)
        return Finding(self.name, key)
