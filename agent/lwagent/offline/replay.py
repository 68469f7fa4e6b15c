"""A dataset in time order, as the daemon would have heard it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lwagent.inference.models import Models
from lwagent.monitor.monitor import Monitor
from lwagent.monitor.spec import SpeedSpec
from lwagent.offline.playback import Given, periods
from lwagent.recordings.dataset import Entry
from lwagent.values.errors import InputError
from lwagent.values.signal import Instant, SpeedReading
from lwagent.values.verdict import Event, State


def replay(
    machine: str, entries: Sequence[Entry], given: Given, models: Models, learning_s: float
) -> Iterator[tuple[Entry, list[State | Event]]]:
    """Each recording with what was said during it. Without times, they follow one another."""
    undated = [entry for entry in entries if entry.time is None]
    if 0 < len(undated) < len(entries):
        raise InputError(f"{undated[0].file} has no time, and others have. Fill the time column.")
    entries = sorted(entries, key=lambda entry: entry.time or 0)
    recordings = [given.open(entry) for entry in entries]
    rate_hz = min(recording.rate_hz for recording in recordings)
    speed = SpeedSpec(told_by="the index" if any(one.rpm for one in recordings) else None)
    described = next((entry for entry in entries if entry.bearing), entries[0])
    names = dict.fromkeys(name for one in recordings for name in given.groups(one))
    points = [given.point(machine, name, described, rate_hz, speed) for name in names]
    monitor = Monitor([replace(point, learning_s=learning_s) for point in points])
    clock = entries[0].time or 0
    for entry, recording in zip(entries, recordings, strict=True):
        clock = max(clock, entry.time or clock)
        if recording.rpm:
            monitor.feed(SpeedReading(machine, recording.rpm, Instant(clock, clock)))
        for blocks in periods(recording, given.groups(recording), rate_hz, clock):
            for block in blocks:
                monitor.feed(block)
            monitor.work(models.run)
            clock = blocks[0].end.wall
        yield entry, [report for report in monitor.reports() if isinstance(report, State | Event)]
