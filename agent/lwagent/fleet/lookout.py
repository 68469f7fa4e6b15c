"""Keeps a roster up to date from the broker.

Messages are taken in on the network thread, so a slow terminal or a full pipe loses none and piles
up no states.
"""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessage

from lwagent.config.mqtt import MqttSettings
from lwagent.fleet.hearing import TOPICS, StatusReport, understood
from lwagent.fleet.roster import Roster
from lwagent.fleet.rows import Row, rows
from lwagent.mqtt.gleaner import Gleaner
from lwagent.mqtt.link import Link
from lwagent.mqtt.logbook import KEYS, Logbook
from lwagent.mqtt.subscription import Message
from lwagent.mqtt.topics import own_topic
from lwagent.values.payloads import Payload

# By then each live point has spoken, so a board with a wrong clock is not taken for stale.
SETTLE_S = 2.0


@dataclass(frozen=True)
class Overview:
    rows: list[Row]
    statuses: list[str]
    """One for each agent."""
    open_alarms: int
    raised: int
    missed: int
    ignored: int


class Lookout:
    def __init__(self, settings: MqttSettings, names: Mapping[str, str] = KEYS) -> None:
        """`names` has what the user calls each of the settings."""
        self._roster, self._lock = Roster(), threading.Lock()
        # The log would tear up the screen.
        self.logbook = Logbook(settings, names, quiet=True)
        self.connected, self.complaint = False, ""
        """As of the last call of `changes`."""
        self._connected_at = 0.0
        self.settled = False
        """Whether all that the broker had retained has come."""
        self._gleaner = Gleaner(TOPICS, self._hear)
        self._link = Link(settings, self._gleaner, self.logbook)

    def changes(self) -> list[Payload]:
        """Call it often."""
        now, connected, complaint = time.monotonic(), self._link.up, self.logbook.complaint
        news: list[Payload] = []
        if connected and not self.connected:
            self._connected_at = now
        if (connected, complaint) != (self.connected, self.complaint):
            self.connected, self.complaint = connected, complaint
            news = [{"kind": "broker", "connected": connected, "message": complaint or None}]
        if connected and now > self._connected_at + SETTLE_S and not self._gleaner.busy:
            self.settled = True
        with self._lock:
            return news + self._roster.changes(now, with_agents=self.settled)

    def overview(self) -> Overview:
        with self._lock:
            now, roster = time.monotonic(), self._roster
            agents = roster.agents.values()
            return Overview(
                rows(roster, now),
                [agent.status(now) for agent in agents],
                sum(len(point.alarms) for agent in agents for point in agent.points.values()),
                roster.raised,
                roster.missed,
                roster.ignored,
            )

    def close(self) -> None:
        self._link.close()

    def _hear(self, message: MQTTMessage) -> None:
        report, now = understood(Message.of(message)), time.monotonic()
        # An agent that is silent will not make up for a last state that the broker dropped.
        if message.retain and isinstance(report, StatusReport):
            self._gleaner.wanted.append(own_topic(report.agent, "+/+/state"))
        with self._lock:
            self._roster.take(report, now)
