"""A connection that speaks for no agent."""

from collections.abc import Mapping

from paho.mqtt.reasoncodes import ReasonCode

from lwagent.mqtt.client import BrokerClient
from lwagent.mqtt.sender import Sender
from lwagent.mqtt.trouble import Logbook


class Visitor(Sender):
    """It has no status and no last will, and nothing to send. `up` tells if it is connected."""

    def __init__(self, topics: Mapping[str, int], client_id: str = "") -> None:
        """`topics` has the QoS of each subscription. Without an id, the broker gives it one."""
        super().__init__("")
        self._topics, self.client_id = topics, client_id

    def leave_will(self, client: BrokerClient) -> None:
        pass

    def begin(self, client: BrokerClient, logbook: Logbook) -> None:
        asked = {client.subscribe(topic, qos)[1]: topic for topic, qos in self._topics.items()}

        def answered(
            _client: object, _data: None, number: int, reasons: list[ReasonCode], _: object
        ) -> None:
            if topic := asked.pop(number, None):
                logbook.answered("subscription", topic, reasons[0])

        client.on_subscribe = answered
        self.up = True

    def send(self, client: BrokerClient) -> None:
        pass

    def say_farewell(self) -> None:
        pass
