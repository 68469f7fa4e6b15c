"""The running agent: sources in, the monitor in the middle, the store and MQTT out."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from lwagent.config.loading import Configuration
from lwagent.daemon.desk import Desk
from lwagent.daemon.fingerprint import fingerprints
from lwagent.daemon.handover import hand_over
from lwagent.daemon.inbox import Inbox
from lwagent.daemon.misfits import Misfits
from lwagent.daemon.notices import Notices
from lwagent.daemon.plant import ENGINES, Plant, assemble
from lwagent.daemon.porter import Porter
from lwagent.daemon.readings import Readings
from lwagent.daemon.remote import Remote
from lwagent.daemon.telemetry import Telemetry
from lwagent.daemon.uplink import Uplink
from lwagent.daemon.worker import Worker
from lwagent.heap import share_one_heap
from lwagent.monitor.monitor import Monitor
from lwagent.mqtt.discovery import Discovery
from lwagent.sources.source import now
from lwagent.store.store import Store
from lwagent.values.errors import InputError
from lwagent.values.jobs import Answer, Job
from lwagent.values.keepsakes import Lesson, Waveform
from lwagent.values.payloads import event_message
from lwagent.values.signal import Block
from lwagent.values.verdict import Event, EventKind, State
from lwagent.web.site import Services, Site

log = logging.getLogger(__name__)

# A window waits for the GIL several times, and by default up to 5 ms for each, behind a chore.
SWITCH_INTERVAL_S = 0.0001


class Agent:
    """All but `desk.ask` and `notices.post` is for the one thread that turns it."""

    def __init__(self, configuration: Configuration, plant: Plant, stack: ExitStack) -> None:
        """It runs until `stack` is closed."""
        self._settings, self._plant = configuration.settings, plant
        self.notices, self._telemetry = Notices(), Telemetry(plant.models.provider)
        self._misfits = Misfits(self.notices.post)
        with configuration.at("state_dir"):
            folder, cap_bytes = self._settings.state_folder, self._settings.store.max_mb * 1e6
            self.store = stack.enter_context(closing(Store(folder, cap_bytes, self.notices.post)))
        uplink = Uplink(self.store.ledger.outbox, self._telemetry.note_publish)
        self._uplink = stack.enter_context(closing(uplink))
        self._discovery = stack.enter_context(closing(Discovery()))
        self._worker = stack.enter_context(closing(Worker(len(plant.points))))
        self._inbox = stack.enter_context(closing(Inbox()))
        self.desk = stack.enter_context(closing(Desk(self.store)))
        self._remote, self._readings = Remote(self.desk), Readings({})
        services = Services(self.store, self.desk.ask_in_json, self._worker.hurry)
        self._site = stack.enter_context(closing(Site(services, self.notices.post)))
        self._monitor = Monitor([], self._worker.start)
        self.adopt(configuration, plant)
        stack.callback(self._leave)
        stack.enter_context(closing(Porter(self.store, self.desk, self.notices.post)))

    @property
    def summary(self) -> str:
        return self._plant.summary

    def adopt(self, configuration: Configuration, plant: Plant) -> None:
        """Unchanged machines and sensors go on untouched. After an InputError, all do."""
        settings, readings = configuration.settings, Readings(configuration.settings.machines)
        with configuration.at("state_dir"):
            if settings.state_folder.absolute() != self.store.folder:
                raise InputError(
                    f"the store can't move from {self.store.folder} while the agent runs. "
                    f"Stop it, move that folder to {settings.state_folder}, and start it again."
                )
        if settings.name != self._settings.name:
            for key in self._monitor.points:
                self._uplink.publisher.forget(*key)
        self._uplink.connect(configuration, readings.topics)
        self._discovery.follow(settings)
        self._rearrange(plant)
        self._site.adopt(settings, self._monitor.points, plant.models.provider)
        for delivery in (
            *self._inbox.listen_to(plant.sensors),
            *readings.taken_over(self._readings),
        ):
            self._monitor.feed(delivery)
        self.store.limit(settings.store.max_mb * 1e6)
        self._worker.points, self._telemetry.provider = len(plant.points), plant.models.provider
        self._settings, self._plant, self._readings = settings, plant, readings

    def turn(self) -> None:
        """One turn of the processing loop. It waits briefly for samples."""
        for delivery in self._inbox.take():
            self._monitor.feed(delivery)
            if isinstance(delivery, Block):
                self._telemetry.note_block(delivery)
        for message in self._uplink.heard():
            if message.topic == self._uplink.command_topic and self._settings.mqtt.commands:
                self._remote.hear(message)
            for reading in self._readings.of(message, now()):
                self._monitor.feed(reading)
        self._worker.deliver()
        # Before the work, which may end one capture on a point where the next is waiting to begin.
        self.desk.serve(self._monitor, now())
        self._monitor.work(self._answer)
        moment = now()
        self._monitor.tick(moment)
        self._pass_on()
        self.store.tend()
        if self._telemetry.due(moment):
            report = self._telemetry.report(moment, self.store.telemetry)
            self._uplink.publisher.publish_telemetry(report)
            self._site.board.telemetry = {**report, "broker_connected": self._uplink.up}

    def _rearrange(self, plant: Plant) -> None:
        """A machine's points judge together, so they stay or begin anew together."""
        ledger, marks = self.store.ledger, fingerprints(plant)
        old = {key: (point.spec, ledger.points[key]) for key, point in self._monitor.points.items()}
        new = {spec.key: (spec, marks[spec.key]) for spec in plant.points}
        changed = {key[0] for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
        self._monitor.leave(changed)
        self._pass_on()
        memories, events = hand_over(self.store, marks, now().wall, self.notices.post)
        self._record(events)
        # At every start, for the broker may have been away when the point went.
        for key in ledger.points.keys() - marks.keys():
            self._uplink.publisher.forget(*key)
        self._monitor.watch(
            [one for one in plant.points if one.machine in changed], memories, now()
        )

    def _pass_on(self) -> None:
        reports, publisher = self._monitor.reports(), self._uplink.publisher
        if events := [report for report in reports if isinstance(report, Event)]:
            self._record(events)
        publisher.publish(report for report in reports if isinstance(report, State))
        for report in reports:
            match report:
                case State():
                    self.store.keep_state(report)
                    self._site.board.post(report)
                    if point := self._monitor.points.get((report.machine, report.point)):
                        self._misfits.hear(report, point.spec)
                case Lesson():
                    self.store.keep_lesson(report)
                case Waveform():
                    self.desk.note_waveform(report.name, self.store.keep_waveform(report))
        self.desk.answer()
        for result in self._remote.results():
            publisher.answer(result)
        for notice in self.notices.take():
            publisher.publish_notice(notice)

    def _record(self, events: list[Event]) -> None:
        self.store.ledger.record(events)
        for event in events:
            level = logging.INFO if event.kind is EventKind.CLEARED else logging.WARNING
            what = event.machine, event.point, event.finding.fault, event.kind.value
            log.log(level, "%s/%s: %s %s: %s", *what, event_message(event))

    def _answer(self, jobs: list[Job]) -> list[Answer]:
        answers = self._plant.models.run(jobs)
        self._telemetry.note_answers(answers)
        return answers

    def _leave(self) -> None:
        self._monitor.leave()
        self._pass_on()


def prepare(configuration: Configuration) -> Plant:
    """The slow part of a start or a reload. It touches nothing that runs."""
    return assemble(configuration, configuration.settings.state_folder / ENGINES)


@contextmanager
def running_agent(configuration: Configuration) -> Iterator[Agent]:
    share_one_heap()
    with ExitStack() as stack:
        agent = Agent(configuration, prepare(configuration), stack)
        # A full collection over all the imported modules would stall a window for 50 ms or more.
        gc.freeze()
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        yield agent
