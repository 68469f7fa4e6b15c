import io
import struct
import tracemalloc

import h5py
import numpy as np
import pytest
import pyuff
import scipy.io
import soundfile
from nptdms import ChannelObject, TdmsWriter

from lwagent.recordings.contents import PIECE_FRAMES
from lwagent.recordings.dataset import entry_for
from lwagent.recordings.formats import mat5, table, tdms, uff_sets
from lwagent.recordings.recording import Facts, open_recording
from lwagent.values.errors import InputError
from tests.rigs.signals import write_wav

RATE = 12800
SIGNAL = np.random.default_rng(0).normal(size=(2, PIECE_FRAMES + 1000)).round(4)
NAMES = ("DE", "FE")


def write_csv(path, signal):
    table = np.column_stack([np.arange(signal.shape[1]) / RATE, *signal])
    np.savetxt(path, table, "%.7f", ",", header="t,DE (g),FE (g)")


def write_npy(path, signal):
    np.save(path, np.column_stack([np.arange(signal.shape[1]) / RATE, *signal]))


def write_mat(path, signal):
    scipy.io.savemat(path, {"DE": signal[0], "FE": signal[1:].T, "Fs": RATE, "unit": "g"})


def write_mat73(path, signal):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["DE"], file["FE"], file["Fs"] = signal[:1], signal[1:].T, [[float(RATE)]]
        file["unit"] = np.uint16([[ord("g")]])
        file["unit"].attrs["MATLAB_class"] = np.bytes_("char")


def write_tdms(path, signal):
    properties = {"wf_increment": 1 / RATE, "unit_string": "g"}
    with TdmsWriter(path) as file:
        for part in np.array_split(signal, signal.shape[1] // 5000 + 1, axis=1):
            rows = zip(NAMES, part, strict=True)
            file.write_segment([ChannelObject("rig", *row, properties) for row in rows])


def function_58(name, values, **changes):
    return {
        "type": 58,
        "func_type": 1,
        "rsp_ent_name": name,
        **dict.fromkeys(("rsp_node", "rsp_dir", "ref_node", "ref_dir"), 0),
        "abscissa_spacing": 1,
        "abscissa_spec_data_type": 17,
        "ordinate_spec_data_type": 12,
        "orddenom_spec_data_type": 0,
        "ordinate_axis_units_lab": "g",
        "x": np.arange(len(values)) / RATE,
        "data": values,
    } | changes


def write_uff(path, signal, **changes):
    functions = [function_58(*row, **changes) for row in zip(NAMES, signal, strict=True)]
    pyuff.UFF(str(path)).write_sets(functions, "add")


def lvm(signal, x_columns="No", step="7.8125E-5", segments=2):
    text = f"LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\t{x_columns}\n***End_of_Header***\t\n"
    for part in np.array_split(np.arange(signal.shape[1]), segments):
        text += f"\t\nChannels\t2\t\t\nY_Unit_Label\tg\tg\t\nDelta_X\t{step}\t{step}\t\n"
        text += "***End_of_Header***\t\t\t\nX_Value\tDE\tFE\tComment\n"
        times = [""] * len(part) if x_columns == "No" else (part / RATE).round(6)
        rows = zip(times, *signal[:, part], strict=True)
        text += "".join(f"{time}\t{de}\t{fe}\n" for time, de, fe in rows)
    return text


WRITERS = {
    "a.wav": lambda path, signal: write_wav(path, signal, RATE),
    "a.csv": write_csv,
    "a.npy": write_npy,
    "a.mat": write_mat,
    "hdf5.mat": write_mat73,
    "a.tdms": write_tdms,
    "a.uff": write_uff,
    "binary.uff": lambda path, signal: write_uff(path, signal, binary=1),
    "a.lvm": lambda path, signal: path.write_text(lvm(signal)),
    "timed.lvm": lambda path, signal: path.write_text(lvm(signal, "One", "0.000078")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_back_what_was_written(tmp_path, name):
    WRITERS[name](tmp_path / name, SIGNAL)
    recording = open_recording(tmp_path / name, Facts())
    bare = name in ("a.wav", "a.npy")
    assert (recording.rate_hz, recording.frames) == (RATE, SIGNAL.shape[1])
    assert (recording.channels, recording.calibrated) == (("0", "1") if bare else NAMES, not bare)
    np.testing.assert_array_equal(recording.read(), SIGNAL.astype(np.float32), strict=True)
    chunks = list(recording.chunks(777))
    assert {chunk.shape for chunk in chunks[:-1]} == {(2, 777)}
    np.testing.assert_array_equal(np.hstack(chunks), recording.read())


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    path, random = tmp_path / name, np.random.default_rng(0)
    WRITERS[name](path, SIGNAL[:, :300])
    whole, refusals = path.read_bytes(), []
    for damaged in (b"", random.bytes(999), *(whole[:n] for n in random.integers(2000, size=8))):
        path.write_bytes(damaged)
        try:
            open_recording(path, Facts(rate_hz=RATE)).read()
        except InputError as refusal:
            refusals.append(str(refusal))
    assert len(refusals) >= 2
    assert all(name in refusal for refusal in refusals)


@pytest.mark.parametrize("name", ["a.wav", "a.npy", "hdf5.mat", "a.tdms", "a.csv", "binary.uff"])
def test_a_longer_file_takes_no_more_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(table, "KEPT_MB", 1)

    def peak(pieces):
        WRITERS[name](tmp_path / name, np.tile(SIGNAL, pieces))
        tracemalloc.start()
        for _ in open_recording(tmp_path / name, Facts()).chunks(1000):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3) * 1.3 > peak(9)


def test_a_file_past_its_formats_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(mat5, "LIMIT_MB", 1)
    monkeypatch.setattr(uff_sets, "TEXT_LIMIT_MB", 1)
    scipy.io.savemat(tmp_path / "a.mat", {"rig": {"x": np.zeros(10**6)}}, do_compression=True)
    write_uff(tmp_path / "a.uff", SIGNAL)
    for name, size in (("a.mat", 8), ("a.uff", 1)):
        with pytest.raises(InputError, match=f"holds {size} MB"):
            open_recording(tmp_path / name, Facts())


@pytest.mark.parametrize("block", [1, 50, 4000])
def test_lvm_headers_are_found_wherever_a_block_of_text_ends(tmp_path, monkeypatch, block):
    monkeypatch.setattr("lwagent.recordings.formats.lvm_outline.BLOCK_CHARACTERS", block)
    (tmp_path / "a.lvm").write_text(lvm(SIGNAL[:, :700], segments=7).removesuffix("\n"))
    recording = open_recording(tmp_path / "a.lvm", Facts())
    np.testing.assert_array_equal(recording.read(), SIGNAL[:, :700].astype(np.float32))


def test_a_table_is_parsed_once_and_kept_apart_from_the_next(tmp_path, monkeypatch):
    parsed, parse = [], table.open_text
    monkeypatch.setattr(table, "open_text", lambda path: parsed.append(path.name) or parse(path))
    write_csv(tmp_path / "a.csv", SIGNAL)
    write_csv(tmp_path / "b.csv", -SIGNAL)
    first, second = (open_recording(tmp_path / name, Facts()) for name in ("a.csv", "b.csv"))
    second.read()[:] = 0
    np.testing.assert_array_equal(second.read(), -SIGNAL.astype(np.float32))
    np.testing.assert_array_equal(first.read(), SIGNAL.astype(np.float32))
    assert parsed == ["a.csv", "b.csv", "a.csv"]


def test_a_struct_holds_the_samples_rate_beside_the_shafts(tmp_path):
    bearing = {"gs": SIGNAL[0], "sr": 48828, "rate": 25, "load": "270", "orders": [3.2, 4.7]}
    scipy.io.savemat(tmp_path / "a.mat", {"bearing": bearing}, do_compression=True)
    recording = open_recording(tmp_path / "a.mat", Facts())
    assert (recording.rate_hz, recording.channels) == (48828, ("bearing.gs",))
    assert recording.notes == ('Left out: "bearing.orders" is far shorter.',)


def test_channels_of_other_rates_and_lengths(tmp_path):
    def channel(name, frames, rate):
        return ChannelObject("rig", name, SIGNAL[0, :frames], {"wf_increment": 1 / rate})

    with TdmsWriter(tmp_path / "a.tdms") as file:
        file.write_segment([channel("c", 99, 10), channel("a", 999, 100), channel("b", 990, 100)])
    recording = open_recording(tmp_path / "a.tdms", Facts())
    assert (recording.channels, recording.read().shape) == (("a", "b"), (2, 990))
    assert '"c" is sampled at another rate' in recording.notes[0]
    assert "first 990 of 999" in recording.notes[1]


def test_an_lvm_file_of_two_measurements_or_with_a_word_among_its_samples_is_refused(tmp_path):
    first, _, rest = (text := lvm(SIGNAL[:, :100], "One")).rpartition("\tg\tg")
    for bad, cause in (
        (f"{first}\tV\tV{rest}", "segment 2 has another Y_Unit_Label"),
        (text.replace("\n0.000156", "\nlost"), '"lost" stands among the samples'),
        (text.replace("\n0.00625\t", "\n0.00625\t?"), f":{6 * 2 + 4 + 81}: "),
    ):
        (tmp_path / "a.lvm").write_text(bad)
        with pytest.raises(InputError, match=cause):
            open_recording(tmp_path / "a.lvm", Facts())


@pytest.mark.parametrize(
    ("step", "rate"),
    [("0.000039", 25600), ("0.000050", 20000), ("0.0001", 10000), ("0.000977", 1024)],
)
def test_a_rounded_lvm_step_gives_the_one_usual_rate_that_fits(tmp_path, step, rate):
    (tmp_path / "a.lvm").write_text(lvm(SIGNAL[:, :100], step=step))
    assert open_recording(tmp_path / "a.lvm", Facts()).rate_hz == rate


def test_an_lvm_step_that_fits_50000_and_51200_hz_is_refused(tmp_path):
    (tmp_path / "a.lvm").write_text(lvm(SIGNAL[:, :100], step="0.000020"))
    with pytest.raises(InputError, match=r"too few digits.*--rate"):
        open_recording(tmp_path / "a.lvm", Facts())


def test_lvm_segments_are_joined_only_where_their_times_join(tmp_path):
    def opened(second_start):
        head, *segments = lvm(SIGNAL[:, :2560]).split("Channels")
        for start, rest in zip(("23:59:59.95", second_start), segments, strict=True):
            head += f"Samples\t1280\t1280\t\nTime\t{start}\t{start}\t\nChannels{rest}"
        (tmp_path / "a.lvm").write_text(head)
        return open_recording(tmp_path / "a.lvm", Facts())

    assert opened("00:00:00.05").frames == 2560
    with pytest.raises(InputError, match="a pause after 1 of its segments"):
        opened("00:00:10.05")


def test_lvm_segments_may_be_stamped_by_a_coarse_clock_but_small_pauses_add_up(tmp_path):
    def stamped(starts_s):
        first, *others = lvm(SIGNAL[:, :2560], segments=20).split("Channels\t2")
        heads = (f"Time\t10:00:{start:09.6f}\t10:00:{start:09.6f}\t\n" for start in starts_s)
        parts = (
            part.replace("Y_Unit", f"{head}Y_Unit")
            for head, part in zip(heads, others, strict=True)
        )
        (tmp_path / "a.lvm").write_text("Channels\t2\t\t\nSamples\t128\t128".join([first, *parts]))
        return open_recording(tmp_path / "a.lvm", Facts())

    assert stamped(np.ceil(np.arange(20) * 0.01 * 64) / 64).frames == 2560
    with pytest.raises(InputError, match="there is a pause"):
        stamped(np.arange(20) * 0.015)


def test_an_lvm_file_with_times_for_each_channel_and_one_left_empty(tmp_path):
    (tmp_path / "a.lvm").write_text(
        "Separator,Comma\nX_Columns,Multi\n\nSamples,3,,0,,3,\nY_Unit_Label,mg,,g,,g,\n"
        "Delta_X,0.000250,,1.000000,,0.000250,\nX_Value,a,X_Value,b,X_Value,c,Comment\n"
        "0,500,,,0,1,start\n0.00025,250,,,0.00025,2\n0.0005,750,,,0.0005,0\n"
    )
    recording = open_recording(tmp_path / "a.lvm", Facts())
    assert (recording.rate_hz, recording.notes) == (4000, ('Left out: "b" is empty.',))
    np.testing.assert_allclose(recording.read(), [[0.5, 0.25, 0.75], [1, 2, 0]], rtol=1e-6)


def test_a_stored_spectrum_is_refused(tmp_path):
    write_uff(tmp_path / "a.uff", SIGNAL[:, :100], func_type=2, abscissa_spec_data_type=18)
    np.save(tmp_path / "a.npy", np.fft.rfft(SIGNAL))
    scipy.io.savemat(tmp_path / "a.mat", {"f": np.arange(100.0), "amplitude": SIGNAL[0, :100]})
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="a spectrum, not a waveform"):
            open_recording(path, Facts(rate_hz=RATE))


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"x": SIGNAL}]))
    with pytest.raises(InputError, match="Python objects"):
        open_recording(tmp_path / "a.npy", Facts(rate_hz=RATE))


@pytest.mark.parametrize(
    ("name", "given", "rate", "channels", "frames", "first_g"),
    [
        ("2004.02.12.10.32.39", 20480, 20480, 4, 20480, None),
        ("628RS.wav", None, 44100, 2, 627712, None),
        ("b30hz0.csv", 12800, 12800, 4, 88320, None),
        ("bloco_001.csv", None, 100, 3, 5000, None),
        ("long_single_header_multi_ch.lvm", None, 1024, 3, 16384, 0.24444 / 9.80665),
        ("short.lvm", None, 25600, 1, 10, 1.204792 / 9.80665),
        ("raw1.tdms", None, 50000, 7, 2000, None),
        ("time-history-not-all-columns-filled.uff", None, 20000, 1, 13, -3.81956 / 9.80665),
    ],
)
def test_other_peoples_files(data, name, given, rate, channels, frames, first_g):
    recording = open_recording(data / "originals" / name, Facts(rate_hz=given))
    assert (recording.rate_hz, recording.read().shape) == (rate, (channels, frames))
    assert (recording.read()[-1, 0] if recording.calibrated else None) == pytest.approx(first_g)


def test_a_microphone_is_not_an_accelerometer(data):
    with pytest.raises(InputError, match="is pressure in Pa"):
        open_recording(data / "originals" / "Sample_UFF58b_bin.uff", Facts())


def test_cwrus_mat_file_reads_like_its_flac_twin(data):
    entry = entry_for(data / "originals" / "105.mat")
    with pytest.raises(InputError, match="--rate"):
        entry.open()
    original = entry.open(Facts(rate_hz=12000, unit="g"))
    twin = entry_for(data / "cwru" / "inner_race_007_0hp.flac").open()
    assert (original.rpm, original.channels[0]) == (1797, "X105_DE_time")
    np.testing.assert_allclose(original.read()[:2], twin.read(), atol=2e-4)


def test_a_workspace_with_a_waveform_and_its_spectrum_gives_the_whole_waveform(tmp_path):
    x = SIGNAL[0, :3000]
    spectrum = {"f": np.fft.rfftfreq(len(x), 1 / RATE), "P1": abs(np.fft.rfft(x))}
    for timing in ({"Fs": RATE}, {"t": np.arange(len(x)) / RATE}):
        path = tmp_path / f"{next(iter(timing))}.mat"
        scipy.io.savemat(path, {"x": x, **spectrum, **timing})
        recording = open_recording(path, Facts())
        assert (recording.channels, recording.frames, recording.rate_hz) == (("x",), 3000, RATE)


def test_a_tdms_file_is_limited_by_its_segments_and_not_by_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(tdms, "LIMIT_MB", 0.1)
    write_tdms(tmp_path / "logged.tdms", SIGNAL)
    assert open_recording(tmp_path / "logged.tdms", Facts()).frames == SIGNAL.shape[1]
    TdmsWriter.defragment(tmp_path / "logged.tdms", tmp_path / "whole.tdms")
    with pytest.raises(InputError, match="written in one go"):
        open_recording(tmp_path / "whole.tdms", Facts())


def test_a_matlab_cell_gives_each_column_its_unit(tmp_path):
    variables = {"data": SIGNAL.T, "Fs": RATE, "Units": np.array(["Pa", "g"], object)}
    scipy.io.savemat(tmp_path / "a.mat", variables)
    recording = open_recording(tmp_path / "a.mat", Facts())
    assert (recording.channels, recording.calibrated) == (("data_1",), True)
    assert "pressure in Pa" in recording.notes[0]


FAST, SLOW = np.arange(3000) / RATE, np.arange(2000) / 8000
TWO_RATES = {
    "by length": {"tt": FAST, "zeit": SLOW},
    "one too long": {"t": np.arange(3001) / RATE, "zeit": np.arange(2001) / 8000},
    "beside one rate": {"Fs": RATE, "t": SLOW},
    "by name": {"t_de": FAST, "t_fe": np.arange(3000) / 8000, "FE": SIGNAL[1, :3000]},
    "stated": {"Fs": RATE, "FsFE": 8000},
    "stated for each": {"fs_de": RATE, "dt_fe": 1 / 8000},
}


@pytest.mark.parametrize("case", TWO_RATES)
def test_matlab_vectors_never_share_a_rate_that_is_not_theirs(tmp_path, case):
    variables = {"DE": SIGNAL[0, :3000], "FE": SIGNAL[1, :2000]} | TWO_RATES[case]
    scipy.io.savemat(tmp_path / "a.mat", variables)
    for given, name, rate in ((None, "DE", RATE), (8000, "FE", 8000)):
        recording = open_recording(tmp_path / "a.mat", Facts(rate_hz=given))
        assert (recording.channels, recording.rate_hz) == ((name,), rate)
        np.testing.assert_array_equal(recording.read(), np.float32([variables[name]]))


@pytest.mark.parametrize(
    "others",
    [{"theta": 2 * np.pi * 25 * FAST}, {"groups": [1, 2] * 30, "scores": SIGNAL[1, :60]}],
    ids=["an angle", "a table of results"],
)
def test_a_workspaces_other_variables_do_not_get_it_refused(tmp_path, others):
    scipy.io.savemat(tmp_path / "a.mat", others | {"t": FAST, "x": SIGNAL[0, :3000]})
    recording = open_recording(tmp_path / "a.mat", Facts())
    assert (recording.channels, recording.rate_hz) == (("x",), RATE)


def test_a_vector_of_another_length_than_the_times_does_not_borrow_their_rate(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"t": FAST, "x": SIGNAL[0, :3000], "y": SIGNAL[1, :2000]})
    recording = open_recording(tmp_path / "a.mat", Facts())
    assert (recording.channels, recording.frames) == (("x",), 3000)


@pytest.mark.parametrize(("place", "byte"), [(145, 8), (176, 0), (176, 14), (176, 200)])
def test_a_damaged_tag_does_not_crash_scipy(tmp_path, place, byte):
    write_mat(tmp_path / "a.mat", SIGNAL[:, :300])
    damaged = bytearray((tmp_path / "a.mat").read_bytes())
    damaged[place] = byte
    (tmp_path / "a.mat").write_bytes(damaged)
    with pytest.raises(InputError, match="of a wrong type"):
        open_recording(tmp_path / "a.mat", Facts())


LAYOUTS = {
    "rows": SIGNAL,
    "columns": SIGNAL.T.copy(),
    "fortran": np.asfortranarray(SIGNAL),
    "big-endian": SIGNAL.T.astype(">f4", order="C"),
    "three axes": SIGNAL[:, None, :],
    "fields": np.rec.fromarrays([np.full(SIGNAL.shape[1], "ok"), *SIGNAL], "U3,f4,f8"),
    "field of two": np.array([(frame,) for frame in SIGNAL.T], [("acc", "f8", 2)]),
    "one record": np.array(tuple(SIGNAL), [(name, "f8", SIGNAL.shape[1]) for name in NAMES]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_array_reads_the_same_however_it_lies_in_its_file(tmp_path, layout):
    np.save(tmp_path / "a.npy", LAYOUTS[layout])
    recording = open_recording(tmp_path / "a.npy", Facts(rate_hz=RATE))
    np.testing.assert_array_equal(recording.read(), SIGNAL.astype(np.float32))


@pytest.mark.parametrize("name", ["a.wav", "a.npy", "binary.uff"])
def test_a_file_that_shrinks_while_it_is_read_is_an_error(tmp_path, name):
    WRITERS[name](tmp_path / name, SIGNAL)
    chunks = open_recording(tmp_path / name, Facts()).chunks(1000)
    next(chunks)
    (tmp_path / name).write_bytes(b"")
    with pytest.raises(InputError, match="early"):
        list(chunks)


@pytest.mark.parametrize("name", ["a.wav", "a.tdms"])
def test_a_file_cut_short_is_read_as_far_as_it_goes_and_says_so(tmp_path, name):
    WRITERS[name](path := tmp_path / name, SIGNAL)
    assert open_recording(path, Facts()).notes == ()
    path.write_bytes(path.read_bytes()[:-4000])
    recording = open_recording(path, Facts())
    assert "not written to its end" in recording.notes[0]
    np.testing.assert_array_equal(recording.read(), np.float32(SIGNAL[:, : recording.frames]))


@pytest.mark.parametrize("binary", [0, 1])
def test_a_uff_file_cut_short_does_not_lose_its_last_channel_unnoticed(tmp_path, binary):
    write_uff(path := tmp_path / "a.uff", SIGNAL[:, :300], binary=binary)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="does not hold the 300 samples"):
        open_recording(path, Facts())


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_samples_with_times_of_their_own_and_a_system_of_units(tmp_path, binary):
    units = {"type": 164, "units_code": 5, "length": 1000, "force": 1, "temp": 1, "temp_offset": 0}
    pyuff.UFF(str(path := tmp_path / "a.uff")).write_sets(units, "add")
    write_uff(path, SIGNAL[:, :301], binary=binary, abscissa_spacing=0, ordinate_axis_units_lab="")
    recording = open_recording(path, Facts())
    assert (recording.rate_hz, recording.channels) == (pytest.approx(RATE, 1e-5), NAMES)
    np.testing.assert_allclose(recording.read(), SIGNAL[:, :301] / 9806.65, rtol=1e-6)


@pytest.mark.parametrize("even", [0, 1])
@pytest.mark.parametrize("binary", [0, 1])
def test_uff_that_pyuff_declares_as_single_precision(tmp_path, binary, even):
    changes = {"binary": binary, "abscissa_spacing": even, "ord_data_type": 2}
    function = function_58("DE", SIGNAL[0, :301], **changes)
    pyuff.UFF(str(path := tmp_path / "a.uff")).write_sets(function, "add", force_double=False)
    np.testing.assert_array_equal(
        open_recording(path, Facts()).read(), np.float32(SIGNAL[:1, :301])
    )


def test_binary_uff_samples_may_look_like_the_end_of_their_set(tmp_path):
    signal = SIGNAL[:, :300].copy()
    (signal[0, 100],) = struct.unpack("<d", b"    -1\n?")
    write_uff(tmp_path / "a.uff", signal, binary=1)
    recording = open_recording(tmp_path / "a.uff", Facts())
    np.testing.assert_array_equal(recording.read(), signal.astype(np.float32))


def test_raw_tdms_values_are_scaled_or_refused(tmp_path):
    def opened(kind):
        scale = {"NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": 1, "unit_string": "g"}
        scale |= {"NI_Scale[0]_Scale_Type": kind, "NI_Scale[0]_Linear_Slope": 0.5}
        scale |= {"NI_Scale[0]_Linear_Y_Intercept": 0.0}
        with TdmsWriter(tmp_path / "a.tdms") as file:
            file.write_segment([ChannelObject("rig", "DE", np.int16([4, -2, 6]), scale)])
        return open_recording(tmp_path / "a.tdms", Facts(rate_hz=RATE))

    assert opened("Linear").read().tolist() == [[2, -1, 3]]
    with pytest.raises(InputError, match="stored raw"):
        opened("Novel")


def audio_file(container, frames):
    soundfile.write(file := io.BytesIO(), SIGNAL.T[:frames] / 8, RATE, "PCM_16", format=container)
    return file.getvalue()


@pytest.mark.parametrize(("counted", "frames"), [(0, None), (1500, None), (1500, 4000)])
@pytest.mark.parametrize("renewed_bytes", [0, 8], ids=["both sizes stale", "the inner one"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "AIFF"])
def test_an_audio_file_whose_header_was_never_finished_is_refused(
    tmp_path, container, renewed_bytes, counted, frames
):
    early, whole = audio_file(container, counted), audio_file(container, frames)
    path = tmp_path / "a.wav"
    path.write_bytes(whole[:renewed_bytes] + early[renewed_bytes:] + whole[len(early) :])
    with pytest.raises(InputError, match=f"its header counts only {len(early)},"):
        open_recording(path, Facts())


def test_a_large_tag_after_the_samples_is_no_unfinished_header_and_padding_is_noted(tmp_path):
    path, whole = tmp_path / "a.wav", audio_file("WAV", 3000)
    tagged = bytearray(whole + b"id3 " + struct.pack("<I", 100_000) + bytes(100_000))
    struct.pack_into("<I", tagged, 4, len(tagged) - 8)
    path.write_bytes(tagged)
    assert open_recording(path, Facts()).notes == ()
    path.write_bytes(whole + bytes(244))
    assert "last 244 bytes were not read" in open_recording(path, Facts()).notes[0]


@pytest.mark.parametrize(("whole", "samples"), [(0, None), (36, None), (8, 0)])
def test_a_wav_file_that_can_be_read_to_its_end_is_not_refused(tmp_path, whole, samples):
    soundfile.write(path := tmp_path / "a.wav", SIGNAL.T / 8, RATE, "PCM_16")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, whole)
    if samples is not None:
        struct.pack_into("<I", content, 40, samples)
    path.write_bytes(content)
    assert open_recording(path, Facts()).frames == SIGNAL.shape[1]
