import re
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from lwagent.recordings.contents import PIECE_FRAMES
from lwagent.recordings.recording import Facts, open_recording
from lwagent.values.errors import InputError

X, Y = np.random.default_rng(0).normal(size=(2, 600)).round(4)
CLEAN = "Time (s),X (g),Y (g)\n" + "".join(f"{n / 2000},{X[n]},{Y[n]}\n" for n in range(600))
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
NEAR_MIDNIGHT = datetime(2024, 2, 1, 23, 59, 58, 700_000, timezone.utc)


@pytest.fixture
def saved(tmp_path):
    def saved(text, **facts):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return open_recording(tmp_path / "a.csv", Facts(**facts))

    return saved


def with_line(number, line, text=CLEAN):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


def timed(heading, times):
    signal = np.random.default_rng(0).normal(size=len(times))
    return f"{heading},x\n" + "".join(f"{t},{x:.3f}\n" for t, x in zip(times, signal, strict=True))


def stamps(form, rate=1000, count=5000):
    return [f"{NEAR_MIDNIGHT + timedelta(seconds=n / rate):{form}}" for n in range(count)]


VARIANTS = {
    "clean": CLEAN,
    "excel": "\ufeffsep=;\r\n" + EUROPEAN.replace("\n", ";\r\n") + ";;;\r\n;;;\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs and commas": EUROPEAN.replace(";", "\t"),
    "spaces": "# " + CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "quoted": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "titles": "Pump 3, drive end\nSerial,1234\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n", 9).replace("\n0.1,", "\n , , \n0.1,"),
    "row of units": "Time,X,Y\n[s],[g],[g]\n" + BODY,
    "row of types": "Time,X,Y\ns,g,g\nfloat,float,float\n" + BODY,
    "peak": "Time (s),X (g pk),Y (g)\n" + BODY,
    "padded titles": "Pump,3,DE\nUnit,g,\nTime (s),X,Y\n" + BODY,
    "unit above": "Unit: g\nTime (s),X,Y\n" + BODY,
    "unit above bare names": "Vertical Units,g\nTIME,X,Y\n" + BODY,
    "slashes": "t/s,X/g,Y in G\n" + BODY,
    "fortran": re.sub(r"-?[\d.]+", lambda n: f"{float(n[0]):.6E}".replace("E", "D"), CLEAN),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "text column": HEADER + ",remark\n" + BODY.replace("\n", ',"fine, so far"\n'),
    "remark of two lines": HEADER + ",remark\n" + BODY.replace("\n", ',"so far,\nfine"\n'),
    "rare remarks": HEADER + ",remark\n" + BODY.replace("\n", ",start\n", 1),
    "padded": CLEAN.replace(",", ",   "),
    "padded on both sides": CLEAN.replace(",", " | "),
    "no last line end": CLEAN.strip(),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(saved, variant):
    recording = saved(VARIANTS[variant])
    assert (recording.rate_hz, recording.channels, recording.calibrated) == (2000, ("X", "Y"), True)
    np.testing.assert_array_equal(recording.read(), np.float32([X, Y]))
    assert all(note.startswith('Left out: "remark"') for note in recording.notes)


@pytest.mark.parametrize(
    ("heading", "times", "rate"),
    [
        ("t", [f"{n / 25600:.6f}" for n in range(40_000)], 25600),
        ("Time [ms]", [n * 1000 // 1600 for n in range(5000)], 1600),
        ("time_us", range(0, 500_000, 250), 4000),
        ("Zeit (µs)", range(0, 500_000, 250), 4000),
        ("Time (h)", [n / 3600 for n in range(999)], 1),
        ("time_h", [n / 5000 for n in range(999)], 5000),
        ("millis", range(5000, 9000, 2), 500),
        ("timestamp", [1.7e9 + n / 12000 for n in range(5000)], 12000),
        ("timestamp", range(1_700_000_000_000, 1_700_000_005_000), 1000),
        ("when", stamps("%Y-%m-%dT%H:%M:%S.%fZ"), 1000),
        ("when", stamps("%m/%d/%Y %I:%M:%S.%f %p"), 1000),
        ("when", stamps("%d.%m.%Y %H:%M:%S"), 1000),
        ("when", stamps("%d %b %Y %H:%M:%S.%f"), 1000),
        ("when", stamps("%a %B %d %Y %H:%M:%S.%f"), 1000),
        ("date,time", stamps("%d.%m.%Y,%H:%M:%S.%f"), 1000),
        ("n,t", [f"{n},{n / 5000}" for n in range(999)], 5000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_of_times_gives_the_rate_and_is_no_signal(saved, heading, times, rate):
    recording = saved(timed(heading, times))
    assert (recording.rate_hz, recording.channels) == (rate, ("x",))
    assert not [note for note in recording.notes if not note.startswith("Left out")]


@pytest.mark.parametrize("heading", ["time", "sample", "index", "", "n"])
def test_whole_numbers_without_a_unit_give_no_rate_and_are_no_signal(saved, heading):
    with pytest.raises(InputError, match="--rate"):
        saved(timed(heading, range(500)))
    assert saved(timed(heading, range(500)), rate_hz=100).channels == ("x",)


@pytest.mark.parametrize("rate", [2000, 12000, 51200])
def test_milliseconds_without_a_unit_are_not_taken_for_seconds(saved, rate):
    with pytest.raises(InputError, match="--rate"):
        saved(timed("time", np.arange(500) * 1000 / rate))
    assert saved(timed("time", np.arange(500) * 1000 / rate), rate_hz=rate).notes == ()


def test_microseconds_saved_on_windows_are_not_taken_for_seconds(saved):
    assert saved(timed("Zeit [µs]", range(0, 100_000, 200)).encode("cp1252")).rate_hz == 5000


@pytest.mark.parametrize(
    "line",
    [
        "Sample rate: 25600 Hz",
        "# fs=25600",
        "Sampling Frequency (kHz),25.6",
        "Sample rate: 25.6 (kHz)",
        "Sampling rate (S/s): 25600",
        "FS: 16\nSample rate: 25600",
        "dt,39.0625 us",
    ],
)
def test_a_rate_stated_above_the_table(saved, line):
    recording = saved(f"{line}\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True)))
    assert (recording.rate_hz, recording.channels, recording.frames) == (25600, ("0", "1"), 600)


BROKEN_TIMES = {
    "jump at 2 place(s), first after sample 700, by 0.402 s": np.delete(
        np.arange(3000), [700, 701, *range(1500, 1900)]
    ),
    "first after sample 1500": np.arange(3000) % 1500,
    "first after sample 99000": np.delete(np.arange(100_000), range(99_000, 99_005)),
    "uneven": np.random.default_rng(0).uniform(0.5, 1.5, 3000).cumsum(),
}


@pytest.mark.parametrize("above", ["", "Sample rate: 1000 Hz\n"], ids=["bare", "stated"])
@pytest.mark.parametrize("cause", BROKEN_TIMES)
def test_times_that_jump_or_wander_are_refused_unless_the_user_vouches(saved, cause, above):
    text = above + timed("t (ms)", BROKEN_TIMES[cause])
    with pytest.raises(InputError, match=re.escape(cause) + ".*--rate"):
        saved(text)
    assert cause in saved(text, rate_hz=1000).notes[0]


def test_jitter_and_losses_too_small_to_blur_a_line_are_read(saved):
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, 3000)
    shaky = saved(timed("t (s)", (np.arange(3000) + jitter) / 100))
    assert (shaky.rate_hz, shaky.notes) == (100, ())
    lossy = saved(timed("t (s)", np.delete(np.arange(30_000), range(700, 705)) / 25600))
    assert lossy.rate_hz == pytest.approx(25600, rel=1e-3)
    assert "too little to blur" in lossy.notes[0]


@pytest.mark.parametrize("rate", [50, 100, 400, 1000])
def test_a_slow_logger_may_lose_a_single_row_but_not_several(saved, rate):
    times = np.arange(6000) / rate
    assert saved(timed("t (s)", np.delete(times, 700))).rate_hz == pytest.approx(rate, rel=1e-3)
    with pytest.raises(InputError, match="jump at 1 place"):
        saved(timed("t (s)", np.delete(times, [700, 701])))


@pytest.mark.parametrize("bits", [16, 24, 32])
def test_a_microcontrollers_clock_may_run_round(saved, bits):
    recording = saved(timed("micros", (np.arange(3000) * 250 - 100_000) % 2**bits))
    assert (recording.rate_hz, recording.notes) == (4000, ())


def test_a_lost_second_shows_on_a_clock_that_counts_whole_ones(saved):
    with pytest.raises(InputError, match="jump at 1 place"):
        saved(timed("t (s)", np.delete(np.arange(6000), range(700, 800)) // 100))


def test_a_slight_wander_is_harmless_in_a_short_last_piece_too(tmp_path):
    counts = np.arange(PIECE_FRAMES + 500)
    times = (counts + 2 * np.sin(counts / 50)) / 400
    np.save(tmp_path / "a.npy", np.column_stack([times, np.resize(X, len(times))]))
    recording = open_recording(tmp_path / "a.npy", Facts())
    assert recording.rate_hz == pytest.approx(400, rel=1e-3)
    assert "too little to blur" in recording.notes[-1]


@pytest.mark.parametrize("seed", range(20))
def test_times_that_are_only_rounded_are_never_refused(saved, seed):
    random = np.random.default_rng(seed)
    rate = random.choice([990, 1010, 1600, 12000, 25600])
    form = random.choice([".3f", ".4f", ".5f", ".5e", ".6g"])
    # The last digit gets coarser at 10 s, here among the last rows.
    times = 10 + (np.arange(5000) - random.integers(4700, 5000)) / rate
    recording = saved(timed("t (s)", [format(time, form) for time in times]))
    assert recording.rate_hz == pytest.approx(rate, rel=1e-3)


def test_a_stated_rate_that_the_times_contradict_is_refused(saved):
    with pytest.raises(InputError, match="states a rate of 1600 Hz, but its times give 2000 Hz"):
        saved("Sample rate: 1600 Hz\n" + CLEAN)


@pytest.mark.parametrize("line", [2, 3, 500])
@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!"])
def test_a_missing_value_keeps_its_place(saved, line, cell):
    recording = saved(with_line(line, f"{(line - 2) / 2000},{cell},1.5"))
    assert np.argwhere(np.isnan(recording.read())).tolist() == [[0, line - 2]]
    assert recording.notes == ("1 row(s) lack a value, which reads as not a number.",)


def test_a_last_row_cut_short_is_left_off(saved):
    recording = saved(CLEAN + "0.3,0.1")
    np.testing.assert_array_equal(recording.read(), np.float32([X, Y]))
    assert "first 600 of 601" in recording.notes[0]


@pytest.mark.parametrize("columns", [1, 2])
def test_what_is_left_of_a_last_number_is_no_sample(saved, columns):
    text = "".join(";".join([f"{x / 1000:.4e}"] * columns) + "\n" for x in X)
    assert saved(text[:-1], rate_hz=100).frames == 600
    assert saved(text[:-5], rate_hz=100).frames == 599


def test_a_column_that_ends_early_does_not_cut_the_others(saved):
    rows = (f"{X[n % 600]},{Y[n] if n < 500 else ''}\n" for n in range(5000))
    recording = saved("x,y\n" + "".join(rows), rate_hz=100)
    assert (recording.channels, recording.frames) == (("x",), 5000)
    assert recording.notes == ('Left out: "y" is far shorter.',)


@pytest.mark.parametrize("variant", ["excel", "spaces", "remark of two lines", "empty rows"])
def test_rows_and_errors_are_found_wherever_a_block_ends(saved, monkeypatch, variant):
    monkeypatch.setattr("lwagent.recordings.formats.table.PIECE_FRAMES", 50)
    text = VARIANTS[variant]
    np.testing.assert_array_equal(saved(text).read(), np.float32([X, Y]))
    line = text.count("\n") + 1
    with pytest.raises(InputError, match=f':{line}: "oops"'):
        saved(text + "oops\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,5\n-0,25\n1,5\n", [[0.5, -0.25, 1.5]]),
        ("x\n1,5\n2,25\n1,75\n", [[1.5, 2.25, 1.75]]),
        ("512,498\n490,530\n505,511\n", [[512, 490, 505], [498, 530, 511]]),
        ("0,1\n0.5,0.25\n-0.5,1.5\n", [[0.5, -0.5], [0.25, 1.5]]),
        ("25600\n1.5 2\n2 1\n0 1\n", [[1.5, 2, 0], [2, 1, 1]]),
    ],
)
def test_bare_numbers(saved, text, expected):
    assert saved(text, rate_hz=100).read().tolist() == expected


def test_directions_below_a_title_are_no_units(saved):
    assert saved("Pump,3,DE\nH,V,A\n" + "1.5,2,3\n" * 3, rate_hz=100).channels == ("H", "V", "A")


def test_an_empty_line_in_a_single_column_is_named(saved):
    assert "1 empty line(s)" in saved("x\n\n0.5\n0.1\n\n0.3\n\n", rate_hz=100).notes[0]


def test_units_are_converted_by_channel_and_other_quantities_left_out(saved):
    header = "a (g),b (m/s²),c_mg,d (V),p (Pa),Temp,label\n".encode("cp1252")
    text = header + b"2,19.6133,2000,0.2,5,20,1\n" * 3
    recording = saved(text, rate_hz=100, sensitivity_mv_per_g=100)
    assert recording.channels == ("a", "b", "c_mg", "d")
    np.testing.assert_allclose(recording.read(), 2, rtol=1e-6)
    assert '"p" is pressure in Pa' in recording.notes[0]
    assert '"d" is not readable in g' in saved(text, rate_hz=100).notes[0]
    np.testing.assert_allclose(saved(text, rate_hz=100, unit="g").read(), 2, rtol=1e-6)


def test_overriding_what_the_file_says_is_noted(saved):
    assert saved(CLEAN, rate_hz=1000, unit="mg").notes == (
        "The file says g, but was read in mg, as given.",
        "It was read at 1000 Hz, though the file suggests 2000 Hz.",
    )


REFUSED = {
    ':2: "ca. 0" in column 1 is not a number': with_line(2, "ca. 0,0.5,0.5"),
    ':3: "paused" in column 1': with_line(3, "paused"),
    ':2: "0.1257 g" in column 2': "t,x\n" + "".join(f"{n},{x} g\n" for n, x in enumerate(X)),
    ':500: "oops" in column 2': with_line(500, "0.249,oops,1"),
    ':602: "Time (s)" in column 1': CLEAN + CLEAN,
    ':500: "0.\ufffd\ufffd" in column 3': with_line(500, "0.249,1,0.\0\0"),
    ':5002: "Total" in column 1 is not a time': timed("t", stamps("%X.%f")) + "Total,9.5\n",
    ':2: "ca. 5" in column 1': "millis,x\nca. 5,251\n" + "".join(f"{n},7\n" for n in range(6, 99)),
    ':2: "ca. 1" in column 2': with_line(2, "23:59:58.7,ca. 1", timed("t", stamps("%X.%f"))),
    "opens a quote that runs on": with_line(500, '0.249,1,2,"5 in', VARIANTS["rare remarks"]),
    "could be thousands or decimals": "x;y\n" + "".join(f"{x * 2000:,.0f};1\n" for x in X),
    ":500: more cells than columns": with_line(500, "0.249,1,2,3"),
    "With decimal commas": CLEAN.replace(".", ","),
    "is a spectrum": "Frequency (Hz),X (g),Y (g)\n" + BODY,
    "velocity in mm/s": CLEAN.replace("(g)", "(mm/s)"),
    "velocity in mm/s RMS": CLEAN.replace("(g)", "(mm/s RMS)"),
    "pressure in Pa": "Time (s),Pa,p_Pa\n" + BODY,
    "a spectrum, not": "CPM,X,Y\n" + BODY,
    "only times or sample numbers": "t\n" + "\n".join(map(str, range(50))),
    "not UTF-8": CLEAN.encode("utf-16"),
    "no column of plain numbers": HEADER,
    "one long line": ",".join(map(str, X)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused_with_the_cause(saved, message):
    with pytest.raises(InputError) as refusal:
        saved(REFUSED[message])
    assert message in str(refusal.value)


def two_clocks(header, second_rate):
    rows = (f"{n / 2000},{X[n]},{1000 * n / second_rate},{Y[n]}\n" for n in range(600))
    return f"{header}\n" + "".join(rows)


def test_channels_with_times_of_their_own_must_agree_on_the_rate(saved):
    assert saved(two_clocks("t1 (s),x,t2 (ms),y", 2000)).channels == ("x", "y")
    with pytest.raises(InputError, match="at 2000 Hz and at 500 Hz"):
        saved(two_clocks("t1 (s),x,t2 (ms),y", 500))


def test_a_channel_goes_with_the_times_that_are_named_like_it(saved):
    text = two_clocks("t1 (s),x1,t2 (ms),x2", 500)
    assert (saved(text).channels, saved(text).rate_hz) == (("x1",), 2000)
    assert saved(text).notes == (
        'Left out: "x2" is sampled at another rate, and read with --rate 500.',
    )
    np.testing.assert_array_equal(saved(text, rate_hz=500).read(), np.float32([Y]))


def long_format(names, order):
    rows = [(n, name) for name in names for n in range(600)]
    if order != "stacked":
        rows.sort(key=lambda row: row[0])
    if order == "shuffled":
        random = np.random.default_rng(0)
        rows.sort(key=lambda row: (row[0], random.random()))
    if order == "lossy":
        del rows[::97]
    if order == "multiplexed":
        rows = [(n / len(names), name) for n, (_, name) in enumerate(rows)]
    return [(n / 2000, name, X[int(n)]) for n, name in rows]


@pytest.mark.parametrize("order", ["in turns", "stacked", "shuffled", "lossy", "multiplexed"])
@pytest.mark.parametrize("heading", ["axis", "Sensor ID", "id", "Messstelle", "label"])
@pytest.mark.parametrize("names", ["xyz", "01", (205, 101, 309), (1.0, 2.0)], ids=str)
def test_channels_that_share_a_column_are_refused(saved, heading, names, order):
    body = "".join(f"{time},{name},{x}\n" for time, name, x in long_format(names, order))
    with pytest.raises(InputError, match=f'long format: column "{heading}"'):
        saved(f"time,{heading},value\n{body}", rate_hz=2000)


@pytest.mark.parametrize("order", ["in turns", "stacked"])
def test_long_format_needs_neither_headings_nor_times_to_be_refused(saved, tmp_path, order):
    rows = long_format((1, 2, 3), order)
    with pytest.raises(InputError, match="long format: column 1"):
        saved("".join(f"{name};{x}\n" for _, name, x in rows), rate_hz=2000)
    np.save(tmp_path / "a.npy", rows)
    with pytest.raises(InputError, match="long format: column 2"):
        open_recording(tmp_path / "a.npy", Facts(rate_hz=2000))


@pytest.mark.parametrize(
    ("heading", "ids"),
    [
        ("point", np.repeat([1, 2], [500, 100])),
        ("Messstelle", np.repeat([1, 2], [380, 220])),
        ("frame", np.resize([1, 2], 600)),
    ],
)
def test_uneven_channels_and_ids_named_like_a_counter_are_long_format_too(saved, heading, ids):
    body = "".join(f"{name},{x}\n" for name, x in zip(ids, X, strict=True))
    with pytest.raises(InputError, match=f'long format: column "{heading}"'):
        saved(f"{heading},value (g)\n{body}", rate_hz=2000)


NO_IDS = {
    "pulse": np.arange(600) % 40 == 0,
    "state": np.arange(600) > 300,
    "seq": np.arange(600) % 16,
    "fifo_idx": np.arange(600) % 32,
    "Sample": np.arange(600) % 32,
    "sensor": np.random.default_rng(0).normal(512, 4, 600).round(),
    "quiet": np.random.default_rng(0).normal(512, 1, 600).round(),
    "dead": np.zeros(600),
}


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize("name", NO_IDS)
def test_flags_counters_and_quiet_signals_are_no_long_format(saved, name, repeats):
    rows = (f"{n // repeats},{NO_IDS[name][n]:.0f},{X[n]}\n" for n in range(600))
    recording = saved(f"time (ms),{name},x\n" + "".join(rows))
    assert (recording.rate_hz, recording.channels[-1]) == (1000 * repeats, "x")


@pytest.mark.parametrize("changes", [[100], [250, 500]])
def test_a_trigger_or_a_battery_is_no_long_format_without_times_either(saved, changes):
    states = np.searchsorted(changes, np.arange(600))
    text = "state,x\n" + "".join(f"{state},{x}\n" for state, x in zip(states, X, strict=True))
    np.testing.assert_array_equal(saved(text, rate_hz=100).read()[-1], np.float32(X))


def test_the_name_of_a_lone_channel_and_a_signal_called_sensor_are_no_long_format(saved):
    rows = (f"{n / 2000},z,{round(3 * X[n])}\n" for n in range(600))
    recording = saved("time,axis,sensor\n" + "".join(rows))
    assert (recording.rate_hz, recording.channels) == (2000, ("sensor",))


@pytest.mark.parametrize("rate", [1, 10, 1000])
def test_a_spreadsheets_serial_dates_are_not_taken_for_seconds(saved, rate):
    days = 45368.6 + np.arange(500) / rate / 86400
    with pytest.raises(InputError, match="serial dates"):
        saved(timed("time", days))
    assert saved(timed("time", days), rate_hz=rate).notes == ()
    assert saved(timed("time (s)", 45368.6 + np.arange(500) / rate)).rate_hz == rate
