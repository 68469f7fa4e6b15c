"""A folder of recordings and what is known about each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from lwagent.dsp.kinematics import BearingOrders
from lwagent.recordings.dates import day_comes_first
from lwagent.recordings.formats import has_known_suffix
from lwagent.recordings.index import INDEX, Row, find_index, read_index, spelled_alike
from lwagent.recordings.recording import Facts, Recording, open_recording
from lwagent.recordings.units import require_signal_unit
from lwagent.values.errors import InputError

ORDER_COLUMNS = ("bpfo", "bpfi", "bsf", "ftf")
PAPERS = ("index", "readme", "license", "licence", "notes")


@dataclass(frozen=True)
class Entry:
    file: str
    """The name as its dataset or the user lists it."""
    path: Path
    facts: Facts = field(default_factory=Facts)
    label: str | None = None
    part: str | None = None
    load: str | None = None
    rpm: float | None = None
    bearing: BearingOrders | None = None
    time: float | None = None
    """When it was recorded, in seconds since the epoch."""
    lacks_scale: str | None = None
    """Its place in an index that scales other files of its format, and not this one."""

    def open(self, overrides: Facts | None = None) -> Recording:
        facts = overrides.over(self.facts) if overrides else self.facts
        if self.lacks_scale and not facts.scale:
            raise InputError(
                f"{self.lacks_scale}: the scale of {self.file} is empty, unlike others, so its "
                "levels are not known. Fill it in: 1 if the samples need no scale."
            )
        return open_recording(self.path, facts)


def read_dataset(folder: Path) -> list[Entry]:
    """The rows of its index.csv or, without one, its recordings, labelled by subfolder."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    entries = _indexed(index) if (index := find_index(folder)) else unindexed(folder)
    if not entries:
        raise InputError(
            f"{folder} lists no recordings. Give it an {INDEX}, "
            "or one subfolder of recordings for each label."
        )
    return entries


def entry_for(path: Path) -> Entry:
    """One file, with its row in the nearest index that lists it, beside it or further up."""
    place = path.absolute()
    entry = _listed_in(path.parent).get(place)
    for folder in place.parents[1:]:
        # Further up, a file of that name may be anything, and anybody's.
        with suppress(InputError, OSError):
            entry = entry or _listed_in(folder).get(place)
    return replace(entry or Entry("", path), file=str(path), path=path)


def entries_at(paths: Sequence[Path]) -> list[Entry]:
    """Of files and folders. An index stands for its folder, unless `*` caught it among files."""
    entries = []
    for path in paths:
        if path.is_dir():
            entries += read_dataset(path)
        elif path.name.lower() != INDEX or not path.is_file():
            entries.append(entry_for(path))
        elif all(other == path or other.parent != path.parent for other in paths):
            entries += read_dataset(path.parent)
    return entries


def _listed_in(folder: Path) -> dict[Path, Entry]:
    if not (index := find_index(folder)):
        return {}
    status = index.stat()
    return _by_path(index, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _by_path(index: Path, _version: tuple[int, ...]) -> dict[Path, Entry]:
    """A shell hands over a folder's files one by one, and each asks for the same index."""
    return {entry.path.absolute(): entry for entry in reversed(_indexed(index))}


def _indexed(index: Path) -> list[Entry]:
    rows = list(read_index(index))
    for column in ("label", "part", "load"):
        spelled_alike(rows, column)
    day_first = day_comes_first(row.text("time") or "" for row in rows)
    entries = [_entry(index.parent, row, day_first) for row in rows]
    scaled = {entry.path.suffix.lower() for entry in entries if entry.facts.scale not in (None, 1)}
    return [
        replace(entry, lacks_scale=row.place)
        if entry.path.suffix.lower() in scaled and not entry.facts.scale
        else entry
        for entry, row in zip(entries, rows, strict=True)
    ]


def _entry(folder: Path, row: Row, day_first: bool | None) -> Entry:
    if (file := row.text("file")) is None:
        raise InputError(f"{row.place}: the file cell is empty.")
    try:
        require_signal_unit(row.text("unit"))
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None
    names = row.text("channels")
    return Entry(
        file=file,
        path=folder / file.replace("\\", "/"),
        facts=Facts(
            rate_hz=row.positive("rate_hz"),
            channels=tuple(name.strip() for name in names.split(";")) if names else None,
            unit=row.text("unit"),
            scale=row.positive("scale"),
            sensitivity_mv_per_g=row.positive("sensitivity_mv_per_g"),
        ),
        label=row.text("label"),
        part=row.text("part"),
        load=row.text("load"),
        rpm=row.positive("rpm"),
        bearing=_bearing(row),
        time=row.time("time", day_first),
    )


def _bearing(row: Row) -> BearingOrders | None:
    orders = [order for column in ORDER_COLUMNS if (order := row.positive(column))]
    if orders and len(orders) < len(ORDER_COLUMNS):
        raise InputError(f"{row.place}: fill all of {', '.join(ORDER_COLUMNS)}, or none.")
    try:
        return BearingOrders(*orders) if orders else None
    except ValueError as error:
        raise InputError(f"{row.place}: {error}.") from None


def unindexed(folder: Path) -> list[Entry]:
    """Its recordings, labelled by subfolder."""
    # `rglob` does not enter linked folders, and people link whole classes into a dataset.
    paths = [path for top in folder.iterdir() for path in (top, *top.rglob("*"))]
    names = [path.relative_to(folder) for path in paths if _is_recording(path)]
    return [
        Entry(str(name), folder / name, label=name.parts[0] if name.parent.parts else None)
        for name in sorted(names)
        if not any(part.startswith(".") for part in name.parts)
    ]


def _is_recording(path: Path) -> bool:
    return has_known_suffix(path) and path.stem.lower() not in PAPERS and not path.is_dir()
