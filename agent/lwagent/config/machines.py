"""The `machines` section."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from lwagent.config.bearing import Bearing
from lwagent.config.gear import Gear
from lwagent.config.section import Name, RelativePath, Section, in_lower_case, listed
from lwagent.config.speed import Speed, Topic
from lwagent.values.choices import Mounting
from lwagent.values.errors import suggestion
from lwagent.values.verdict import NUMERIC_READINGS


def _numeric_key(key: str) -> str:
    if key not in NUMERIC_READINGS:
        raise ValueError(f'the state has no number "{key}". {suggestion(key, NUMERIC_READINGS)}')
    return key


class ThresholdSettings(Section):
    warning: float | None = None
    alarm: float | None = None

    @model_validator(mode="after")
    def _in_order(self) -> "ThresholdSettings":
        if self.warning is None and self.alarm is None:
            raise ValueError("give a warning limit, an alarm limit or both")
        if self.warning is not None and self.alarm is not None and self.warning > self.alarm:
            raise ValueError("warning is above alarm. Swap them")
        return self


def _in_any_case(given: object) -> object:
    return in_lower_case(given, ()) if isinstance(given, dict) else given


Thresholds = Annotated[
    dict[Annotated[str, AfterValidator(_numeric_key)], ThresholdSettings],
    BeforeValidator(_in_any_case),
]


class IsoSettings(Section):
    power_kw: PositiveFloat
    mounting: Mounting


class PointSettings(Section):
    sensor: Name
    speed_ratio: PositiveFloat = 1.0
    """This shaft's speed over the machine's."""
    bearing: Bearing | None = None
    gear: Gear | None = None
    stopped_below: NonNegativeFloat | None = None
    """An RMS, in the sensor's unit."""
    channels: Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(listed)] | None = None
    model: RelativePath | None = None
    thresholds: Thresholds = Field({})


class MachineSettings(Section):
    rpm: Speed | None = None
    running: Topic | None = None
    iso: IsoSettings | None = None
    points: dict[Name, PointSettings] = Field(min_length=1)
