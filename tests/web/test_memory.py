import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lwagent.inference.folder import DEMO_MODEL
from lwagent.mqtt.broker import free_port
from tests.rigs.command import daemon, write_configuration
from tests.rigs.signals import simulated, write_wav
from tests.rigs.web import Client, fill_year

RATE = 48_000


@pytest.mark.soak
def test_a_point_with_the_embedded_broker_and_two_browsers_stays_under_200_mb(tmp_path):
    fill_year(tmp_path / "state", [("fan", "end")])
    write_wav(tmp_path / "run.wav", simulated("outer_race", 100, RATE, 2), RATE)
    client, tape = Client(free_port()), {"type": "file", "path": "run.wav", "unit": "g"}
    points = {"end": {"sensor": "tape", "bearing": "6205", "model": DEMO_MODEL}}
    more = {
        "mqtt": {"embedded": True, "port": free_port()},
        "web": {"port": client.port},
        "baseline": {"learn_hours": 0.002},
        "machines": {"fan": {"rpm": 1480, "points": points}},
    }

    def browse(channel):
        for second in range(30):
            client.get(f"points/fan/end/curves?channel={channel}")
            client.get(f"points/fan/end/trend?seconds={31_536_000 + second}")
            client.get(f"{alarm}/curves?channel={channel}")
            time.sleep(1)

    with daemon(write_configuration(tmp_path, 0, {"tape": tape}, {}, **more)) as process:
        alarm = f"alarms/{client.alarm_at('end')['id']}"
        client.wait_for(alarm, lambda told: told.get("waveform", {}).get("complete"))
        with ThreadPoolExecutor(2) as browsers:
            list(browsers.map(browse, range(2)))
        status = Path(f"/proc/{process.pid}/status").read_text()
    peak_mb = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
    print(f"{peak_mb:.0f} MB at the peak")
    assert peak_mb < 200
