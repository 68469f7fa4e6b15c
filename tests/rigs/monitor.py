"""A monitor with one point, fed by hand."""

from dataclasses import replace

import numpy as np

from lwagent.monitor.monitor import Monitor
from lwagent.monitor.spec import Delays, PointSpec
from lwagent.values.jobs import Answer, ModelSpec
from lwagent.values.signal import Block, Instant
from lwagent.values.verdict import Event, State
from tests.rigs.signals import sine

RATE = 8000
MODEL = ModelSpec("model", ("healthy", "outer_race"), ("healthy",), RATE, 800)
POINT = PointSpec("fan", "drive_end", "sensor", (0,), RATE, 800, Delays(3, 3))


class Rig:
    """A monitor whose model hears an outer race fault in any window above 0.5 g."""

    def __init__(self, **changes):
        self.monitor = Monitor([replace(POINT, **changes)])
        self.time, self.reports, self.jobs = 0.0, [], []

    def feed(self, samples, calibrated=True, continues=True):
        self.time += samples.shape[1] / RATE
        self.monitor.feed(
            Block("sensor", samples, calibrated, Instant(self.time, self.time), continues)
        )
        while jobs := self.monitor.jobs():
            self.jobs += jobs
            faulty = [job.window.std() > 0.5 for job in jobs]
            votes = np.eye(2, dtype=np.float32)[np.array(faulty, int)]
            self.monitor.take(Answer(*pair, 0, 0) for pair in zip(jobs, votes, strict=True))
        for chore in self.monitor.chores():
            chore.deliver(chore.work())
        self.reports += self.monitor.reports()
        return self

    def play(self, *levels):
        return self.feed(np.concatenate([sine(level, 1) for level in levels], axis=1))

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.time += 0.1
            self.monitor.tick(Instant(self.time, self.time))
        self.reports += self.monitor.reports()
        return self

    @property
    def states(self):
        return [report for report in self.reports if isinstance(report, State)]

    @property
    def healths(self):
        return [state.health.value for state in self.states]

    @property
    def events(self):
        events = [report for report in self.reports if isinstance(report, Event)]
        return [
            (round(e.time), e.kind.value, e.finding.health.value, e.finding.fault) for e in events
        ]
