import base64
import socket

import pytest
from flask import Request
from pydantic import ValidationError
from werkzeug.exceptions import Forbidden, ServiceUnavailable

from lwagent.config.web import WebSettings
from lwagent.web.guard import admit
from tests.rigs.agent import QUIET, on_tape
from tests.rigs.broker import PASSWORD
from tests.rigs.command import lwagent
from tests.rigs.web import Client

PATHS = "/static/app.js", "/api/overview", "/api/points/fan/loud/curves", "/metrics", "/healthz"


def basic(password):
    return {"Authorization": f"Basic {base64.b64encode(f'any:{password}'.encode()).decode()}"}


def tried_in_vain(client, plant, headers, paths):
    """The replies to requests that changed nothing."""
    alarm = plant.client.alarm_at("loud")
    replies = [client.ask(path, headers) for path in paths]
    replies += [
        client.ask(f"/api/alarms/{alarm['id']}/waveform.wav", headers),
        client.post("commands", {"command": "acknowledge", "id": alarm["id"]}, headers),
        client.post(f"alarms/{alarm['id']}/label", {"label": "foreign"}, headers),
    ]
    assert not any("Access-Control-Allow-Origin" in reply.headers for reply in replies)
    assert plant.client.alarm_at("loud")["state"] == "unacknowledged"
    assert not (plant.folder / "state" / "labelled" / "fan" / "loud").exists()
    return replies


def assert_refused(client, plant, headers, status, paths):
    """It reads nothing and changes nothing."""
    replies = tried_in_vain(client, plant, headers, paths)
    assert {(reply.status, *reply.json) for reply in replies} == {(status, "message", "ok")}


@pytest.mark.parametrize(
    "headers",
    [
        {},
        basic(""),
        basic(PASSWORD[:-1]),
        basic(f"{PASSWORD}ü"),
        {"Authorization": "Bearer "},
        {"Authorization": "Bearer ü"},
        {"Authorization": "Basic ü"},
        {"Authorization": PASSWORD},
    ],
)
def test_without_the_password_nothing_is_read_or_changed(plant, headers):
    stranger = Client(plant.client.port)
    assert_refused(stranger, plant, headers, 401, ("/", *PATHS))
    assert stranger.ask("/", headers).headers["WWW-Authenticate"].startswith("Basic")


def test_the_password_serves_a_browser_and_as_a_token(plant):
    for path in ("/", *PATHS):
        assert plant.client.ask(path).status == 200
        assert Client(plant.client.port).ask(path, basic(PASSWORD)).status == 200


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example:80", "127.0.0.1.example", "192.0.2.1", ""]
)
def test_a_foreign_host_header_reads_nothing_and_changes_nothing(plant, host):
    assert_refused(plant.client, plant, {"Host": host}, 403, ("/", *PATHS))


@pytest.mark.parametrize("host", ["[", "[::1"])
def test_a_malformed_host_header_is_refused(plant, host):
    """From 3.1 on, Waitress answers 400 before the guard is asked."""
    replies = tried_in_vain(plant.client, plant, {"Host": host}, ("/", *PATHS))
    assert {reply.status for reply in replies} <= {400, 403}
    with pytest.raises(Forbidden):
        admit(Request.from_values(headers={"Host": host}), WebSettings())


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:80", "fans.example"])
def test_a_tunnel_or_a_listed_name_reaches_the_page(plant, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert plant.client.ask("/api/overview", headers).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": ""},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": "http://evil.example/"},
    ],
)
def test_another_origin_reads_nothing_and_changes_nothing(plant, headers):
    assert_refused(plant.client, plant, headers, 403, PATHS)


def test_a_link_opens_the_page_but_no_frame_or_form_gets_in(plant):
    page = plant.client.ask("/", {"Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    command = {"command": "acknowledge", "machine": "fan"}
    assert plant.client.post("commands", command, {"Content-Type": "text/plain"}).status == 415


def test_only_the_pages_own_files_are_served(plant):
    for path in ("/static/../app.py", "/static/%2e%2e/app.py", "/api/alarms/../waveform.wav"):
        assert plant.client.ask(path).status == 404


@pytest.mark.parametrize(
    ("web", "words"),
    [
        ({"host": "0.0.0.0"}, "takes a password"),
        ({"host": "::"}, "takes a password"),
        ({"host": "0.0.0.0", "password_file": "short"}, "12 characters or more"),
        ({"password": PASSWORD}, "does not belong in this file"),
    ],
)
def test_the_network_is_not_let_in_without_a_good_password(tmp_path, web, words):
    (tmp_path / "short").write_text("hunter2\n")
    configuration = on_tape(tmp_path, 1883, {"end": QUIET}, web=web)
    refusal = lwagent("run", "-c", configuration, timeout=60).refusal()
    assert words in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize("name", ["2001:db8::7", "[2001:DB8:0::7]"])
def test_a_listed_ipv6_address_is_known_in_any_spelling(name):
    def ask(host):
        admit(Request.from_values(headers={"Host": host}), WebSettings(names=name))

    ask("[2001:db8::7]:8080")
    ask("[2001:0db8:0:0::7]")
    with pytest.raises(Forbidden):
        ask("[2001:db8::8]:8080")


@pytest.mark.parametrize(
    "web", [{"host": "board"}, {"host": ""}, {"names": "*"}, {"names": "[::2]:80"}, {"port": 0}]
)
def test_a_slip_in_the_settings_is_refused(web):
    with pytest.raises(ValidationError):
        WebSettings(**web)


def test_on_the_network_it_goes_by_the_boards_names_and_shuts_when_its_password_goes(tmp_path):
    (tmp_path / "web-password").write_text(PASSWORD)
    settings = WebSettings(host="0.0.0.0", password_file=tmp_path / "web-password")

    def ask(host):
        admit(Request.from_values(headers={"Host": host, **basic(PASSWORD)}), settings)

    ask(f"{socket.gethostname()}.local:8080")
    for host in ("evil.example", "203.0.113.7"):
        with pytest.raises(Forbidden):
            ask(host)
    (tmp_path / "web-password").unlink()
    with pytest.raises(ServiceUnavailable):
        ask("localhost")
