import itertools
import os
import shutil
import threading
from pathlib import Path

import pytest

from lwagent.inference import folder
from lwagent.inference.card import CARD, CPU_GRAPH, FILES, TENSORRT_GRAPH
from lwagent.inference.folder import DEMO_MODEL, checksum, open_model_folder
from lwagent.inference.models import Models
from lwagent.values.choices import Provider
from lwmodels.export.folder import require_free_for_model, write_model_folder
from lwmodels.networks.architecture import load_network

OLD = open_model_folder(DEMO_MODEL)
NEW_FILES = {name: content + b" " for name, content in OLD.files.items()}
NEW_CARD = OLD.card.model_copy(
    update={"checksums": {name: checksum(content) for name, content in NEW_FILES.items()}}
)


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(DEMO_MODEL, tmp_path / "model")


def before_each_rename(monkeypatch, action):
    rename = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (action(), rename(*paths))[1])


def test_a_model_is_on_the_disk_once_it_is_written(tmp_path, monkeypatch):
    synced, out = set(), tmp_path / "model"
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    write_model_folder(out, OLD.card, OLD.files)
    assert open_model_folder(out).card == OLD.card
    assert {path.name for path in out.iterdir()} == {CARD, *FILES}
    assert {path.stat().st_ino for path in (tmp_path, out, *out.iterdir())} <= synced


@pytest.mark.parametrize("cause", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("renames", "files"), [(3, OLD.files), (7, OLD.files), (8, NEW_FILES)])
def test_a_full_disk_or_ctrl_c_leaves_one_whole_model_and_the_users_notes(
    out, monkeypatch, cause, renames, files
):
    (out / "notes.txt").write_text("pump 3")
    count, rename = itertools.count(1), Path.replace

    def rename_and_fail(*paths):
        rename(*paths)
        if next(count) == renames:
            raise cause

    monkeypatch.setattr(Path, "replace", rename_and_fail)
    with pytest.raises(type(cause)):
        write_model_folder(out, NEW_CARD, NEW_FILES)
    assert open_model_folder(out).files == files
    assert {path.name for path in out.iterdir()} == {CARD, *FILES, "notes.txt"}


def test_a_model_that_is_replaced_while_it_is_being_opened_comes_whole(out, monkeypatch):
    files_read = itertools.count(1)

    def replace_half_way(content):
        if next(files_read) == 3:
            write_model_folder(out, NEW_CARD, NEW_FILES)
        return checksum(content)

    monkeypatch.setattr(folder, "checksum", replace_half_way)
    opened = open_model_folder(out)
    assert (opened.card, opened.files) == (NEW_CARD, NEW_FILES)


def test_a_kill_or_a_reader_at_any_step_finds_the_old_model_or_the_new(out, monkeypatch):
    found = []
    before_each_rename(monkeypatch, lambda: found.append(open_model_folder(out).files))
    write_model_folder(out, NEW_CARD, NEW_FILES)
    assert [files == NEW_FILES for files in found] == [False] * 8 + [True] * len(FILES)
    assert all(files == OLD.files for files in found[:8])


def test_the_model_that_runs_is_the_one_that_was_checked(out):
    opened = open_model_folder(out)
    shutil.rmtree(out)
    assert Models([opened], Provider.CPU).provider == "cpu"
    assert load_network(opened).head.out_features == len(opened.card.labels)


def test_what_a_killed_first_training_left_does_not_bar_the_next(tmp_path, monkeypatch):
    out, left = tmp_path / "model", []
    before_each_rename(
        monkeypatch, lambda: left.append(shutil.copytree(out, tmp_path / str(len(left))))
    )
    write_model_folder(out, NEW_CARD, NEW_FILES)
    monkeypatch.undo()
    for remains in left:
        require_free_for_model(remains)
        write_model_folder(remains, OLD.card, OLD.files)
        assert open_model_folder(remains).files == OLD.files
        assert {path.name for path in remains.iterdir()} == {CARD, *FILES}


def test_two_graphs_with_the_same_content_both_move_in(out):
    """As MSCNN-LCA's INT8 graphs have, when none of their layers may be rounded."""
    files = NEW_FILES | {TENSORRT_GRAPH: NEW_FILES[CPU_GRAPH]}
    checksums = {name: checksum(content) for name, content in files.items()}
    write_model_folder(out, OLD.card.model_copy(update={"checksums": checksums}), files)
    assert open_model_folder(out).files == files


def test_two_trainings_that_end_together_leave_one_whole_model(out, monkeypatch):
    other = threading.Thread(target=write_model_folder, args=(out, OLD.card, OLD.files))
    count = itertools.count(1)

    def end_the_other():
        if next(count) == len(FILES):
            other.start()
            other.join(0.5)

    before_each_rename(monkeypatch, end_the_other)
    write_model_folder(out, NEW_CARD, NEW_FILES)
    other.join()
    assert open_model_folder(out).files == OLD.files
