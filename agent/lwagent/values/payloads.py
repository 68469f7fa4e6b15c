"""States and events as the flat JSON that MQTT and `--json` share."""

import json
import math
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import TypeAlias

from lwagent.values.verdict import Event, EventKind, Health, State

Payload: TypeAlias = Mapping[str, object]

# More than any sensor resolves, and short on the wire.
SIGNIFICANT_DIGITS = 6


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def verdict_payload(state: State) -> Payload:
    return {
        "health": state.health.value,
        "fault": state.fault,
        **state.readings,
        "message": state.message,
        "inactive": inactive_text(state) or None,
    }


def inactive_text(state: State) -> str:
    return "; ".join(f"{layer}: {why}" for layer, why in state.inactive.items())


def state_payload(state: State) -> Payload:
    return {**_origin(state), **verdict_payload(state)}


def event_payload(event: Event) -> Payload:
    finding = event.finding
    return {
        **_origin(event),
        "id": event.alarm_id,
        "event": event.kind.value,
        "severity": "alarm" if finding.health is Health.ALARM else "warning",
        "fault": finding.fault,
        "source": finding.source,
        "state": event.phase.value,
        "confidence": finding.confidence,
        "shelved_until": event.shelved_until and rfc3339(event.shelved_until),
        "message": event_message(event),
    }


def event_message(event: Event) -> str:
    if event.kind is EventKind.CLEARED:
        return event.remark
    return f"{event.remark} {event.finding.message}".strip()


def to_json(payload: Payload) -> str:
    """One line. A key without a value is left out, so there is never a null or a NaN."""
    present = {key: _rounded(value) for key, value in payload.items()}
    return json.dumps({key: value for key, value in present.items() if value is not None})


def _origin(report: State | Event) -> Payload:
    return {"time": rfc3339(report.time), "machine": report.machine, "point": report.point}


def _rounded(value: object) -> object:
    if not isinstance(value, float):
        return value
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if math.isfinite(value) else None
