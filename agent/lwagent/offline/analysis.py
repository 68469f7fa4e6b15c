"""One verdict on a whole recording."""

from collections.abc import Sequence

from lwagent.dsp.kinematics import BearingOrders
from lwagent.inference.folder import ModelFolder
from lwagent.inference.models import Models
from lwagent.monitor.monitor import Monitor
from lwagent.monitor.spec import AT_ONCE, PointSpec
from lwagent.recordings.channels import channel_rows
from lwagent.recordings.recording import Recording
from lwagent.values.signal import Block, Instant
from lwagent.values.verdict import State

# Small enough for the CPU's cache, whatever the length of the file.
CHUNK_FRAMES = 2**15
SENSOR = "recording"


def analyze_recording(
    recording: Recording,
    channels: Sequence[str],
    rpm: float | None,
    bearing: BearingOrders | None,
    model: ModelFolder | None,
    models: Models,
) -> list[State]:
    """A state for each channel, or for each group that the model reads together."""
    monitor = Monitor(
        PointSpec(
            machine=recording.path.name,
            name=";".join(recording.channels[row] for row in rows),
            sensor=SENSOR,
            rows=rows,
            rate_hz=recording.rate_hz,
            block_frames=None,
            delays=AT_ONCE,
            rpm=rpm,
            bearing=bearing,
            model=model.spec if model else None,
        )
        for rows in _groups(recording, channels, model)
    )
    frames = 0
    for samples in recording.chunks(CHUNK_FRAMES):
        frames += samples.shape[1]
        seconds = frames / recording.rate_hz
        monitor.feed(Block(SENSOR, samples, recording.calibrated, Instant(seconds, seconds)))
        _work(monitor, models)
    monitor.flush()
    _work(monitor, models)
    monitor.finish()
    return [report for report in monitor.reports() if isinstance(report, State)]


def _work(monitor: Monitor, models: Models) -> None:
    while jobs := monitor.jobs():
        monitor.take(models.run(jobs))
    for chore in monitor.chores():
        chore.deliver(chore.work())


def _groups(
    recording: Recording, channels: Sequence[str], model: ModelFolder | None
) -> list[tuple[int, ...]]:
    wanted = channels or (model.own_channels(recording.channels) if model else recording.channels)
    rows = channel_rows(wanted, recording.channels, str(recording.path))
    if model is None or len(model.card.channels) == 1:
        return [(row,) for row in dict.fromkeys(rows)]
    model.require_channels(len(rows), str(recording.path))
    return [rows]
