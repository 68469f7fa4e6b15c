import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from lwagent.config.loading import load_configuration
from lwagent.config.web import WebSettings
from lwagent.daemon.agent import running_agent
from lwagent.monitor.spec import Limits
from lwagent.mqtt.broker import free_port
from lwagent.store.store import Store
from lwagent.values.verdict import Event, Health
from lwagent.web import ration
from lwagent.web.app import make_app
from lwagent.web.board import STALE_S, Board
from lwagent.web.site import Services
from lwagent.web.views import overview
from tests.rigs.agent import QUIET, on_tape
from tests.rigs.broker import listening, wait_until
from tests.rigs.command import daemon
from tests.rigs.monitor import MODEL, RATE, Rig, knowing
from tests.rigs.web import Client


def posted(*rigs):
    board = Board()
    board.watch({key: point for rig in rigs for key, point in rig.monitor.points.items()})
    for rig in rigs:
        board.post(rig.states[-1])
    return board


def test_the_page_waits_for_a_taken_port_and_follows_reloads_while_the_watch_goes_on(
    tmp_path, mosquitto
):
    first, second = Client(free_port()), Client(free_port())

    def configure(points, **more):
        return on_tape(tmp_path, mosquitto.port, dict.fromkeys(points, QUIET), **more)

    def addresses():
        doors = psutil.Process(process.pid).net_connections("tcp")
        return [tuple(door.laddr) for door in doors if door.status == psutil.CONN_LISTEN]

    with (
        socket.create_server(("127.0.0.1", first.port)) as squatter,
        listening(mosquitto.port) as listener,
        daemon(configure(["old"], web={"port": first.port})) as process,
    ):
        listener.wait_for("state", health="ok")
        assert f"{first.url}: Address already in use" in process.log.read_text()
        squatter.close()
        first.wait_for("points/fan/old")
        assert addresses() == [("127.0.0.1", first.port)]

        configure(["new"], web={"port": first.port, "names": "fans.example"})
        process.send_signal(signal.SIGHUP)
        first.wait_for("points/fan/new", lambda point: "rms_g" in point)
        assert first.ask("/api/points/fan/old", {"Host": "fans.example"}).status == 404

        for more in ({"web": {"port": second.port}}, {}):
            configure(["new"], **more)
            process.send_signal(signal.SIGHUP)
            wanted = [("127.0.0.1", second.port)] * len(more)
            wait_until(lambda: addresses() == wanted, wanted)  # noqa: B023


def test_the_metrics_say_whether_the_broker_is_connected(tmp_path, mosquitto, monkeypatch):
    monkeypatch.setattr("lwagent.daemon.telemetry.INTERVAL_S", 0.1)
    client = Client(free_port())
    path = on_tape(tmp_path, mosquitto.port, {"end": QUIET}, web={"port": client.port})

    def shows(line):
        wait_until(lambda: agent.turn() or line in client.ask("/metrics").body, line)

    with running_agent(load_configuration(path)) as agent:
        shows(b"\nlwagent_broker_connected 1.0")
        mosquitto.kill()
        shows(b"\nlwagent_broker_connected 0.0")
        assert client.get("system")["broker_connected"] is False


def test_the_daemon_loads_no_web_library_until_it_is_asked_to():
    check = "import sys, lwagent.daemon.agent; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"flask", "waitress", "prometheus_client"} & set(loaded)


def test_a_stalled_loop_shows_in_the_api_the_health_check_and_the_metrics(tmp_path):
    board = posted(Rig(model=MODEL).play(1, 1, 1))
    with closing(Store(tmp_path, 1e9, print)) as store:
        client = make_app(WebSettings(), board, Services(store, None, None)).test_client()
        point = client.get("/api/points/fan/drive_end").json
        shares = {one["name"]: one["probability"] for one in point["probabilities"]["classifier"]}
        assert (shares, point["stale"]) == ({"healthy": 0, "outer race": 1}, False)
        assert "lwagent_health{" in client.get("/metrics").text

        for key, sight in board.sights.items():
            board.sights[key] = replace(sight, posted_at=sight.posted_at - STALE_S)
        assert client.get("/api/points/fan/drive_end").json["stale"]
        assert client.get("/healthz").status_code == 503
        assert "lwagent_health{" not in client.get("/metrics").text


def test_a_reload_that_changes_a_point_leaves_no_hole_in_its_trend(tmp_path):
    rig = Rig(model=MODEL).play(1, 1, 1)
    board, state = Board(), replace(rig.states[-1], time=time.time())
    board.watch(rig.monitor.points)
    board.post(state)
    board.watch(Rig().monitor.points)
    with closing(Store(tmp_path, 1e9, print)) as store:
        client = make_app(WebSettings(), board, Services(store, None, None)).test_client()
        trend = client.get("/api/points/fan/drive_end/trend?seconds=600").json
    assert trend["readings"]["rms_g"]["mean"] == [pytest.approx(state.readings["rms_g"], 1e-3)]


def test_no_answer_is_kept_through_a_reload_that_changes_its_point(tmp_path):
    board = posted(Rig(model=MODEL).play(1, 1, 1))
    with closing(Store(tmp_path, 1e9, print)) as store:
        client = make_app(WebSettings(), board, Services(store, None, None)).test_client()
        client.get(path := "/api/points/fan/drive_end/trend")
        board.watch(Rig(thresholds={"rms_g": Limits(7, None)}).monitor.points)
        assert 7 in [limit["value"] for limit in client.get(path).json["limits"]]


def test_stopping_a_damaged_machine_does_not_move_it_down_the_list():
    fan, absent = Rig(model=MODEL).play(1, 1, 1), Rig(machine="blower").wait(6)
    board = posted(absent, fan)
    board.post(replace(fan.states[-1], health=Health.STOPPED))
    machines = overview(board, fan.of(Event))["machines"]
    assert [(one["machine"], one["standing"]) for one in machines] == [
        ("fan", "stopped"),
        ("blower", "sensor fault"),
    ]


@pytest.mark.parametrize(("cost_s", "points"), [(0.03, 1), (0.2, 1), (0.05, 16)])
def test_answers_take_a_twentieth_of_a_core_however_slow_the_board(monkeypatch, cost_s, points):
    clock = {"now": 0.0, "spent": 0.0}
    monkeypatch.setattr(time, "monotonic", lambda: clock["now"])
    monkeypatch.setattr(time, "thread_time", lambda: clock["spent"])

    def make():
        clock["spent"] += cost_s
        return "curves"

    answers = ration.Ration(ThreadPoolExecutor(1).submit)
    for tick in range(1200):
        clock["now"] = tick / 2
        for point in range(points):
            answers.get(point, 0, make)
    assert 0.02 < clock["spent"] / clock["now"] < 0.06


@pytest.mark.parametrize("calibrated", [True, False])
@pytest.mark.parametrize("spoil", [np.nan, np.inf, 0.0, 1e-30, 1e30])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_broken_signal_is_still_shown(tmp_path, spoil, calibrated):
    noise = np.random.default_rng(0).standard_normal((1, 3 * RATE), np.float32)
    rig = Rig(start=time.time() - 7, **knowing(1480)).feed(noise, calibrated)
    board = posted(rig.feed(np.float32(spoil) * noise, calibrated, continues=False))
    with closing(Store(tmp_path, 1e9, print)) as store, ThreadPoolExecutor(1) as chores:
        client = make_app(WebSettings(), board, Services(store, None, chores.submit)).test_client()
        point = "/api/points/fan/drive_end"
        for path in ("/api/overview", "/metrics", point, f"{point}/trend"):
            assert client.get(path).status_code == 200
        assert len(client.get(f"{point}/curves").json["waveform"]["high"]) == 1000
