"""The signal behind each alarm and capture, as float WAV with its facts in the file's comment.

Each point's folder is a dataset, so the other commands read these with their rate, unit and speed.
"""

import csv
import io
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import soundfile

from lwagent.store.files import write_whole
from lwagent.store.layout import waveform_path, waveform_paths
from lwagent.values.keepsakes import Waveform
from lwagent.values.payloads import rfc3339

# The coarsest of any file system, which is FAT's.
FILE_TIME_STEP_S = 2


@dataclass(frozen=True)
class SavedWaveform:
    machine: str
    point: str
    name: str
    """Its alarm's id, or its capture's."""
    path: Path
    seconds: float
    start: float
    rate_hz: float
    """The true one. A WAV file's own is a whole number."""
    calibrated: bool
    """Whether the samples are in g."""
    rpm: float | None
    complete: bool
    """False while the seconds after an alarm are still to come, or if they never came."""


def save_waveform(folder: Path, waveform: Waveform) -> SavedWaveform:
    path = waveform_path(folder, waveform.machine, waveform.point, waveform.name)
    facts = {
        "start": float(waveform.start),
        "rate_hz": float(waveform.rate_hz),
        "calibrated": bool(waveform.calibrated),
        "rpm": waveform.rpm,
        "complete": waveform.complete,
    }
    content, rate = io.BytesIO(), max(1, round(waveform.rate_hz))
    channels = len(waveform.samples)
    with soundfile.SoundFile(content, "w", rate, channels, "FLOAT", format="WAV") as file:
        file.comment = json.dumps(facts)
        file.write(waveform.samples.T)
    write_whole(path, content.getbuffer())
    _date_as_newest(path, folder)
    _write_index(path.parent)
    if not (saved := _described(path)):
        raise OSError(0, "it cannot be read back")
    return saved


def delete_waveform(path: Path) -> None:
    path.unlink()
    _write_index(path.parent)


def described(paths: list[Path]) -> list[SavedWaveform]:
    """Oldest first, and without any that are gone, damaged or not ours."""
    return sorted(filter(None, map(_described, paths)), key=lambda saved: saved.start)


def _described(path: Path) -> SavedWaveform | None:
    with (
        suppress(soundfile.SoundFileError, ValueError, TypeError),
        soundfile.SoundFile(path) as file,
    ):
        facts = json.loads(file.comment)
        machine, point = path.parts[-3:-1]
        return SavedWaveform(
            machine, point, path.stem, path, file.frames / file.samplerate, **facts
        )
    return None


def _date_as_newest(path: Path, folder: Path) -> None:
    """The cap goes by file times, and a board without a clock of its own wakes in the past."""
    with suppress(OSError):
        newest_s = max(one.stat().st_mtime for one in waveform_paths(folder))
        if path.stat().st_mtime < newest_s:
            os.utime(path, (newest_s + FILE_TIME_STEP_S,) * 2)


def _write_index(folder: Path) -> None:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(("file", "time", "rate_hz", "unit", "rpm"))
    table.writerows(
        (one.path.name, rfc3339(one.start), one.rate_hz, "g" * one.calibrated, one.rpm)
        for one in described(list(folder.glob("*.wav")))
    )
    write_whole(folder / "index.csv", text.getvalue().encode())
