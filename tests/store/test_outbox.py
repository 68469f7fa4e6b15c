import sqlite3
from contextlib import closing

import pytest

from lwagent.store.outbox import STORE, Outbox
from lwagent.values.errors import InputError

LETTER = "fan/end/fault", {"message": "x" * 5000}


def deliver(outbox, count):
    letters = outbox.oldest(count)
    outbox.remove(letters)
    return [letter.seq for letter in letters]


def test_seq_goes_on_after_everything_was_delivered_and_the_agent_restarted(tmp_path):
    for expected in ([1, 2], [3, 4]):
        with closing(Outbox(tmp_path)) as outbox:
            outbox.add([LETTER, LETTER])
            assert (deliver(outbox, 9), outbox.size) == (expected, 0)


def test_on_a_full_disk_events_go_out_in_order_and_are_saved_once_there_is_room(tmp_path, caplog):
    with closing(Outbox(tmp_path)) as outbox:
        outbox.add([LETTER])
        outbox._db.execute("PRAGMA max_page_count = 1")
        outbox.add([LETTER, LETTER])
        outbox.add([LETTER])
        assert [record.levelname for record in caplog.records] == ["ERROR"]
        assert (deliver(outbox, 2), outbox.size) == ([1, 2], 2)
        outbox._db.execute("PRAGMA max_page_count = 1000")
        outbox.add([LETTER])
    with closing(Outbox(tmp_path)) as outbox:
        assert deliver(outbox, 9) == [3, 4, 5]


def test_a_newer_store_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / STORE)) as store:
        store.execute("PRAGMA user_version = 2")
    before = (tmp_path / STORE).read_bytes()
    with pytest.raises(InputError, match="newer lwagent"):
        Outbox(tmp_path)
    assert (tmp_path / STORE).read_bytes() == before
