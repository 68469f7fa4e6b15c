"""Tables like `time,axis,value`, whose channels would be read as one signal at a wrong rate."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lwagent.recordings import headings
from lwagent.recordings.contents import MAX_CHANNELS, Contents, Values
from lwagent.values.errors import InputError

# Enough for a few turns of them all.
ROWS_COMPARED = 1024
# In a few rows, a signal too may have no value twice.
LEAST_RUN = 16
# A logger loses a row now and then.
IN_TURNS_SHARE = 0.9
# With fewer, the times could be unique for each id by chance.
ROWS_TO_A_TIME = 1.25


def require_a_column_a_channel(
    path: Path,
    contents: Contents,
    starts: Mapping[int, Values],
    signals: Sequence[int],
    clock: int | None,
) -> None:
    """`starts` has the first values of each column that could say which channel a row is of."""
    for row, values in starts.items():
        column, ids = contents.columns[row], values[:ROWS_COMPARED]
        beside = any(s != row and contents.columns[s].frames == column.frames for s in signals)
        # Coarse times stand still, and a packet's number runs round.
        counts = headings.is_time(column) or headings.counts_samples(column)
        if counts or not beside or not _may_be_ids(ids):
            continue
        times = None if clock == row else clock
        if headings.may_name_channels(column):
            found = bool(np.ptp(ids)) or _stacked(contents, row, None)
        elif times is not None:
            found = _share_times(ids, starts[times]) or _stacked(contents, row, times)
        else:
            # A label changes in the same way, but is left out.
            found = row in signals and _stacked(contents, row, None)
        if found or _take_turns(ids):
            name = f'"{column.name}"' if column.name else row + 1
            raise InputError(
                f"{path} is in long format: column {name} says which channel a row is of. "
                "Give each channel a column of its own, or a file. If it does not, remove it."
            )


def _may_be_ids(values: Values) -> bool:
    return _whole(values) and len(set(values.tolist())) <= MAX_CHANNELS


def _whole(values: Values) -> bool:
    return bool(values.min() >= 0 and (values == values.round()).all())


def _take_turns(ids: Values) -> bool:
    """Each comes back after all the others."""
    if not 1 < (count := len(set(ids.tolist()))) <= len(ids) / 3:
        return False
    back, changed = ids[count:] == ids[:-count], ids[1:] != ids[:-1]
    return bool(min(back.mean(), changed.mean()) >= IN_TURNS_SHARE)


def _share_times(ids: Values, times: Values) -> bool:
    """Many times are repeated, but none for one id. A signal has too many values to tell."""
    pairs = list(zip(ids.tolist(), times[: len(ids)].tolist(), strict=False))
    few = len(set(ids.tolist())) ** 2 <= len(pairs)
    return few and len(set(pairs)) == len(pairs) > ROWS_TO_A_TIME * len({time for _, time in pairs})


def _stacked(contents: Contents, row: int, clock: int | None) -> bool:
    """Each id has one long run of rows. With a clock, the times start again where one ends."""
    ids: list[float] = []
    frames, time, again = 0, -np.inf, clock is None
    for values, *times in contents.pieces([row] if clock is None else [row, clock]):
        changes = np.flatnonzero(np.diff(values.astype(float), prepend=ids[-1] if ids else -1))
        ids += values[changes].tolist()
        frames += len(values)
        if not _whole(values) or len(ids) > len(set(ids)) or len(ids) > MAX_CHANNELS:
            return False
        for run in times:
            again |= bool((np.diff(run.astype(float), prepend=time)[changes] < 0).any())
            time = run[-1]
    return again and 1 < len(ids) <= frames / LEAST_RUN
