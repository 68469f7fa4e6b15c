import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lwagent.inference.folder import DEMO_MODEL, open_model_folder
from lwmodels.corpus import balanced_sample
from lwmodels.marks import marks_of
from lwmodels.meetings import met_until, share_met
from lwmodels.recipes import DEFAULT
from lwmodels.task import Selection, load_task
from tests.rigs.signals import simulated, sine, write_wav

RUN = simulated("ball", 20)
MARKS = marks_of(RUN, 12000)


def task_of(folder, *recordings, parent=None):
    """Each is a label, an RMS, a rate and seconds."""
    for seed, (label, rms, rate, seconds) in enumerate(recordings):
        noise = np.random.default_rng(seed).normal(0, rms, (1, rate * seconds))
        write_wav(folder / label / f"{seed}.wav", noise, rate)
    return load_task(Selection(folder), DEFAULT.shares, parent)


@pytest.mark.parametrize(
    ("levels", "warning"),
    [
        ({"healthy": [1, 2], "ball": [3, 4], "cage": [5]}, "RMS alone tells all classes apart"),
        ({"healthy": [9], "ball": [3, 5], "cage": [4]}, "RMS alone tells healthy from faulty"),
        ({"healthy": [1, 4], "ball": [3, 5], "cage": [9]}, None),
        ({"healthy": [1], "ball": [1]}, None),
    ],
)
def test_loudness_that_gives_the_label_away_is_named(tmp_path, levels, warning):
    task = task_of(tmp_path, *((label, rms, 8000, 2) for label in levels for rms in levels[label]))
    assert [one.partition(",")[0] for one in task.cautions] == ([warning] if warning else [])


def test_loudness_is_judged_in_each_files_own_scale(tmp_path):
    (tmp_path / "index.csv").write_text("file,label,scale\na/0.wav,a,10\nb/1.wav,b,1\n")
    assert not task_of(tmp_path, ("a", 0.1, 8000, 2), ("b", 1, 8000, 2)).cautions


def test_mixed_rates_leave_no_recording_an_empty_band_and_a_telling_rate_is_named(tmp_path):
    task = task_of(tmp_path, ("ball", 1, 8000, 2), ("cage", 1, 16000, 2), ("gear", 1, 16000, 2))
    assert {signal.samples.shape for signal in task.signals} == {(1, 16000)}
    telling, lost = task.cautions
    assert telling.startswith("The sample rate gives away ball:")
    assert "band above 4000 Hz" in lost


def test_rates_that_every_class_has_give_nothing_away(tmp_path):
    recordings = [(label, 1, rate, 2) for label in "ab" for rate in (8000, 8000, 16000)]
    assert not task_of(tmp_path, *recordings).cautions


def test_a_class_with_a_fortieth_of_the_signal_is_named_drawn_often_and_validated_whole(tmp_path):
    task = task_of(tmp_path, ("ball", 1, 8000, 2), ("healthy", 1, 8000, 80))
    assert "80 s of healthy and 2.0 s of ball" in task.cautions[0]
    rng, classes = np.random.default_rng(0), task.validation().classes
    _, drawn = task.batches(DEFAULT)._draw(4000, 1024, rng)
    assert np.mean(drawn == 0) > 3 / 40
    assert np.sum(classes[balanced_sample(classes, 20, rng)] == 0) == np.sum(classes == 0)


def test_a_parent_that_met_the_test_part_is_named(tmp_path):
    recordings = ("a", 1, 8000, 4), ("b", 1, 8000, 4)
    first = task_of(tmp_path, *recordings)
    for share, expected in ((0.8, 0), (1.0, 1)):
        seen = {"seen": dict.fromkeys(first.split.seen, share)}
        parent = open_model_folder(DEMO_MODEL).card.training.model_copy(update=seen)
        assert len(task_of(tmp_path, *recordings, parent=parent).cautions) == expected


@given(st.integers(0, 10 * 12000), st.floats(0.01, 100))
def test_a_piece_cut_anywhere_and_rescaled_is_known_and_so_is_its_end(start, gain):
    end = start + 5 * 12000
    met = {mark for _, mark in marks_of(RUN[:, start:end] * np.float32(gain), 12000)}
    assert share_met(MARKS, met) == pytest.approx(0.25, abs=0.08)
    assert 0 <= met_until(MARKS, met) * RUN.shape[1] - end < 2 * 12000


def test_another_recording_of_the_same_machine_or_a_smooth_one_is_new():
    met = {mark for _, mark in MARKS + marks_of(sine(1, 5, hz=30), 8000)}
    for other in (marks_of(simulated("ball", 20, seed=1), 12000), marks_of(sine(2, 9, 31), 8000)):
        assert (share_met(other, met), met_until(other, met)) == (0, 0)
