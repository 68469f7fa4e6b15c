"""Adding a saved waveform to a dataset, whole or not at all."""

import csv
import io
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path

from lwagent.dsp.kinematics import BearingOrders
from lwagent.recordings.dataset import unindexed
from lwagent.recordings.index import INDEX, find_index, read_table
from lwagent.store.files import locked_folder, write_whole
from lwagent.store.waveforms import SavedWaveform
from lwagent.values.errors import InputError
from lwagent.values.payloads import rfc3339

# A spreadsheet takes a cell that starts with a sign for a formula.
PLAIN_TEXT = re.compile(r"\w[\w .%/+-]{0,63}")
# A sound card's measured rate lies this near its nominal one. Rounding makes all recordings alike.
RATE_TOLERANCE = 2e-4

Bearings = Mapping[tuple[str, str], BearingOrders | None]
"""By machine and point."""


@dataclass(frozen=True)
class Labels:
    label: str
    part: str | None = None
    load: str | None = None
    rpm: float | None = None
    """In place of the waveform's own."""

    def __post_init__(self) -> None:
        for name, text in (("label", self.label), ("part", self.part), ("load", self.load)):
            if text is not None and not PLAIN_TEXT.fullmatch(text):
                raise InputError(
                    f"{text!r} can't be a {name}. Use up to 64 letters, digits, spaces and "
                    "_ . % / + -, and begin with a letter or a digit."
                )


def require_dataset(folder: Path) -> None:
    """Called before recording, so that none of it is lost at the end."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} can't be written to. Name a folder of your own.")
    _with_row(folder, {})


def add_waveform(
    folder: Path, waveform: SavedWaveform, labels: Labels, bearings: Bearings | None = None
) -> Path:
    """The same waveform again updates its row, so that a label can be corrected."""
    path = folder / f"{waveform.machine}-{waveform.point}-{waveform.name}.wav"
    round_hz = float(f"{waveform.rate_hz:.3g}")
    near = abs(round_hz / waveform.rate_hz - 1) < RATE_TOLERANCE
    bearing = (bearings or {}).get((waveform.machine, waveform.point))
    row: dict[str, str | float | None] = {
        "file": path.name,
        "label": labels.label,
        "part": labels.part,
        "load": labels.load,
        "rpm": labels.rpm or waveform.rpm,
        "rate_hz": round_hz if near else waveform.rate_hz,
        "unit": "g" if waveform.calibrated else None,
        "time": rfc3339(waveform.start),
        **(asdict(bearing) if bearing else {}),
    }
    with locked_folder(folder):
        index, content = _with_row(folder, {key: cell for key, cell in row.items() if cell})
        existed = path.exists()
        write_whole(path, waveform.path.read_bytes())
        try:
            write_whole(index, content)
        except BaseException:
            # Ctrl-C may also come just after the index was replaced.
            if not existed and not (index.is_file() and index.read_bytes() == content):
                path.unlink()
            raise
    return path


def _with_row(folder: Path, row: Mapping[str, str | float]) -> tuple[Path, bytes]:
    """The index as the user keeps it, with this row and any columns that it needs."""
    if index := find_index(folder):
        table = read_table(index)
        above, header, rows = table.above, table.header, [cells for _, cells in table.rows]
        names, delimiter = table.names, table.delimiter
    else:
        index, above, delimiter, names = folder / INDEX, [], ",", ["file", "label"]
        header, rows = names, [[one.file, one.label or ""] for one in unindexed(folder)]
    new = [name for name in row if name not in names]
    names, at = [*names, *new], names.index("file")
    kept = [cells for cells in rows if cells[at : at + 1] != [row.get("file")]]
    earlier = next((cells for cells in rows if cells[at : at + 1] == [row.get("file")]), [])
    # Beside filled scales, an empty one would look forgotten.
    usual = {"scale": "1"}
    own = [
        _cell(row.get(name, ""), delimiter) or cell or usual.get(name, "")
        for name, cell in zip_longest(names, earlier[: len(header)], fillvalue="")
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([*above, [*header, *new], *kept, own])
    # The mark lets spreadsheets read names in any alphabet.
    return index, text.getvalue().encode("utf-8-sig")


def _cell(value: str | float, delimiter: str) -> str:
    """Never with three decimals, which could be read as thousands."""
    if isinstance(value, str):
        return value
    number = f"{value:.4f}".removesuffix("00").removesuffix(".00")
    # Spreadsheets part their cells with semicolons where the comma marks the decimals.
    return number.replace(".", ",") if delimiter == ";" else number
