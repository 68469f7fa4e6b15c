"""What an agent has to say, in order of urgency: live messages, then notes, then the backlog.

The processing loop fills the queues, and the network thread empties them.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from paho.mqtt.client import MQTTMessage, MQTTv5
from paho.mqtt.reasoncodes import ReasonCode

from lwagent.mqtt.backlog import Backlog
from lwagent.mqtt.client import KEEPALIVE_S, BrokerClient
from lwagent.mqtt.logbook import Logbook
from lwagent.mqtt.subscriber import Subscriber
from lwagent.mqtt.topics import own_topic, stamped
from lwagent.mqtt.trouble import BrokerError
from lwagent.store.outbox import Letter

QUEUE_LENGTH = 1000
# Unacknowledged messages, where the broker names no limit, and at most. More would only put a
# longer queue ahead of each live state.
USUAL_WINDOW, MAX_WINDOW = 20, 100
DENIED_PAUSE_S = 2.0
ACKNOWLEDGEMENT_S = 3 * KEEPALIVE_S
BLIND_TO_DENIALS = (
    "This broker speaks only MQTT 3.1.1, which can't tell of a denied publish. "
    "Check with `lwagent watch` that its access rules let this agent through."
)


@dataclass(frozen=True)
class Post:
    topic: str
    text: str
    retain: bool = False
    made: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class _Flight:
    post: Post
    sent: float
    letter: Letter | None
    is_note: bool


class Sender(Subscriber):
    # So that a retained command is known for one.
    retain_as_published = True

    def __init__(
        self, agent: str, topics: Iterable[str], hear: Callable[[MQTTMessage], None]
    ) -> None:
        super().__init__(dict.fromkeys(topics, 1), hear, f"lwagent-{agent}")
        self.live: deque[Post] = deque(maxlen=QUEUE_LENGTH)
        """Dropped with the connection: the next is a moment away."""
        self.notes: deque[Post] = deque(maxlen=QUEUE_LENGTH)
        """Kept in memory until acknowledged."""
        self.backlog = Backlog()
        self.delays_s: deque[float] = deque(maxlen=QUEUE_LENGTH)
        """Of live messages, until they were written to the socket."""
        self._agent, self._status = agent, own_topic(agent, "status")
        self._flights: dict[int, _Flight] = {}
        self._unwritten: dict[int, Post] = {}
        self._open_topics: set[str] = set()
        self._denied_notes: dict[str, Post] = {}
        self._events_resume_at = self._notes_resume_at = 0.0
        self._window, self._leaving = USUAL_WINDOW, False

    @property
    def idle(self) -> bool:
        return not (self._flights or self._unwritten or self.live or self.notes)

    def introduce(self, client: BrokerClient) -> None:
        super().introduce(client)
        client.will_set(self._status, "offline", qos=1, retain=True)

    def begin(self, client: BrokerClient, logbook: Logbook) -> None:
        super().begin(client, logbook)
        # Access rules go by the user's name.
        if client.protocol != MQTTv5 and client.username:
            logbook.caution(BLIND_TO_DENIALS)
        self._window = min(getattr(client.limits, "ReceiveMaximum", USUAL_WINDOW), MAX_WINDOW)
        client.on_publish = lambda _client, _userdata, number, reason, _: self._answered(
            number, reason, logbook
        )
        self.live.clear()
        self._publish(client, Post(self._status, "online", retain=True), is_note=True)

    def send(self, client: BrokerClient) -> None:
        now = time.monotonic()
        if (oldest := next(iter(self._flights.values()), None)) and (
            now - oldest.sent > ACKNOWLEDGEMENT_S
        ):
            raise BrokerError(f"does not acknowledge messages to {oldest.post.topic}")
        if client.want_write():
            return
        while self.live and self._send_live(client):
            pass
        if self._denied_notes and now >= self._notes_resume_at and not self._leaving:
            self.notes.extend(self._denied_notes.values())
            self._denied_notes.clear()
        while self.notes and self._has_room():
            self._publish(client, self.notes.popleft(), is_note=True)
        if now >= self._events_resume_at and not self._leaving:
            while self._has_room() and (letter := self.backlog.next_to_send()):
                text = stamped(self._agent, {**letter.payload, "seq": letter.seq})
                self._publish(client, Post(own_topic(self._agent, letter.topic), text), letter)

    def say_farewell(self) -> None:
        self._leaving = True
        self.notes.append(Post(self._status, "offline", retain=True))

    def end(self) -> None:
        orderly = self._leaving and self.idle
        notes = [flight.post for flight in self._flights.values() if flight.is_note]
        self.notes.extendleft(post for post in reversed(notes) if post.topic != self._status)
        self._denied_notes.pop(self._status, None)
        self._flights.clear()
        self._unwritten.clear()
        self._open_topics.clear()
        self.backlog.rewind(orderly)

    def _has_room(self) -> bool:
        return len(self._flights) < self._window

    def _send_live(self, client: BrokerClient) -> bool:
        """A broker tells of a denial only at QoS 1, so a topic has that until it proves open."""
        post = self.live.popleft()
        if post.topic in self._open_topics:
            self._unwritten[client.publish(post.topic, post.text, 0, post.retain).mid] = post
        elif self._has_room():
            self._publish(client, post)
        else:
            self.live.appendleft(post)
            return False
        return True

    def _publish(
        self, client: BrokerClient, post: Post, letter: Letter | None = None, is_note: bool = False
    ) -> None:
        number = client.publish(post.topic, post.text, 1, post.retain).mid
        self._flights[number] = _Flight(post, time.monotonic(), letter, is_note)

    def _answered(self, number: int, reason: ReasonCode, logbook: Logbook) -> None:
        now = time.monotonic()
        if written := self._unwritten.pop(number, None):
            self.delays_s.append(now - written.made)
            return
        flight = self._flights.pop(number)
        logbook.answered("publish", flight.post.topic, reason)
        if flight.letter:
            self.backlog.answered(flight.letter, accepted=not reason.is_failure)
        if not reason.is_failure:
            self._open_topics.add(flight.post.topic)
        elif flight.letter:
            self._events_resume_at = now + DENIED_PAUSE_S
        elif flight.is_note and flight.post.retain:
            self._denied_notes[flight.post.topic] = flight.post
            self._notes_resume_at = now + DENIED_PAUSE_S
