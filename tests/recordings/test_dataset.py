from pathlib import Path

import numpy as np
import pytest

from lwagent.recordings.dataset import entries_at, entry_for, read_dataset
from lwagent.recordings.recording import Facts
from lwagent.values.errors import InputError
from tests.rigs.signals import sine, write_wav


@pytest.fixture
def indexed(tmp_path):
    write_wav(tmp_path / "a.wav", np.concatenate([sine(2, 1), sine(1, 1)]), 8000)

    def indexed(text):
        (tmp_path / "index.csv").write_bytes(text.encode())
        return read_dataset(tmp_path)

    return indexed


@pytest.mark.parametrize(
    "text",
    [
        "file,label,channels,unit,scale\na.wav,ball,DE;FE,m/s²,4.903325\n",
        '\ufeffFile;Label;Channels;Unit;Scale\r\n;;;;\r\na.wav;ball;"DE;FE";m/s^2;4,903325\r\n',
        "Rig 3\n\nfile\tlabel\tchannels\tunit\tscale\t\na.wav\t ball \tDE; FE\tM/S2\t4.903325\t\n",
    ],
)
def test_an_index_gives_names_and_g_however_it_was_saved(indexed, text):
    (entry,) = indexed(text)
    recording = entry.open()
    assert (entry.label, recording.channels, recording.calibrated) == ("ball", ("DE", "FE"), True)
    np.testing.assert_allclose(recording.read().std(axis=1), [1, 0.5], rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\na.wav\n", 'no header with a "file" column'),
        ("file\n", "lists no recordings"),
        ("file,rpm\na.wav,fast\n", ':2: rpm is "fast"'),
        ("file,scale\na.wav,4,9\n", ":2: more cells than columns"),
        ("file;rate_hz\na.wav;12.000\n", "could be thousands or decimals"),
        ("file,unit\na.wav,Pa\n", ':2: "Pa" is not a unit'),
        ("file,rpm,RPM\na.wav,1,2\n", "appears twice"),
        ("file,channels\na.wav,DE\n", "has 2 channel(s), but its index names 1"),
        ("file,time\na.wav,02/12/2004 10:32\n", "day and month could be either way round"),
        ("file,time\na.wav,13/02/2004\na.wav,02/13/2004\n", "either way round"),
        ("file,time\na.wav,04-02-13\n", "the year could be first or last"),
        ("file,time\na.wav,38029.44\n", ':2: time is "38029.44", which is a plain number'),
        ("file,time\na.wav,10:32:39\n", "lacks part of the date"),
        ("file,time\na.wav,2004-02-12 10:32 CST\n", "not a date and time"),
        pytest.param('file\n"' + "a.wav\n" * 30_000, "a quote left open", id="open quote"),
        ("file\nb.wav\n", "b.wav: no such file"),
    ],
)
def test_a_bad_index_is_refused_with_the_cause(indexed, text, message):
    with pytest.raises(InputError) as refusal:
        indexed(text)[0].open()
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "times",
    [
        ["2004-02-12T10:32:39"],
        ["2004-02-12T10:32:39.0000000Z"],
        ["2004-02-12 12:32:39+0200"],
        ["20040212T103239Z"],
        ["2004/02/12 10:32:39 UTC"],
        ["12.02.2004 10:32:39"],
        ["12-Feb-2004 10:32:39"],
        ["12/02/2004 10:32:39", "13/02/2004 00:02:39"],
        ["2/12/04 10:32:39 AM", "2/13/04 12:02:39 AM"],
        ["1076581959"],
    ],
)
def test_a_time_is_read_however_it_was_written(indexed, times):
    first, *_ = indexed("file,time\n" + "".join(f"a.wav,{time}\n" for time in times))
    assert first.time == 1076581959  # date -ud "2004-02-12 10:32:39" +%s


def test_a_label_typed_in_two_ways_is_one_class(tmp_path):
    (tmp_path / "Index.CSV").write_text("file,label\na,Healthy.\nb,healthy\nc,healthy\nd,Ball\n")
    assert [entry.label for entry in read_dataset(tmp_path)] == ["healthy"] * 3 + ["Ball"]


def test_an_edited_index_is_read_again(indexed, tmp_path):
    for rpm in (900, 1800):
        indexed(f"file,rpm\na.wav,{rpm}\n")
        assert entry_for(tmp_path / "a.wav").rpm == rpm


def test_one_file_takes_its_row_from_the_index_beside_it_and_the_user_overrides_that(
    indexed, tmp_path
):
    indexed("file,unit,scale\na.wav,g,10\n")
    entry = entry_for(tmp_path / "a.wav")
    assert entry.open().read()[1].std() == pytest.approx(10)
    assert entry.open(Facts(scale=3)).read()[1].std() == pytest.approx(3)


def test_subfolders_are_labels_and_hidden_files_are_left_out(tmp_path):
    for name in ("set/ball/day1/a.WAV", "set/ball/._a.wav", "elsewhere/b.wav"):
        write_wav(tmp_path / name, sine(1, 0.1), 8000)
    (tmp_path / "set" / "healthy").symlink_to(tmp_path / "elsewhere")
    listed = [(entry.file, entry.label) for entry in read_dataset(tmp_path / "set")]
    assert listed == [("ball/day1/a.WAV", "ball"), ("healthy/b.wav", "healthy")]


def test_a_folder_of_exports_is_a_dataset_without_its_readme(tmp_path):
    for name in ("2004.02.12.10.32.39", "README.txt", "a.CSV", "b.mat", "photo.jpg"):
        (tmp_path / name).touch()
    listed = [entry.file for entry in read_dataset(tmp_path)]
    assert listed == ["2004.02.12.10.32.39", "a.CSV", "b.mat"]


def test_an_index_gives_the_sensitivity(indexed):
    (entry,) = indexed("file,unit,scale,sensitivity_mv_per_g\na.wav,V,5,100\n")
    np.testing.assert_allclose(entry.open().read().std(axis=1), [100, 50], rtol=1e-5)


def test_cwrus_healthy_record_has_its_published_level(data):
    recording = entry_for(data / "cwru" / "healthy_0hp.flac").open()
    assert recording.rate_hz == 48000
    assert recording.read()[0].std() == pytest.approx(0.073, abs=0.001)


def test_a_file_in_a_subfolder_takes_its_row_from_the_index_above(tmp_path, monkeypatch):
    write_wav(tmp_path / "set" / "ball" / "a.wav", sine(1, 1), 8000)
    (tmp_path / "set" / "index.csv").write_text("file,unit,scale\nball\\a.wav,g,10\n")
    (tmp_path / "index.csv").write_text("somebody,else\n")
    monkeypatch.chdir(tmp_path / "set" / "ball")
    assert entry_for(Path("a.wav")).open().read().std() == pytest.approx(10)
    assert entry_for(Path("b.wav")).facts == Facts()


def test_an_index_is_never_taken_for_a_recording(indexed, tmp_path):
    indexed("file,rpm\na.wav,900\n")
    for paths in ([tmp_path / "index.csv"], sorted(tmp_path.glob("*"))):
        assert [(entry.path.name, entry.rpm) for entry in entries_at(paths)] == [("a.wav", 900)]


@pytest.mark.parametrize("unit", ["g", "unknown"])
def test_an_empty_scale_among_filled_ones_is_refused(indexed, unit):
    filled, empty = indexed(f"file,unit,scale\na.wav,{unit},10\na.wav,{unit},\n")
    with pytest.raises(InputError, match=r"index\.csv:3: the scale of a\.wav is empty"):
        empty.open()
    np.testing.assert_array_equal(filled.open().read(), empty.open(Facts(scale=10)).read())


def test_an_empty_scale_among_ones_or_other_formats_is_1(indexed):
    *_, empty = indexed("file,unit,scale\nb.flac,g,10\nb.wav,g,1\na.wav,g,\n")
    assert empty.open().read()[1].std() == pytest.approx(1)
