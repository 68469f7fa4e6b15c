"""`lwagent watch` before a fleet of simulated agents, on a Mosquitto with its default limits.

Usage: python -m benchmarks.fleet [--agents 500] [--points 4] [--seconds 60]
       python -m benchmarks.fleet --traffic [--seconds 60]     (what one real agent sends)
"""

import argparse
import fcntl
import json
import os
import pty
import random
import resource
import select
import struct
import subprocess
import tempfile
import termios
import threading
import time
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from lwagent.inference.folder import DEMO_MODEL
from lwagent.mqtt.topics import own_topic, stamped
from lwagent.values.payloads import event_payload, rfc3339, state_payload
from lwagent.values.verdict import Event, EventKind, Finding, Health, Phase, State
from tests.rigs.agent import seconds as sent_at
from tests.rigs.broker import Mosquitto, listening, wait_until
from tests.rigs.command import COMMAND, daemon, write_configuration

FINDING = Finding(
    "diagnosis",
    "machine",
    Health.ALARM,
    "outer_race",
    "Outer race damage: impacts come 3.58 times a turn (88.4 Hz), 21 dB over their surroundings, "
    "with 5 harmonics. Check the lubrication, and plan to replace the bearing.",
    confidence=0.987654,
)
LEVELS = ("rms_g", "peak_g", "crest", "kurtosis", "envelope_g", "velocity_mm_s", "anomaly_score")
STEADY = {"rpm": 1480.0, "rpm_source": "configured", "iso_zone": "A", "baseline_progress": 1.0}
MODELS = {
    f"{model}_{key}": value
    for model in ("model", "builtin")
    for key, value in (("fault", "healthy"), ("confidence", 0.998765))
}
TELEMETRY = {
    f"{stage}_ms_p{rank}": 0.123456
    for stage in ("latency", "preprocess", "inference", "publish")
    for rank in (50, 99)
} | {"provider": "cpu", "windows_total": 1234567, "outbox_messages": 0, "memory_mb": 234.567}
# For each agent. Far more than any plant has, so that a short run holds many.
ALARMS_A_SECOND = 0.02
# Quiet seconds at the end, for the last events to be shown.
LAST_WORD_S = 2


class SimulatedAgent:
    """A connection, a last will and the payloads of an agent, without its signal processing."""

    def __init__(self, name, points, port, chance):
        self.name, self.sent, self._chance = name, [], chance
        self.alarms = dict.fromkeys(f"bearing_{number}" for number in range(points))
        self._seconds = 0
        self.client = Client(CallbackAPIVersion.VERSION2, f"lwagent-{name}")
        self.client.will_set(own_topic(name, "status"), "offline", 1, retain=True)
        self.client.connect("127.0.0.1", port, keepalive=0)
        while not self.client.is_connected():
            self._read(1)
        self._publish("status", "online", 1, retain=True)

    def live_a_second(self):
        for point, alarm_id in self.alarms.items():
            readings = {key: self._chance.random() for key in LEVELS} | STEADY | MODELS
            verdict = Health.OK, "healthy", None
            if alarm_id:
                readings |= {"alarm_id": alarm_id, "alarm_state": Phase.UNACKNOWLEDGED.value}
                verdict = FINDING.health, FINDING.fault, FINDING.message
            state = State("pump", point, time.time(), *verdict, readings, {})
            self._say(f"pump/{point}/state", state_payload(state), retain=True)
        if (seconds := self._seconds) % 5 == 0:
            self._say("telemetry", {"time": rfc3339(time.time()), **TELEMETRY, "uptime_s": seconds})
        self._seconds += 1
        while self._read(0):
            pass

    def toggle(self, point):
        """Raise the point's alarm, or clear it."""
        alarm_id = self.alarms[point] or f"{self._chance.getrandbits(64):016x}"
        kind, phase = EventKind.RAISED, Phase.UNACKNOWLEDGED
        if self.alarms[point]:
            kind, phase = EventKind.CLEARED, Phase.NORMAL
        self.alarms[point] = None if self.alarms[point] else alarm_id
        event = Event("pump", point, time.time(), alarm_id, kind, FINDING, phase)
        self.sent.append((alarm_id, kind.value))
        self._say(f"pump/{point}/fault", {**event_payload(event), "seq": len(self.sent)}, 1)

    def die(self):
        self.client.socket().close()

    def _say(self, topic, payload, qos=0, retain=False):
        self._publish(topic, stamped(self.name, payload), qos, retain)

    def _publish(self, topic, text, qos, retain):
        self.client.publish(own_topic(self.name, topic), text, qos, retain)

    def _read(self, patience_s):
        poll = select.poll()
        poll.register(self.client.socket(), select.POLLIN)
        return poll.poll(1000 * patience_s) and self.client.loop_read() == 0


class Watch:
    """The real command, and all that it prints, with the time of each piece."""

    def __init__(self, port, terminal):
        self.pieces = []
        ours, theirs = pty.openpty() if terminal else os.pipe()
        if terminal:
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.process = subprocess.Popen(
            [*COMMAND, "watch", "--host=127.0.0.1", f"--port={port}", *["--json"] * (not terminal)],
            stdin=subprocess.DEVNULL,
            stdout=theirs,
            env=os.environ | {"TERM": "xterm"},
        )
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, args=(ours, terminal))
        self._reader.start()

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self._reader.join()

    def _read(self, descriptor, terminal):
        with os.fdopen(descriptor, "rb") as output, suppress(OSError):  # how a terminal ends
            for piece in iter(output.read1, b"") if terminal else output:
                self.pieces.append((time.time(), piece))


def run_second(agents, chance, alarms_a_second=0):
    """Each agent in turn, spread evenly over a second."""
    began = time.monotonic()
    for number, agent in enumerate(agents):
        time.sleep(max(0, began + number / len(agents) - time.monotonic()))
        if chance.random() < alarms_a_second:
            point = chance.choice(list(agent.alarms))
            # Half are over within a millisecond: no state and no redraw shows them open.
            for _ in range(chance.choice((1, 2))):
                agent.toggle(point)
        agent.live_a_second()
    time.sleep(max(0, began + 1 - time.monotonic()))


def watch_fleet(folder, count, points, seconds, alarms_a_second=ALARMS_A_SECOND):
    """A twentieth of the agents have an alarm before the watch starts. A fiftieth die later."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    chance, watches = random.Random(1), []
    with Mosquitto(folder, "allow_anonymous true\nmax_queued_messages 1000\n") as broker:
        agents = [SimulatedAgent(f"line{n:04}", points, broker.port, chance) for n in range(count)]
        early, doomed = agents[::20], agents[1::50]
        for agent in early:
            agent.toggle("bearing_0")
        earlier = {agent.sent[0] for agent in early}
        run_second(agents, chance)
        try:
            watches += [Watch(broker.port, terminal) for terminal in (False, True)]
            piped, screen = watches

            def ready():
                run_second(agents, chance)
                return any(b'"kind": "agent"' in line for _, line in piped.pieces) and screen.pieces

            wait_until(ready, "the watch to start")
            processes = psutil.Process(screen.process.pid), psutil.Process(broker._process.pid)
            for process in processes:
                process.cpu_percent()
            began, living = time.time(), agents
            for second in range(seconds):
                if second == seconds // 2:
                    living = [agent for agent in agents if agent not in doomed]
                    for agent in doomed:
                        agent.die()
                run_second(living, chance, alarms_a_second)
            took_s = time.time() - began
            costs = {
                "watch_cpu_percent": processes[0].cpu_percent(),
                "watch_memory_mb": processes[0].memory_info().rss / 1e6,
                "broker_cpu_percent": processes[1].cpu_percent(),
            }
            for _ in range(LAST_WORD_S):
                run_second(living, chance)
        finally:
            for watch in watches:
                watch.stop()
    return {
        "states_a_second": count * points * seconds / took_s,
        **_score(piped.pieces, agents, earlier, doomed),
        **_screen_score(screen.pieces, agents, earlier, began),
        **costs,
    }


def _score(pieces, agents, earlier, doomed):
    lines = [(moment, json.loads(line)) for moment, line in pieces]
    alarms = [(moment, line) for moment, line in lines if line["kind"] == "alarm"]
    told = {(line["id"], line["event"]) for _, line in alarms}
    sent = {event for agent in agents for event in agent.sent} - earlier
    delays_s = [moment - sent_at(line) for moment, line in alarms if "seq" in line]
    last = {line["agent"]: line for _, line in lines if line["kind"] == "agent"}
    right = [
        last.get(agent.name, {}).get("status") == ("offline" if agent in doomed else "online")
        and last[agent.name]["open_alarms"] == sum(map(bool, agent.alarms.values()))
        for agent in agents
    ]
    return {
        "events_sent": len(sent),
        "events_missed": len(sent - told),
        "events_invented": len(alarms) - len(sent & told) - len(earlier),
        "earlier_alarms": len(earlier),
        "earlier_alarms_missed": sum((alarm_id, "open") not in told for alarm_id, _ in earlier),
        "agents_shown_wrongly": right.count(False),
        "delay_ms_p50": 1000 * np.percentile(delays_s, 50),
        "delay_ms_max": 1000 * max(delays_s),
    }


def _screen_score(pieces, agents, earlier, began):
    moments = [began, *(moment for moment, _ in pieces if moment > began)]
    raised = sum(kind == "raised" for agent in agents for _, kind in agent.sent) - len(earlier)
    shown = b"".join(piece for _, piece in pieces).decode().rpartition(" raised while watching")[0]
    return {
        "raised_but_not_on_screen": raised - int(shown.split()[-1]),
        "longest_redraw_pause_s": max(later - one for one, later in pairwise(moments)),
    }


def real_messages(folder, seconds):
    """Of a real agent with a sound point and a damaged one, each with all layers at work."""
    sound = {"type": "simulator", "rpm": 1480, "channels": 2}
    sensors = {"sound": sound, "damaged": sound | {"fault": "outer_race"}}
    points = {name: {"sensor": name, "bearing": "6205", "model": DEMO_MODEL} for name in sensors}
    fan = {"rpm": 1480, "iso": {"power_kw": 30, "mounting": "rigid"}, "points": points}
    with Mosquitto(folder) as broker, listening(broker.port) as listener:
        more = {"machines": {"fan": fan}, "baseline": {"learn_hours": 0.005}}
        with daemon(write_configuration(folder, broker.port, sensors, points, **more)):
            listener.wait_for("fault")
            listener.wait_for("telemetry")
            time.sleep(seconds)
        return [one for kind in ("state", "fault", "telemetry") for one in listener.heard(kind)]


def traffic(folder, seconds):
    """The median size of each kind of packet, in bytes with MQTT's header but not TCP's."""
    sizes = defaultdict(list)
    for message in real_messages(folder, seconds):
        kind = "_".join(filter(None, (message.kind, message.payload.get("health"), "bytes")))
        header = 8 if message.kind == "fault" else 6
        sizes[kind].append(header + len(message.topic) + len(message.text))
    return {kind: np.median(found) for kind, found in sizes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=500)
    parser.add_argument("--points", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--traffic", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.traffic:
            figures = traffic(Path(folder), given.seconds)
        else:
            figures = watch_fleet(Path(folder), given.agents, given.points, given.seconds)
    for name, figure in figures.items():
        print(f"{name:26}{figure:8.4g}")


if __name__ == "__main__":
    main()
