"""Reading an agent's topics back, as any user's program would."""

import json
import queue
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import MQTTMessage

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt.link import Link
from lwagent.mqtt.subscriber import Subscriber
from lwagent.mqtt.topics import own_topic

# Far more than any payload of an agent's, and less than the client cuts a packet to.
MAX_TEXT_BYTES = 2**19


@dataclass(frozen=True)
class Message:
    topic: str
    text: str
    arrived: float
    """On the wall clock."""
    retained: bool
    oversized: bool = False
    """Then `text` is empty."""

    @classmethod
    def of(cls, message: MQTTMessage, max_bytes: int = MAX_TEXT_BYTES) -> "Message":
        oversized = len(message.payload) > max_bytes
        text = "" if oversized else message.payload.decode(errors="replace")
        return cls(message.topic, text, time.time(), message.retain, oversized)

    @property
    def kind(self) -> str:
        return self.topic.rpartition("/")[2]

    @property
    def payload(self) -> dict[str, Any]:
        return dict(json.loads(self.text))


@contextmanager
def subscription(settings: MqttSettings, agent: str) -> Iterator["queue.SimpleQueue[Message]"]:
    """`agent` may be "+", for all on the broker."""
    messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
    subscriber = Subscriber({own_topic(agent, "#"): 1}, lambda one: messages.put(Message.of(one)))
    with closing(Link(settings, subscriber)):
        yield messages
