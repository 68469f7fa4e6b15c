"""A thread for the monitor's chores, so that seconds of signal never hold up a window."""

import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeAlias, TypeVar

from lwagent.values.jobs import Chore

log = logging.getLogger(__name__)

# Past this backlog the board can't keep up, and the oldest chores give way to the newest.
CHORES_A_POINT = 6
# Chores come with the states of the same second. Those get this long to leave, with the GIL free.
HEAD_START_S = 0.015

Outcome = TypeVar("Outcome")
_Lane: TypeAlias = deque[tuple[Callable[[], Any], Future[Any]]]


class Worker:
    def __init__(self, points: int) -> None:
        self._thread = ThreadPoolExecutor(1, "chores")
        self._awaited: _Lane = deque()
        self._chores: _Lane = deque()
        self._backlog: deque[tuple[Chore, Future[object]]] = deque()
        self.points, self._overloaded = points, False

    def hurry(self, work: Callable[[], Outcome]) -> Future[Outcome]:
        """For any thread. Somebody waits for it, so it goes ahead of the chores."""
        return self._queue(self._awaited, work)

    def start(self, chore: Chore) -> None:
        due = time.monotonic() + HEAD_START_S
        self._backlog.append((chore, self._queue(self._chores, partial(_work, chore, due))))
        while len(self._backlog) > CHORES_A_POINT * self.points:
            # The oldest that has not begun: work that is under way is worth its result.
            waiting = next((entry for entry in self._backlog if entry[1].cancel()), None)
            if waiting is None:
                break
            self._backlog.remove(waiting)
            if not self._overloaded:
                log.warning("The board is too slow for all spectra; some signal goes unmeasured.")
            self._overloaded = True

    def deliver(self) -> None:
        """Hand back what is done, on the caller's thread."""
        while self._backlog and self._backlog[0][1].done():
            chore, future = self._backlog.popleft()
            if error := future.exception():
                # Its layer goes stale and says so; the other layers and points go on.
                log.error("A measurement failed", exc_info=error)
            else:
                chore.deliver(future.result())

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        for _, future in self._awaited.copy():
            future.cancel()

    def _queue(self, lane: _Lane, work: Callable[[], Outcome]) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        lane.append((work, future))
        self._thread.submit(self._do_next)
        return future

    def _do_next(self) -> None:
        work, future = (self._awaited or self._chores).popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)


def _work(chore: Chore, due: float) -> object:
    time.sleep(max(0.0, due - time.monotonic()))
    return chore.work()
