"""A layer is one way of judging a machine, useful without the others."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field

from lwagent.values.jobs import Chore, Job
from lwagent.values.signal import Block
from lwagent.values.verdict import Finding, Readings

MACHINE = "machine"
"""The subject that all diagnosing layers share, so that one damaged part is one alarm."""


@dataclass(frozen=True)
class Assessment:
    readings: Readings = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    """A subject without a finding was not judged, and its alarm stays as it is."""
    inactive: str | None = None
    """Why the layer could not judge, or not fully."""
    warming_up: bool = False
    """It will judge once it has heard enough. Until then, an alarm that it raised stays."""


class Layer(ABC):
    name: str

    def feed(self, block: Block) -> Iterable[Job | Chore]:
        """Take sound samples of this point's channels, and ask for any heavy work."""
        return ()

    def flush(self) -> Iterable[Chore]:
        """The signal has ended: make what can be made of the rest."""
        return ()

    @abstractmethod
    def conclude(self, readings: Readings) -> Assessment:
        """Judge the period since the last call, given what the layers before this one read."""

    def discard(self) -> None:  # noqa: B027 (a layer without a memory has nothing to do)
        """Forget the period since the last call, whose signal was bad."""


class Blind(Layer):
    """Stands in for a layer that lacks what it needs, and says so."""

    def __init__(self, name: str, reason: str) -> None:
        self.name, self._reason = name, reason

    def conclude(self, readings: Readings) -> Assessment:
        return Assessment(inactive=self._reason)
