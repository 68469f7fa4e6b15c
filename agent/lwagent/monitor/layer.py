"""A layer is one way of judging a machine, useful without the others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from lwagent.values.jobs import Job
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


class Layer(Protocol):
    name: str

    def feed(self, block: Block) -> Iterable[Job]:
        """Take finite samples of this point's channels, and ask for any heavy work."""

    def conclude(self, readings: Readings) -> Assessment:
        """Judge the period since the last call, given what the layers before this one read."""

    def discard(self) -> None:
        """Forget the period since the last call, whose signal was bad."""
