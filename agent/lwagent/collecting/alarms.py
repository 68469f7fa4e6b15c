"""Keeping an alarm's waveform, under what the repair found."""

import os
from contextlib import suppress
from pathlib import Path

from lwagent.collecting.dataset import Bearings, Labels, add_waveform
from lwagent.store.reader import StoreReader
from lwagent.values.errors import InputError

LABELLED = "labelled"


def label_waveform(
    state: Path,
    name: str,
    labels: Labels,
    dataset: Path | None = None,
    bearings: Bearings | None = None,
) -> Path:
    """`name` is an alarm's id or a capture's. The usual dataset is its point's, in `state`."""
    match StoreReader(state).waveforms(name=name):
        case [waveform]:
            folder = dataset or state / LABELLED / waveform.machine / waveform.point
            path = add_waveform(folder, waveform, labels, bearings)
            if not dataset and os.geteuid() == 0:
                _hand_to_the_agent(state)
            return path
        case []:
            raise InputError(
                f'No waveform is saved as "{name}". `lwagent alarms --past 20` lists them.'
            )
        case _:
            raise InputError(
                f'"{name}" was captured at several points. Capture one point at a time.'
            )


def _hand_to_the_agent(state: Path) -> None:
    """Left as root's, the folders would refuse every later label from the page."""
    owner = state.stat()
    for _, _, names, folder in os.fwalk(state / LABELLED):
        for name in (".", *names):
            # Some file systems have no owners, and the label is saved by now.
            with suppress(OSError):
                os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)
