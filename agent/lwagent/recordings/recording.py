"""A signal in a file, read piece by piece."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from lwagent.recordings.channels import numbered
from lwagent.recordings.units import g_per_unit
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples

SUFFIXES = (".wav", ".flac")


@dataclass(frozen=True)
class Facts:
    """What a user or an index knows about a file. Each one overrides the file's own."""

    rate_hz: float | None = None
    channels: tuple[str, ...] | None = None
    unit: str | None = None
    scale: float | None = None
    """The value of a sample of 1.0, in `unit`."""

    def over(self, other: "Facts") -> "Facts":
        """These facts, with `other` filling the blanks."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        return Facts(**(vars(other) | given))


@dataclass(frozen=True)
class Recording:
    path: Path
    rate_hz: float
    channels: tuple[str, ...]
    frames: int
    calibrated: bool
    """Whether its samples are read in g."""
    gain: float

    def chunks(self, frames: int) -> Iterator[Samples]:
        """Channels by `frames` frames, then what is left."""
        with _opened(self.path) as file:
            if (file.channels, file.frames) != (len(self.channels), self.frames):
                raise InputError(f"{self.path} has changed since it was opened.")
            while len(chunk := file.read(frames, dtype="float32", always_2d=True)):
                yield np.multiply(chunk.T, np.float32(self.gain), order="C")

    def read(self) -> Samples:
        return np.concatenate(list(self.chunks(self.frames)), axis=1)


def open_recording(path: Path, facts: Facts) -> Recording:
    """Reads the header only."""
    with _opened(path) as file:
        rate_hz, count, frames = file.samplerate, file.channels, file.frames
    if not frames:
        raise InputError(f"{path} holds no samples.")
    if facts.channels and len(facts.channels) != count:
        raise InputError(
            f"{path} has {count} channel(s), but its index names {len(facts.channels)}: "
            f"{', '.join(facts.channels)}. Mend the channels column."
        )
    to_g = g_per_unit(facts.unit)
    return Recording(
        path=path,
        rate_hz=facts.rate_hz or float(rate_hz),
        channels=facts.channels or numbered(count),
        frames=frames,
        calibrated=to_g is not None,
        gain=(facts.scale or 1.0) * (to_g or 1.0),
    )


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} cannot be read as WAV or FLAC: {error.error_string}") from None
