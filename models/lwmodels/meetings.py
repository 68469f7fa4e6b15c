"""How much of a signal a model has met before."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lwagent.inference.card import Training
from lwmodels.corpus import Signal
from lwmodels.marks import Marks


@dataclass(frozen=True)
class Meeting:
    """Of a model with a signal, in training or validation. Both are shares of the signal."""

    share: float
    until: float
    """All after this is new."""


def meetings(signals: Iterable[Signal], training: Training) -> list[Meeting]:
    marks = set(training.marks.split())
    return [
        Meeting(share, share)
        if (share := training.seen.get(signal.digest))
        else Meeting(share_met(signal.marks, marks), met_until(signal.marks, marks))
        for signal in signals
    ]


def share_met(marks: Marks, met: Collection[str]) -> float:
    return sum(mark in met for _, mark in marks) / max(1, len(marks))


def met_until(marks: Marks, met: Collection[str]) -> float:
    """The share of the recording after which nothing was met."""
    hits = [at for at, (_, mark) in enumerate(marks) if mark in met]
    if not hits:
        return 0.0
    # Beside a cut another peak may be the highest, so the first mark that is missed proves nothing.
    later = marks[hits[-1] + 2 :]
    return later[0][0] if later else 1.0
