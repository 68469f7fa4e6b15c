"""Tables like `time,axis,value`, whose channels would be read as one signal at a wrong rate."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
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
# Channels below each other are of like length. The states of a trigger or a battery seldom are.
SAME_RUNS = 0.5
# A counter of samples goes further than this before it starts again.
FEW_IDS = 8
# A quiet signal has more values than this, and its peaks are this much rarer than its middle.
SIGNAL_VALUES, RARE_SHARE = 8, 0.1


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
            found = (np.ptp(ids) > 0 and not _is_signal(ids)) or bool(_runs(contents, row, None))
        elif times is not None:
            found = _share_times(ids, starts[times]) or bool(_runs(contents, row, times))
        else:
            # A label changes in the same way, but is left out.
            runs = _runs(contents, row, None) if row in signals else []
            found = bool(runs) and min(runs) >= SAME_RUNS * max(runs)
        is_counter = headings.may_count_samples(column) and len(set(ids.tolist())) > FEW_IDS
        if found or (_take_turns(ids) and not is_counter):
            name = f'"{column.name}"' if column.name else row + 1
            raise InputError(
                f"{path} is in long format: column {name} says which channel a row is of. "
                "Give each channel a column of its own, or a file. If it does not, remove it."
            )


def _may_be_ids(values: Values) -> bool:
    return _whole(values) and len(set(values.tolist())) <= MAX_CHANNELS


def _whole(values: Values) -> bool:
    return bool(values.min() >= 0 and (values == values.round()).all())


def _is_signal(values: Values) -> bool:
    _, counts = np.unique(values, return_counts=True)
    return len(counts) > SIGNAL_VALUES and bool(counts.min() < RARE_SHARE * counts.max())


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


def _runs(contents: Contents, row: int, clock: int | None) -> list[int]:
    """Their lengths, if each id has one long run of rows, and any clock starts again with it."""
    ids: list[float] = []
    starts: list[int] = []
    frames, time, again = 0, -np.inf, clock is None
    for values, *times in contents.pieces([row] if clock is None else [row, clock]):
        changes = np.flatnonzero(np.diff(values.astype(float), prepend=ids[-1] if ids else -1))
        ids += values[changes].tolist()
        starts += (frames + changes).tolist()
        frames += len(values)
        if not _whole(values) or len(ids) > len(set(ids)) or len(ids) > MAX_CHANNELS:
            return []
        for run in times:
            again |= bool((np.diff(run.astype(float), prepend=time)[changes] < 0).any())
            time = run[-1]
    stacked = again and 1 < len(ids) <= frames / LEAST_RUN
    return [end - start for start, end in pairwise([*starts, frames])] if stacked else []
