import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from lwagent.collecting import dataset
from lwagent.collecting.alarms import label_waveform
from lwagent.collecting.dataset import Labels, add_waveform
from lwagent.dsp.kinematics import BearingOrders
from lwagent.recordings.dataset import read_dataset
from lwagent.store.waveforms import save_waveform
from lwagent.values.errors import InputError
from lwagent.values.keepsakes import Waveform
from tests.rigs.signals import sine, write_dataset

SIGNAL = 30 * sine(1, 1)


@pytest.fixture
def saved(tmp_path):
    waveform = Waveform("fan", "drive_end", "a1", SIGNAL, 7999.7, True, 1e9, 1480, True)
    return save_waveform(tmp_path / "state", waveform)


def listed(folder):
    return [(entry.file, entry.label) for entry in read_dataset(folder)]


def test_a_waveform_comes_back_with_its_samples_and_facts(tmp_path, saved):
    add_waveform(tmp_path / "set", saved, Labels("Zahnbruch über", load="50 %"))
    (entry,) = read_dataset(tmp_path / "set")
    assert (entry.label, entry.load, entry.rpm, entry.time) == ("Zahnbruch über", "50 %", 1480, 1e9)
    recording = entry.open()
    assert (recording.rate_hz, recording.calibrated) == (8000, True)
    np.testing.assert_array_equal(recording.read(), SIGNAL)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(("rate_hz", "rpm"), [(1562.5, 12.125), (976.5625, 0.4), (390.625, 1480.3)])
def test_fractions_of_rate_speed_and_orders_come_back(tmp_path, saved, delimiter, rate_hz, rpm):
    (tmp_path / "index.csv").write_text(f"file{delimiter}label\n")
    bearing = BearingOrders(3.5848, 5.4152, 2.357, 0.3983)
    waveform = replace(saved, rate_hz=rate_hz, rpm=rpm)
    add_waveform(tmp_path, waveform, Labels("ball"), {("fan", "drive_end"): bearing})
    (entry,) = read_dataset(tmp_path)
    assert (entry.open().rate_hz, entry.rpm, entry.bearing) == (rate_hz, rpm, bearing)
    assert ("3,5848" in (tmp_path / "index.csv").read_text()) == (delimiter == ";")


def test_labelling_an_alarm_again_corrects_its_label(tmp_path, saved):
    for label in ("ball", "cage"):
        path = label_waveform(tmp_path / "state", "a1", Labels(label))
    assert listed(path.parent) == [("fan-drive_end-a1.wav", "cage")]
    with pytest.raises(InputError, match="No waveform is saved"):
        label_waveform(tmp_path / "state", "../a1", Labels("ball"))


@pytest.mark.skipif(os.geteuid() != 0, reason="giving files away takes root")
def test_what_sudo_labels_in_the_agents_folder_is_the_agents(tmp_path, saved):
    os.chown(state := tmp_path / "state", 997, 996)
    label_waveform(state, "a1", Labels("ball"))
    made = [path.stat() for path in (state / "labelled", *state.glob("labelled/**/*"))]
    assert [(one.st_uid, one.st_gid) for one in made] == [(997, 996)] * 5


def test_labelling_again_keeps_what_the_user_wrote_in_the_row(tmp_path, saved):
    index = tmp_path / "index.csv"
    index.write_text("file,label,part,scale,remark\nfan-drive_end-a1.wav,ball,b7,,pitted\n")
    add_waveform(tmp_path, saved, Labels("cage"))
    _, row = index.read_text().splitlines()
    assert row.startswith("fan-drive_end-a1.wav,cage,b7,1,pitted,1480,")


def test_a_dataset_of_subfolders_keeps_its_recordings(tmp_path, saved):
    folder = write_dataset(tmp_path / "set", seconds=1)
    before = listed(folder)
    add_waveform(folder, saved, Labels("ball"))
    assert listed(folder) == [*before, ("fan-drive_end-a1.wav", "ball")]


def test_an_index_from_a_spreadsheet_keeps_its_form(tmp_path, saved):
    (tmp_path / "Index.csv").write_text("Pumpe 3;;\nLabel;File;Notiz\nhealthy;a.wav;1,5 mm\n")
    add_waveform(tmp_path, saved, Labels("ball"))
    lines = (tmp_path / "Index.csv").read_text("utf-8-sig").splitlines()
    assert lines[:3] == [
        "Pumpe 3;;",
        "Label;File;Notiz;rpm;rate_hz;unit;time",
        "healthy;a.wav;1,5 mm",
    ]
    assert listed(tmp_path) == [("a.wav", "healthy"), ("fan-drive_end-a1.wav", "ball")]


def test_recordings_made_at_once_are_all_listed(tmp_path, saved):
    def add(number):
        add_waveform(tmp_path / "set", replace(saved, name=str(number)), Labels("ball"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(16)))
    assert len(set(listed(tmp_path / "set"))) == 16


@pytest.mark.parametrize("cause", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_dataset_as_it_was(tmp_path, saved, monkeypatch, cause):
    folder, write = write_dataset(tmp_path / "set", seconds=1), dataset.write_whole

    def all_but_the_index(path, content):
        if path.suffix == ".csv":
            raise cause
        write(path, content)

    before = listed(folder)
    monkeypatch.setattr(dataset, "write_whole", all_but_the_index)
    with pytest.raises(type(cause)):
        add_waveform(folder, saved, Labels("ball"))
    assert listed(folder) == before


@pytest.mark.parametrize("label", ["", "=1+1", "-2", "@a", "a\nb", "a;b", "x" * 65])
def test_a_label_that_a_spreadsheet_would_not_keep_as_text_is_refused(label):
    with pytest.raises(InputError, match="can't be a label"):
        Labels(label)
