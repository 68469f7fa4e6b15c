import socket
import time

import psutil
import pytest

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt import link, sender
from lwagent.mqtt.broker import embedded_broker, free_port
from tests.rigs.broker import PASSWORD, GuardedMosquitto, Mosquitto, listening, wait_until

pytestmark = pytest.mark.usefixtures("hurried")


def assert_told_once(agent, caplog, *words):
    agent.run_until(lambda: words[0] in caplog.text, words[0])
    agent.run_for(0.5)
    (line,) = caplog.messages
    assert all(word in line for word in words), line
    assert not agent.connection.up


def test_agent_and_subscriber_get_through_tls_and_a_login(guarded, start_agent, caplog):
    agent = start_agent(guarded.settings()).connected()
    agent.report()
    with listening(guarded.settings(user="reader")) as listener:
        assert listener.wait_for("state")["health"] == "ok"
    assert "with MQTT 5 over TLS" in caplog.text


def test_tls_true_trusts_the_systems_authorities(guarded, certificates, start_agent, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "ca.pem"))
    assert start_agent(guarded.settings(tls=True)).connected()


def test_the_password_may_be_a_systemd_credential(guarded, start_agent, tmp_path, monkeypatch):
    (tmp_path / "mqtt-password").write_text(PASSWORD)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert start_agent(guarded.settings(password_file=None)).connected()


def test_a_login_without_tls_is_warned_of_wherever_its_password_is(mosquitto, start_agent, caplog):
    # The broker's own address, in a spelling that is not known for this board's.
    start_agent(mosquitto.settings(host="127.1", user="agent"))
    assert "unencrypted" in caplog.text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tls": True}, ("failed the certificate check", "signed certificate")),
        ({"host": "localhost"}, ("failed the certificate check", "not valid for 'localhost'")),
        ({"tls": False}, ("does not answer in MQTT", "TLS")),
        ({"user": None, "password_file": None}, ("refused the login without a user",)),
        ({"user": f"agent:{PASSWORD}"}, ('refused the login of "agent"',)),
    ],
)
def test_what_keeps_it_out_is_named_once(guarded, start_agent, caplog, change, words):
    assert_told_once(start_agent(guarded.settings(**change)), caplog, *words)


def test_tls_on_a_plain_port_is_named_as_that(mosquitto, start_agent, caplog):
    agent = start_agent(mosquitto.settings(tls=True))
    assert_told_once(agent, caplog, "failed the TLS handshake", "mqtt.port speaks TLS")


def test_tls_on_a_port_that_stays_silent_is_named_as_that(start_agent, caplog, monkeypatch):
    monkeypatch.setattr(link, "KEEPALIVE_S", 1)  # paho gives a handshake as long
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent = start_agent(MqttSettings(host="127.0.0.1", port=silent.getsockname()[1], tls=True))
        assert_told_once(agent, caplog, "failed the TLS handshake: timed out")


def test_a_wrong_password_is_named_once_and_mended_without_a_restart(
    guarded, start_agent, caplog, tmp_path
):
    (tmp_path / "password").write_text(f"{PASSWORD}?")
    agent = start_agent(guarded.settings())
    assert_told_once(agent, caplog, 'refused the login of "agent": Not authorized')
    assert guarded.log.read_text().count("not authorised") > 1
    (tmp_path / "password").unlink()
    agent.run_until(lambda: "password file cannot be read" in caplog.text, "the lost file")
    (tmp_path / "password").write_text(f"{PASSWORD}\r\n")
    agent.connected()


@pytest.mark.parametrize("name", ["client", "stranger", None])
def test_a_broker_that_wants_a_client_certificate(
    tmp_path, certificates, start_agent, caplog, name
):
    tls = {"ca_file": certificates / "ca.pem"}
    if name:
        tls |= {"cert_file": certificates / f"{name}.pem", "key_file": certificates / f"{name}.key"}
    with GuardedMosquitto(tmp_path, certificates, "require_certificate true\n") as broker:
        agent = start_agent(broker.settings(tls=tls))
        if name == "client":
            assert agent.connected()
        else:
            assert_told_once(agent, caplog, "unknown ca" if name else "certificate required")


def test_it_follows_a_broker_that_is_replaced_by_another_kind(
    tmp_path, start_agent, caplog, monkeypatch
):
    monkeypatch.setattr(link, "FIRST_ANSWER_S", 1)
    port = free_port()
    agent = start_agent(MqttSettings(host="127.0.0.1", port=port))
    for version in ("5", "3.1.1", "5"):
        with Mosquitto(tmp_path, port=port) if version == "5" else embedded_broker(port):
            agent.connected().queue("end")
            agent.drain()
            assert caplog.messages[-1].endswith(f"with MQTT {version}")
        agent.run_until(lambda: not agent.connection.up, "the loss")


def test_a_login_at_a_broker_that_cannot_tell_of_denials_is_warned_of(
    start_agent, caplog, monkeypatch
):
    monkeypatch.setattr(link, "FIRST_ANSWER_S", 0.3)
    with embedded_broker(port := free_port()):
        start_agent(MqttSettings(host="127.0.0.1", port=port, user="agent")).connected()
    assert caplog.text.count("can't tell of a denied publish") == 1


def test_neither_end_of_a_line_to_the_embedded_broker_holds_small_messages_back(start_agent):
    with embedded_broker(port := free_port()):
        start_agent(MqttSettings(embedded=True, port=port)).connected()
        lines = [one for one in psutil.Process().net_connections("tcp") if one.raddr]
        at_once = []
        for line in (one for one in lines if port in (one.laddr.port, one.raddr.port)):
            with socket.fromfd(line.fd, line.family, line.type) as end:
                at_once.append(end.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
    assert at_once == [1, 1]


def test_a_broker_that_was_only_slow_is_not_taken_for_an_old_one(
    mosquitto, start_agent, caplog, monkeypatch
):
    monkeypatch.setattr(link, "FIRST_ANSWER_S", 1)
    mosquitto.freeze()
    agent = start_agent(mosquitto.settings())
    agent.run_for(1.6)
    mosquitto.thaw()
    agent.connected()
    assert caplog.messages[-1].endswith("with MQTT 5")


def test_a_broker_that_stops_acknowledging_is_left(mosquitto, start_agent, caplog, monkeypatch):
    monkeypatch.setattr(sender, "ACKNOWLEDGEMENT_S", 0.5)
    agent = start_agent(mosquitto.settings()).connected()
    mosquitto.freeze()
    agent.queue("end")
    agent.run_until(lambda: "does not acknowledge" in caplog.text, "the complaint")
    assert agent.outbox.size == 1
    mosquitto.thaw()
    agent.drain()


def test_retries_leak_no_descriptors(guarded, start_agent):
    agent = start_agent(guarded.settings(user="nobody"))
    before = psutil.Process().num_fds()
    agent.run_until(lambda: guarded.log.read_text().count("not authorised") > 20, "the retries")
    assert psutil.Process().num_fds() - before < 8


def test_closing_does_not_wait_for_a_silent_broker(start_agent):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent = start_agent(MqttSettings(host="127.0.0.1", port=silent.getsockname()[1]))
        with silent.accept()[0]:
            began = time.monotonic()
            agent.connection.close()
            assert time.monotonic() - began < link.FAREWELL_S


def test_the_last_event_goes_out_before_the_goodbye(mosquitto, start_agent):
    agent = start_agent(mosquitto.settings()).connected()
    with listening(mosquitto.port) as listener:
        wait_until(lambda: listener.heard("status"), "online")
        agent.queue("end", "end", "end")
        agent.publisher.flush()
        agent.connection.close()
        agent.publisher.flush()
        wait_until(lambda: listener.heard("status")[1:], "offline")
    assert [message.text for message in listener.heard("status")] == ["online", "offline"]
    assert (len(listener.heard("fault")), agent.outbox.size) == (3, 0)
