"""The part that a link plays on each of its connections. The plainest only listens."""

from collections.abc import Callable, Mapping

from paho.mqtt.client import MQTTMessage, MQTTv5
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from lwagent.mqtt.client import BrokerClient
from lwagent.mqtt.logbook import Logbook


class Subscriber:
    """A subclass may speak too. All its methods, and `hear`, are called on the link's thread."""

    retain_as_published = False
    """Whether a live message keeps its retain flag, where the broker can tell."""

    def __init__(
        self, topics: Mapping[str, int], hear: Callable[[MQTTMessage], None], client_id: str = ""
    ) -> None:
        """`topics` has the QoS of each subscription. Without an id, the broker gives it one."""
        self._topics, self._hear, self.client_id = topics, hear, client_id

    @property
    def idle(self) -> bool:
        """Whether the broker has answered all that there was to send."""
        return True

    def introduce(self, client: BrokerClient) -> None:
        """Before it connects, and so before a broker sends what it had kept."""
        client.on_message = lambda _client, _data, message: self._hear(message)

    def begin(self, client: BrokerClient, logbook: Logbook) -> None:
        """The broker has welcomed it."""
        asked = {self._subscribe(client, *wanted): wanted[0] for wanted in self._topics.items()}

        def answered(
            _client: object, _data: None, number: int, reasons: list[ReasonCode], _: object
        ) -> None:
            if topic := asked.pop(number, None):
                logbook.answered("subscription", topic, reasons[0])

        client.on_subscribe = answered

    def send(self, client: BrokerClient) -> None:
        """Before each exchange with the broker."""

    def say_farewell(self) -> None:
        """The link is closing, and waits a moment for `idle`."""

    def end(self) -> None:
        """The connection is gone."""

    def _subscribe(self, client: BrokerClient, topic: str, qos: int) -> int | None:
        if client.protocol != MQTTv5:
            return client.subscribe(topic, qos)[1]
        options = SubscribeOptions(qos, retainAsPublished=self.retain_as_published)
        return client.subscribe(topic, options=options)[1]
