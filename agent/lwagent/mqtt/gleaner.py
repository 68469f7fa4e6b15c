"""Fetching retained messages that a broker left out.

A subscription to a whole fleet brings them in one burst, and Mosquitto silently drops those that
don't fit its queue of 1000. Asked for in small portions, they all come.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping

from paho.mqtt.client import MQTTMessage

from lwagent.mqtt.client import BrokerClient
from lwagent.mqtt.logbook import Logbook
from lwagent.mqtt.subscriber import Subscriber

TOPICS_A_PORTION = 10
# A full queue drops answers too.
ASK_AGAIN_S = 0.5
UNUSED_TOPIC = "lwagent"


class Gleaner(Subscriber):
    """The answer to an unsubscription queues behind a portion, and so tells when that has come."""

    def __init__(self, topics: Mapping[str, int], hear: Callable[[MQTTMessage], None]) -> None:
        super().__init__(topics, hear)
        self.wanted: deque[str] = deque()
        """Topic filters whose retained messages are to come once more."""
        self._questions: set[int | None] = set()
        self._asked_at = 0.0

    @property
    def busy(self) -> bool:
        return bool(self.wanted or self._questions)

    def begin(self, client: BrokerClient, logbook: Logbook) -> None:
        super().begin(client, logbook)
        client.on_unsubscribe = lambda _client, _userdata, number, *_: self._take_answer(number)
        self.wanted.clear()
        self._questions.clear()
        self._unsubscribe(client, [UNUSED_TOPIC])

    def send(self, client: BrokerClient) -> None:
        if self._questions:
            if time.monotonic() > self._asked_at + ASK_AGAIN_S:
                self._unsubscribe(client, [UNUSED_TOPIC])
        elif count := min(len(self.wanted), TOPICS_A_PORTION):
            portion = [self.wanted.popleft() for _ in range(count)]
            client.subscribe([(topic, 0) for topic in portion])
            self._unsubscribe(client, portion)

    def _unsubscribe(self, client: BrokerClient, topics: list[str]) -> None:
        self._questions.add(client.unsubscribe(topics)[1])
        self._asked_at = time.monotonic()

    def _take_answer(self, number: int) -> None:
        if number in self._questions:
            self._questions.clear()
