"""From a message to a report. Any program may publish on these topics, so no key is trusted."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TypeAlias

from lwagent.mqtt.subscription import Message
from lwagent.values.verdict import EventKind, Health

# With their QoS. At 1, a fleet's retained messages would crowd events out of the broker's queue.
TOPICS = {"lwagent/+/+/+/fault": 1, "lwagent/+/status": 0, "lwagent/+/+/+/state": 0}
MAX_TEXT = 2000
EVENTS = frozenset(kind.value for kind in EventKind)
SEVERITIES = Health.ALARM.value, Health.WARNING.value
TROUBLED = *SEVERITIES, Health.SENSOR_FAULT.value
CALM = Health.STARTING.value, Health.STOPPED.value, Health.OK.value
WORST_FIRST = *TROUBLED, *CALM
UNDESCRIBED = "A less urgent alarm is open too. `lwagent alarms` on its board describes it."

Place: TypeAlias = tuple[str, str]
"""A machine and its point."""


@dataclass(frozen=True)
class Alarm:
    id: str
    severity: str | None
    fault: str | None
    state: str | None
    message: str | None
    time: str | None


@dataclass(frozen=True)
class StatusReport:
    agent: str
    online: bool | None
    """None when the retained status was deleted."""


@dataclass(frozen=True)
class StateReport:
    agent: str
    place: Place
    health: str
    fault: str | None
    message: str | None
    alarms: tuple[Alarm, ...]
    """The most urgent first. Of the others, it knows only the ids."""
    time: str | None
    retained: bool = field(compare=False)
    age_s: float = field(compare=False)
    """0 for a live one, whatever its board's clock says."""


@dataclass(frozen=True)
class EventReport:
    agent: str
    place: Place
    event: str
    seq: int | None
    alarm: Alarm


@dataclass(frozen=True)
class Removal:
    agent: str
    place: Place


Report: TypeAlias = StatusReport | StateReport | EventReport | Removal


class _Keys:
    def __init__(self, text: str) -> None:
        try:
            content = json.loads(text)
        except (ValueError, RecursionError):
            content = None
        self._content = content if isinstance(content, dict) else {}

    def text(self, key: str) -> str | None:
        value = self._content.get(key)
        return value[:MAX_TEXT] if isinstance(value, str) else None

    def count(self, key: str) -> int | None:
        value = self._content.get(key)
        return value if type(value) is int and 0 < value < 2**63 else None


def understood(message: Message) -> Report | None:
    """None for what no agent would send."""
    if message.oversized:
        return None
    match message.topic.split("/"), message.text:
        case ["lwagent", agent, "status"], "online" | "offline" | "":
            return StatusReport(agent, message.text == "online" if message.text else None)
        case ["lwagent", agent, machine, point, "state"], "":
            return Removal(agent, (machine, point))
        case ["lwagent", agent, machine, point, "state"], text:
            return _state(agent, (machine, point), _Keys(text), message)
        case ["lwagent", agent, machine, point, "fault"], text:
            return _event(agent, (machine, point), _Keys(text))
    return None


def _state(agent: str, place: Place, keys: _Keys, message: Message) -> StateReport | None:
    health, words, time = keys.text("health"), keys.text("message"), keys.text("time")
    if health not in WORST_FIRST:
        return None
    fault, severity = keys.text("fault"), health if health in SEVERITIES else None
    if health == Health.SENSOR_FAULT:
        fault, severity = fault or health, None
    alarms: tuple[Alarm, ...] = ()
    if alarm_id := keys.text("alarm_id"):
        others = list(filter(None, (keys.text("other_alarm_ids") or "").split(";")))
        # The point's health and fault may be those of any of its alarms.
        own = (None, None) if others else (severity, fault)
        alarms = (
            Alarm(alarm_id, *own, keys.text("alarm_state"), words, time),
            *(Alarm(other, None, None, None, UNDESCRIBED, time) for other in others),
        )
    age_s = _age_s(time, message.arrived) if message.retained else 0
    return StateReport(agent, place, health, fault, words, alarms, time, message.retained, age_s)


def _event(agent: str, place: Place, keys: _Keys) -> EventReport | None:
    alarm_id, event = keys.text("id"), keys.text("event")
    if not alarm_id or event not in EVENTS:
        return None
    details = map(keys.text, ("severity", "fault", "state", "message", "time"))
    return EventReport(agent, place, event, keys.count("seq"), Alarm(alarm_id, *details))


def _age_s(time: str | None, now: float) -> float:
    try:
        moment = datetime.fromisoformat((time or "").replace("Z", "+00:00"))
    except ValueError:
        return 0
    return max(0, now - moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp())
