"""All agents on a broker, and a journal of what changes. It has no I/O, threads or clock."""

from collections import deque
from collections.abc import Iterable
from dataclasses import asdict

from lwagent.fleet.hearing import (
    WORST_FIRST,
    Alarm,
    EventReport,
    Place,
    Removal,
    Report,
    StateReport,
    StatusReport,
)
from lwagent.fleet.point import STALE_S, Point
from lwagent.values.payloads import Payload
from lwagent.values.verdict import EventKind

# An agent repeats no more events than it had in flight, which is 100 at most.
REMEMBERED_EVENTS = 128


class Agent:
    def __init__(self, name: str, now: float) -> None:
        self.name = name
        self.online: bool | None = None
        self.points: dict[Place, Point] = {}
        self.status_at = now
        self.seq: int | None = None
        self.recent: deque[tuple[object, ...]] = deque(maxlen=REMEMBERED_EVENTS)

    def status(self, now: float) -> str:
        """`stale` if any point is silent, though the broker has not seen the agent go."""
        if self.online is False:
            return "offline"
        if not self.points:
            return "stale" if now - self.status_at > STALE_S else "online"
        return "stale" if any(point.is_stale(now) for point in self.points.values()) else "online"

    def summary(self, now: float) -> Payload:
        healths = (point.state.health for point in self.points.values() if point.state)
        return {
            "status": self.status(now),
            "health": min(healths, key=WORST_FIRST.index, default=None),
            "points": len(self.points),
            "stale_points": sum(point.is_stale(now) for point in self.points.values()),
            "open_alarms": sum(len(point.alarms) for point in self.points.values()),
        }


class Roster:
    def __init__(self) -> None:
        self.agents: dict[str, Agent] = {}
        self.raised = self.missed = self.ignored = 0
        self._journal: list[Payload] = []
        self._summaries: dict[str, Payload] = {}

    def take(self, report: Report | None, now: float) -> None:
        """None stands for a message that was not understood."""
        if report is None:
            self.ignored += 1
            return
        if (agent := self.agents.get(report.agent)) is None:
            agent = self.agents[report.agent] = Agent(report.agent, now)
        match report:
            case StateReport():
                self._point(agent, report.place, now).take_state(report, now)
            case EventReport():
                self._take_event(agent, report, now)
            case StatusReport():
                agent.online, agent.status_at = report.online, now
            case Removal() if point := agent.points.pop(report.place, None):
                self._note_alarms(agent, report.place, point.close_all(now))
        if agent.online is None and not agent.points:
            del self.agents[agent.name]
            if self._summaries.pop(agent.name, None):
                self._journal.append({"kind": "agent", "agent": agent.name, "status": "removed"})

    def changes(self, now: float, with_agents: bool = True) -> list[Payload]:
        """All since the last call: each alarm's events in order, then the agents that differ."""
        for agent in self.agents.values():
            for place, point in agent.points.items():
                self._note_alarms(agent, place, point.reconcile(now))
        for name, agent in self.agents.items() if with_agents else ():
            if (summary := agent.summary(now)) != self._summaries.get(name):
                self._summaries[name] = summary
                self._journal.append({"kind": "agent", "agent": name, **summary})
        journal, self._journal = self._journal, []
        return journal

    def _point(self, agent: Agent, place: Place, now: float) -> Point:
        if place not in agent.points:
            agent.points[place] = Point(now)
        return agent.points[place]

    def _take_event(self, agent: Agent, report: EventReport, now: float) -> None:
        # Not by `seq` alone, which starts again when an agent loses its store.
        identity = report.seq, report.event, report.alarm.id, report.alarm.time
        if identity in agent.recent:
            return
        agent.recent.append(identity)
        if agent.seq and report.seq and (missed := report.seq - agent.seq - 1) > 0:
            self.missed += missed
            self._journal.append({"kind": "missed", "agent": agent.name, "events": missed})
        agent.seq = report.seq or agent.seq
        self.raised += report.event == EventKind.RAISED
        # The last event of a removed point may come after its removal, and must not bring it back.
        if report.event != EventKind.CLEARED or report.place in agent.points:
            self._point(agent, report.place, now).take_event(report, now)
        self._note_alarms(agent, report.place, [(report.event, report.alarm)], report.seq)

    def _note_alarms(
        self,
        agent: Agent,
        place: Place,
        news: Iterable[tuple[str, Alarm]],
        seq: int | None = None,
    ) -> None:
        for event, alarm in news:
            origin = {"kind": "alarm", "agent": agent.name, "machine": place[0], "point": place[1]}
            self._journal.append({**origin, "event": event, "seq": seq, **asdict(alarm)})
