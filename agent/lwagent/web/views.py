"""Machines, points and alarms as the API tells of them: MQTT's keys, and a fitter's words."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

import numpy as np

from lwagent.diagnosis.comparison import Comparison
from lwagent.dsp.bands import CENTRES_HZ
from lwagent.reports.verdicts import FAULTS, LAYERS, NO_MODEL, STANDINGS, Verdict
from lwagent.store.reader import AlarmHistory
from lwagent.values.payloads import Payload, event_payload, rfc3339, state_payload
from lwagent.values.verdict import Event, Health, Phase, State
from lwagent.web.board import Board, Sight

VERSION = version("lwagent")
LAYER_NAMES = LAYERS | {"all": "The machine"}
STARTING = {"standing": "starting", "sentence": "It can't be judged just yet."}


def facts(board: Board) -> dict[str, str]:
    provider = {"provider": board.provider} if board.provider else {}
    return {"agent": board.agent, "version": VERSION, **provider}


def overview(board: Board, open_alarms: Iterable[Event]) -> Payload:
    arranged = rfc3339(board.arranged)
    events = sorted(open_alarms, key=_alarm_urgency, reverse=True)
    alarms: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        alarms[event.machine, event.point].append(event)
    machines: dict[str, list[Payload]] = defaultdict(list)
    for sight in sorted(board.sights.values(), key=lambda one: _place(one, alarms[one.spec.key])):
        machines[sight.spec.machine].append(point_summary(sight))
    return {
        "agent": board.agent,
        "time": rfc3339(time.time()),
        "arranged": arranged,
        "machines": [
            {"machine": name, "standing": points[0]["standing"], "points": points}
            for name, points in machines.items()
        ],
        "alarms": [alarm_summary(event) for event in events],
        **present({"store_problem": board.telemetry.get("store_problem")}),
    }


def point_summary(sight: Sight) -> Payload:
    freshness = {"age_s": round(sight.age_s, 1), "stale": sight.stale}
    return present({**state_payload(sight.state), **_words(sight.state), **freshness})


def point_details(sight: Sight) -> Payload:
    unjudged = [
        f"{LAYER_NAMES.get(layer, layer.capitalize())}: {why}."
        for layer, why in sight.state.inactive.items()
        if why != NO_MODEL
    ]
    probabilities = {
        name: [
            present({"label": label, "name": FAULTS.get(label, (label,))[0], "probability": share})
            for label, share in layer.probabilities.items()
        ]
        for name, layer in sight.assessments.items()
        if layer.probabilities
    }
    # The comparison outlives the verdict that it was made for, as when the machine stops.
    comparison = sight.comparison if "anomaly_score" in sight.state.readings else None
    return {
        **point_summary(sight),
        "unjudged": unjudged,
        "probabilities": probabilities,
        "bands": _bands(comparison) if comparison else [],
    }


def alarm_summary(event: Event) -> Payload:
    finding = event.finding
    state = State(event.machine, event.point, 0, finding.health, finding.fault, None, {}, {})
    own = {"evidence": finding.message, "open": event.phase is not Phase.NORMAL}
    return present({**event_payload(event), **_words(state), **own})


def alarm_details(history: AlarmHistory) -> Payload:
    events = [present(event_payload(event)) for event in history.events]
    return {**alarm_summary(history.latest), "since": events[0]["time"], "events": events}


def present(payload: Mapping[str, object]) -> Payload:
    """As over MQTT, a key without a value is left out."""
    return {
        key: value
        for key, value in payload.items()
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }


def _verdict(state: State) -> Verdict:
    return Verdict(file="", state=state, rate_hz=0, frames=0, calibrated=True, notes=())


def _words(state: State) -> Payload:
    if state.health is Health.STARTING:
        return STARTING
    verdict = _verdict(state)
    return {"standing": verdict.standing, "sentence": verdict.sentence}


def _place(sight: Sight, alarms: Sequence[Event]) -> tuple[int, tuple[str, str]]:
    """Stopping a machine does not mend it. Equals go by name, as levels would have them jump."""
    standings = [_verdict(sight.state).standing]
    if sight.state.health in (Health.STOPPED, Health.STARTING, Health.SENSOR_FAULT):
        standings += [str(alarm_summary(event)["standing"]) for event in alarms]
    return min(map(STANDINGS.index, standings)), sight.spec.key


def _alarm_urgency(event: Event) -> tuple[bool, bool, float]:
    return event.phase is Phase.UNACKNOWLEDGED, event.finding.health is Health.ALARM, event.time


def _bands(comparison: Comparison) -> list[Payload]:
    """In each band, the channel that differs most."""
    scores = np.nan_to_num(comparison.scores, nan=-1)
    return [
        {
            "hz": round(float(CENTRES_HZ[band]), 1),
            "change_db": round(float(comparison.change_db[row, band]), 1),
            "beyond": bool(scores[row, band] >= 1),
        }
        for band, row in enumerate(scores.argmax(axis=0))
        if scores[row, band] >= 0
    ]
