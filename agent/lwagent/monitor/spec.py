"""What the monitor is told about a measuring point."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lwagent.diagnosis.zones import Zones
from lwagent.dsp.kinematics import BearingOrders
from lwagent.values.jobs import ModelSpec


@dataclass(frozen=True)
class Limits:
    warning: float | None = None
    alarm: float | None = None


@dataclass(frozen=True)
class Delays:
    """How many verdicts in a row, at one a second, raise or change an alarm, and clear it."""

    on: int
    off: int


AT_ONCE = Delays(on=1, off=1)


@dataclass(frozen=True)
class PointSpec:
    machine: str
    name: str
    sensor: str
    rows: tuple[int, ...]
    """Its channels among the sensor's."""
    rate_hz: float
    block_frames: int | None
    """Verdicts fall on multiples of it, once a second. None gives one verdict, on `finish`."""
    delays: Delays
    rpm: float | None = None
    zones: Zones | None = None
    bearing: BearingOrders | None = None
    model: ModelSpec | None = None
    thresholds: Mapping[str, Limits] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str]:
        return self.machine, self.name
