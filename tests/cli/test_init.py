import os
import pty
import subprocess
import time

import numpy as np
import pytest
import yaml

from lwagent.values.places import SERVICE_CONFIGURATION
from tests.rigs import command
from tests.rigs.broker import listening
from tests.rigs.command import daemon, lwagent
from tests.rigs.signals import sine
from tests.sources.test_audio import ACCELEROMETER
from tests.sources.test_iio import shaken

pytestmark = [pytest.mark.timeout(90), pytest.mark.usefixtures("cards")]

FAN = "--machine", "fan", "--rpm", 1480, "--power-kw", 30, "--mounting", "rigid", "--bearing", 6205


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lwagent.yaml"


def init(path, *arguments):
    return lwagent("init", "-c", path, *arguments, stdin=subprocess.DEVNULL)


def init_on_a_terminal(path, *answers):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
        return lwagent("init", "-c", path, stdin=terminal, timeout=40)
    finally:
        os.close(keyboard)
        os.close(terminal)


def written(path):
    lwagent("check", "-c", path).succeeds()
    return yaml.safe_load(path.read_text())


def on_both_channels(samples):
    return np.vstack([samples, samples])


def test_a_usb_accelerometer_is_checked_and_written_down(cards, path):
    cards.plug_in(ACCELEROMETER, on_both_channels(sine(0.1 * 33000 / 855400, 5, rate=48000)))
    said = init(path, *FAN, "--broker", "broker.example.org:1884").succeeds().out
    assert "up to 25.9 g" in said
    assert "1.56 mm/s RMS from 10 to 1000 Hz, in zone B" in said
    assert "note" not in said.split()
    point = {"sensor": "sensor", "channels": [0], "bearing": "6205"}
    assert written(path) == {
        "mqtt": {"host": "broker.example.org", "port": 1884},
        "sensors": {
            "sensor": {"type": "audio", "device": ACCELEROMETER, "rate": 48000, "channels": 2}
        },
        "machines": {
            "fan": {
                "rpm": 1480,
                "iso": {"power_kw": 30, "mounting": "rigid"},
                "points": {"drive_end": point},
            }
        },
    }


def test_a_chip_calibrated_against_a_meter_then_agrees_with_it_over_mqtt(
    chips, mosquitto, path, monkeypatch
):
    monkeypatch.setattr(command, "COMMAND", [chips.python, *command.COMMAND[1:]])
    monkeypatch.setenv("XDG_STATE_HOME", str(path.parent))
    chips.plug_in(motion=shaken)
    # 0.5 g at 160 Hz is 4.877 mm/s, and the meter reads a tenth more.
    meter = "--reference-mm-s", 5.365, "--device", "adxl355"
    assert "--reference-axis is needed" in init(path, *meter).refusal()
    broker = "--name", "rig", "--broker", f"127.0.0.1:{mosquitto.port}"
    init(path, *FAN, *meter, "--reference-axis", "Y", *broker).succeeds()
    assert written(path)["sensors"]["sensor"]["correction"] == pytest.approx(1.1, rel=0.005)
    with listening(mosquitto.port) as listener, daemon(path):
        state = listener.wait_for("state", iso_zone="D")
    assert state["velocity_mm_s"] == pytest.approx(5.365, rel=0.01)


def test_on_a_terminal_it_asks_and_asks_again_after_a_bad_answer(cards, chips, path):
    chips.plug_in()
    cards.plug_in("IEPE", on_both_channels(sine(0.02, 10, hz=159.2, rate=48000)))
    sensor = "2", "", "1"
    machine = "pump/1", "pump", "", "fast", "2950", "7.5", "", "flexible", "9999", "3.6,5.4,2.4,0.4"
    rest = "embedded", "1", "0.001 g", "1 g"
    said = init_on_a_terminal(path, *sensor, *machine, *rest).succeeds().out
    for objection in ("MQTT topic", '"fast" is not', "rigid or", '"9999"', "unit", "none has"):
        assert objection in said
    settings = written(path)
    assert settings["sensors"]["sensor"]["scale"] == pytest.approx(50, rel=0.001)
    assert settings["machines"]["pump"]["iso"] == {"power_kw": 7.5, "mounting": "flexible"}
    assert settings["machines"]["pump"]["points"]["drive_end"] == {
        "sensor": "sensor",
        "channels": [1],
        "bearing": {"bpfo": 3.6, "bpfi": 5.4, "bsf": 2.4, "ftf": 0.4},
    }
    assert 'found: "adxl355", "IEPE". Choose one with --device' in init(path).refusal()


def test_with_no_sensor_it_says_what_to_check_and_offers_the_simulator(path):
    refusal = init(path).refusal()
    assert "lsusb" in refusal
    assert "--simulator" in refusal
    assert not path.exists()
    init_on_a_terminal(path, "y", "", "", "990", "", "", "").succeeds()
    assert written(path)["sensors"] == {"sensor": {"type": "simulator", "rpm": 990}}


@pytest.mark.skipif(SERVICE_CONFIGURATION.parent.is_dir(), reason="the package is installed")
def test_the_other_commands_find_the_file_that_init_wrote(path):
    here = {"cwd": path.parent, "stdin": subprocess.DEVNULL}
    assert "lwagent init" in lwagent("run", **here).refusal()
    lwagent("init", "--simulator", **here).succeeds()
    path.write_text(path.read_text().replace("#web", "web") + "state_dir: state\n")
    assert written(path)["web"] == {"port": 8080}
    assert "lwagent.yaml is good" in lwagent("check", **here).succeeds().out
    for arguments in (["alarms"], ["acknowledge", "machine"]):
        assert "No agent listens in" in lwagent(*arguments, **here).refusal()


def test_an_edited_file_is_replaced_only_when_told_and_then_kept(path):
    init(path, "--simulator").succeeds()
    init(path, "--simulator", "--machine", "no").succeeds()
    assert list(written(path)["machines"]) == ["no"]
    path.write_text(edited := path.read_text() + "name: line3\n")
    path.chmod(0o640)
    assert "--force" in init(path, "--simulator").refusal()
    assert init_on_a_terminal(path, "").code == 2
    assert path.read_text() == edited
    init(path, "--simulator", "--force").succeeds()
    backup = path.with_name("lwagent.yaml.1.bak")
    assert set(path.parent.iterdir()) == {path, backup}
    assert (backup.read_text(), path.stat().st_mode & 0o777) == (edited, 0o640)
    assert "line3" not in path.read_text()


@pytest.mark.parametrize("harm", ["hang", "hang_on_opening"])
def test_a_hung_driver_does_not_hang_it(chips, path, harm):
    getattr(chips.plug_in(), harm)()
    started = time.monotonic()
    refusal = init(path).refusal()
    assert time.monotonic() - started < 20
    assert ("delivers no samples" if harm == "hang" else "a driver hangs") in refusal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--simulator", "--bearing", 6205], "Add --rpm"),
        (["--simulator", "--power-kw", 30], "--mounting is needed"),
        (["--simulator", "--rpm", 5], "--rpm"),
        (["--simulator", "--broker", "mqtt://me:secret@host"], "Give a host"),
        (["--scale", 16], "--scale is not for a sensor of type iio"),
        (["--range-g", 8], "has no range of 8 g; it has 2"),
        (["--channel", "w"], 'has no channel "w"'),
        (["-c", "lost/lwagent.yaml"], "does not exist"),
    ],
)
def test_bad_flags_get_one_message_and_nothing_is_written(chips, path, arguments, message):
    chips.plug_in()
    assert message in init(path, *arguments).refusal()
    assert list(path.parent.iterdir()) == []
