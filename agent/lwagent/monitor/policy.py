"""The one policy that turns a point's findings into its alarms and its verdict."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lwagent.monitor.alarm import Alarm
from lwagent.monitor.layer import Assessment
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
        self, time: float, signal: Finding, readings: Readings, layers: Mapping[str, Assessment]
    ) -> list[State | Event]:
        """The events of one period, and then its state."""
        findings = [finding for layer in layers.values() for finding in layer.findings]
        on_sensor = [signal] if signal.health in SEVERITY else []
        warming_up = {name for name, layer in layers.items() if layer.warming_up}
        events = list(self._update_alarms(time, [*on_sensor, *findings], warming_up))
        alarms = [alarm for subject, alarm in self._alarms.items() if subject != SENSOR]
        standing = [alarm.standing for alarm in alarms if alarm.standing]

        joint = _joined(standing) if standing else None
        if signal.abnormal:
            health, message = signal.health, signal.message
        elif joint:
            health, message = joint.health, joint.message
        else:
            # A fault that is there from the first sample must not show as `ok` while it is timed.
            timing = not self._settled and any(alarm.pending for alarm in alarms)
            health, message = Health.STARTING if timing else Health.OK, ""
        self._settled = health in (Health.OK, Health.WARNING, Health.ALARM)

        fault = joint.fault if joint else HEALTHY if findings and health is Health.OK else None
        inactive = {name: layer.inactive for name, layer in layers.items() if layer.inactive}
        state = State(*self._point.key, time, health, fault, message or None, readings, inactive)
        return [*events, state]

    def _update_alarms(
        self, time: float, findings: Sequence[Finding], warming_up: set[str]
    ) -> Iterator[Event]:
        for subject in dict.fromkeys(finding.subject for finding in findings):
            joint = _joined([finding for finding in findings if finding.subject == subject])
            standing = self._alarms[subject].standing
            if standing and standing.source in warming_up and _rank(joint) <= _rank(standing):
                continue
            if not (change := self._alarms[subject].update(joint)):
                continue
            if change[0] is EventKind.RAISED:
                origin = repr((self._point.key, subject, time)).encode()
                self._alarm_ids[subject] = hashlib.blake2b(origin, digest_size=8).hexdigest()
            yield Event(*self._point.key, time, self._alarm_ids[subject], *change)


def _rank(finding: Finding) -> int:
    return SEVERITY.index(finding.health)


def _joined(findings: Sequence[Finding]) -> Finding:
    """The worst one's health, the best-founded name, and all that there is to say.

    A name with evidence goes before a model's, and `unknown` never replaces a name.
    """
    abnormal = [finding for finding in findings if finding.abnormal]
    if not abnormal:
        return findings[0]
    abnormal.sort(key=lambda finding: (not finding.evidence, finding.fault == UNKNOWN))
    health = max(abnormal, key=_rank).health
    message = " ".join(finding.message for finding in abnormal)
    return replace(abnormal[0], health=health, message=message)
