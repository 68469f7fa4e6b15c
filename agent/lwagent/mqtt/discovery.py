"""Keeps Home Assistant's devices in step with the configuration.

It has a connection and a thread of its own. So a broker that frowns on its topics cannot hold up
an alarm, and the processing loop never waits for it.
"""

import logging
import math
import time
from collections import deque
from pathlib import Path

from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import TypeAdapter, ValidationError

from lwagent.config.settings import Settings
from lwagent.mqtt.client import BrokerClient
from lwagent.mqtt.devices import Devices, Inventory, announcements, devices, inventory
from lwagent.mqtt.link import Link
from lwagent.mqtt.logbook import Logbook
from lwagent.mqtt.subscriber import Subscriber
from lwagent.store.files import write_whole

log = logging.getLogger(__name__)

# It does not move with the discovery prefix.
BIRTH_TOPIC = "homeassistant/status"
RECORD = Path("home-assistant", "announced.json")
DENIED_PAUSE_S = 30.0


class Record:
    """What the broker may hold, kept on disk so that a later run can take it back."""

    def __init__(self, path: Path, agent: str) -> None:
        self._path, self._agent = path, agent
        self._format = TypeAdapter(dict[str, Inventory])
        self.inventory: Inventory = {}
        try:
            # By name: a board cloned from another must not remove that one's devices.
            self.inventory = self._format.validate_json(path.read_bytes()).get(agent, {})
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            log.warning("%s cannot be read. Home Assistant may keep removed points.", path)

    def add(self, more: Inventory) -> None:
        known = self.inventory
        self.replace(known | {topic: known.get(topic, {}) | more[topic] for topic in more})

    def replace(self, new: Inventory) -> None:
        if new == self.inventory:
            return
        self.inventory = new
        try:
            write_whole(self._path, self._format.dump_json({self._agent: new}))
        except OSError as error:
            trouble = "%s cannot be written: %s. Home Assistant may keep removed points."
            log.warning(trouble, self._path, error.strerror)


class Announcer(Subscriber):
    """Sends rounds of announcements, a message at a time, until a whole round is accepted."""

    def __init__(self, agent: str, record: Record, wanted: Devices) -> None:
        # No agent's name has a colon.
        super().__init__({BIRTH_TOPIC: 1}, self._hear_birth, f"lwagent-{agent}:ha")
        self.wanted = wanted
        """Any thread may replace it."""
        self._record = record
        self._round_of: Devices | None = None
        self._round: deque[tuple[str, str]] = deque()
        self._awaited, self._denied, self._next_round_at = False, False, 0.0

    @property
    def idle(self) -> bool:
        return not self._round

    def begin(self, client: BrokerClient, logbook: Logbook) -> None:
        """The broker may have lost what it retained, so each connection starts with a round."""
        super().begin(client, logbook)
        client.on_publish = lambda _client, _data, _number, reason, _: self._take(reason, logbook)
        self._round.clear()
        self._awaited, self._next_round_at = False, 0

    def send(self, client: BrokerClient) -> None:
        wanted = self.wanted
        due = wanted is not self._round_of or time.monotonic() >= self._next_round_at
        if due and not self._round:
            self._record.add(inventory(wanted))
            self._round.extend(announcements(wanted, self._record.inventory))
            self._round_of, self._denied, self._next_round_at = wanted, False, math.inf
        if self._round and not self._awaited:
            client.publish(*self._round[0], qos=1, retain=True)
            self._awaited = True

    def _hear_birth(self, message: MQTTMessage) -> None:
        if message.topic == BIRTH_TOPIC and message.payload == b"online":
            self._next_round_at = 0

    def _take(self, reason: ReasonCode, logbook: Logbook) -> None:
        topic, _ = self._round.popleft()
        logbook.answered("publish", topic, reason)
        self._awaited, self._denied = False, self._denied or reason.is_failure
        if self._round:
            return
        if self._denied:
            self._next_round_at = min(self._next_round_at, time.monotonic() + DENIED_PAUSE_S)
        else:
            self._record.replace(inventory(self._round_of or {}))


class Discovery:
    """It connects only if it has something to announce, or to take back."""

    def __init__(self) -> None:
        self._settings: Settings | None = None
        self._running: tuple[Announcer, Link] | None = None

    def follow(self, settings: Settings) -> None:
        """At the start and at each reload. Only a change of name or broker makes it wait."""
        old, self._settings, name = self._settings, settings, settings.name
        if old and self._running and (old.name, old.mqtt) != (name, settings.mqtt):
            if old.name != name:
                self._running[0].wanted = {}
            self.close()
        machines = {key: machine.points for key, machine in settings.machines.items()}
        home = settings.home_assistant
        wanted = devices(home.prefix, name, machines) if home else {}
        if self._running:
            announcer, link = self._running
            announcer.wanted = wanted
            link.wake()
        elif (record := Record(settings.state_folder / RECORD, name)).inventory or wanted:
            announcer = Announcer(name, record, wanted)
            logbook = Logbook(settings.mqtt, purpose="Home Assistant")
            self._running = announcer, Link(settings.mqtt, announcer, logbook)

    def close(self) -> None:
        if self._running:
            self._running[1].close()
        self._running = None
