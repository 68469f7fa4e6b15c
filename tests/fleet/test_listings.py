"""The access rules and the bridge in docs/fleet.md, as printed, on real brokers."""

import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from lwagent.mqtt.subscription import subscription
from tests.rigs.broker import (
    PASSWORD,
    GuardedMosquitto,
    Listener,
    Mosquitto,
    listening,
    make_certificates,
    wait_until,
)
from tests.rigs.command import lwagent
from tests.rigs.fleet import publish

PAGE = (Path(__file__).parents[2] / "docs" / "fleet.md").read_text()
ACL, BRIDGE = re.findall(r"```conf\n(.*?)```", PAGE, re.DOTALL)
USERS = "line3", "line4", "viewer", "operator", "north"


@pytest.fixture
def central(tmp_path):
    broker = GuardedMosquitto(tmp_path, make_certificates(tmp_path))
    (tmp_path / "acl").write_text(ACL)
    (tmp_path / "logins").write_text("".join(f"{user}:{PASSWORD}\n" for user in USERS))
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "logins"], check=True)
    broker.login = lambda user: ("--cafile", tmp_path / "ca.pem", "-u", user, "-P", PASSWORD)
    with broker:
        yield broker


def test_each_user_says_and_hears_only_what_is_theirs(central):
    for user in ("line3", "line4", "viewer", "operator"):
        for topic in ("line3/status", "line3/fan/end/fault", "line3/command", "line4/command"):
            allowed = topic.startswith(user) or (user == "operator" and "command" in topic)
            more = "-V", "5", "-h", "127.0.0.1", "-p", str(central.port), "-q", "1", "-r"
            command = ["mosquitto_pub", *more, *central.login(user), "-t", f"lwagent/{topic}"]
            said = subprocess.run([*command, "-m", user], capture_output=True, check=True)
            assert (b"Not authorized" not in said.stderr) == allowed, (user, topic)
    with ExitStack() as stack:
        viewer, line4 = (
            Listener(stack.enter_context(subscription(central.settings(user=user), "+")))
            for user in ("viewer", "line4")
        )
        wait_until(lambda: viewer.heard("fault") and line4.heard("command"), "what was retained")
        publish(central.port, "lwagent/line4/command", "last", *central.login("operator"))
        wait_until(lambda: line4.heard("command")[-1].text == "last", "the last command")
        assert {message.topic for message in line4.heard("command")} == {"lwagent/line4/command"}
        assert not line4.heard("status")


def test_an_agents_own_login_shows_it_and_deletes_what_it_left(central, tmp_path):
    publish(central.port, "lwagent/line3/status", "offline", "-r", *central.login("line3"))
    publish(central.port, "lwagent/line4/status", "offline", "-r", *central.login("line4"))
    broker = "--host", "127.0.0.1", "--port", central.port, "--ca-file", tmp_path / "ca.pem"

    def agents_seen_by(user):
        login = "--user", user, "--password-file", tmp_path / "password"
        lines = lwagent("watch", "--once", "--json", *broker, *login).lines()
        return {line["agent"] for line in lines if line["kind"] == "agent"}

    assert agents_seen_by("line3") == {"line3"}
    (deletion,) = re.findall(r"mosquitto_sub .*?(?=```)", PAGE, re.DOTALL)
    own = {"broker.example.org": "127.0.0.1", "8883": central.port, "plant-ca": "ca"}
    for example, value in (own | {"PASSWORD": PASSWORD}).items():
        deletion = deletion.replace(example, str(value))
    subprocess.run(deletion, shell=True, cwd=tmp_path, check=False, capture_output=True)
    assert agents_seen_by("viewer") == {"line4"}


@pytest.mark.soak
def test_the_bridge_carries_all_topics_and_keeps_events_while_the_line_is_down(central, tmp_path):
    bridge = BRIDGE.replace("central.example.org:8883", f"127.0.0.1:{central.port}")
    bridge = bridge.replace("/etc/mosquitto/central-ca.pem", f"{tmp_path}/ca.pem")
    bridge = bridge.replace("restart_timeout 2", "restart_timeout 1")
    (folder := tmp_path / "site").mkdir()
    more = "allow_anonymous true\n" + bridge.replace("CHANGE-ME", PASSWORD)
    address = "-h", "127.0.0.1", "-p", str(central.port), *central.login("viewer")
    patient = [
        "mosquitto_sub",
        *address,
        "-c",
        "-i",
        "desk",
        "-q",
        "1",
        "-t",
        "lwagent/+/+/+/fault",
    ]
    with Mosquitto(folder, more) as site:
        publish(site.port, "lwagent/rig/status", "online", "-r")
        with listening(central.settings(user="viewer")) as afar, listening(site.port) as near:
            wait_until(lambda: afar.heard("status") and near.heard("status"), "the bridge")
            for topic in ("fan/end/state", "fan/end/fault", "telemetry", "command/result"):
                publish(site.port, f"lwagent/rig/{topic}", "{}")
                afar.wait_for(topic.rpartition("/")[2])
            publish(central.port, "lwagent/rig/command", "{}", *central.login("operator"))
            near.wait_for("command")
        subprocess.run([*patient, "-E"], check=True)
        central.stop()
        publish(site.port, "lwagent/rig/fan/end/fault", "in the outage")
        central.start()
        heard = subprocess.run([*patient, "-C", "1", "-W", "20"], capture_output=True, check=True)
    assert heard.stdout == b"in the outage\n"
