"""MAT-files of version 7.3, which are HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lwagent.recordings.formats.arrays import OBJECT, Arrays

# MATLAB packs a matrix in chunks that span its columns. Each should be unpacked only once.
CHUNK_CACHE_BYTES = 2**25


@contextmanager
def opened(path: Path) -> Iterator[Arrays]:
    with h5py.File(path, "r", rdcc_nbytes=CHUNK_CACHE_BYTES) as file:
        yield dict(_datasets("", file))


def _datasets(key: str, node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, h5py.Group):
        for name in node:
            if not name.startswith("#"):
                yield from _datasets(f"{key}.{name}".lstrip("."), node[name])
    elif "MATLAB_empty" in (attributes := node.attrs):
        return
    elif "MATLAB_object_decode" in attributes:
        yield key, OBJECT
    elif h5py.check_ref_dtype(node.dtype):
        for number, reference in enumerate(node[()].ravel()):
            yield from _datasets(f"{key}.{number}", node.file[reference])
    elif node.dtype.kind == "u" and attributes.get("MATLAB_class") == b"char":
        yield key, np.array("".join(map(chr, node[()].ravel())))
    else:
        yield key, node
