"""The one policy that turns a point's findings into its alarms and its verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lwagent.monitor import anomaly, classifier, diagnosis
from lwagent.monitor.alarm import GONE, SEVERITY, rank
from lwagent.monitor.alarms import Alarms, Entry
from lwagent.monitor.layer import MACHINE, Assessments, all_findings, all_readings
from lwagent.monitor.neighbours import Neighbours
from lwagent.monitor.quality import SENSOR, SOUND_SIGNAL
from lwagent.monitor.severity import Severity
from lwagent.monitor.spec import PointSpec
from lwagent.monitor.thresholds import Thresholds
from lwagent.values.signal import Instant
from lwagent.values.verdict import HEALTHY, UNKNOWN, Event, Finding, Health, Phase, State

UNCHECKED = "What raised it has been removed from the configuration, and is no longer checked."


class Policy:
    """The verdict follows the alarms, and is as steady as they are. A bad signal shows at once."""

    def __init__(self, point: PointSpec, alarms: Alarms, neighbours: Neighbours) -> None:
        self._point, self._alarms, self._neighbours = point, alarms, neighbours
        self._settled = False

    def judge(self, now: Instant, signal: Finding, layers: Assessments) -> list[State | Event]:
        """The events of one period, and then its state."""
        events, readings = list(self._alarms.expire(now)), all_readings(layers)
        findings, source = self._own(all_findings(layers))
        if source:
            readings["shaken_by"] = source
        if signal.health in SEVERITY or readings:
            # A sensor that hears a machine stand still is a sound one.
            events += self._alarms.update(
                now, signal if signal.health in SEVERITY else SOUND_SIGNAL
            )
        if not signal.abnormal:
            events += self._update_alarms(now, findings, layers)

        entries = [entry for key, entry in self._alarms.entries.items() if key != SENSOR]
        standing = [entry.alarm.standing for entry in entries if entry.alarm.standing]
        joint = _joined(standing) if standing else None
        if signal.abnormal:
            health, message = signal.health, signal.message
        elif joint:
            health, message = joint.health, joint.message
        else:
            # A finding that is there from the first verdict is not `ok` while it is timed.
            timing = not self._settled and any(entry.alarm.pending for entry in entries)
            health, message = Health.STARTING if timing else Health.OK, ""
            if "shaken_by" in readings:
                message = f"It feels a fault whose source is at {readings['shaken_by']}."
        self._settled = health in (Health.OK, Health.WARNING, Health.ALARM)

        clear = health is Health.OK and not any(finding.abnormal for finding in findings)
        fault = joint.fault if joint else _no_fault(layers) if clear else None
        if confidence := joint.confidence if joint else _confidence_of_health(fault, findings):
            readings["confidence"] = confidence
        if worst := max(self._alarms.open.values(), key=_urgency, default=None):
            readings |= {"alarm_id": worst.id, "alarm_state": worst.alarm.phase.value}
            if others := [one.id for one in self._alarms.open.values() if one is not worst]:
                readings["other_alarm_ids"] = ";".join(others)
        inactive = {name: layer.inactive for name, layer in layers.items() if layer.inactive}
        state = State(
            *self._point.key, now.wall, health, fault, message or None, readings, inactive
        )
        return [*events, state]

    def _own(self, findings: list[Finding]) -> tuple[list[Finding], str | None]:
        """With a neighbour's echoes made normal, and that neighbour."""
        name = self._point.name
        self._neighbours.tell(name, findings, MACHINE in self._alarms.open)
        sources = [self._neighbours.source_of(name, finding) for finding in findings]
        own = [
            Finding(finding.source, finding.subject) if source else finding
            for finding, source in zip(findings, sources, strict=True)
        ]
        return own, next(filter(None, sources), None)

    def _update_alarms(
        self, now: Instant, findings: Sequence[Finding], layers: Assessments
    ) -> Iterator[Event]:
        open_alarms = self._alarms.open
        for subject in dict.fromkeys([*(finding.subject for finding in findings), *open_alarms]):
            if subject == SENSOR:
                continue
            on_subject = [finding for finding in findings if finding.subject == subject]
            joint = _joined(on_subject or [Finding("", subject)])
            said = open_alarms[subject].alarm.finding if subject in open_alarms else None
            unchecked = said is not None and not self._is_checked(said)
            held = said and rank(joint) <= rank(said) and _is_held(said, on_subject, layers)
            if held and not unchecked:
                continue
            for event in self._alarms.update(now, joint):
                ended = unchecked and event.phase in GONE
                yield replace(event, remark=UNCHECKED) if ended else event

    def _is_checked(self, said: Finding) -> bool:
        """An alarm outlives a reload or a restart, which may take away what it rests on."""
        point = self._point
        return {
            Thresholds.name: said.subject in point.thresholds,
            Severity.name: point.zones is not None,
            classifier.NAME: point.model is not None,
            diagnosis.NAME: point.speed.known,
        }.get(said.source, True)


def _no_fault(layers: Assessments) -> str | None:
    """A zone or a threshold alone can't call it healthy while a model has yet to speak."""
    models = [layers[diagnosis.NAME], layers[classifier.NAME]]
    if classifier.UNFAMILIAR in models:
        return UNKNOWN
    if any(layer.findings for layer in (*models, layers[anomaly.NAME])):
        return HEALTHY
    return HEALTHY if all_findings(layers) and not any(one.holds for one in models) else None


def _is_held(said: Finding, findings: Sequence[Finding], layers: Assessments) -> bool:
    """Whether the layer that raised it can't say, for now, if it is still so."""
    layer = layers.get(said.source)
    return bool(layer and layer.holds) and all(one.source != said.source for one in findings)


def _urgency(entry: Entry) -> tuple[bool, int]:
    standing = entry.alarm.standing
    return entry.alarm.phase is Phase.UNACKNOWLEDGED, rank(standing) if standing else 0


def _confidence_of_health(fault: str | None, findings: Sequence[Finding]) -> float | None:
    """The user's own model knows the machine, so it goes before the built-in one."""
    known = [one.confidence for one in findings if not one.abnormal and one.confidence]
    return known[-1] if fault == HEALTHY and known else None


def _joined(findings: Sequence[Finding]) -> Finding:
    """The worst one's health, the best-founded name, and all that there is to say.

    A name with evidence goes before a model's, and `unknown` never replaces a name.
    """
    abnormal = [finding for finding in findings if finding.abnormal]
    if not abnormal:
        return findings[0]
    abnormal.sort(key=lambda one: (one.fault == UNKNOWN, not one.evidence, -(one.confidence or 0)))
    sentences = " ".join(finding.message for finding in abnormal).split(". ")
    message = ". ".join(dict.fromkeys(sentence.rstrip(".") for sentence in sentences))
    return replace(abnormal[0], health=max(abnormal, key=rank).health, message=f"{message}.")
