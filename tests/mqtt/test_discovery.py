import json
import queue
import re
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from lwagent.config.loading import Configuration
from lwagent.config.mqtt import MqttSettings
from lwagent.daemon.agent import prepare, running_agent
from lwagent.mqtt import discovery
from lwagent.mqtt.broker import embedded_broker, free_port
from lwagent.mqtt.devices import identifier
from lwagent.mqtt.discovery import Discovery
from lwagent.mqtt.link import Link
from lwagent.mqtt.subscriber import Subscriber
from lwagent.mqtt.subscription import Message
from tests.rigs.broker import Listener, wait_until
from tests.rigs.fleet import announcing, publish, settings_of

FAN, PUMP = (f"homeassistant/device/lwagent-rig-{name}/config" for name in ("fan", "pump"))
PAGE = Path(__file__).parents[2] / "docs" / "integrations.md"


@contextmanager
def configs(settings):
    """Gives a function that waits for the next `count` discovery messages."""
    messages = queue.SimpleQueue()
    listener, seen = Listener(messages), []

    def following(count):
        wait_until(lambda: len(listener.heard("config")) >= len(seen) + count, "discovery")
        seen.extend(new := listener.heard("config")[len(seen) :])
        return [(one.topic, one.text and _summary(one.payload)) for one in new]

    with closing(
        Link(settings, Subscriber({"+/device/#": 1}, lambda one: messages.put(Message.of(one))))
    ):
        yield following


def _summary(device):
    """Each point, with "-" before one that is being removed."""
    parts = device["components"].items()
    return {("" if len(part) > 1 else "-") + key.split("-")[3] for key, part in parts}


names = st.text("ab_- .é風20", min_size=1, max_size=4) | st.from_regex(r"\w{64}", fullmatch=True)


@given(st.lists(names, min_size=2, max_size=4))
def test_an_id_is_valid_and_gives_its_names_back_so_no_two_collide(parts):
    made = identifier(*parts)
    assert re.fullmatch(r"[a-zA-Z0-9_-]+", made)
    assert [unquote(part.replace("_", "%")) for part in made.split("-")[1:]] == parts


def test_devices_are_retained_and_sent_again_at_a_birth_and_to_a_new_broker(
    mosquitto, tmp_path, hurried
):
    with announcing(settings_of(mosquitto, tmp_path, {"fan": ["a", "b"]})):
        with configs(mosquitto.settings()) as following:
            assert following(1) == [(FAN, {"a", "b"})]
            publish(mosquitto.port, "homeassistant/status", "online")
            assert following(1) == [(FAN, {"a", "b"})]
        mosquitto.kill()
        mosquitto.start()
        with configs(mosquitto.settings()) as following:
            assert following(1) == [(FAN, {"a", "b"})]


@pytest.mark.parametrize("restarted", [False, True])
def test_what_leaves_the_configuration_leaves_the_broker(mosquitto, tmp_path, restarted):
    both, one = {"fan": ["a", "b"], "pump": ["a"]}, {"fan": ["a"]}
    moved = FAN.replace("homeassistant", "house")
    running = Discovery()
    running.follow(settings_of(mosquitto, tmp_path, both))
    with configs(mosquitto.settings()) as following:
        following(2)
        for setting, expected in [
            (True, [(PUMP, ""), (FAN, {"a", "-b"}), (FAN, {"a"})]),
            ({"prefix": "house"}, [(FAN, ""), (moved, {"a"})]),
            (False, [(moved, "")]),
        ]:
            settings = settings_of(mosquitto, tmp_path, one, home_assistant=setting)
            if restarted:
                running.close()
                running = Discovery()
            running.follow(settings)
            assert following(len(expected)) == expected
    running.close()
    assert json.loads((tmp_path / "state" / discovery.RECORD).read_text()) == {"rig": {}}


def test_a_removal_is_remembered_until_the_broker_accepts_it(
    guarded, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(discovery, "DENIED_PAUSE_S", 0.1)
    (rules,) = re.findall(r"```conf\n(.*?)```", PAGE.read_text(), re.DOTALL)
    printed = "user reader\ntopic read #\n" + rules.replace("user line3", "user agent")
    off = settings_of(guarded, tmp_path, {"fan": ["a"]}, home_assistant=False)
    with configs(guarded.settings(user="reader")) as following:
        with announcing(settings_of(guarded, tmp_path, {"fan": ["a"]})):
            denial = f"(for Home Assistant) denied a publish to {FAN}"
            wait_until(lambda: denial in caplog.text, "the denial")
            (tmp_path / "acl").write_text(printed)
            guarded.reload()
            assert following(1) == [(FAN, {"a"})]
        guarded.allow()
        guarded.reload()
        caplog.clear()
        with announcing(off):
            wait_until(lambda: f"denied a publish to {FAN}" in caplog.text, "the denial")
        (tmp_path / "acl").write_text(printed)
        guarded.reload()
        with announcing(off):
            assert following(1) == [(FAN, "")]


def test_the_agent_announces_at_its_start_and_follows_a_reload(mosquitto, tmp_path):
    on, off = (
        Configuration(settings_of(mosquitto, tmp_path, {"fan": ["a"]}, home_assistant=setting))
        for setting in (True, False)
    )
    with configs(mosquitto.settings()) as following, running_agent(on) as agent:
        assert following(1) == [(FAN, {"a"})]
        agent.adopt(off, prepare(off))
        assert following(1) == [(FAN, "")]


def test_an_agent_renamed_at_a_reload_takes_its_old_devices_back(mosquitto, tmp_path):
    with (
        configs(mosquitto.settings()) as following,
        announcing(settings_of(mosquitto, tmp_path, {"fan": ["a"]})) as running,
    ):
        following(1)
        running.follow(settings_of(mosquitto, tmp_path, {"fan": ["a"]}, name="new"))
        assert following(2) == [(FAN, ""), (FAN.replace("rig", "new"), {"a"})]


def test_a_cloned_board_leaves_the_originals_devices_alone(mosquitto, tmp_path):
    with configs(mosquitto.settings()) as following:
        for name in ("rig", "clone"):
            with announcing(settings_of(mosquitto, tmp_path, {"fan": ["a"]}, name=name)):
                assert following(1) == [(FAN.replace("rig", name), {"a"})]


def test_a_damaged_record_does_not_stop_it_nor_does_the_embedded_broker(tmp_path, caplog):
    (tmp_path / "state" / discovery.RECORD).mkdir(parents=True)
    mqtt = MqttSettings(embedded=True, port=free_port())
    with (
        embedded_broker(mqtt.port),
        announcing(settings_of(mqtt, tmp_path, {"fan": ["a"]})),
        configs(mqtt) as following,
    ):
        assert following(1)[0] == (FAN, {"a"})
    assert "cannot be read" in caplog.text
    assert "cannot be written" in caplog.text


@pytest.mark.parametrize("setting", ["maybe", {"prefix": "home/#"}, {"prefix": "home/"}])
def test_a_bad_setting_is_refused(setting, tmp_path):
    with pytest.raises(ValidationError, match=r"takes true, false|without wildcards"):
        settings_of(MqttSettings(), tmp_path, {"fan": ["a"]}, home_assistant=setting)
