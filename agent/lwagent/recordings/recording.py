"""A signal in a file of any format, read piece by piece."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from lwagent.recordings.contents import Column, Piece, recut
from lwagent.recordings.facts import Facts
from lwagent.recordings.formats import contents_of, reading
from lwagent.recordings.rate import settled_rate
from lwagent.recordings.selection import Selection
from lwagent.recordings.survey import survey
from lwagent.recordings.units import require_signal_unit
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples

__all__ = ["Facts", "Recording", "open_recording"]


@dataclass(frozen=True)
class Recording:
    path: Path
    rate_hz: float
    channels: tuple[str, ...]
    frames: int
    calibrated: bool
    """Whether its samples are read in g."""
    gain: float
    pieces: Callable[[], Iterator[Piece]] = field(repr=False, compare=False)
    """The samples as stored, but all in the unit of the first channel."""
    notes: tuple[str, ...] = ()
    """Sentences on what was left out or is doubtful."""
    rpm: float | None = None
    """The shaft speed, where the file states one."""

    def chunks(self, frames: int) -> Iterator[Samples]:
        """Channels by `frames` frames, then what is left."""
        scaled = (
            self._scaled(piece, np.empty((len(piece), count), np.float32))
            for piece, count in self._counted()
        )
        return recut(scaled, frames)

    def read(self) -> Samples:
        samples, at = np.empty((len(self.channels), self.frames), np.float32), 0
        for piece, count in self._counted():
            self._scaled(piece, samples[:, at : (at := at + count)])
        return samples

    def _counted(self) -> Iterator[tuple[Piece, int]]:
        """Each with how many of its frames to take: in all, as many as were found on opening."""
        left = self.frames
        for piece in self.pieces():
            yield piece, min(left, len(piece[0]))
            if (left := left - len(piece[0])) <= 0:
                return
        raise InputError(f"{self.path} ends {left} samples early. It is damaged, or has changed.")

    def _scaled(self, piece: Piece, out: Samples) -> Samples:
        with np.errstate(over="ignore", invalid="ignore"):
            for row, values in enumerate(piece):
                out[row] = values[: out.shape[1]]
            if self.gain != 1:
                out *= np.float32(self.gain)
        return out


def open_recording(path: Path, facts: Facts) -> Recording:
    """The recording holds neither the open file nor its samples."""
    require_signal_unit(facts.unit)
    with reading(path):
        size, contents = path.stat().st_size, contents_of(path)
        chosen = Selection(path, contents, facts)
        found = survey(contents, chosen.rows, chosen.clock)
        chosen.keep_long(found.lengths)
        if len(chosen.rows) < len(found.lengths):
            found = survey(contents, chosen.rows, chosen.clock)
    timing = replace(found.timing, flaws=(*contents.flaws, *found.timing.flaws))
    rate_hz, doubts = settled_rate(path, facts.rate_hz, chosen.columns[0].rate_hz, timing)
    to_g = [chosen.calibration.g_per_sample(column) for column in chosen.columns]
    gain = to_g[0] or 1.0
    ratios = [(own or 1.0) / gain for own in to_g]

    def pieces() -> Iterator[Piece]:
        with reading(path):
            if path.stat().st_size != size:
                raise InputError(f"{path} has changed since it was opened.")
            for piece in contents.pieces(chosen.rows):
                yield [v if r == 1 else v * r for v, r in zip(piece, ratios, strict=True)]

    return Recording(
        path=path,
        rate_hz=rate_hz,
        channels=_names(path, chosen.columns, facts.channels),
        frames=found.frames,
        calibrated=all(to_g),
        gain=(facts.scale or 1.0) * gain,
        pieces=pieces,
        notes=(*chosen.notes(), *contents.notes, *found.notes, *doubts),
        rpm=contents.rpm,
    )


def _names(path: Path, columns: Sequence[Column], given: tuple[str, ...] | None) -> tuple[str, ...]:
    if given and len(given) != len(columns):
        raise InputError(
            f"{path} has {len(columns)} channel(s), but its index names {len(given)}: "
            f"{', '.join(given)}. Mend the channels column."
        )
    names = given or [column.name or str(row) for row, column in enumerate(columns)]
    return tuple(f"{n}_{row}" if names.count(n) > 1 else n for row, n in enumerate(names))
