import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from lwagent.mqtt.broker import free_port
from lwagent.recordings.dataset import read_dataset
from tests.rigs.broker import wait_until
from tests.rigs.command import daemon, lwagent, write_configuration
from tests.rigs.signals import noise, write_wav

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="training needs torch")
def test_the_tutorial_records_trains_reloads_and_detects(tmp_path):
    commands = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    prelude = f'lwagent() {{ (exec {sys.executable} -m lwagent "$@"); }}\n'
    script = commands.replace("18830", str(free_port())).replace(
        "lwagent run", f"{sys.executable} -m lwagent run"
    )
    shell = subprocess.Popen(
        ["bash", "-ec", prelude + script + "wait $agent"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        said, _ = shell.communicate(timeout=240)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0, said
    assert "pump/drive_end: worn_bearing, unacknowledged" in said
    labels = [entry.label for entry in read_dataset(tmp_path / "pump-data")]
    assert labels == ["healthy", "worn_bearing", "worn_bearing"]


def recording(tmp_path, sensor, *options):
    points = {"a": {"sensor": "s"}, "b": {"sensor": "s"}}
    configuration = write_configuration(tmp_path, 1, {"s": sensor}, points)
    return lwagent("record", tmp_path / "set", "--label", "healthy", "-c", configuration, *options)


def test_with_no_agent_running_it_opens_the_sensor_itself(tmp_path):
    options = "--point", "fan/b", "--seconds", "1", "--json"
    said = json.loads(recording(tmp_path, {"type": "simulator"}, *options).succeeds().out)
    (entry,) = read_dataset(tmp_path / "set")
    assert (str(entry.path), entry.open().frames) == (said["file"], 25600)


@pytest.mark.parametrize(("point", "reason"), [("a", "stands still"), ("c", "fan/a")])
def test_a_stopped_machine_or_an_unknown_point_adds_nothing(tmp_path, point, reason):
    path = write_wav(tmp_path / "still.wav", noise(0.0005, 3), 8000)
    sensor = {"type": "file", "path": path, "unit": "g"}
    assert reason in recording(tmp_path, sensor, "--point", point, "--seconds", "1").refusal()
    assert list((tmp_path / "set").iterdir()) == []


def test_analyze_names_the_fault_in_a_recording_by_what_its_row_says(tmp_path):
    fan = {"rpm": 1480, "points": {"end": {"sensor": "s", "bearing": "6205"}}}
    sensors = {"s": {"type": "simulator", "fault": "outer_race"}}
    configuration = write_configuration(tmp_path, 1, sensors, {}, machines={"fan": fan})
    options = "--label", "rough", "--seconds", "3", "-c", configuration
    lwagent("record", tmp_path / "set", *options).succeeds()
    (verdict,) = lwagent("analyze", tmp_path / "set", "--json").lines()
    assert verdict["fault"] == "outer_race"


def test_a_running_agents_signal_is_recorded_and_labelled_without_its_password(tmp_path):
    (password := tmp_path / "password").write_text("known to the agent alone")
    sensors, points = {"s": {"type": "simulator"}}, {"end": {"sensor": "s"}}
    mqtt = {"host": "127.0.0.1", "port": free_port(), "user": "rig", "password_file": password}
    configuration = write_configuration(tmp_path, None, sensors, points, mqtt=mqtt)
    with daemon(configuration) as agent:
        wait_until(lambda: "Watching" in agent.log.read_text(), "the agent")
        password.unlink()
        lwagent("record", "--label", "healthy", "--seconds", 1, cwd=tmp_path).succeeds()
    (capture,) = tmp_path.glob("state/waveforms/fan/end/*.wav")
    lwagent("label", capture.stem, "--label", "ball", cwd=tmp_path).succeeds()
    assert [entry.label for entry in read_dataset(tmp_path / "state/labelled/fan/end")] == ["ball"]
