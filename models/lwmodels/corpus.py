"""A dataset's labelled signals, in memory and at one sample rate."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

from lwagent.dsp.resampling import resample
from lwagent.dsp.windows import cut
from lwagent.recordings.channels import channel_rows
from lwagent.recordings.dataset import Entry
from lwagent.recordings.recording import Recording
from lwagent.values.choices import LabelBy
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples
from lwmodels.marks import Marks, marks_of

Classes = NDArray[np.int64]
Kind = TypeVar("Kind", bound=np.generic)

# The signals are held once whole, and once more as windows and features.
MEMORY_SHARE = 0.25


@dataclass(frozen=True)
class Signal:
    entry: Entry
    digest: str
    label: str
    samples: Samples
    """As stored: times `gain`, they are in the recording's unit."""
    gain: float = 1.0
    recorded_hz: float = 0.0
    marks: Marks = ()
    """Of the whole recording."""

    def part(self, start: float, end: float) -> "Signal":
        """Between two shares of its length."""
        frames = self.samples.shape[1]
        return replace(self, samples=self.samples[:, round(start * frames) : round(end * frames)])


@dataclass(frozen=True)
class Windows:
    samples: Samples
    classes: Classes
    origins: Classes
    """Which signal each window was cut from."""


def label_of(entry: Entry, label_by: LabelBy) -> str:
    label = entry.part if label_by is LabelBy.PART else entry.label
    if not label:
        raise InputError(
            f"{entry.path} has no {label_by.value}. Fill that column of index.csv"
            + (
                ", or put the file in a subfolder named after it."
                if label_by is LabelBy.LABEL
                else "."
            )
        )
    return label


def shared_channels(recordings: Sequence[Recording]) -> tuple[str, ...]:
    first, *others = recordings
    names = tuple(name for name in first.channels if all(name in r.channels for r in others))
    if not names:
        raise InputError("The recordings share no channel name. Give --channels, counted from 0.")
    return names


def load_signals(
    entries: Sequence[Entry], label_by: LabelBy, channels: Sequence[Sequence[str]], rate_hz: float
) -> list[Signal]:
    """`channels` has the ones to take from each entry."""
    recordings = [entry.open() for entry in entries]
    _require_memory(recordings, rate_hz)
    signals = []
    for entry, recording, wanted in zip(entries, recordings, channels, strict=True):
        label, rows = (
            label_of(entry, label_by),
            channel_rows(wanted, recording.channels, str(entry.path)),
        )
        # The scale is lost on a network anyway, and must not make the same samples look new.
        whole = replace(recording, gain=1.0).read()
        samples, digest = whole[list(rows)], hashlib.sha256(whole.data).hexdigest()
        if not np.isfinite(samples).all() or not np.ptp(samples, axis=1).all():
            raise InputError(
                f"{entry.path} has a flat channel, or values that are not numbers. "
                "Leave out that channel with --channels, or the file."
            )
        facts = recording.gain, recording.rate_hz, marks_of(samples, recording.rate_hz)
        resampled = resample(samples, recording.rate_hz, rate_hz)
        signals.append(Signal(entry, digest, label, resampled, *facts))
    return signals


def windows_of(signals: Sequence[Signal], labels: Sequence[str], window: int, hop: int) -> Windows:
    pieces = [cut(signal.samples, window, hop) for signal in signals]
    origins = np.repeat(np.arange(len(signals)), [len(piece) for piece in pieces])
    classes = np.array([labels.index(signal.label) for signal in signals], np.int64)
    return Windows(np.concatenate(pieces), classes[origins], origins)


def windows_a_second(rate_hz: float, window: int) -> int:
    return max(1, int(rate_hz / window))


def in_runs(rows: NDArray[Kind], count: int) -> list[NDArray[Kind]]:
    """Runs of `count` rows or a few more, or one run of all where there are fewer."""
    return np.array_split(rows, max(1, len(rows) // count)) if len(rows) else []


def balanced_sample(classes: Classes, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Which windows to take: all if they are few, else as many of each class, or all it has."""
    if len(classes) <= most:
        return np.arange(len(classes))
    present = np.unique(classes)
    quota = max(1, most // len(present))
    return np.concatenate([rng.permutation(np.flatnonzero(classes == c))[:quota] for c in present])


def _require_memory(recordings: Iterable[Recording], rate_hz: float) -> None:
    needed = sum(4 * r.frames * len(r.channels) * max(1, rate_hz / r.rate_hz) for r in recordings)
    limit = MEMORY_SHARE * psutil.virtual_memory().total
    if needed > limit:
        raise InputError(
            f"The recordings take {needed / 1e9:.1f} GB, and the limit on this computer is "
            f"{limit / 1e9:.1f} GB. Use fewer or shorter ones: a minute of each class is plenty."
        )
