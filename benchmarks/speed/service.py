"""The page's API and the commands that talk to a running agent or its broker.

The API's peer is a bare Flask app on the same server, in a process of its own.
"""

import itertools
import json
import logging
import multiprocessing
import resource
import socket
import sqlite3
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import flask
import numpy as np
import waitress
from paho.mqtt.publish import multiple
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families
from scipy import signal

from benchmarks.speed.contest import Call, contest, counted, sizes
from benchmarks.speed.inputs import CHANNELS, RATE_HZ, simulated, write_wav
from benchmarks.speed.rows import Options, Row
from benchmarks.web import YEAR_S, agent
from lwagent.store.schemas import LEDGER
from lwagent.store.trends import DAY, KEPT_S_BY_STEP
from tests.rigs.broker import Mosquitto
from tests.rigs.command import COMMAND
from tests.rigs.fleet import state
from tests.rigs.web import Client

POINT = "points/fan/point0"
# Every point is in alarm.
LIMITS = {"channels": [0, 1], "bearing": "6205", "thresholds": {"rms_g": {"warning": 1e-6}}}
READY_MADE = "Flask, encoding the same answer ready-made"
GROUPED = "Flask, with `GROUP BY` on a table of that reading alone, in memory"
CURVE_S, CURVE_POINTS, STRETCHES = 10, 1000, 500
ASKING = """
import json, socket, sys, typer, yaml
def ask(configuration: str, request: str):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(yaml.safe_load(open(configuration))["state_dir"] + "/control.sock")
        line.sendall(request.encode())
        line.shutdown(socket.SHUT_WR)
        print(json.load(line.makefile()))
typer.run(ask)
"""
LISTENING = """
import json, time, typer, paho.mqtt.client as mqtt, rich.console, rich.table
def listen(port: int):
    client, states = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2), {}
    client.on_message = lambda _, __, one: states.update({one.topic: json.loads(one.payload)})
    client.connect("127.0.0.1", port)
    client.subscribe("lwagent/+/+/+/state")
    client.loop_start()
    time.sleep(2)
    table = rich.table.Table("Agent", "Health")
    for row in {topic.split("/")[1]: state["health"] for topic, state in states.items()}.items():
        table.add_row(*row)
    rich.console.Console().print(table)
typer.run(listen)
"""


def rows(options: Options) -> Iterator[Row]:
    # A file, so that no simulator takes the agent's time.
    path = write_wav(options.scratch / "run.wav", simulated(3 * CURVE_S * RATE_HZ, CHANNELS))
    tape = {"type": "file", "path": path, "unit": "g", "loop": True}
    for points in sizes(options, 1, 4):
        with agent(points, LIMITS, tape, alarms={"on_delay_s": 1}) as running:
            for number in range(points):
                running.client.alarm_at(f"point{number}")
            given = f"{counted(points, 'point')} in alarm"
            yield from _commands(options, running.configuration, given)
            yield from _api(options, running.client, running.configuration.parent / "state", given)
    for agents in sizes(options, 5, 50):
        yield _watch(options.scratch, agents)


def _api(options: Options, ours: Client, state_dir: Path, given: str) -> Iterator[Row]:
    answers = {path: ours.get(path) for path in ("overview", POINT, "system")}
    with _plain_server(answers, ours.ask("/metrics").body, state_dir) as plain:

        def both(path: str, peer: str, name: str = "", remark: str = "") -> Iterator[Row]:
            """Each call has a number of its own, which the path may use."""
            calls = [partial(_fetch, client, path, itertools.count()) for client in (ours, plain)]
            return contest(
                options, f"`GET {name or path}`{remark}", given, calls[0], {peer: calls[1]}
            )

        yield from both("/api/overview", READY_MADE)
        yield from both(f"/api/{POINT}", READY_MADE, "/api/points/…")
        yield from both("/api/alarms", "Flask, with the same events from `sqlite3`")
        yield from both("/metrics", "Flask and `prometheus_client`, encoding the same samples")
        # No span is asked for twice, so that no answer comes from what the agent has kept.
        for name, span_s in (("22 hours", DAY), ("a year", YEAR_S)):
            path = f"/api/{POINT}/trend?reading=rms_g&seconds={span_s // 10_000}{{:04}}"
            yield from both(path, GROUPED, "…/trend", f", {name}")
        ours.wait_for("system", lambda told: options.quick or told.get("uptime_s", 0) >= CURVE_S)
        yield Row(
            "`GET …/curves`",
            given,
            _first_looks(ours),
            "Flask, with SciPy's spectrum and one envelope spectrum",
            _first_looks(plain),
        )


def _fetch(client: Client, path: str, numbers: Iterator[int]) -> None:
    reply = client.ask(path.format(next(numbers)))
    assert reply.status == 200, reply.body


def _first_looks(client: Client) -> float:
    """The agent keeps curves for a while, so each is asked for once."""
    queries = "", "?channel=0", "?channel=1"
    looks = (partial(client.get, f"{POINT}/curves{query}") for query in queries)
    return statistics.median(timeit.timeit(look, number=1) for look in looks)


@contextmanager
def _plain_server(*knowledge: object) -> Iterator[Client]:
    with socket.create_server(("127.0.0.1", 0)) as door:
        server = multiprocessing.get_context("fork").Process(target=_serve, args=(door, *knowledge))
        server.start()
        try:
            (client := Client(door.getsockname()[1])).get("system")
            yield client
        finally:
            server.kill()
            server.join()


def _serve(door: socket.socket, answers: dict, metrics: bytes, state_dir: Path) -> None:
    app, samples, now = flask.Flask(__name__), simulated(CURVE_S * RATE_HZ)[0], int(time.time())
    families = list(text_string_to_metric_families(metrics.decode()))
    # One point's one reading, at the store's own resolutions.
    history = sqlite3.connect(":memory:", check_same_thread=False)
    history.execute("CREATE TABLE plain (step, time, value, PRIMARY KEY (step, time))")
    history.executemany(
        "INSERT INTO plain VALUES (?, ?, random() / 1e18)",
        (
            (step, at)
            for step, kept_s in KEPT_S_BY_STEP.items()
            for at in range(now - min(kept_s, YEAR_S), now, step)
        ),
    )

    @app.get("/api/<path:path>")
    def ready_made(path: str) -> dict:
        return answers[path]

    @app.get("/metrics")
    def text() -> bytes:
        return generate_latest(SimpleNamespace(collect=lambda: families))

    @app.get("/api/alarms")
    def alarms() -> list:
        query = """SELECT event FROM events WHERE alarm_id IN (SELECT alarm_id FROM events
                   GROUP BY alarm_id ORDER BY max(number) DESC LIMIT 100)"""
        with closing(sqlite3.connect(state_dir / LEDGER.file)) as ledger:
            return [json.loads(event) for (event,) in ledger.execute(query)]

    @app.get(f"/api/{POINT}/trend")
    def trend() -> list:
        span_s = flask.request.args.get("seconds", type=int)
        step = min(step for step, kept_s in KEPT_S_BY_STEP.items() if span_s <= kept_s)
        query = """SELECT time, min(value), avg(value), max(value) FROM plain
                   WHERE step = ? AND time >= ? GROUP BY time / ?"""
        return history.execute(query, (step, now - span_s, span_s // STRETCHES)).fetchall()

    @app.get(f"/api/{POINT}/curves")
    def curves() -> list:
        band = signal.butter(4, (0.2, 0.8), "bandpass", output="sos")
        envelope = abs(signal.hilbert(signal.sosfilt(band, samples)))
        lines = samples, signal.periodogram(samples)[1], signal.periodogram(envelope)[1]
        starts = (np.linspace(0, len(line), CURVE_POINTS, False, dtype=int) for line in lines)
        return [np.maximum.reduceat(*pair).tolist() for pair in zip(lines, starts, strict=True)]

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(app, sockets=[door], _quiet=True)


def _commands(options: Options, configuration: Path, given: str) -> Iterator[Row]:
    """`shelve` can be repeated. `acknowledge`, `relearn` and `capture` go the same way."""
    shelve = json.dumps({"command": "shelve", "machine": "fan"})
    for words, request in (("alarms", "alarms"), ("shelve fan", shelve)):
        yield from contest(
            options,
            f"`{words.split()[0]}`",
            given,
            _command(configuration.parent, *COMMAND, *words.split(), "-c", configuration),
            {
                "A Typer script that reads the YAML and asks the socket": _command(
                    configuration.parent, sys.executable, "-c", ASKING, configuration, request
                )
            },
        )


def _watch(folder: Path, agents: int) -> Row:
    """In CPU time, since both listen for two seconds."""
    with Mosquitto(folder) as broker:
        said = {"status": "online"} | {f"fan/{n}/state": state(time=time.time()) for n in range(4)}
        retained = [
            (f"lwagent/{number}/{topic}", text, 1, True)
            for number in range(agents)
            for topic, text in said.items()
        ]
        logging.getLogger("paho").setLevel(logging.CRITICAL)  # It complains of its own goodbye.
        multiple(retained, "127.0.0.1", broker.port)
        ours = *COMMAND, "watch", "--once", "--host", "127.0.0.1", "--port", broker.port
        theirs = sys.executable, "-c", LISTENING, broker.port
        seconds = [_cpu_s(_command(folder, *command)) for command in (ours, theirs)]
    peer = "A paho script that tabulates the states"
    return Row(
        "`watch --once`, CPU time", f"{agents} agents of 4 points", seconds[0], peer, seconds[1]
    )


def _cpu_s(call: Call) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    call()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _command(folder: Path, *words: object) -> Call:
    command = [str(word) for word in words]
    return partial(subprocess.run, command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
