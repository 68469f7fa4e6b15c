"""National Instruments' TDMS, with its scaling applied."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.scaling import get_scaling

from lwagent.recordings.contents import (
    CUT_SHORT,
    NOT_NUMBERS,
    PIECE_FRAMES,
    SPECTRUM,
    Column,
    Contents,
    Piece,
    Values,
    recut,
)
from lwagent.recordings.headings import is_sensed, may_be_frequency, name_and_unit
from lwagent.recordings.timing import rate_of
from lwagent.recordings.units import SECONDS_PER_UNIT, spelled
from lwagent.values.errors import InputError

# What LabVIEW writes when nobody gave it a step.
NO_STEP = 1.0
LIMIT_MB = 500


def read(path: Path) -> Contents:
    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        with _opened(path) as file:
            channels = _channels(file)
            streams = [recut(_values(channels[row]), PIECE_FRAMES) for row in rows]
            for parts in zip(*streams, strict=False):
                frames = min(map(len, parts))
                yield [part[:frames] for part in parts]

    with _opened(path) as file:
        if path.stat().st_size > LIMIT_MB * 1e6:
            _require_small_chunks(path, file)
        channels = _channels(file)
        names = [channel.name for channel in channels]
        columns = [_column(channel, names.count(channel.name) > 1) for channel in channels]
        cut_short = file.file_status.incomplete_final_segment
    notes = [CUT_SHORT] if cut_short else []
    # Looking for times would mean going through all segments once more.
    waveforms = all(column.rate_hz and is_sensed(column) for column in columns)
    return Contents(columns, pieces, notes, only_signals=waveforms)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Given the path, npTDMS trusts an index file beside it, which may be of an earlier state."""
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        yield file


def _require_small_chunks(path: Path, file: Any) -> None:
    """npTDMS loads what was written in one go as a whole, and has no public way to its size."""
    size = max((segment._get_chunk_size() for segment in file._reader._segments), default=0)
    if size > LIMIT_MB * 1e6:
        raise InputError(
            f"{path} holds {size / 1e6:.0f} MB that were written in one go. These are read whole, "
            f"up to {LIMIT_MB} MB. Write it in segments, or export a shorter part."
        )


def _channels(file: Any) -> list[Any]:
    return [channel for group in file.groups() for channel in group.channels()]


def _column(channel: Any, with_group: bool) -> Column:
    properties, kind = channel.properties, channel.dtype.kind
    name, unit = name_and_unit(channel.name)
    unit = properties.get("unit_string") or properties.get("NI_UnitDescription") or unit
    axis = Column(properties.get("wf_xname", ""), None, properties.get("wf_xunit_string"))
    step = float(properties.get("wf_increment", NO_STEP))
    seconds = SECONDS_PER_UNIT.get(spelled(axis.unit or ""), 1.0)
    unfit = None
    if may_be_frequency(axis) or kind == "c":
        unfit = SPECTRUM
    elif kind not in "fiuM" and len(channel):
        unfit = NOT_NUMBERS
    elif _lacks_scaling(channel):
        unfit = "stored raw, with a kind of scale that is not known"
    return Column(
        name=f"{channel.group_name}/{name}" if with_group else name,
        frames=len(channel),
        unit="s" if kind == "M" else unit,
        rate_hz=None if step == NO_STEP else rate_of(step * seconds),
        unfit=unfit,
    )


def _lacks_scaling(channel: Any) -> bool:
    """npTDMS then only logs a warning, and gives the raw values."""
    properties = channel.properties
    raw = properties.get("NI_Scaling_Status") == "unscaled" and properties.get(
        "NI_Number_Of_Scales"
    )
    return bool(raw) and get_scaling(properties, {}, {}) is None


def _values(channel: Any) -> Iterator[Values]:
    for chunk in channel.data_chunks():
        values = chunk[:]
        is_time = values.dtype.kind == "M"
        yield (values - np.datetime64(0, "s")) / np.timedelta64(1, "s") if is_time else values
