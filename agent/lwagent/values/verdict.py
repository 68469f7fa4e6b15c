"""What the monitor says: each layer's findings, a point's state, and an alarm's events."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

HEALTHY = "healthy"
UNKNOWN = "unknown"
"""Abnormal, but not nameable."""

Readings: TypeAlias = Mapping[str, float | str]
NUMERIC_READINGS = (
    "rms_g",
    "peak_g",
    "rms",
    "peak",
    "crest",
    "kurtosis",
    "velocity_mm_s",
    "rpm",
    "confidence",
)


class Health(str, Enum):
    STARTING = "starting"
    OK = "ok"
    WARNING = "warning"
    ALARM = "alarm"
    STOPPED = "stopped"
    SENSOR_FAULT = "sensor_fault"


@dataclass(frozen=True)
class Finding:
    """One layer's judgement of one period."""

    source: str
    subject: str
    """Findings on the same subject share one alarm."""
    health: Health = Health.OK
    fault: str = HEALTHY
    message: str = ""
    """A sentence with the evidence and what to do."""
    evidence: bool = False
    """Whether a person can check the fault's name against the signal."""

    @property
    def abnormal(self) -> bool:
        return self.health is not Health.OK


@dataclass(frozen=True)
class State:
    machine: str
    point: str
    time: float
    health: Health
    fault: str | None
    message: str | None
    readings: Readings
    inactive: Mapping[str, str]
    """Each layer that can't judge, and why."""


class EventKind(str, Enum):
    RAISED = "raised"
    CHANGED = "changed"
    CLEARED = "cleared"


@dataclass(frozen=True)
class Event:
    machine: str
    point: str
    time: float
    alarm_id: str
    kind: EventKind
    finding: Finding
