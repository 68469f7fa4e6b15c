"""An agent's way to its broker, and the embedded broker itself, through changes of settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from lwagent.config.loading import Configuration
from lwagent.mqtt.connection import Connection
from lwagent.mqtt.publisher import Publisher
from lwagent.mqtt.subscription import Message
from lwagent.mqtt.topics import own_topic
from lwagent.store.outbox import Outbox


class Uplink:
    publisher: Publisher
    """There from the first `connect`, as is the next."""
    command_topic: str

    def __init__(self, outbox: Outbox, timed: Callable[[float], None]) -> None:
        self._outbox, self._timed = outbox, timed
        self._connection: Connection | None = None
        self._made_for: object = None
        self._broker, self._broker_port = ExitStack(), 0

    def connect(self, configuration: Configuration, topics: Sequence[str]) -> None:
        """Keeps a connection that still suits. After an InputError, nothing has changed."""
        name, mqtt = configuration.settings.name, configuration.settings.mqtt
        if self._made_for == (name, mqtt, set(topics)):
            return
        port = mqtt.port if mqtt.embedded else 0
        broker = self._broker if port == self._broker_port else ExitStack()
        if port and broker is not self._broker:
            # Imported here, as it costs start-up time and memory that most agents can save.
            from lwagent.mqtt.broker import embedded_broker

            with configuration.at("mqtt"):
                broker.enter_context(embedded_broker(port))
        self._disconnect()
        if broker is not self._broker:
            self._broker.close()
        self._broker, self._broker_port, self._made_for = broker, port, (name, mqtt, set(topics))
        self.command_topic = own_topic(name, "command")
        self._connection = Connection(name, mqtt, [*topics, *[self.command_topic] * mqtt.commands])
        self.publisher = Publisher(name, self._connection, self._outbox, self._timed)

    @property
    def up(self) -> bool:
        return bool(self._connection and self._connection.up)

    def heard(self) -> Iterator[Message]:
        return self._connection.heard() if self._connection else iter(())

    def close(self) -> None:
        with self._broker:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            # The last acknowledgements, so that the next connection does not repeat events.
            self.publisher.flush()
