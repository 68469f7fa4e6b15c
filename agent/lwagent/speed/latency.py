"""From a sensor's last sample to a subscriber, through a real agent and a real broker."""

from collections.abc import Iterator
from datetime import datetime

from lwagent.config.mqtt import MqttSettings
from lwagent.daemon.rehearsal import rehearse
from lwagent.inference.folder import ModelFolder

AGENT = "bench"


def delays_s(
    folder: ModelFolder, mqtt: MqttSettings, points: int, seconds: float
) -> Iterator[float]:
    """For each state: when it arrived, less the time of its last sample."""
    names = [f"point{number}" for number in range(points)]
    sensor = {
        "type": "simulator",
        "channels": len(folder.card.channels),
        "rate": folder.card.rate_hz,
    }
    sensors = {name: sensor | {"seed": seed} for seed, name in enumerate(names)}
    machine = {"points": {name: {"sensor": name, "model": folder.path} for name in names}}
    for message in rehearse(
        AGENT, mqtt, {"sensors": sensors, "machines": {"rig": machine}}, seconds
    ):
        if message.kind == "state" and not message.retained and "model_fault" in message.payload:
            sampled = datetime.strptime(message.payload["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
            yield message.arrived - sampled.timestamp()
