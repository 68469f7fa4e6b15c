"""Recordings as the points and blocks that a monitor takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from lwagent.diagnosis.stretch import Parts
from lwagent.diagnosis.zones import Zones
from lwagent.dsp.resampling import resample_pieces
from lwagent.inference.builtin import builtin_judge
from lwagent.monitor.spec import PointSpec, SpeedSpec
from lwagent.recordings.channels import channel_rows
from lwagent.recordings.contents import recut
from lwagent.recordings.dataset import Entry
from lwagent.recordings.recording import Facts, Recording
from lwagent.values.signal import Block, Instant, Samples

if TYPE_CHECKING:
    from lwagent.inference.folder import ModelFolder

# A very slow signal gets periods of more than a second.
LEAST_PERIOD_FRAMES = 128


@dataclass(frozen=True)
class Given:
    """What the user says of all recordings. It goes before what their index says."""

    facts: Facts = field(default_factory=Facts)
    channels: Sequence[str] = ()
    speed: SpeedSpec | None = None
    parts: Parts = field(default_factory=Parts)
    zones: Zones | None = None
    model: "ModelFolder | None" = None

    def open(self, entry: Entry) -> Recording:
        """With the speed that its index gives, or else its own."""
        recording = entry.open(self.facts)
        return replace(recording, rpm=entry.rpm or recording.rpm)

    def groups(self, recording: Recording) -> dict[str, tuple[int, ...]]:
        """The rows of each point: one channel, or those that the model reads together."""
        names, model = recording.channels, self.model
        wanted = self.channels or (model.own_channels(names) if model else names)
        rows = channel_rows(wanted, names, str(recording.path))
        if model is None or len(model.card.channels) == 1:
            return {names[row]: (row,) for row in rows}
        model.require_channels(len(rows), str(recording.path))
        return {";".join(names[row] for row in rows): rows}

    def point(
        self, machine: str, name: str, entry: Entry, rate_hz: float, speed: SpeedSpec
    ) -> PointSpec:
        """It has a sensor of its own, of the same name. `speed` is what the recordings say."""
        parts = replace(self.parts, bearing=self.parts.bearing or entry.bearing)
        return PointSpec(
            machine,
            name,
            sensor=name,
            rows=tuple(range(len(self.model.card.channels) if self.model else 1)),
            rate_hz=rate_hz,
            block_frames=None,
            speed=self.speed or speed,
            zones=self.zones,
            parts=parts,
            judge=builtin_judge() if parts.bearing else None,
            model=self.model.spec if self.model else None,
        )


def periods(
    recording: Recording, groups: dict[str, tuple[int, ...]], rate_hz: float, start: float
) -> Iterator[list[Block]]:
    """For each second, a block for each group."""
    frames = 0
    for samples, final in _seconds(recording, rate_hz):
        continues, frames = bool(frames), frames + samples.shape[1]
        end = start + frames / rate_hz
        facts = recording.calibrated, Instant(end, end), continues
        yield [
            Block(name, samples[list(rows)], *facts, final=final) for name, rows in groups.items()
        ]


def _seconds(recording: Recording, rate_hz: float) -> Iterator[tuple[Samples, bool]]:
    """Each with whether it is the last. A short end joins the second before it."""
    size = max(round(rate_hz), LEAST_PERIOD_FRAMES)
    chunks = recording.chunks(size)
    # Only in a dataset of mixed rates.
    if rate_hz != recording.rate_hz:
        chunks = recut(resample_pieces(chunks, recording.rate_hz, rate_hz), size)
    if (held := next(chunks, None)) is None:
        return
    for chunk in chunks:
        if chunk.shape[1] < size / 2:
            held = np.concatenate([held, chunk], axis=1)
        else:
            yield held, False
            held = chunk
    yield held, True
