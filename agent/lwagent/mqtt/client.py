"""A paho client, set up the same way for publishing and for listening."""

import socket
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from lwagent.config.mqtt import LOOPBACK, MqttSettings

# A broker takes one and a half times this to notice a dead board and publish its last will.
KEEPALIVE_S = 15
MAX_RECONNECT_DELAY_S = 4


def new_client(client_id: str = "") -> Client:
    client = Client(CallbackAPIVersion.VERSION2, client_id)
    # Otherwise an exception in a callback ends the network thread, while the client looks alive.
    client.suppress_exceptions = True
    client.on_socket_open = _send_at_once
    client.reconnect_delay_set(1, MAX_RECONNECT_DELAY_S)
    return client


def keep_connected(client: Client, settings: MqttSettings) -> None:
    """Returns at once. The client's own thread connects, and reconnects for ever."""
    client.connect_async(
        LOOPBACK if settings.embedded else settings.host, settings.port, KEEPALIVE_S
    )
    client.loop_start()


def _send_at_once(client: Client, userdata: None, connection: Any) -> None:
    """Nagle's algorithm would hold the second of two messages for 40 ms."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
