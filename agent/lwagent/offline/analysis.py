"""One verdict on a whole recording, by itself or against healthy ones."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from lwagent.diagnosis.baseline import Baseline
from lwagent.inference.models import Models
from lwagent.monitor.monitor import Monitor
from lwagent.monitor.spec import AT_ONCE, PointSpec, SpeedSpec
from lwagent.offline.exhibits import Gallery, Witness
from lwagent.offline.playback import Given, periods
from lwagent.recordings.dataset import Entry
from lwagent.recordings.recording import Recording
from lwagent.reports.verdicts import Verdict
from lwagent.values.errors import InputError
from lwagent.values.verdict import HEALTHY, Health, State


class Analysis:
    def __init__(self, given: Given, models: Models) -> None:
        self._given, self._models = given, models
        self._baselines: dict[str, Baseline] = {}

    def learn(self, entries: Iterable[Entry]) -> None:
        """What is normal for each channel, from the recordings that no label calls faulty."""
        listed = list(entries)
        healthy = [entry for entry in listed if (entry.label or HEALTHY).lower() == HEALTHY]
        if not healthy:
            raise InputError(
                f'--baseline takes healthy recordings, but {listed[0].file} is "{listed[0].label}".'
            )
        for entry in healthy:
            recording = self._given.open(entry)
            for name in self._given.groups(recording):
                self._baselines.setdefault(name, Baseline())
            for state in (verdict.state for verdict in self._examine(entry, recording)):
                if state.health is Health.SENSOR_FAULT:
                    raise InputError(f"{entry.path} can't be a baseline. {state.message}")
        for name, baseline in self._baselines.items():
            if not baseline.speeds:
                raise InputError(f"--baseline: channel {name} never shows a running machine.")
            baseline.freeze()

    def judge(self, entry: Entry) -> list[State]:
        """A state for each channel, or for each group that the model reads together."""
        return [verdict.state for verdict in self.examine(entry)]

    def examine(self, entry: Entry, gallery: Gallery | None = None) -> list[Verdict]:
        """The same, with what is known of the recording. `gallery` is offered their signals."""
        return self._examine(entry, self._given.open(entry), gallery)

    def _examine(
        self, entry: Entry, recording: Recording, gallery: Gallery | None = None
    ) -> list[Verdict]:
        groups = self._given.groups(recording)
        points = [self._point(name, entry, recording, len(groups)) for name in groups]
        witnesses = {name: Witness(recording, rows) for name, rows in groups.items() if gallery}
        if witnesses:
            points = [replace(point, witness=witnesses[point.name].see) for point in points]
        # Each is a machine of its own, so that a channel's verdict does not depend on the others.
        monitor = Monitor(points)
        for blocks in periods(recording, groups, recording.rate_hz, 0):
            for block in blocks:
                monitor.feed(block)
                if witnesses:
                    witnesses[block.sensor].hear(block.samples)
            monitor.work(self._models.run)
        facts = recording.rate_hz, recording.frames, recording.calibrated, recording.notes
        verdicts = [
            Verdict(entry.file, report, *facts)
            for report in monitor.reports()
            if isinstance(report, State)
        ]
        if gallery:
            for verdict in verdicts:
                point = monitor.points[verdict.state.machine, verdict.state.point]
                baseline, witness = point.inspection.baseline, witnesses[point.spec.name]
                comparison = baseline.comparison if baseline else None
                gallery.offer(
                    verdict, partial(witness.exhibit, verdict, point.spec.parts, comparison)
                )
        return verdicts

    def _point(self, name: str, entry: Entry, recording: Recording, count: int) -> PointSpec:
        reference = self._baselines.get(name)
        if self._baselines and not reference:
            if count > 1 or len(self._baselines) > 1:
                raise InputError(
                    f"{entry.path} has the channel {name}, which the baseline lacks: it has "
                    f"{', '.join(self._baselines)}. Choose with --channels."
                )
            (reference,) = self._baselines.values()
        point = self._given.point(name, name, entry, recording.rate_hz, SpeedSpec(recording.rpm))
        return replace(point, whole=True, alarms=AT_ONCE, reference=reference)
