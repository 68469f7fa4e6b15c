"""From a configuration to the sources, points and models that it describes.

All that `lwagent check` can find wrong is found here.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lwagent.config.loading import Configuration
from lwagent.config.machines import MachineSettings, PointSettings
from lwagent.config.sensors import SensorSettings
from lwagent.config.speed import TopicSettings
from lwagent.diagnosis.stretch import Parts
from lwagent.diagnosis.zones import zones_for
from lwagent.dsp.windows import WindowStream
from lwagent.inference.builtin import builtin_judge
from lwagent.inference.folder import ModelFolder, open_model_folder
from lwagent.inference.models import Models
from lwagent.monitor.spec import AlarmRules, Limits, PointSpec, RunningSpec, SpeedSpec
from lwagent.recordings.channels import channel_rows
from lwagent.sources.kinds import make_source
from lwagent.sources.source import Source
from lwagent.values.errors import InputError, suggestion
from lwagent.values.verdict import NUMERIC_READINGS

# A block is as long as a classifier's window, so that both end together. Where there is no
# window, or so long a one that a dead sensor would be noticed late, it lasts this long.
PLAIN_BLOCK_S = 0.1
MAX_BLOCK_S = 0.5
SPEED_TIMEOUT_S = 60.0
ENGINES = "engines"
"""Where in the state folder TensorRT's are kept."""


@dataclass(frozen=True)
class Sensor:
    name: str
    source: Source
    block_frames: int
    settings: SensorSettings


@dataclass(frozen=True)
class Plant:
    sensors: list[Sensor]
    points: list[PointSpec]
    models: Models

    @property
    def summary(self) -> str:
        where = f"; models run on {self.models.provider}" if self.models.provider else ""
        return f"{len(self.points)} point(s) on {len(self.sensors)} sensor(s){where}"


@dataclass(frozen=True)
class _Draft:
    """A point, before its sensor is known."""

    machine: str
    name: str
    settings: PointSettings
    model: ModelFolder | None

    def keys(self, key: str) -> tuple[str, ...]:
        return "machines", self.machine, "points", self.name, key

    @property
    def channels_needed(self) -> int:
        """Of a sensor whose channels are just numbers."""
        named = self.settings.channels or (self.model.card.channels if self.model else ("0",))
        return max(int(name) if name.isdecimal() else row for row, name in enumerate(named)) + 1

    def channels(self, names: tuple[str, ...]) -> tuple[str, ...]:
        if self.settings.channels or not self.model:
            return self.settings.channels or names[:1]
        return self.model.own_channels(names)[: len(self.model.card.channels)]


def assemble(configuration: Configuration, engine_cache: Path | None = None) -> Plant:
    drafts = list(_drafts(configuration))
    sensors, points = [], []
    for name, settings in configuration.settings.sensors.items():
        users = [draft for draft in drafts if draft.settings.sensor == name]
        channels = max((user.channels_needed for user in users), default=1)
        with configuration.at("sensors", name):
            source = make_source(name, settings, channels)
        if users:
            sensors.append(Sensor(name, source, _block_frames(source, users), settings))
            points += [_point(configuration, user, sensors[-1]) for user in users]
    with configuration.at("provider"):
        folders = [draft.model for draft in drafts if draft.model]
        models = Models(folders, configuration.settings.provider, engine_cache)
    return Plant(sensors, points, models)


def _drafts(configuration: Configuration) -> Iterator[_Draft]:
    sensors = configuration.settings.sensors
    folders: dict[Path, ModelFolder] = {}
    for machine, machine_settings in configuration.settings.machines.items():
        for name, point in machine_settings.points.items():
            keys = "machines", machine, "points", name
            with configuration.at(*keys, "sensor"):
                if point.sensor not in sensors:
                    mend = suggestion(point.sensor, sensors)
                    raise InputError(f'no sensor named "{point.sensor}". {mend}')
            with configuration.at(*keys, "model"):
                if point.model and point.model not in folders:
                    folders[point.model] = open_model_folder(point.model)
            yield _Draft(machine, name, point, folders[point.model] if point.model else None)


def _block_frames(source: Source, users: list[_Draft]) -> int:
    cards = [user.model.card for user in users if user.model]
    hops = [WindowStream(card.window, source.rate_hz, card.rate_hz).hop for card in cards]
    short_hops = [hop for hop in hops if hop <= MAX_BLOCK_S * source.rate_hz]
    return min(short_hops, default=max(1, round(PLAIN_BLOCK_S * source.rate_hz)))


def _point(configuration: Configuration, draft: _Draft, sensor: Sensor) -> PointSpec:
    settings, names = configuration.settings, sensor.source.channels
    with configuration.at(*draft.keys("channels")):
        rows = channel_rows(draft.channels(names), names, f'sensor "{sensor.name}"')
        if draft.model:
            draft.model.require_channels(len(rows), "this point")
    with configuration.at(*draft.keys("model")):
        if draft.model and (reason := draft.model.spec.too_slow(sensor.source.rate_hz)):
            raise InputError(f"{reason}.")
    machine = settings.machines[draft.machine]
    own, alarms = draft.settings, settings.alarms
    for key, part in (("bearing", own.bearing), ("gear", own.gear)):
        with configuration.at(*draft.keys(key)):
            if part and not machine.rpm:
                raise InputError(
                    f"a {key}'s frequencies follow the speed. Give the machine its rpm."
                )
    thresholds = draft.settings.thresholds.items()
    for key in draft.settings.thresholds:
        with configuration.at(*draft.keys("thresholds"), key):
            _require_reading(key, draft, machine, sensor.source)
    return PointSpec(
        machine=draft.machine,
        name=draft.name,
        sensor=sensor.name,
        rows=rows,
        rate_hz=sensor.source.rate_hz,
        block_frames=sensor.block_frames,
        alarms=AlarmRules(alarms.on_delay_s, alarms.off_delay_s, alarms.deadband, alarms.latch),
        speed=_speed(machine, own.speed_ratio),
        running=RunningSpec(
            machine.running is not None,
            (machine.running and machine.running.timeout_s) or math.inf,
            own.stopped_below,
        ),
        zones=zones_for(machine.iso.power_kw, machine.iso.mounting) if machine.iso else None,
        parts=Parts(own.bearing, own.gear),
        judge=builtin_judge() if own.bearing else None,
        learning_s=3600 * settings.baseline.learn_hours,
        model=draft.model.spec if draft.model else None,
        thresholds={key: Limits(limit.warning, limit.alarm) for key, limit in thresholds},
    )


def _speed(machine: MachineSettings, ratio: float) -> SpeedSpec:
    match machine.rpm:
        case TopicSettings(topic=topic, timeout_s=timeout_s):
            return SpeedSpec(told_by=topic, timeout_s=timeout_s or SPEED_TIMEOUT_S, ratio=ratio)
        case (low, high):
            return SpeedSpec(range_rpm=(low, high), ratio=ratio)
        case rpm:
            return SpeedSpec(rpm, ratio=ratio)


def _require_reading(key: str, draft: _Draft, machine: MachineSettings, source: Source) -> None:
    """A limit on a reading that never comes would look like protection, and be none."""
    needs = {
        "confidence": (draft.model or draft.settings.bearing, "a model or a bearing"),
        "model_confidence": (draft.model, "a model"),
        "builtin_confidence": (draft.settings.bearing, "a bearing"),
        "rpm": (machine.rpm, "the machine's rpm"),
    }
    if key in needs and not needs[key][0]:
        raise InputError(f"there is no {key} without {needs[key][1]}.")
    if key.endswith(("_g", "_mm_s")) and source.calibrated is False:
        raise InputError("the sensor has no unit. Give it one, or set the limit on rms or peak.")
    if f"{key}_g" in NUMERIC_READINGS and source.calibrated:
        raise InputError(f"the sensor is calibrated, so this reading is called {key}_g.")
