import json
import shutil
import threading
from pathlib import Path

import pytest

from lwagent.config.document import Document
from lwagent.config.loading import load_configuration
from lwagent.daemon.plant import assemble
from lwagent.inference.folder import DEMO_MODEL
from lwagent.values.errors import InputError
from tests.rigs.signals import sine, write_wav

CONFIG = Path(__file__).parents[2] / "config"
EXAMPLES = sorted({*CONFIG.glob("*.yaml")} - {CONFIG / "prometheus-rules.yaml"})
GOOD = """\
name: line3
sensors:
  usb: {type: audio, device: 333D01}
  tape:
    type: file
    path: run.wav
    unit: g
machines:
  fan:
    points:
      drive_end:
        sensor: tape
        channels: [0]
        thresholds:
          rms_g: {warning: 1, alarm: 2}
"""


@pytest.fixture
def load(tmp_path):
    write_wav(tmp_path / "run.wav", sine(1, 1), 8000)

    def load(old="", new=""):
        assert old in GOOD
        (tmp_path / "lwagent.yaml").write_text(GOOD.replace(old, new))
        configuration = load_configuration(tmp_path / "lwagent.yaml")
        return configuration.settings, assemble(configuration)

    return load


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_each_example_loads(example):
    assert assemble(load_configuration(example)).points


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "sensor: tape",
            "sensor: ubs",
            ':12: machines.fan.points.drive_end.sensor: no sensor named "ubs". Did you mean "usb"?',
        ),
        ("path:", "pth:", ':6: sensors.tape.pth: unknown key. Did you mean "path"?'),
        ("    path: run.wav\n", "", ':4: sensors.tape: the key "path" is missing.'),
        ("run.wav", "lost.wav", "lost.wav: no such file."),
        ("run.wav", "lwagent.yaml", "holds no column of plain numbers"),
        ("unit: g", "unit: g\n    Unit: mg", ':4: sensors.tape: the key "unit" appears twice'),
        ("unit: g", "Rate: fast", ":7: sensors.tape.Rate: it should be a valid number"),
        ("type: file", "type: tape", 'there is no type "tape"'),
        (
            "[0]",
            "[1]",
            ':13: machines.fan.points.drive_end.channels: sensor "tape" has no channel "1"',
        ),
        ("[0]", "[-1]", 'has no channel "-1"'),
        (
            "rms_g:",
            "rms_gg:",
            'rms_gg: the state has no number "rms_gg". Did you mean "rms_g"?',
        ),
        ("warning: 1", "warning: 3", "warning is above alarm"),
        ("warning: 1", "warning: nan", "finite number"),
        ("warning: 1", "warning: high", "not 'high'"),
        ("fan:", "fan/2:", "cannot be part of an MQTT topic"),
        ("line3", "'#'", "cannot be part of an MQTT topic"),
        ("  tape:", "  usb:", ':4: not valid YAML: the key "usb" appears twice'),
        ("name: line3", "name:\xa0line3", "Line 1 has a tab or a no-break space"),
        ("  fan:", "\tfan:", ":9: not valid YAML"),
        (
            "channels: [0]",
            f"model: {DEMO_MODEL}",
            "reads 2 channel(s) (0, 1), but this point gives it 1",
        ),
        ("channels: [0]", "model: nowhere", "model.json: No such file"),
        ("name: line3", "mqtt: {host: 'broker:1883'}", "host holds a port"),
        ("name: line3", "mqtt: {host: a..b}", "host name"),
        ("name: line3", "mqtt: {host: 0.0.0.0, embedded: true}", "serves this board only"),
        ("unit: g", "unit: Pa", '"Pa" is not a unit of acceleration'),
        ("unit: g", "", "the sensor has no unit"),
        ("rms_g:", "rms:", "is called rms_g"),
        ("rms_g:", "confidence:", "without a model"),
        ("run.wav", "~nobody-here/run.wav", "no such file"),
        ("line3", "!!int three", "not valid YAML"),
        ("channels: [0]", "bearing: 6205", "Give the machine its rpm"),
        (
            "channels: [0]",
            "bearing: 62051",
            ':13: machines.fan.points.drive_end.bearing: The bearing "62051" is not among',
        ),
        (
            "channels: [0]",
            "bearing: {bpfo: 5.4, bpfi: 3.6, bsf: 2, ftf: .4}",
            "no bearing's orders",
        ),
        ("channels: [0]", "bearing: {balls: 9, pitch: 39}", "bearing.pitch: unknown key"),
        ("run.wav", r'"C:\0.wav"', r":6: not valid YAML: a value holds the character \0"),
        ("    points:", "    running: yes\n    points:", "fan.running: expected the MQTT topic"),
        ("rms_g:", "RMS_G: {alarm: 1}\n          rms_g:", 'the key "rms_g" appears twice'),
        (GOOD, "", "holds no settings"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, old, new, message):
    with pytest.raises(InputError) as refusal:
        load(old, new)
    assert message in str(refusal.value)
    assert "lwagent.yaml" in str(refusal.value)


@pytest.mark.parametrize("name", ["no", "0123", "1e3", "2027-01-02", "Lüfter 2"])
def test_a_name_stays_as_it_was_typed(load, name):
    assert load("line3", name)[0].name == name


@pytest.mark.parametrize(
    ("plain", "typed"),
    [
        ("type: audio, device: 333D01", "Type: Audio, DEVICE: 333D01"),
        ("type: simulator, fault: outer_race", "type: SIMULATOR, Fault: Outer_Race"),
    ],
)
def test_keys_and_keywords_may_be_in_any_case(load, plain, typed):
    usb = "type: audio, device: 333D01"
    assert load(usb, typed)[0] == load(usb, plain)[0]


def test_a_thresholds_reading_may_be_in_any_case_too(load):
    assert load("rms_g", "RMS_G")[0] == load()[0]


def test_an_accent_stored_apart_from_its_letter_gives_the_same_topic(load):
    assert load("line3", "Lu\u0308fter")[0].name == "Lüfter"


def test_a_file_sensor_turns_volts_into_g(load):
    (sensor,) = load("unit: g", "unit: V\n    sensitivity_mv_per_g: 100")[1].sensors
    block = next(sensor.source.stream(800, threading.Event()))
    assert (block.calibrated, block.samples.std()) == (True, pytest.approx(10))


def test_a_key_whose_lines_are_commented_out_takes_its_default(load):
    assert load("          rms_g", "#         rms_g")[1].points[0].thresholds == {}


def test_absent_hardware_is_no_error_and_opens_the_channels_in_use(load):
    (sensor,) = load("tape\n        channels: [0]", "usb\n        channels: 3")[1].sensors
    assert len(sensor.source.channels) == 4


def test_a_sensor_far_slower_than_its_model_is_refused(load, tmp_path):
    write_wav(tmp_path / "run.wav", sine(1, 1).repeat(2, axis=0), 3200)
    with pytest.raises(InputError, match="sampled at 3200 Hz"):
        load("channels: [0]", f"model: {DEMO_MODEL}")


def test_an_audio_point_reads_the_channels_that_its_model_was_trained_on(load, tmp_path):
    card = shutil.copytree(DEMO_MODEL, tmp_path / "model") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"channels": ["3", "1"]}))
    assert load("tape\n        channels: [0]", "usb\n        model: model")[1].points[0].rows == (
        3,
        1,
    )


@pytest.mark.parametrize(
    "bearing",
    [
        "6205",
        "SKF 6205-2RS1/C3",
        "{bpfo: 3.585, bpfi: 5.415, bsf: 2.357, ftf: 0.3983}",
        "{balls: 9, ball_diameter: 7.94, pitch_diameter: 39.04}",
    ],
)
def test_a_bearing_by_number_orders_or_geometry_on_a_shaft_of_its_own(load, bearing):
    point = f"      drive_end:\n        speed_ratio: 0.5\n        bearing: {bearing}"
    given = f"    rpm: 1480\n    points:\n{point}"
    (point,) = load("    points:\n      drive_end:", given)[1].points
    assert (point.speed.rpm * point.speed.ratio, point.parts.bearing.bpfi) == (
        740,
        pytest.approx(5.415, abs=0.001),
    )


def test_overriding_a_merged_key_is_no_repeat_wherever_the_mapping_is_used_again(tmp_path):
    path = tmp_path / "lwagent.yaml"
    path.write_text("a: {b: {c: &tuned {<<: {x: 1, y: 1}, x: 2}}}\nd: {<<: *tuned}\n")
    tuned = {"x": "2", "y": "1"}
    assert Document(path).content == {"a": {"b": {"c": tuned}}, "d": tuned}
