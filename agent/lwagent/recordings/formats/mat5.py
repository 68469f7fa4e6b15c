"""MAT-files up to version 7, which SciPy reads whole."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque

from lwagent.recordings.formats.arrays import OBJECT, Arrays, require_within
from lwagent.recordings.formats.latest import remembered

LIMIT_MB = 500
HEADER_BYTES = 128
BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
MATRIX, COMPRESSED = 14, 15
# In the flags of a matrix: the classes from `char` to `uint64`, and whether it is complex.
OF_NUMBERS, COMPLEX = range(4, 16), 0x800
KINDS = {*range(1, 8), 9, *range(12, 19)}
# Enough of a compressed variable to unpack the tag that it starts with.
START_BYTES = 1024


def opened(path: Path) -> AbstractContextManager[Arrays]:
    return nullcontext(remembered(path, _load))


def _load(path: Path) -> Arrays:
    require_within(path, max(path.stat().st_size, sum(_unpacked_sizes(path))), LIMIT_MB)
    variables = loadmat(path, simplify_cells=True)
    return dict(_leaves("", {k: v for k, v in variables.items() if not k.startswith("__")}))


def _unpacked_sizes(path: Path) -> Iterator[int]:
    """By the tags of type and size, of which version 4 has none. SciPy crashes on a bad one."""
    with path.open("rb") as file:
        order = BYTE_ORDERS.get(file.read(HEADER_BYTES)[-2:])
        tag, at, due = struct.Struct(f"{order or ''}II"), HEADER_BYTES, 0
        while order and len(start := file.read(tag.size)) == tag.size:
            first, size = tag.unpack(start)
            # Up to four bytes lie in the tag itself, and their count above the type.
            kind, is_small = first & 0xFFFF, first > 0xFFFF
            if kind not in KINDS or (due > 0 and kind in (MATRIX, COMPRESSED)):
                raise ValueError(f"the element at byte {at} is of a wrong type")
            at, due = at + tag.size, due - 1
            if kind == COMPRESSED:
                unpacked = zlib.decompressobj().decompress(file.read(START_BYTES), tag.size)
                yield tag.unpack(unpacked)[1]
                at += size
            elif kind == MATRIX and size:
                _, (flags, _), (_, shape_bytes) = tag.iter_unpack(file.read(3 * tag.size))
                at += 2 * tag.size
                # Its shape and name, then the real and imaginary parts.
                due = 3 + bool(flags & COMPLEX) if flags & 0xFF in OF_NUMBERS else 0
                if due and not shape_bytes:
                    raise ValueError(f"the matrix at byte {at} has no shape")
            elif not is_small:
                at += size + -size % tag.size
            file.seek(at)


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, field in value.items():
            yield from _leaves(f"{key}.{name}".lstrip("."), field)
    elif isinstance(value, MatlabOpaque):
        yield key, OBJECT
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, item in enumerate(value if isinstance(value, list) else value.flat):
            name = item.get("Name", item.get("name")) if isinstance(item, dict) else None
            yield from _leaves(f"{key}.{name if isinstance(name, str) else number}", item)
    elif (array := np.asarray(value)).dtype.kind in "fiucU":
        yield key, array
