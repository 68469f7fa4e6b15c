import time
from contextlib import closing

import pytest
from paho.mqtt.publish import multiple

from benchmarks.fleet import watch_fleet
from lwagent.config.mqtt import MqttSettings
from lwagent.config.parts import broker_in
from lwagent.fleet.broker import broker_from
from lwagent.fleet.lookout import Lookout
from lwagent.mqtt.broker import embedded_broker, free_port
from lwagent.values.errors import InputError
from tests.rigs.agent import QUIET, on_tape
from tests.rigs.broker import GuardedMosquitto, Mosquitto, listening, make_certificates, wait_until
from tests.rigs.command import daemon, lwagent
from tests.rigs.fleet import WORDS, event, publish, state


def test_before_200_agents_it_stays_live_and_misses_no_alarm(tmp_path):
    figures = watch_fleet(tmp_path, count=200, points=2, seconds=1, alarms_a_second=0.2)
    assert figures["events_sent"] > 10
    assert figures["earlier_alarms"] == 10
    faults = "events_missed", "events_invented", "earlier_alarms_missed", "agents_shown_wrongly"
    assert not any(figures[name] for name in (*faults, "raised_but_not_on_screen")), figures
    assert figures["longest_redraw_pause_s"] < 3


def test_once_prints_the_table_through_tls_and_a_login_with_names_as_text(tmp_path):
    with GuardedMosquitto(tmp_path, make_certificates(tmp_path)) as broker:
        password = (tmp_path / "password").read_text().strip()
        login = "--cafile", tmp_path / "ca.pem", "-u", "reader", "-P", password, "-r"
        alarm = state("alarm", time.time() - 600, "\x1b[2Jball", alarm_id="a")
        publish(broker.port, "lwagent/[red]:fire:/fan/end/state", alarm, *login)
        publish(broker.port, "lwagent/line3/status", "offline", *login)
        publish(broker.port, "lwagent/toaster/status", '{"warm": true}', *login)
        options = f"--host 127.0.0.1 --port {broker.port} --ca-file ca.pem --user reader"
        done = lwagent(
            "watch", "--once", "--password-file=password", *options.split(), cwd=tmp_path
        )
    assert [" ".join(line.split()) for line in done.succeeds().out.splitlines()] == [
        "2 agent(s), 1 open alarm(s), 1 offline, 1 stale, 1 foreign message(s) ignored",
        "Agent Status Health Point Fault Alarm Message",
        f"[red]:fire: stale 10m was alarm fan/end ?[2Jball unacknowledged {WORDS}",
        "line3 offline 0 points",
    ]


def test_silent_agents_alarms_show_though_they_overflow_the_brokers_queue(tmp_path):
    """Long states stand in for a slow line: they fill the socket's buffer."""
    said = state("alarm", alarm_id="a", padding="x" * 40_000)
    retained = [(f"lwagent/{number}/fan/end/state", said, 1, True) for number in range(300)]
    retained += [(f"lwagent/{number}/status", "offline", 1, True) for number in range(300)]
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_queued_messages 20\n") as broker:
        multiple(retained, "127.0.0.1", broker.port)
        with closing(Lookout(broker.settings())) as lookout:
            wait_until(
                lambda: not lookout.changes() and lookout.overview().open_alarms == 300, "all"
            )
        assert "are being dropped" in broker.log.read_text()


def test_it_says_when_it_loses_the_broker_and_carries_on_when_that_is_back(mosquitto):
    def hears(**expected):
        def found():
            journal.extend(lookout.changes())
            return any(expected.items() <= line.items() for line in journal)

        wait_until(found, expected)

    with closing(Lookout(mosquitto.settings())) as lookout:
        journal = []
        hears(kind="broker", connected=True)
        mosquitto.kill()
        hears(kind="broker", connected=False)
        wait_until(lambda: lookout.changes() and "cannot be reached" in lookout.complaint, "why")
        mosquitto.start()
        publish(mosquitto.port, "lwagent/line3/fan/end/state", state("alarm", alarm_id="a"), "-r")
        hears(event="open", id="a")
        publish(mosquitto.port, "lwagent/line3/fan/end/fault", event("cleared", "a", 7))
        hears(event="cleared", seq=7)
        assert (lookout.connected, lookout.complaint) == (True, "")


def test_it_hears_the_embedded_broker_too(monkeypatch):
    monkeypatch.setattr("lwagent.fleet.lookout.SETTLE_S", 0)
    with embedded_broker(port := free_port()):
        publish(port, "lwagent/line3/status", "offline", "-r")
        publish(port, "lwagent/line3/fan/end/state", state("alarm", alarm_id="a"), "-r")
        with closing(Lookout(MqttSettings(embedded=True, port=port))) as lookout:
            wait_until(lambda: [line for line in lookout.changes() if "id" in line], "the alarm")
            publish(port, "lwagent/line3/fan/end/state", state())
            wait_until(lambda: lookout.overview().rows[0].health == "ok", "a live state")
            wait_until(lambda: not lookout.changes() and lookout.settled, "all that is retained")
            assert not lookout.complaint


def test_once_counts_both_alarms_of_a_point_that_had_them_before(mosquitto, tmp_path):
    limits = {"thresholds": {"rms_g": {"warning": 0.1}, "peak_g": {"alarm": 0.1}}}
    path = on_tape(tmp_path, mosquitto.port, {"end": QUIET | limits})
    with listening(mosquitto.port) as listener, daemon(path):
        listener.wait_for("fault", count=2, event="raised")
        lines = lwagent("watch", "--once", "--json", "-c", path).lines()
    raised = {one["id"] for one in listener.payloads("fault")}
    assert {line["id"] for line in lines if line.get("event") == "open"} == raised


def test_once_refuses_a_broker_that_is_not_there(tmp_path):
    (path := tmp_path / "a.yaml").write_text(f"mqtt: {{host: 127.0.0.1, port: {free_port()}}}")
    assert (
        "cannot be reached: Connection refused" in lwagent("watch", "--once", "-c", path).refusal()
    )
    assert "--config and --user" in lwagent("watch", "-c", path, "--user", "viewer").refusal()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--ca-file ca.pem", "Set --user and --password-file."),
        ("--ca-file ca.pem --user nobody", "Check --user and --password-file."),
        ("--ca-file stranger.pem", "Check --host, --ca-file and"),
        ("-c a.yaml", "Set mqtt.user and mqtt.password_file."),
    ],
)
def test_a_refusal_names_the_settings_as_they_were_given(tmp_path, options, words):
    with GuardedMosquitto(tmp_path, make_certificates(tmp_path)) as broker:
        section = f"{{host: 127.0.0.1, port: {broker.port}, tls: {{ca_file: ca.pem}}}}"
        (tmp_path / "a.yaml").write_text(f"mqtt: {section}")
        if "a.yaml" not in options:
            options += f" --host 127.0.0.1 --port {broker.port}"
        assert words in lwagent("watch", "--once", *options.split(), cwd=tmp_path).refusal()


def test_only_the_broker_is_read_from_a_configuration(tmp_path):
    (tmp_path / "pw").write_text("secret")
    path = tmp_path / "a.yaml"
    path.write_text("sensors: {a: {path: gone.wav}}\nMQTT: {user: a, password_file: pw, tls: yes}")
    assert (broker_in(path).port, broker_in(path).password()) == (8883, b"secret")
    path.write_text("mqtt:\n  hots: a")
    with pytest.raises(InputError, match=r'a.yaml:2: mqtt.hots: unknown key. Did you mean "host"'):
        broker_in(path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"host": "mqtt://a"}, "--host: expected a host name or an address, not a URL"),
        ({"port": 0}, "--port: it should be greater than or equal to 1."),
        ({"ca_file": "gone.pem"}, "--ca-file: gone.pem cannot be read"),
        ({"user": "a", "password_file": "gone"}, "--password-file: the password file cannot be"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(InputError, match=f"^{words}"):
        broker_from(options)
