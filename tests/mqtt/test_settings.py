import shutil
import subprocess

import pytest

from lwagent.config.loading import load_configuration
from lwagent.values.errors import InputError
from tests.rigs.broker import PASSWORD
from tests.rigs.command import lwagent

PLANT = "sensors: {a: {type: simulator}}\nmachines: {fan: {points: {end: {sensor: a}}}}\n"


@pytest.fixture
def write(tmp_path, certificates):
    shutil.copytree(certificates, tmp_path, dirs_exist_ok=True)
    (tmp_path / "password").write_text(PASSWORD)
    (tmp_path / "empty").touch()

    def write(section):
        (path := tmp_path / "lwagent.yaml").write_text(f"mqtt: {section}\n{PLANT}")
        return path

    return write


def refusal(path):
    with pytest.raises(InputError) as refused:
        load_configuration(path)
    return str(refused.value)


@pytest.mark.parametrize(
    ("section", "tls", "port"),
    [
        ("{host: '::1'}", False, 1883),
        ("{tls: false}", False, 1883),
        ("{tls: true}", True, 8883),
        ("{tls: , port: }", True, 8883),
        ("{tls: {ca_file: ca.pem}}", True, 8883),
        ("{tls: {cert_file: client.pem, key_file: client.key}, port: 1883}", True, 1883),
    ],
)
def test_tls_brings_its_own_default_port(write, section, tls, port):
    mqtt = load_configuration(write(section)).settings.mqtt
    assert (bool(mqtt.tls), mqtt.port) == (tls, port)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{tls: {ca_file: lost.pem}}", "lost.pem cannot be read: No such file"),
        ("{tls: {ca_file: .}}", "is not a file"),
        ("{tls: {ca_file: empty}}", "holds no certificate"),
        ("{tls: {cafile: ca.pem}}", 'mqtt.tls.cafile: unknown key. Did you mean "ca_file"?'),
        ("{tls: {key_file: client.key}}", "key file needs its certificate"),
        ("{tls: {cert_file: client.pem}}", "and its key in"),
        ("{tls: {cert_file: client.pem, key_file: stranger.key}}", "does not fit the certificate"),
        ("{tls: maybe}", "tls takes true, false"),
        ("{user: u, password_file: lost}", "mqtt.password_file: the password file cannot be read"),
        ("{user: u, password_file: empty}", "the password alone"),
        ("{password_file: password}", "needs a user"),
        ("{embedded: true, tls: true}", "no logins and no TLS"),
        ("{port: 70000}", "mqtt.port: it should be less than or equal to 65535"),
    ],
)
def test_a_mistake_is_named(write, section, message):
    assert message in refusal(write(section))


def test_an_encrypted_key_is_refused_without_a_prompt(write, tmp_path):
    lock = ["openssl", "pkey", "-in", "client.key", "-aes128", "-passout", "pass:1234"]
    subprocess.run([*lock, "-out", "locked.key"], cwd=tmp_path, check=True)
    assert "is encrypted" in refusal(write("{tls: {cert_file: client.pem, key_file: locked.key}}"))


@pytest.mark.parametrize(
    "section",
    [
        "{user: u, password: SECRET}",
        "{user: u, password:SECRET}",
        "{user: u, pwd: SECRET}",
        "{user: u, password_file: SECRET}",
        "{user: u, password_file:SECRET}",
        "{user: u, password_file: [SECRET]}",
        "{user: {name: u, password: SECRET}}",
        "{host: 'mqtts://u:SECRET@broker:8883'}",
        "{host: 'u:SECRET@broker'}",
        "{host: 'u:SECRET:broker'}",
        "{host: ['mqtt://u:SECRET@broker']}",
        "{url: 'mqtt://u:SECRET@broker'}",
        "{port: SECRET}",
        "{tls: SECRET}",
        "{tls: {key_file: '-----BEGIN PRIVATE KEY----- SECRET'}}",
        "{tls: {ca_file: [SECRET]}}",
        "mqtt://u:SECRET@broker",
    ],
)
def test_a_misplaced_secret_is_refused_and_not_repeated(write, section):
    message = refusal(write(section.replace("SECRET", PASSWORD)))
    assert "lwagent.yaml:1: mqtt" in message
    assert PASSWORD.lower() not in message.lower()


def test_the_settings_do_not_hold_the_password(write):
    settings = load_configuration(write("{user: u, password_file: password}")).settings
    assert settings.mqtt.password() == PASSWORD.encode()
    assert PASSWORD not in f"{settings!r}{settings.mqtt.model_dump_json()}"


def test_check_finds_a_key_that_does_not_fit(write):
    path = write("{tls: {cert_file: client.pem, key_file: broker.key}}")
    assert "mqtt.tls: the key in" in lwagent("check", "-c", path).refusal()
