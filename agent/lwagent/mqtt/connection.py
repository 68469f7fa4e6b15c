"""The agent's connection to its broker, as the processing loop sees it: no call waits."""

from collections.abc import Iterable, Iterator

from paho.mqtt.client import MQTTMessage

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt.link import Link
from lwagent.mqtt.mailbox import Mailbox
from lwagent.mqtt.sender import Post, Sender
from lwagent.mqtt.subscription import Message
from lwagent.mqtt.topics import own_topic
from lwagent.store.outbox import Outbox

MAX_HEARD_BYTES = 4096
# About what the network thread can send between two turns of the loop, and quick to read.
EVENTS_IN_HAND = 1000


class Connection:
    def __init__(self, agent: str, settings: MqttSettings, listen: Iterable[str] = ()) -> None:
        """`listen` has the full names, without wildcards, of the topics that `heard` reads."""
        self._agent, self._mailbox = agent, Mailbox(listen)
        self._sender = Sender(agent, self._mailbox.topics, self._hear)
        self._link = Link(settings, self._sender)

    @property
    def up(self) -> bool:
        return self._link.up

    def topic(self, name: str) -> str:
        return own_topic(self._agent, name)

    def heard(self) -> Iterator[Message]:
        """What came since the last call, oldest first."""
        return self._mailbox.take()

    def send(self, topic: str, text: str, qos: int = 0, retain: bool = False) -> None:
        """At QoS 0, now or never. At QoS 1 it waits in memory for the broker."""
        queue = self._sender.notes if qos else self._sender.live
        queue.append(Post(self.topic(topic), text, retain))
        self._link.wake()

    def deliver(self, outbox: Outbox) -> None:
        """Remove the events that the broker has accepted, and start the next on their way."""
        backlog = self._sender.backlog
        if delivered := backlog.take_delivered():
            outbox.remove(delivered)
        in_hand = len(backlog)
        if self.up and in_hand < min(outbox.size, EVENTS_IN_HAND // 2):
            backlog.offer(outbox.oldest(EVENTS_IN_HAND))
            self._link.wake()

    def delays_s(self) -> Iterator[float]:
        """How long each QoS 0 message since the last call took to reach the socket."""
        while self._sender.delays_s:
            yield self._sender.delays_s.popleft()

    def close(self) -> None:
        self._link.close()

    def _hear(self, message: MQTTMessage) -> None:
        self._mailbox.put(Message.of(message, MAX_HEARD_BYTES))
