import csv
import io
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile

from tests.rigs.web import PAST_ALARMS

QUIET, YEAR_S = "points/fan/a%20quiet%20one", 365 * 86_400


def peak(curve):
    at = int(np.argmax(curve["high"]))
    return curve["start"] + at * curve["step"], curve["high"][at]


def test_the_worst_point_comes_first_with_its_health_in_words(plant):
    plant.client.wait_for(QUIET, lambda point: "anomaly_score" in point)
    (fan,) = plant.client.get("overview")["machines"]
    assert fan["standing"] == "warning"
    assert [(point["point"], point["standing"], point["stale"]) for point in fan["points"]] == [
        ("loud", "warning", False),
        ("spare", "warning", False),
        ("a quiet one", "ok", False),
    ]
    assert fan["points"][0]["sentence"] == "Something is wrong, but the part can't be named."


def test_a_tone_shows_at_its_frequency_and_level(plant):
    curves = plant.client.get(f"{QUIET}/curves")
    assert peak(curves["spectrum"]) == pytest.approx((900, 0.5), rel=0.02)
    assert peak(curves["velocity"]) == pytest.approx((900, 0.867), rel=0.02)
    assert max(curves["waveform"]["high"]) == pytest.approx(0.707, rel=0.03)


def test_many_browsers_share_one_set_of_curves(plant):
    def ask(_):
        return plant.client.get(f"{QUIET}/curves?channel=0")["time"]

    began = time.monotonic()
    with ThreadPoolExecutor(5) as browsers:
        made = set()
        while time.monotonic() < began + 3.2:
            made |= set(browsers.map(ask, range(5)))
    # There is new signal each second.
    assert len(made) <= 1 + (time.monotonic() - began) / 1.5


def test_a_year_runs_from_the_store_up_to_this_minute_with_limits_and_alarms(plant):
    trend = plant.client.get(f"{QUIET}/trend?seconds={YEAR_S}&reading=rms_g")
    times, means = np.array(trend["times"]), trend["readings"]["rms_g"]["mean"]
    assert list(trend["readings"]) == ["rms_g"]
    assert len(times) == len(means) == len(trend["health"]) <= 511
    assert (np.diff(times) > 0).all()
    assert time.time() - times[-1] < 70
    assert [means[0], means[len(means) // 2]] == pytest.approx([1, 1.5], abs=0.1)
    assert means[-1] == pytest.approx(0.5, abs=0.01)
    assert len(trend["alarms"]) == PAST_ALARMS
    zones = [one["value"] for one in trend["limits"] if one["reading"] == "velocity_mm_s"]
    assert zones == [2.8, 4.5]


def test_an_alarm_is_shelved_acknowledged_downloaded_and_labelled(plant):
    client = plant.client
    alarm_id = client.alarm_at("spare")["id"]
    path = f"alarms/{alarm_id}"
    assert client.post("commands", {"command": "shelve", "id": alarm_id, "seconds": 60}).json["ok"]
    client.wait_for(path, lambda alarm: "shelved_until" in alarm)
    result = client.post("commands", {"command": "acknowledge", "id": alarm_id}).json
    assert (result["ok"], result.keys()) == (True, {"ok", "message"})
    alarm = client.wait_for(path, lambda alarm: alarm.get("waveform", {}).get("complete"))
    assert [event["event"] for event in alarm["events"]] == ["raised", "shelved", "acknowledged"]
    listed = client.get("alarms")["alarms"]
    assert [one["open"] for one in listed] == [True] * 2 + [False] * PAST_ALARMS

    download = client.ask(f"/api/{path}/waveform.wav")
    assert soundfile.read(io.BytesIO(download.body))[0].std() == pytest.approx(0.5, rel=0.01)
    assert peak(client.get(f"{path}/curves")["spectrum"])[0] == pytest.approx(900, rel=0.01)

    assert client.post(f"{path}/label", {"label": "=1+1"}).status == 400
    assert client.post(f"{path}/label", {"label": "loose foot", "part": "B7"}).json["ok"]
    index = plant.folder / "state" / "labelled" / "fan" / "spare" / "index.csv"
    (row,) = csv.DictReader(io.StringIO(index.read_text("utf-8-sig")))
    assert (row["label"], row["part"]) == ("loose foot", "B7")
    assert float(row["bpfo"]) == pytest.approx(3.585, abs=0.01)
    assert (index.parent / row["file"]).read_bytes() == download.body


@pytest.mark.parametrize(
    ("path", "fields", "status", "words"),
    [
        ("points/fan/nowhere", None, 404, 'no point "nowhere"'),
        (f"{QUIET}/curves?channel=1", None, 400, "no channel 1"),
        (f"{QUIET}/curves?channel=-1", None, 400, "whole number"),
        (f"{QUIET}/trend?seconds=nan", None, 400, "whole number"),
        (f"{QUIET}/trend?reading=rms_gg", None, 400, 'Did you mean "rms_g"'),
        ("alarms?limit=1e9", None, 400, "from 1 to 1000"),
        ("alarms/none", None, 404, "No alarm"),
        ("alarms/0-1/curves", None, 404, "No waveform"),
        ("alarms/0-1/label", {"label": "ball"}, 400, "No waveform"),
        ("alarms/0-1/label", ["ball"], 400, "Send text"),
        ("commands", {"command": "acknowlege"}, 400, 'Did you mean "acknowledge"'),
        ("commands", {"command": "relearn", "machine": "pump"}, 400, 'no machine "pump"'),
    ],
)
def test_a_slip_is_answered_with_its_cause(plant, path, fields, status, words):
    reply = plant.client.post(path, fields) if fields else plant.client.ask(f"/api/{path}")
    assert (reply.status, reply.json["ok"]) == (status, False)
    assert words in reply.json["message"]


def test_browsers_that_neither_finish_asking_nor_read_hold_up_nobody(plant):
    request = b"GET /static/uplot/uPlot.iife.min.js HTTP/1.1\r\nHost: localhost\r\n"
    login = f"Authorization: {plant.client.login['Authorization']}\r\n\r\n".encode()
    with ExitStack() as stack:
        for text in [request, 20 * (request + login)] * 10:
            line = stack.enter_context(socket.socket())
            line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            line.connect(("127.0.0.1", plant.client.port))
            line.sendall(text)
        before = plant.client.get(QUIET)["time"]
        plant.client.wait_for(QUIET, lambda point: point["time"] > before)
        assert plant.client.ask("/healthz").body == b"ok\n"
