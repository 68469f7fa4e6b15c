"""A real Mosquitto on loopback, and a subscriber to it."""

import contextlib
import getpass
import shutil
import socket
import subprocess
import time

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt.broker import free_port
from lwagent.mqtt.subscription import subscription

PATIENCE_S = 30


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Mosquitto:
    def __init__(self, folder):
        self.port = free_port()
        self._settings = folder / "mosquitto.conf"
        self._settings.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"persistence true\npersistence_location {folder}/\n"
        )

    def start(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self._process = subprocess.Popen([program, "-c", self._settings], stderr=subprocess.DEVNULL)
        wait_until(self._listening, "Mosquitto")
        return self

    def stop(self, *_):
        self._process.terminate()
        self._process.wait()

    __enter__, __exit__ = start, stop

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Listener:
    def __init__(self, messages):
        self._messages, self._heard = messages, []

    def heard(self, kind):
        while not self._messages.empty():
            self._heard.append(self._messages.get())
        return [message for message in self._heard if message.kind == kind]

    def payloads(self, kind, **expected):
        payloads = [message.payload for message in self.heard(kind)]
        return [payload for payload in payloads if expected.items() <= payload.items()]

    def wait_for(self, kind, count=1, **expected):
        """The `count`th payload of this kind that has these values."""
        found = wait_until(lambda: self.payloads(kind, **expected)[count - 1 :], (kind, expected))
        return found[0]


@contextlib.contextmanager
def listening(port):
    with subscription(MqttSettings(host="127.0.0.1", port=port), "rig") as messages:
        yield Listener(messages)
