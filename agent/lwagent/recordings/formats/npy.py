"""NumPy's NPY: a vector, a matrix or a table with named fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from lwagent.recordings.contents import Contents, Piece, Values
from lwagent.recordings.formats.arrays import lanes_of
from lwagent.recordings.formats.strips import Strip, strip_pieces


def read(path: Path) -> Contents:
    # The map only tells the layout. Python objects can't be mapped, so nothing is unpickled.
    mapped = open_memmap(path, "r")
    whole = np.atleast_1d(np.asarray(mapped))
    arrays = {name: whole[name] for name in whole.dtype.names or ()} or {"": whole}
    lanes = [lane for key, array in arrays.items() for lane in lanes_of(key, array)]
    strips = [_strip(lane.cut(arrays, slice(None)), whole, mapped.offset) for lane in lanes]

    def pieces(rows: Sequence[int]) -> Iterator[Piece]:
        frames = min(lanes[row].column.frames or 0 for row in rows)
        return strip_pieces(path, [strips[row] for row in rows], frames)

    return Contents([lane.column for lane in lanes], pieces)


def _strip(values: Values, whole: Values, start: int) -> Strip:
    """Where a view of the `whole` array, which begins at `start`, lies in the file."""
    offset, stride = values.ctypes.data - whole.ctypes.data, values.strides[0] or 1
    within = offset % stride if stride > values.itemsize else 0
    return Strip(values.dtype, start + offset - within, stride, within)
