"""For formats that hold plain arrays: finding the columns in them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lwagent.recordings.contents import MAX_CHANNELS, NOT_NUMBERS, SPECTRUM, Column
from lwagent.recordings.headings import name_and_unit
from lwagent.values.errors import InputError

Arrays: TypeAlias = Mapping[str, Any]
"""Anything that is sliced like a numpy array, by name."""
OBJECT = np.array([None, None])
"""Stands for a variable that can't be looked into, so that it is named among those left out."""


@dataclass(frozen=True)
class Lane:
    """A column, and where in which array it lies."""

    column: Column
    key: str
    index: tuple[int | None, ...] = (None,)
    """None stands for the axis of time."""

    def cut(self, arrays: Arrays, span: slice) -> Any:
        return arrays[self.key][tuple(span if at is None else at for at in self.index)]


def lanes_of(key: str, array: Any) -> list[Lane]:
    """Time runs along the longest axis."""
    name, unit = name_and_unit(key)
    shape = tuple(array.shape) or (1,)
    frames = max(shape) if min(shape) else 0
    along = shape.index(max(shape))
    across = [1 if axis == along else size for axis, size in enumerate(shape)]
    count, unfit = math.prod(across), None
    if array.dtype.kind not in "fiu":
        unfit = f"complex, so {SPECTRUM}" if array.dtype.kind == "c" else NOT_NUMBERS
    elif count > MAX_CHANNELS or count > max(across):
        unfit = f"{' by '.join(map(str, shape))}, not samples by up to {MAX_CHANNELS} channels"
    if unfit or not frames:
        return [Lane(Column(name, frames, unfit=unfit), key)]
    return [
        Lane(
            Column(f"{name}_{number}" if name and count > 1 else name, frames, unit),
            key,
            tuple(None if axis == along else at for axis, at in enumerate(index)),
        )
        for number, index in enumerate(np.ndindex(*across))
    ]


def require_within(path: Path, size: int, limit_mb: int) -> None:
    if size > limit_mb * 1e6:
        raise InputError(
            f"{path} holds {size / 1e6:.0f} MB. This format is read whole, up to {limit_mb} MB. "
            "Export a shorter part, or save it as WAV, NPY, UFF 58b or MAT 7.3, which stream."
        )
