"""A layer is one way of judging a machine, useful without the others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from lwagent.monitor.period import Period
from lwagent.values.verdict import Finding, Readings, Suspicion

MACHINE = "machine"
"""The subject that all diagnosing layers share, so that one damaged part is one alarm."""


@dataclass(frozen=True)
class Assessment:
    readings: Readings = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    inactive: str | None = None
    """Why the layer could not judge, or not fully."""
    holds: bool = False
    """It can't judge for now. Until it can, an alarm that it raised stays."""
    suspicions: tuple[Suspicion, ...] = ()
    probabilities: Mapping[str, float] | None = None
    """Of each class, where a model has spoken."""


Assessments = Mapping[str, Assessment]
"""By the layer's name."""
Standing = Callable[[str], Finding | None]
"""What the point's alarm on a subject says, while it stands."""


class Layer(ABC):
    name: str

    def hear(self, period: Period) -> None:  # noqa: B027 (not every layer listens)
        """Take a period of sound signal from a running machine."""

    def interrupt(self) -> None:  # noqa: B027 (nor has every layer a memory)
        """A period went by that was none."""

    @abstractmethod
    def conclude(self, so_far: Assessments) -> Assessment:
        """Judge the periods since the last call, given what the layers before this one said."""


class Blind(Layer):
    """Stands in for a layer that lacks what it needs, and says so."""

    def __init__(self, name: str, reason: str) -> None:
        self.name, self._reason = name, reason

    def conclude(self, so_far: Assessments) -> Assessment:
        return Assessment(inactive=self._reason)


def all_readings(layers: Assessments) -> dict[str, float | str]:
    return {key: value for layer in layers.values() for key, value in layer.readings.items()}


def all_findings(layers: Assessments) -> list[Finding]:
    return [finding for layer in layers.values() for finding in layer.findings]


def suspected(layers: Assessments, hz: float) -> Suspicion | None:
    """What would explain a rise at this frequency."""
    suspicions = (suspicion for layer in layers.values() for suspicion in layer.suspicions)
    return next((one for one in suspicions if one.band_hz[0] <= hz <= one.band_hz[1]), None)


def explained(finding: Finding, suspicion: Suspicion | None, advice: str) -> Finding:
    """With the suspicion's name and words or, without one, the advice."""
    if suspicion is None:
        return replace(finding, message=f"{finding.message} {advice}".strip())
    return replace(finding, fault=suspicion.fault, message=f"{finding.message} {suspicion.message}")
