"""The store as the processing loop sees it. Only events make it wait; a thread writes the rest."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from lwagent.store.baselines import Baselines
from lwagent.store.claim import Claim
from lwagent.store.database import Database
from lwagent.store.layout import WAVEFORMS
from lwagent.store.ledger import Key, Ledger
from lwagent.store.schemas import LEDGER
from lwagent.store.space import Space
from lwagent.store.trends import Trends
from lwagent.store.troubles import Troubles
from lwagent.store.waveforms import SavedWaveform, save_waveform
from lwagent.values.errors import InputError
from lwagent.values.keepsakes import Lesson, Waveform
from lwagent.values.notices import Notify
from lwagent.values.payloads import Payload
from lwagent.values.verdict import State

ROUND_S = 5.0
# What a power cut can take of the trends. A write costs the card the same, however little it holds.
BATCH_S = 300.0
STUCK_S = 60.0
# What waits in memory for a slow disk.
WAITING_STATES, WAITING_WAVEFORM_BYTES = 10_000, 200_000_000
# A tenth of the cap is for past events, of a kilobyte each.
CAP_BYTES_AN_EVENT = 10_000
WRITER = "writer"


class Store:
    def __init__(self, folder: Path, cap_bytes: float, notify: Notify) -> None:
        self.folder, self._troubles = folder.absolute(), Troubles(notify)
        with ExitStack() as stack:
            self._claim = stack.enter_context(closing(Claim(self.folder)))
            database = stack.enter_context(closing(Database(self.folder, LEDGER, self._troubles)))
            self.ledger = Ledger(database, int(cap_bytes / CAP_BYTES_AN_EVENT))
            self._baselines = stack.enter_context(closing(Baselines(self.folder, self._troubles)))
            self._trends = stack.enter_context(closing(Trends(self.folder, self._troubles)))
            self._writer = stack.enter_context(ThreadPoolExecutor(1, "store"))
            self._parts = stack.pop_all()
        self._space = Space(self.folder, self._troubles, cap_bytes)
        self._states: deque[State] = deque(maxlen=WAITING_STATES)
        self._waiting: list[tuple[Future[SavedWaveform], int]] = []
        self._batch_at = 0.0
        self._round_at, self._round = time.monotonic(), self._writer.submit(self._make_round)

    @property
    def problem(self) -> str | None:
        return self._troubles.summary

    @property
    def telemetry(self) -> Payload:
        return {
            "outbox_messages": self.ledger.outbox.size,
            "store": "degraded" if self.problem else "ok",
            "store_problem": self.problem,
            "store_id": self.ledger.outbox.store_id,
            "store_mb": self._space.used_bytes / 1e6,
            "store_damaged_files": self._space.set_aside,
        }

    def limit(self, cap_bytes: float) -> None:
        self._space.cap_bytes, self._batch_at = cap_bytes, 0
        self.ledger.kept_events = int(cap_bytes / CAP_BYTES_AN_EVENT)

    def lesson(self, key: Key, fingerprint: str) -> str | None:
        return self._baselines.get(key, fingerprint)

    def keep_lesson(self, lesson: Lesson) -> None:
        """Under the fingerprint that its point has in the ledger."""
        key = lesson.machine, lesson.point
        self._baselines.put(key, self.ledger.points[key] or "", lesson.text)
        self._writer.submit(self._baselines.save)

    def keep_state(self, state: State) -> None:
        self._states.append(state)

    def keep_waveform(self, waveform: Waveform) -> Future[SavedWaveform]:
        """The future fails with an OSError if the disk does."""
        self._waiting = [entry for entry in self._waiting if not entry[0].done()]
        if sum(size for _, size in self._waiting) > WAITING_WAVEFORM_BYTES:
            self._troubles.tell(f"The disk is too slow: the waveform {waveform.name} is lost.")
            refused: Future[SavedWaveform] = Future()
            refused.set_exception(OSError(0, "the disk is too slow"))
            return refused
        saving = self._writer.submit(self._save_waveform, waveform)
        self._waiting.append((saving, waveform.samples.nbytes))
        return saving

    def afterwards(self, act: Callable[[], object]) -> None:
        """On the store's own thread, once all that was given so far has been written."""
        self._writer.submit(act)

    def tend(self) -> None:
        """Call it often."""
        waited_s = time.monotonic() - self._round_at
        if waited_s > STUCK_S and not self._round.done():
            self._troubles.begin(WRITER, f"The disk of {self.folder} does not answer.")
        elif waited_s >= ROUND_S and self._round.done():
            if error := self._round.exception():
                self._troubles.begin(WRITER, f"The store has failed with {error!r}.")
            else:
                self._troubles.end(WRITER)
            self.ledger.catch_up()
            self._round_at, self._round = time.monotonic(), self._writer.submit(self._make_round)

    def close(self) -> None:
        self._writer.submit(self._take_states)
        with self._parts:
            self.ledger.catch_up()

    def _make_round(self) -> None:
        try:
            self._claim.renew()
        except InputError as error:
            self._troubles.begin("folder", str(error), "Then restart the agent.")
        self._space.check_disk()
        self._baselines.save()
        self._take_states()
        if (due := time.monotonic() >= self._batch_at) or self._trends.failing:
            self._trends.save()
        if due:
            self._batch_at = time.monotonic() + BATCH_S
            self._space.keep_to_cap(self._trends, self.ledger.open)

    def _take_states(self) -> None:
        self._trends.take(self._states.popleft() for _ in range(len(self._states)))

    def _save_waveform(self, waveform: Waveform) -> SavedWaveform:
        try:
            saved = save_waveform(self.folder, waveform)
        except OSError as error:
            self._troubles.tell(
                f"The waveform {waveform.name} of {waveform.machine}/{waveform.point} cannot be "
                f"saved in {self.folder / WAVEFORMS}: {error.strerror}."
            )
            raise
        self._space.keep_to_cap(self._trends, {*self.ledger.open, waveform.name})
        return saved
