"""MATLAB's MAT-files: their arrays, and the variables that say something about those."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lwagent.recordings.contents import Column, Contents, Piece, spans
from lwagent.recordings.formats.arrays import OBJECT, Arrays, Lane, lanes_of
from lwagent.recordings.headings import words_in
from lwagent.recordings.timing import rate_of
from lwagent.values.errors import InputError

HDF5_SIGNATURE = b"\x89HDF"
# MATLAB puts a header of its own before it. Other programs do not.
HDF5_STARTS = (512, 0)
# Not "rate" or "frequency": those hold the shaft's as often as the samples'.
RATE = re.compile(r"(f_?s|sr|f_?samp\w*|samp(le|ling)?_?(rate|freq(uency)?))(_?hz)?|rate_?hz")
STEP = re.compile(r"dt|delta_?t|tinterval|samp(le|ling)_?(interval|period)")
UNIT = re.compile(r"units?")
UNIT_CELL = re.compile(r"units?\.\d+", re.IGNORECASE)
RPM = re.compile(r"(?!.*(max|min)).*rpm")


def read(path: Path) -> Contents:
    with _opened(path) as variables:
        settings = {k: np.ravel(v[()])[0] for k, v in variables.items() if v.size == 1}
        arrays = {key: array for key, array in variables.items() if key not in settings}
        if all(array is OBJECT for array in arrays.values()):
            raise InputError(
                f"{path} holds no array of numbers. Save a table or a timeseries as plain arrays."
            )
        by_key = {key: lanes_of(key, array) for key, array in arrays.items() if array.size}
    lanes = [lane for own in by_key.values() for lane in own]
    columns = [column for key, own in by_key.items() for column in _described(own, settings, key)]

    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        with _opened(path) as variables:
            for span in spans(min(columns[row].frames or 0 for row in rows)):
                yield [lanes[row].cut(variables, span) for row in rows]

    return Contents(columns, pieces, rpm=_number(settings, RPM, ""))


def _opened(path: Path) -> AbstractContextManager[Arrays]:
    """Each version's library takes long to import."""
    with path.open("rb") as file:
        start = file.read(max(HDF5_STARTS) + len(HDF5_SIGNATURE))
    if any(start.startswith(HDF5_SIGNATURE, at) for at in HDF5_STARTS):
        from lwagent.recordings.formats import mat73

        return mat73.opened(path)
    from lwagent.recordings.formats import mat5

    return mat5.opened(path)


def _described(lanes: list[Lane], settings: Arrays, key: str) -> list[Column]:
    """With their rate, and with one unit for all or a cell of one for each."""
    rate_hz = _number(settings, RATE, key) or rate_of(_number(settings, STEP, key) or 0)
    struct = key[: key.rfind(".") + 1]
    units = [
        unit
        for name, unit in settings.items()
        if name.startswith(struct) and UNIT_CELL.fullmatch(name, len(struct))
    ]
    if len(units) != len(lanes):
        units = [_setting(settings, UNIT, key)] * len(lanes)
    return [
        replace(lane.column, rate_hz=rate_hz, unit=lane.column.unit or str(unit or "") or None)
        for lane, unit in zip(lanes, units, strict=True)
    ]


def _setting(settings: Arrays, name: re.Pattern[str], key: str) -> Any:
    """From the struct nearest to `key` that has it. None if its values there differ.

    One that is named after the array goes first: `Fs2` for `x2`, `fs_acc` for `acc`.
    """
    structs, own = key.split(".")[:-1], words_in(key.rpartition(".")[2])

    def is_plain(setting: str) -> bool:
        return bool(name.fullmatch(setting.rpartition(".")[2].lower()))

    def is_own(setting: str) -> bool:
        words = words_in(setting.rpartition(".")[2])
        rest = [word for word in words if word not in own]
        return rest != words and bool(name.fullmatch("_".join(rest)))

    for depth in range(len(structs), -1, -1):
        near = [k for k in settings if k.split(".")[:depth] == structs[:depth]]
        if values := {settings[k] for k in [*filter(is_own, near)] or filter(is_plain, near)}:
            return values.pop() if len(values) == 1 else None
    return None


def _number(settings: Arrays, name: re.Pattern[str], key: str) -> float | None:
    value = _setting(settings, name, key)
    is_number = isinstance(value, np.integer | np.floating)
    return float(value) if is_number and 0 < value < math.inf else None
