"""Seconds of one point's signal: from the running agent or, without one, from its sensor."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lwagent.commissioning.listening import PATIENCE_S, SETTLING_S
from lwagent.config.loading import load_configuration
from lwagent.config.parts import machines_in
from lwagent.daemon.control import NoAgentError, send_command, state_folder_of
from lwagent.daemon.plant import assemble
from lwagent.inference.models import Models
from lwagent.monitor.period import unbroken_runs
from lwagent.offline.analysis import Analysis
from lwagent.offline.playback import Given
from lwagent.recordings.dataset import entry_for
from lwagent.store.waveforms import SavedWaveform, described, save_waveform
from lwagent.values.choices import Provider
from lwagent.values.errors import InputError, suggestion
from lwagent.values.keepsakes import Waveform
from lwagent.values.signal import Block, Outage
from lwagent.values.verdict import Health

UNFIT = (Health.SENSOR_FAULT, Health.STOPPED, Health.STARTING)


@contextmanager
def recorded(configuration: Path, target: str | None, seconds: float) -> Iterator[SavedWaveform]:
    """Of a machine that runs steadily, through a sound sensor, as all else teaches wrongly."""
    machine, point = _point_named(configuration, target)
    command = {"command": "capture", "machine": machine, "point": point, "seconds": seconds}
    with TemporaryDirectory(prefix="lwagent-") as scratch:
        try:
            result = send_command(state_folder_of(configuration), command | {"wait": True})
        except NoAgentError:
            saved = save_waveform(Path(scratch), _heard(configuration, (machine, point), seconds))
        else:
            if not result.ok:
                raise InputError(result.message)
            if not (readable := described([Path(file) for file in result.files])):
                raise InputError(f"{result.files[0]} can't be read. Use sudo, or join its group.")
            saved = readable[0]
        for state in Analysis(Given(), Models([], Provider.CPU)).judge(entry_for(saved.path)):
            if state.health in UNFIT:
                raise InputError(f"Nothing was added. {state.message}")
        yield saved


def _point_named(configuration: Path, target: str | None) -> tuple[str, str]:
    machines = machines_in(configuration)
    keys = {
        f"{name}/{point}": (name, point) for name in machines for point in machines[name].points
    }
    fitting = [key for name, key in keys.items() if target in (None, name, *key)]
    if len(fitting) != 1:
        raise InputError(f"Name one point with --point. {suggestion(target or '', keys)}")
    return fitting[0]


def _heard(configuration: Path, key: tuple[str, str], seconds: float) -> Waveform:
    loaded = load_configuration(configuration)
    # No model will run, and TensorRT would take minutes to get one ready.
    on_the_cpu = loaded.settings.model_copy(update={"provider": Provider.CPU})
    plant = assemble(replace(loaded, settings=on_the_cpu))
    point = next(point for point in plant.points if point.key == key)
    sensor = next(sensor for sensor in plant.sensors if sensor.name == point.sensor)
    lead, frames = (round(span_s * point.rate_hz) for span_s in (SETTLING_S, seconds))
    blocks: list[Block] = []
    stop = threading.Event()
    timer = threading.Timer(SETTLING_S + seconds + PATIENCE_S, stop.set)
    reason = "its signal keeps breaking off"
    timer.start()
    try:
        for delivery in sensor.source.stream(sensor.block_frames, stop):
            if isinstance(delivery, Outage):
                reason = delivery.reason
                continue
            blocks = blocks if delivery.continues else []
            blocks.append(replace(delivery, samples=delivery.samples[list(point.rows)]))
            if sum(block.frames for block in blocks) >= lead + frames:
                (run,) = unbroken_runs(blocks)
                rpm = point.speed.rpm and point.speed.rpm * point.speed.ratio
                samples, rate_hz = run.samples[:, -frames:], run.rate_hz or point.rate_hz
                start = run.end.wall - frames / rate_hz
                name = secrets.token_hex(8)
                return Waveform(*key, name, samples, rate_hz, run.calibrated, start, rpm, True)
    finally:
        timer.cancel()
        stop.set()
    raise InputError(f'Sensor "{sensor.name}" gave no {seconds:g} s of signal: {reason}.')
