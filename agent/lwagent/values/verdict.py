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
    "envelope_g",
    "envelope",
    "velocity_mm_s",
    "rpm",
    "anomaly_score",
    "baseline_progress",
    "confidence",
    "model_confidence",
    "builtin_confidence",
    "clipped_percent",
    "rate_hz",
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
    confidence: float | None = None
    """In the name, from 0 to 1, where a model stands behind it."""
    strength_db: float | None = None
    """To compare it with the same layer's findings at the machine's other points."""
    hz: float | None = None
    """The rhythm that it is about."""
    pattern: str = ""
    """What its strength is of. Only findings of one pattern are compared."""

    @property
    def abnormal(self) -> bool:
        return self.health is not Health.OK


@dataclass(frozen=True)
class Suspicion:
    """A pattern that sound machines show too. It only explains a rise in its band."""

    fault: str
    band_hz: tuple[float, float]
    message: str


class Phase(str, Enum):
    """Where an alarm is in its life cycle."""

    NORMAL = "normal"
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    RETURNED = "returned"
    """Back to normal, but latched until someone has seen it."""
    SHELVED = "shelved"
    SHELVED_NORMAL = "shelved_normal"
    """Back to normal, and silent should it return before its shelving ends."""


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
    ACKNOWLEDGED = "acknowledged"
    SHELVED = "shelved"
    CLEARED = "cleared"


@dataclass(frozen=True)
class Event:
    """An alarm's latest event holds all that is needed to carry it on after a restart."""

    machine: str
    point: str
    time: float
    alarm_id: str
    kind: EventKind
    finding: Finding
    phase: Phase
    remark: str = ""
    """What happened, where the finding doesn't say it."""
    shelved_until: float | None = None
    raised_at: float | None = None
