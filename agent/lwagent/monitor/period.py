"""The signal behind one verdict, and what several layers want to know of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwagent.diagnosis.clipping import are_repeating_impacts, clipped_samples
from lwagent.dsp.knocks import Course, has_knock, power_course
from lwagent.dsp.spectrum import Spectrum, spectrum_of
from lwagent.values.signal import Block, Samples

PARTS = 16
# Less of the signal than this at the rails distorts nothing that is measured.
HARMLESS_CLIPPING = 0.001
# A knock falls within so many of the parts.
KNOCK_PARTS = 2


@dataclass(frozen=True)
class Clipping:
    share: float = 0.0
    harmful: bool = False
    on_impacts: bool = False


def unbroken_runs(pieces: Sequence[Block]) -> list[Block]:
    """The pieces, joined wherever there is no gap between them."""
    starts = [at for at, piece in enumerate(pieces) if not at or not piece.continues]
    return [
        pieces[start] if end == start + 1 else _joined(pieces[start:end])
        for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True)
    ]


def longest_run(pieces: Sequence[Block]) -> Block:
    """Of two as long, the later."""
    return max(reversed(unbroken_runs(pieces)), key=lambda run: run.frames)


def _joined(pieces: Sequence[Block]) -> Block:
    samples, last = np.concatenate([piece.samples for piece in pieces], axis=1), pieces[-1]
    continues = pieces[0].continues
    return Block(
        last.sensor, samples, last.calibrated, last.end, continues, 0, last.rate_hz, last.final
    )


class Period:
    def __init__(self, pieces: Sequence[Block], nominal_hz: float, since_s: float) -> None:
        self.runs = unbroken_runs(pieces)
        last = self.runs[-1]
        self.end, self.final, self.calibrated = last.end, last.final, last.calibrated
        self.measured_hz, self.rate_hz = last.rate_hz, last.rate_hz or nominal_hz
        self.seconds = sum(run.frames for run in self.runs) / self.rate_hz
        self.stands_for_s = max(since_s, self.seconds)
        """A snapshot stands for the time since the one before."""
        self.samples = longest_run(self.runs).samples
        """The longest run, from which all below is measured."""
        self.shaft_hz: float | None = None

    @cached_property
    def spectrum(self) -> Spectrum:
        return spectrum_of(self.samples, self.rate_hz)

    @cached_property
    def course(self) -> Course:
        """Channels by the power of each part."""
        return power_course(self.samples, PARTS)

    @cached_property
    def knocked(self) -> bool:
        return has_knock(self.course)

    @property
    def plain_rms(self) -> float:
        return float(self.samples.std(axis=1, dtype=np.float64).max())

    @cached_property
    def rms(self) -> float:
        """Of the loudest channel, with a knock left out."""
        usual = np.sort(self.course, axis=1)[:, :-KNOCK_PARTS].mean(axis=1)
        # A part is too short to hold a slow swing, which the spectrum does.
        slow = self.spectrum.power[:, 2:PARTS].sum(axis=1)
        return math.sqrt((usual + slow).max())

    @property
    def level_db(self) -> float:
        return 20 * math.log10(max(self.rms, np.finfo(float).tiny))

    @cached_property
    def clipping(self) -> Clipping:
        """Of the worst channel."""
        by_channel = [self._clipping(channel) for channel in self.samples]
        return max(by_channel, key=lambda one: (one.harmful, one.on_impacts, one.share))

    def _clipping(self, channel: Samples) -> Clipping:
        if (clipped := clipped_samples(channel)) is None:
            return Clipping()
        share = float(clipped.mean())
        parts = len(np.unique(np.flatnonzero(clipped) * PARTS // len(clipped)))
        if share < HARMLESS_CLIPPING or parts <= KNOCK_PARTS:
            return Clipping(share)
        return Clipping(
            share, True, are_repeating_impacts(channel, clipped, self.rate_hz, self.shaft_hz)
        )
