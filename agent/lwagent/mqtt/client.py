"""A paho client for one connection, set up the same way for publishing and for listening."""

import select
import socket
import ssl
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from lwagent.config.mqtt import MqttSettings

# A broker takes one and a half times this to notice a dead board and publish its last will.
KEEPALIVE_S = 15
# paho would hold a message whole, and MQTT allows 256 MB. What is past this is read and dropped.
MAX_PACKET_BYTES = 2**20
POLL_S = 0.25


class _TlsLine(ssl.SSLSocket):
    """Keeps the broker's TLS alert, of which paho only says that the connection is lost."""

    alert = ""

    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        try:
            return super().recv(buflen, flags)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise
        except ssl.SSLError as error:
            self.alert = tls_cause(error)
            raise

    def send(self, data: Any, flags: int = 0) -> int:
        try:
            return super().send(data, flags)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise
        except (ConnectionError, ssl.SSLError):
            # TLS 1.3 turns a client certificate down after the handshake: the alert is unread.
            with suppress(OSError):
                self.recv(1)
            raise


class BrokerClient(Client):
    """It has no thread and never reconnects. One thread calls `exchange`, and all else."""

    def __init__(self, settings: MqttSettings, version: MQTTProtocolVersion, name: str) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2, name, protocol=version, reconnect_on_failure=False
        )
        self.answer: ReasonCode | None = None
        self.limits: Properties | None = None
        self.parting_words = ""
        """Why the connection ended, where the broker or its TLS layer said so."""
        self.max_inflight_messages = 0  # no limit: the sender keeps to the broker's
        self.on_connect, self.on_disconnect = _note_answer, _note_parting
        self.on_socket_open, self.on_socket_close = _send_at_once, _note_alert
        # With this set, paho leaves all writing to `loop_write`.
        self.on_socket_register_write = lambda *_: None
        if settings.tls:
            context = settings.tls.context()
            context.sslsocket_class = _TlsLine
            self.tls_set_context(context)
        if settings.user:
            # paho takes bytes as well, which spares guessing the file's encoding.
            self.username_pw_set(settings.user, settings.password())  # type: ignore[arg-type]

    @property
    def open(self) -> bool:
        return self.socket() is not None

    def exchange(self, bell: socket.socket) -> None:
        """Write what is queued, then wait briefly for the broker or the bell, and read."""
        had_queue = self.want_write()
        self.loop_write()
        if (line := self.socket()) is None:
            return
        emptied = had_queue and not self.want_write()
        decrypted = isinstance(line, ssl.SSLSocket) and line.pending()
        patience_s = 0 if emptied or decrypted else POLL_S
        if bell in select.select([line, bell], [line] * self.want_write(), [], patience_s)[0]:
            bell.recv(4096)
        self.loop_read()
        self.loop_misc()

    def hang_up(self) -> None:
        """Without a goodbye, so the broker publishes the last will."""
        if line := self.socket():
            line.close()

    def _sock_recv(self, bufsize: int) -> bytes:
        """paho has no public way to cap a packet, so pyproject.toml admits only tried versions."""
        del self._in_packet["packet"][MAX_PACKET_BYTES:]
        return super()._sock_recv(min(bufsize, MAX_PACKET_BYTES))


def tls_cause(error: ssl.SSLError) -> str:
    return str(error.reason or error.strerror).lower().replace("_", " ")


def _note_answer(
    client: Any, userdata: None, flags: object, reason: ReasonCode, limits: Properties | None
) -> None:
    client.answer, client.limits = reason, limits


def _note_parting(client: Any, userdata: None, flags: Any, reason: ReasonCode, _: object) -> None:
    if flags.is_disconnect_packet_from_server or reason == "Keep alive timeout":
        client.parting_words = str(reason)


def _note_alert(client: Any, userdata: None, line: object) -> None:
    if isinstance(line, _TlsLine) and line.alert:
        client.parting_words = line.alert


def _send_at_once(client: Client, userdata: None, connection: Any) -> None:
    """Nagle's algorithm would hold the second of two messages for 40 ms."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
