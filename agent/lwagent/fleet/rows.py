"""The table's rows, worst first: one for each agent, or one for each of its troubles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lwagent.fleet.hearing import CALM, SEVERITIES, TROUBLED, Alarm
from lwagent.fleet.point import Point
from lwagent.fleet.roster import Agent, Roster
from lwagent.values.verdict import Health, Phase

CLEARED = "cleared"
CONDITIONS = *TROUBLED, "offline", "stale", CLEARED, *CALM


@dataclass(frozen=True)
class Row:
    agent: str
    status: str
    condition: str
    """What ranks it: one of CONDITIONS."""
    health: str = ""
    point: str = ""
    fault: str = ""
    alarm: str = ""
    age_s: float | None = None
    """Of a state that is no longer live."""
    message: str = ""


def rows(roster: Roster, now: float) -> list[Row]:
    return sorted(
        (row for agent in roster.agents.values() for row in _agent_rows(agent, now)),
        key=lambda row: (
            CONDITIONS.index(row.condition),
            row.alarm != Phase.UNACKNOWLEDGED,
            row.agent,
            row.point,
        ),
    )


def _agent_rows(agent: Agent, now: float) -> list[Row]:
    status = agent.status(now)
    found: list[Row] = []
    for place, point in agent.points.items():
        found += _point_rows(agent, "/".join(place), point, now)
    # Of an agent that is silent as a whole, one row says as much as one for each point.
    all_silent = status == "offline" or all(one.is_stale(now) for one in agent.points.values())
    if own := [row for row in found if _stands_out(row, all_silent)]:
        return own
    ages = [point.heard_at for point in agent.points.values()]
    health = min((row.health for row in found if row.health), key=CALM.index, default="")
    count = f"{len(agent.points)} points" if len(agent.points) != 1 else found[0].point
    if status == "online":
        return [Row(agent.name, status, health or "starting", health, count)]
    return [Row(agent.name, status, status, health, count, age_s=now - max(ages) if ages else None)]


def _stands_out(row: Row, all_silent: bool) -> bool:
    if row.alarm or (row.health and row.health not in CALM):
        return True
    return row.status != "online" and not all_silent


def _point_rows(agent: Agent, name: str, point: Point, now: float) -> Iterator[Row]:
    status = "offline" if agent.online is False else "stale" if point.is_stale(now) else "online"
    state, live = point.state, status == "online"
    health = state.health if state else ""
    condition = min(health or "starting", "ok" if live else status, key=CONDITIONS.index)
    row = Row(agent.name, status, condition, health, name)
    if not live:
        row = replace(row, age_s=now - point.heard_at)
    for alarm in point.alarms.values():
        if state and not alarm.fault and alarm.message == state.message:
            # Its row has the point's words, and so the point's fault.
            alarm = replace(alarm, fault=state.fault)
        yield _with_alarm(row, alarm, alarm.state or "open", _condition_of(alarm))
    if point.alarms:
        return
    if state and health not in CALM:
        yield replace(row, fault=state.fault or "", message=state.message or "")
    elif cleared := point.lately_cleared(now):
        yield _with_alarm(row, cleared, CLEARED, CLEARED)
    else:
        yield row


def _with_alarm(row: Row, alarm: Alarm, phase: str, condition: str) -> Row:
    worst = min(condition, row.condition, key=CONDITIONS.index)
    fault, message = alarm.fault or "", alarm.message or ""
    return replace(row, condition=worst, fault=fault, alarm=phase, message=message)


def _condition_of(alarm: Alarm) -> str:
    """An open alarm ranks high even while its machine is stopped."""
    if alarm.fault == Health.SENSOR_FAULT:
        return Health.SENSOR_FAULT.value
    return alarm.severity if alarm.severity in SEVERITIES else Health.WARNING.value
