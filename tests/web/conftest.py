"""One agent for the tests that only need a loud point, a quiet one and a year behind them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from lwagent.mqtt.broker import free_port
from tests.rigs.agent import LEARNING, LOUD, QUIET, RATE, on_tape
from tests.rigs.broker import PASSWORD, Mosquitto
from tests.rigs.command import daemon
from tests.rigs.signals import write_wav
from tests.rigs.web import Client, fill_year


@dataclass
class Plant:
    folder: Path
    client: Client


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """Its page has a password. No test answers the alarm at `loud`; that at `spare` is for that."""
    folder, port = tmp_path_factory.mktemp("web"), free_port()
    (folder / "password").write_text(f"{PASSWORD}\n")
    fill_year(folder / "state", [("fan", "a quiet one")])
    points = {"a quiet one": QUIET, "loud": LOUD, "spare": LOUD | {"bearing": "6205"}}
    fan = {"rpm": 1500, "iso": {"power_kw": 30, "mounting": "rigid"}, "points": points}
    web = {"port": port, "password_file": "password", "names": "Fans.example"}
    with Mosquitto(folder) as broker:
        more = {"web": web, "machines": {"fan": fan}, **LEARNING}
        write_wav(folder / "run.wav", sine_in_noise(), RATE)
        with daemon(on_tape(folder, broker.port, {}, **more)):
            client = Client(port, PASSWORD)
            client.alarm_at("loud")
            yield Plant(folder, client)


def sine_in_noise():
    """0.5 g RMS at 900 Hz, which is 0.867 mm/s."""
    tone = 0.5 * np.sqrt(2) * np.sin(2 * np.pi * 900 * np.arange(120 * RATE) / RATE)
    return (tone + np.random.default_rng(0).normal(0, 0.003, (1, len(tone)))).astype(np.float32)
