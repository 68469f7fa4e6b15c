"""Commands, as a fitter gives them on the board and a program over MQTT."""

import json
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from lwagent.daemon.control import request, send_command
from lwagent.daemon.desk import Desk
from lwagent.daemon.porter import Porter
from lwagent.daemon.requests import echo, parse_command
from lwagent.store.store import Store
from lwagent.values.commands import Action, Command
from lwagent.values.errors import InputError
from tests.rigs.agent import LOUD, QUIET, RATE, on_tape, say
from tests.rigs.broker import listening, wait_until
from tests.rigs.command import daemon, lwagent

ACKNOWLEDGE = '{"command": "acknowledge", "machine": "fan"}'
CAPTURE = {"command": "capture", "machine": "fan"}


def test_the_commands_to_an_agent_start_without_numpy():
    check = "import sys, lwagent.daemon.control, lwagent.store.reader; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", check], text=True).split()


def test_a_fitter_lists_shelves_acknowledges_relearns_and_captures(mosquitto, tmp_path):
    state = tmp_path / ("a long name " * 12).strip()
    points = {"end": LOUD, "other": QUIET}
    configuration = on_tape(tmp_path, mosquitto.port, points, state_dir=state)

    def run(*words):
        return lwagent(*words, "-c", configuration)

    assert "No agent listens" in run("alarms").refusal()
    with listening(mosquitto.port) as listener, daemon(configuration):
        alarm_id = listener.wait_for("fault")["id"]
        assert stat.S_IMODE((state / "control.sock").stat().st_mode) == 0o660
        say(mosquitto.port, ACKNOWLEDGE)
        # A configuration that is being edited must not lock anyone out.
        configuration.write_text(configuration.read_text() + "mistake: 1\n")
        assert f"{alarm_id} warning fan/end: unknown, unacknowledged" in run("alarms").out
        assert "shelved for 2 h" in run("shelve", alarm_id, "--hours", 2).succeeds().out
        assert 'Did you mean "end"' in run("acknowledge", "fan/ends").refusal()
        assert alarm_id in run("acknowledge", "fan/end").refusal()
        run("acknowledge", alarm_id).succeeds()
        assert "fan/end, fan/other anew" in run("relearn", "fan").succeeds().out
        (captured,) = run("capture", "fan", "--seconds", 2, "--json").lines()
        assert [soundfile.info(path).frames for path in captured["files"]] == [2 * RATE] * 2
        assert "4096 bytes" in request(state, " " * 5_000_000)["message"]
        assert "at most 120" in send_command(state, {**CAPTURE, "seconds": 999}).message
    kinds = [event["event"] for event in listener.payloads("fault")]
    assert (kinds, listener.heard("result")) == (["raised", "shelved", "acknowledged"], [])
    assert "No agent listens" in run("relearn", "fan").refusal()
    (alarm,) = run("alarms", "--json", "--past", 5).lines()
    assert (alarm["id"], alarm["state"]) == (alarm_id, "acknowledged")
    (verdict,) = lwagent("analyze", alarm["waveform"], "--json").lines()
    assert verdict["rms_g"] == pytest.approx(0.5, rel=0.02)


def test_the_socket_does_not_hold_up_a_stop(tmp_path):
    with closing(Store(tmp_path, 1e9, print)) as store:
        with closing(Porter(store, Desk(store), print)):
            assert request(tmp_path, "alarms") == []
            began = time.monotonic()
        assert time.monotonic() - began < 2


def test_commands_over_mqtt_are_obeyed_or_refused_with_a_reason(mosquitto, tmp_path):
    mqtt = {"host": "127.0.0.1", "port": mosquitto.port, "commands": True}
    say(mosquitto.port, ACKNOWLEDGE, "-r")
    with (
        listening(mosquitto.port) as listener,
        daemon(on_tape(tmp_path, mosquitto.port, {"end": LOUD}, mqtt=mqtt)),
    ):
        alarm_id = listener.wait_for("fault")["id"]
        say(mosquitto.port, ACKNOWLEDGE, "-r")
        say(mosquitto.port, "", "-r")
        for text in (ACKNOWLEDGE + " " * 4096, "acknowledge", '{"command": "reboot"}'):
            say(mosquitto.port, text)
        say(mosquitto.port, json.dumps({"command": "shelve", "id": alarm_id, "request_id": "r1"}))
        assert listener.wait_for("result", request_id="r1", id=alarm_id)["ok"]
        say(mosquitto.port, json.dumps({**CAPTURE, "seconds": 1, "wait": True}))
        assert (
            soundfile.info(listener.wait_for("result", command="capture")["files"]).frames == RATE
        )
    refusals = [result["message"] for result in listener.payloads("result", ok=False)]
    reasons = "retained", "retained", "over 4096 bytes", "a JSON object", 'no command "reboot"'
    assert all(reason in message for reason, message in zip(reasons, refusals, strict=True))
    assert [event["event"] for event in listener.payloads("fault")] == ["raised", "shelved"]


def test_a_capture_that_a_stop_cuts_short_says_so(mosquitto, tmp_path):
    with ThreadPoolExecutor(1) as thread, listening(mosquitto.port) as listener:
        with daemon(on_tape(tmp_path, mosquitto.port, {"end": QUIET})) as process:
            listener.wait_for("state", health="ok")
            fields = {**CAPTURE, "seconds": 60, "wait": True}
            asked = thread.submit(send_command, tmp_path / "state", fields)
            wait_until(lambda: "Capturing" in process.log.read_text(), "the capture")
            time.sleep(1.5)
        result = asked.result()
    assert (result.ok, len(result.files)) == (False, 1)
    assert "broke off" in result.message


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"machine": "fan"}, '"command" must be one of'),
        ({"command": "shelf"}, 'Did you mean "shelve"'),
        ({"command": "relearn", "machine": "fan", "pont": "end"}, 'Did you mean "point"'),
        ({"command": "relearn", "machine": "fan", "point": None}, '"point" must be text'),
        ({"command": "relearn", "machine": "fan\nERROR"}, "printable"),
        ({"command": "acknowledge", "seconds": 5}, 'takes no key "seconds"'),
        ({"command": "shelve", "seconds": True}, "must be a number"),
        ({"command": "capture", "capture_id": "../x"}, 'takes no key "capture_id"'),
    ],
)
def test_a_slip_in_a_command_is_named(fields, reason):
    with pytest.raises(InputError, match=reason):
        parse_command(json.dumps(fields))


VALUES = st.one_of(st.sampled_from(Action), st.text(), st.floats(), st.lists(st.none()))
FIELDS = st.dictionaries(st.sampled_from(["command", "machine", "id", "seconds", ""]), VALUES)


@given(st.one_of(st.text(), st.just("[" * 4000), FIELDS.map(json.dumps)))
def test_any_text_is_a_command_or_is_refused(text):
    assert all(isinstance(value, str) for value in echo(text).values())
    with suppress(InputError):
        assert isinstance(parse_command(text), Command)
