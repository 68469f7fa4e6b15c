"""The whole daemon with every layer on, through a real Mosquitto.

Each channel is a sensor of its own: a file that plays in real time, so that no simulator is timed.
"""

import queue
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.speed.rows import Options, Row
from lwagent.mqtt.subscription import subscription
from tests.rigs.agent import seconds as sent_at
from tests.rigs.broker import Mosquitto
from tests.rigs.command import daemon, lwagent, write_configuration
from tests.rigs.signals import simulated, write_wav

RATE_HZ = 25600
# By then the baseline is frozen and the diagnosis has two stretches.
SETTLING_S, LEARN_HOURS = 16, 0.002
LAYERS = ("model_fault", "builtin_fault", "iso_zone", "anomaly_score")
TARGET = "the target"


@dataclass(frozen=True)
class Run:
    ready_s: float
    core_percent: float
    resident_mb: float
    dropped: int
    p99_s: float
    judged: bool
    """Whether every layer spoke in the last state of every channel."""


def rows(options: Options) -> Iterator[Row]:
    folder = options.scratch
    for seed, label in enumerate(("healthy", "outer_race")):
        write_wav(
            folder / "set" / label / "run.wav", simulated(label, 4, RATE_HZ, 1, seed), RATE_HZ
        )
    lwagent("train", folder / "set", "--out", folder / "model", "--epochs", 1).succeeds()
    write_wav(folder / "run.wav", simulated("healthy", 100, RATE_HZ), RATE_HZ)
    with Mosquitto(folder, "allow_anonymous true\nset_tcp_nodelay true\n") as broker:
        one = watched(folder, broker, 1, 1, 1 if options.quick else 10)
        yield Row("Daemon, ready", "1 channel", one.ready_s, TARGET, 3)
        yield Row("Daemon, memory", "1 channel", one.resident_mb, TARGET, 200, "MB")
        yield Row("Daemon, share of a core", "1 channel", one.core_percent, TARGET, 5, "%")
        for channels, cores, seconds in (
            () if options.quick else ((8, 2, 40), (32, 1, 10), (60, 2, 10), (80, 1, 10))
        ):
            run = watched(folder, broker, channels, cores, seconds)
            what = f"{channels} channels on {cores} core(s), {run.dropped} samples dropped"
            what += "" if run.judged else ", SOME LAYERS SILENT"
            yield Row("Daemon, share of a core", what, run.core_percent, "all", 100 * cores, "%")
            if channels == 8:
                yield Row("Last sample to subscriber, p99", what, run.p99_s, TARGET, 0.01)


def watched(folder: Path, broker: Mosquitto, channels: int, cores: int, seconds: float) -> Run:
    names = [f"channel{number}" for number in range(channels)]
    sensor = {"type": "file", "path": folder / "run.wav", "unit": "g"}
    point = {"bearing": "6205", "model": folder / "model"}
    machine = {
        "rpm": 1480,
        "iso": {"power_kw": 30, "mounting": "rigid"},
        "points": {name: {"sensor": name, **point} for name in names},
    }
    agent = f"rig{channels}"
    configuration = write_configuration(
        folder,
        broker.port,
        dict.fromkeys(names, sensor),
        {},
        name=agent,
        state_dir=agent,
        machines={"fan": machine},
        baseline={"learn_hours": LEARN_HOURS},
    )
    pinned = "taskset", "-c", ",".join(map(str, psutil.Process().cpu_affinity()[-cores:]))
    with subscription(broker.settings(), agent) as messages:
        started = time.time()
        with daemon(configuration, prefix=pinned) as child:
            while (first := messages.get(timeout=60)).kind != "state" or first.retained:
                pass
            time.sleep(SETTLING_S)
            process = psutil.Process(child.pid)
            _drained(messages)
            process.cpu_percent()
            time.sleep(seconds)
            percent, resident = process.cpu_percent(), process.memory_info().rss
            heard = _drained(messages)
    states = [(one.arrived, one.payload) for one in heard if one.kind == "state"]
    reports = [one.payload for one in heard if one.kind == "telemetry"]
    last = {state["point"]: state for _, state in states}
    return Run(
        first.arrived - started,
        percent,
        resident / 1e6,
        max((report["dropped_samples_total"] for report in reports), default=0),
        float(np.percentile([arrived - sent_at(state) for arrived, state in states], 99)),
        len(last) == channels and all(key in state for state in last.values() for key in LAYERS),
    )


def _drained(messages: queue.SimpleQueue) -> list:
    return [messages.get() for _ in range(messages.qsize())]
