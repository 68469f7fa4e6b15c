"""The thread that gets a connection to the broker, serves it, and gets the next, for ever."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from paho.mqtt.client import MQTTv5, MQTTv311
from paho.mqtt.enums import MQTTProtocolVersion

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt import trouble
from lwagent.mqtt.client import KEEPALIVE_S, BrokerClient
from lwagent.mqtt.logbook import Logbook
from lwagent.mqtt.subscriber import Subscriber
from lwagent.mqtt.trouble import BrokerError

MIN_PAUSE_S, MAX_PAUSE_S = 0.5, 4.0
ANSWER_S = 10.0
# Some older brokers wait in silence for the rest of what they misread.
FIRST_ANSWER_S = 2.0
FAREWELL_S = 1.0


class Link:
    def __init__(
        self, settings: MqttSettings, subscriber: Subscriber, logbook: Logbook | None = None
    ) -> None:
        """Returns at once."""
        self._settings, self._subscriber = settings, subscriber
        self._logbook = logbook or Logbook(settings)
        self.up = False
        self._bell, self._bell_pull = socket.socketpair()
        self._bell_pull.setblocking(False)
        self._closing = threading.Event()
        if settings.user and not settings.tls and not settings.on_this_board:
            self._logbook.caution("The broker's login crosses the network unencrypted. Set {tls}.")
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """The subscriber has something new."""
        with suppress(OSError):  # ringing already, or closed
            self._bell_pull.send(b"!")

    def close(self) -> None:
        self._closing.set()
        self.wake()
        # A name lookup can't be interrupted. A thread left in one ends without saying a word.
        self._thread.join(3 * FAREWELL_S)
        self._bell_pull.close()

    def _run(self) -> None:
        pause_s = MIN_PAUSE_S
        with self._bell:
            while not self._closing.is_set():
                began = time.monotonic()
                try:
                    self._serve(self._negotiate())
                except Exception as error:
                    # Nothing may end this thread: not even a packet that paho cannot parse.
                    failure = error if isinstance(error, BrokerError) else trouble.odd(error)
                    if not self._closing.is_set():
                        self._logbook.failed(failure)
                lasted = time.monotonic() - began > MAX_PAUSE_S
                pause_s = MIN_PAUSE_S if lasted else min(2 * pause_s, MAX_PAUSE_S)
                self._closing.wait(pause_s)

    def _negotiate(self) -> BrokerClient:
        """MQTT 5 is tried first each time, for only it tells of a denied publish."""
        client = None if self._settings.embedded else self._knock_in_mqtt_5()
        return self._welcomed(client or self._knock(MQTTv311, ANSWER_S))

    def _knock_in_mqtt_5(self) -> BrokerClient | None:
        """None if the broker does not speak it."""
        client = self._knock(MQTTv5, FIRST_ANSWER_S)
        if client.answer is None and not client.parting_words:
            # It is old, or slow, or was down. See it answer 3.1.1, and how fast; then ask again.
            began = time.monotonic()
            self._leave(self._welcomed(self._knock(MQTTv311, ANSWER_S, probing=True)))
            client = self._knock(MQTTv5, FIRST_ANSWER_S + 2 * (time.monotonic() - began))
            if client.answer is None:
                return None
        return None if client.answer == "Unsupported protocol version" else client

    def _knock(
        self, version: MQTTProtocolVersion, patience_s: float, probing: bool = False
    ) -> BrokerClient:
        """Gives a client that is welcome and open, or else closed."""
        try:
            client = BrokerClient(self._settings, version, self._subscriber.client_id)
        except ValueError as error:
            raise BrokerError(f"was not called, as {error}") from None
        if not probing:
            self._subscriber.introduce(client)
        try:
            client.connect(*self._settings.address, KEEPALIVE_S)
        except OSError as error:
            raise trouble.unreachable(self._settings, error) from None
        self._exchange(client, patience_s, lambda: client.is_connected() or self._closing.is_set())
        if not client.is_connected():
            client.hang_up()
        if self._closing.is_set() and not client.is_connected():
            raise BrokerError("is no longer wanted")
        return client

    def _welcomed(self, client: BrokerClient) -> BrokerClient:
        if client.answer is None:
            raise trouble.unanswered(self._settings, client.parting_words)
        if client.answer.is_failure:
            raise trouble.refused(self._settings, client.answer)
        return client

    def _serve(self, client: BrokerClient) -> None:
        version = "MQTT 5" if client.protocol == MQTTv5 else "MQTT 3.1.1"
        self._logbook.connected(f"{version} over TLS" if self._settings.tls else version)
        try:
            self._subscriber.begin(client, self._logbook)
            self.up = True
            while client.open and not self._closing.is_set():
                self._subscriber.send(client)
                client.exchange(self._bell)
            if not client.open:
                raise trouble.lost(client.parting_words)
            if self._see_off(client):
                self._leave(client)
        finally:
            self.up = False
            client.hang_up()
            self._subscriber.end()

    def _see_off(self, client: BrokerClient) -> bool:
        """Send what is at hand, then the farewell. True if the broker answered all of it."""

        def finished() -> bool:
            self._subscriber.send(client)
            return self._subscriber.idle

        self._exchange(client, FAREWELL_S, finished)
        self._subscriber.say_farewell()
        return self._exchange(client, FAREWELL_S, finished)

    def _leave(self, client: BrokerClient) -> None:
        """A clean disconnect, which cancels the last will."""
        client.disconnect()
        client.loop_write()
        client.hang_up()

    def _exchange(self, client: BrokerClient, limit_s: float, done: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + limit_s
        while client.open and time.monotonic() < deadline:
            if done():
                return True
            client.exchange(self._bell)
        return False
