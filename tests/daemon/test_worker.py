import threading
import time
from contextlib import closing
from functools import partial

from lwagent.daemon.worker import Worker
from lwagent.values.jobs import Chore
from tests.rigs.broker import wait_until


def test_under_overload_the_running_chore_and_the_newest_are_delivered():
    begun, release, delivered = threading.Event(), threading.Event(), []
    with closing(Worker(points=1)) as worker:
        worker.start(Chore(lambda: begun.set() or release.wait(5), delivered.append))
        assert begun.wait(5)
        for number in range(9):
            worker.start(Chore(partial(str, number), delivered.append))
        release.set()
        wait_until(lambda: worker.deliver() or "8" in delivered, "the last chore")
    assert delivered == [True, "4", "5", "6", "7", "8"]


def test_what_a_person_waits_for_goes_ahead_of_the_chores_and_is_called_off_at_a_stop():
    release, done = threading.Event(), []
    with closing(Worker(points=1)) as worker:
        worker.hurry(partial(release.wait, 5))
        for number in range(3):
            worker.start(Chore(partial(done.append, number), print))
        worker.hurry(partial(done.append, "curves"))
        release.set()
        wait_until(lambda: len(done) == 4, "all")
        worker.hurry(partial(time.sleep, 0.5))
        late = worker.hurry(partial(done.append, "late"))
    assert (done, late.cancelled()) == (["curves", 0, 1, 2], True)


def test_a_failed_chore_is_logged_and_the_next_goes_on(caplog):
    delivered = []
    with closing(Worker(points=1)) as worker:
        for text in ("one", "2"):
            worker.start(Chore(partial(int, text), delivered.append))
        wait_until(lambda: worker.deliver() or delivered, "the second chore")
    assert (delivered, caplog.messages) == ([2], ["A measurement failed"])
