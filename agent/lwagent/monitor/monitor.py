"""The monitor that the daemon, `analyze` and the tests all feed.

for delivery in deliveries:
    monitor.feed(delivery)
while jobs := monitor.jobs():
    monitor.take(models.run(jobs))
worker.start(monitor.chores())
monitor.tick(now)
publish(monitor.reports())
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from lwagent.monitor.point import Point
from lwagent.monitor.spec import PointSpec
from lwagent.values.jobs import Answer, Chore, Job
from lwagent.values.signal import Block, Instant, Outage
from lwagent.values.verdict import Event, State

Item = TypeVar("Item")


class Monitor:
    def __init__(self, points: Iterable[PointSpec]) -> None:
        self._reports: list[State | Event] = []
        self._chores: list[Chore] = []
        self._points: dict[tuple[str, str], Point] = {}
        self._points_by_sensor: dict[str, list[Point]] = defaultdict(list)
        for spec in points:
            self._points[spec.key] = Point(spec, self._reports, self._chores)
            self._points_by_sensor[spec.sensor].append(self._points[spec.key])

    def feed(self, delivery: Block | Outage) -> None:
        for point in self._points_by_sensor[delivery.sensor]:
            point.feed(delivery)

    def jobs(self) -> list[Job]:
        """Work to be done. Answer it and ask again, until there is none."""
        return [job for point in self._points.values() for job in point.jobs()]

    def take(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self._points[answer.job.point].take(answer)

    def chores(self) -> list[Chore]:
        """Work that may take its time. Its result counts from the verdict after its delivery."""
        return _drained(self._chores)

    def tick(self, now: Instant) -> None:
        """Let time pass, so that a silent sensor is noticed."""
        for point in self._points.values():
            point.tick(now)

    def flush(self) -> None:
        """The signal has ended, which may leave last chores."""
        for point in self._points.values():
            point.flush()

    def finish(self) -> None:
        """Give the one verdict on all that was fed, for points without periods."""
        for point in self._points.values():
            point.conclude()

    def reports(self) -> list[State | Event]:
        """What there is to say since the last call, oldest first."""
        return _drained(self._reports)


def _drained(items: list[Item]) -> list[Item]:
    taken = items.copy()
    items.clear()
    return taken
