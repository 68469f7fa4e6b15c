"""The monitor that the daemon, `analyze` and the tests all feed.

for delivery in deliveries:
    monitor.feed(delivery)
while jobs := monitor.jobs():
    monitor.take(models.run(jobs))
monitor.tick(now)
publish(monitor.reports())
"""

from collections import defaultdict
from collections.abc import Iterable

from lwagent.monitor.point import Point
from lwagent.monitor.spec import PointSpec
from lwagent.values.jobs import Answer, Job
from lwagent.values.signal import Block, Instant, Outage
from lwagent.values.verdict import Event, State


class Monitor:
    def __init__(self, points: Iterable[PointSpec]) -> None:
        self._reports: list[State | Event] = []
        self._points: dict[tuple[str, str], Point] = {}
        self._points_by_sensor: dict[str, list[Point]] = defaultdict(list)
        for spec in points:
            self._points[spec.key] = Point(spec, self._reports)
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

    def tick(self, now: Instant) -> None:
        """Let time pass, so that a silent sensor is noticed."""
        for point in self._points.values():
            point.tick(now)

    def finish(self) -> None:
        """Give the one verdict on all that was fed, for points without periods."""
        for point in self._points.values():
            point.conclude()

    def reports(self) -> list[State | Event]:
        """What there is to say since the last call, oldest first."""
        reports = self._reports.copy()
        self._reports.clear()
        return reports
