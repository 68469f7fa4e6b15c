"""The one policy that turns a point's findings into its alarms and its verdict."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lwagent.monitor.alarm import Alarm
from lwagent.monitor.quality import SENSOR
from lwagent.monitor.spec import PointSpec
from lwagent.values.verdict import (
    HEALTHY,
    UNKNOWN,
    Event,
    EventKind,
    Finding,
    Health,
    Readings,
    State,
)

SEVERITY = (Health.OK, Health.WARNING, Health.ALARM, Health.SENSOR_FAULT)


class Policy:
    """The verdict follows the alarms, and is as steady as they are. A bad signal shows at once."""

    def __init__(self, point: PointSpec) -> None:
        self._point = point
        self._alarms: dict[str, Alarm] = defaultdict(lambda: Alarm(point.delays))
        self._alarm_ids: dict[str, str] = {}
        self._settled = False

    def judge(
        self,
        time: float,
        signal: Finding,
        findings: Sequence[Finding],
        readings: Readings,
        inactive: Mapping[str, str],
    ) -> list[State | Event]:
        """The events of one period, and then its state."""
        on_sensor = [signal] if signal.health in SEVERITY else []
        events = list(self._update_alarms(time, [*on_sensor, *findings]))
        alarms = [alarm for subject, alarm in self._alarms.items() if subject != SENSOR]
        standing = [alarm.standing for alarm in alarms if alarm.standing]

        if signal.abnormal:
            health, message = signal.health, signal.message
        elif standing:
            health = _worst(standing).health
            message = " ".join(finding.message for finding in standing)
        else:
            # A fault that is there from the first sample must not show as `ok` while it is timed.
            timing = not self._settled and any(alarm.pending for alarm in alarms)
            health, message = Health.STARTING if timing else Health.OK, ""
        self._settled = health in (Health.OK, Health.WARNING, Health.ALARM)

        fault = _name(standing) or (HEALTHY if findings and health is Health.OK else None)
        state = State(*self._point.key, time, health, fault, message or None, readings, inactive)
        return [*events, state]

    def _update_alarms(self, time: float, findings: Sequence[Finding]) -> Iterator[Event]:
        for subject in dict.fromkeys(finding.subject for finding in findings):
            worst = _worst(finding for finding in findings if finding.subject == subject)
            if not (change := self._alarms[subject].update(worst)):
                continue
            if change[0] is EventKind.RAISED:
                origin = repr((self._point.key, subject, time)).encode()
                self._alarm_ids[subject] = hashlib.blake2b(origin, digest_size=8).hexdigest()
            yield Event(*self._point.key, time, self._alarm_ids[subject], *change)


def _worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: SEVERITY.index(finding.health))


def _name(standing: Sequence[Finding]) -> str | None:
    """`unknown` never replaces a name."""
    named = [finding for finding in standing if finding.fault != UNKNOWN]
    return _worst(named or standing).fault if standing else None
