import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lwagent.store import trends as trends_module
from lwagent.store.cells import cells_of, merged
from lwagent.store.reader import StoreReader
from lwagent.store.schemas import TRENDS
from lwagent.store.trends import DAY, KEPT_S_BY_STEP, Trends
from lwagent.store.troubles import Troubles
from lwagent.values.errors import InputError
from lwagent.values.keepsakes import Waveform
from lwagent.values.verdict import NUMERIC_READINGS, Health, State

NOW = 20_000 * DAY


def state(seconds, health=Health.OK, **readings):
    return State("fan", "end", seconds, health, None, None, readings, {})


def watch(folder, states):
    with closing(Trends(folder, Troubles(print))) as trends:
        trends.take(states)


def fill(folder, points, days):
    """As much history as is kept after so many days."""
    watch(folder, [])
    cells = merged(cells_of([state(0, **dict.fromkeys(NUMERIC_READINGS[:13], 1.0))])).tobytes()
    rows = (
        (step, turn, f"fan/{point}", start, cells)
        for step, kept_s in KEPT_S_BY_STEP.items()
        for turn, start in enumerate(range(NOW - min(kept_s, days * DAY), NOW, step))
        for point in range(points)
    )
    with closing(sqlite3.connect(folder / TRENDS.file)) as connection, connection:
        connection.executemany("INSERT INTO trends VALUES (?, ?, ?, ?, ?)", rows)


@given(st.integers(0, 99), st.integers(1, 4), st.sampled_from([1, 2, 7, 500]))
def test_any_run_of_restarts_gives_the_lowest_mean_and_highest_of_each_stretch(seed, runs, limit):
    chance = np.random.default_rng(seed)
    times, values = np.sort(chance.uniform(NOW, NOW + DAY, 60)), chance.uniform(0, 9, 60)
    with tempfile.TemporaryDirectory() as folder:
        for part in np.array_split(np.arange(60), runs):
            watch(Path(folder), [state(times[at], rms_g=values[at]) for at in part])
        trend = StoreReader(Path(folder)).trend("fan", "end", NOW, NOW + DAY, limit)
    assert len(trend.times) <= limit
    groups = [values[(start <= times) & (times < start + trend.step_s)] for start in trend.times]
    assert sum(map(len, groups)) == 60
    expected = np.array([(group.min(), group.mean(), group.max()) for group in groups])
    assert pytest.approx(expected, rel=1e-5) == trend.readings["rms_g"].T


def test_a_stretch_shows_its_worst_health_and_no_level_of_a_standstill(tmp_path, reader):
    states = [
        state(NOW, Health.STOPPED, rms_g=0.0),
        state(NOW + 1, Health.ALARM, rms_g=2.0, crest=float("nan"), iso_zone="D"),
        state(NOW + 2, Health.SENSOR_FAULT, rms_g=99.0),
        state(NOW + 120, Health.STOPPED, rms_g=0.0),
    ]
    watch(tmp_path, states)
    trend = reader.trend("fan", "end", NOW, NOW + 600)
    assert (list(trend.times - NOW), trend.health) == ([0, 120], [Health.ALARM, Health.STOPPED])
    assert list(trend.readings) == ["rms_g"]
    np.testing.assert_equal(trend.readings["rms_g"], [[2, np.nan]] * 3)
    assert not len(reader.trend("fan", "other", NOW, NOW + 600).times)


def test_history_is_thinned_by_time_watched_and_not_by_a_clock_that_jumps(
    tmp_path, reader, monkeypatch
):
    monkeypatch.setitem(trends_module.KEPT_S_BY_STEP, 60, 6000)
    watch(tmp_path, [state(NOW + 60 * minute, rms_g=1) for minute in range(60)])
    for wrong in (0, NOW + 9000 * DAY):
        watch(tmp_path, [state(wrong + 60 * minute, rms_g=1) for minute in range(10)])
    assert len(reader.trend("fan", "end", NOW, NOW + 3600).times) == 60
    watch(tmp_path, [state(NOW + 60 * minute, rms_g=1) for minute in range(60, 120)])
    thinned = reader.trend("fan", "end", NOW, NOW + 3600)
    assert (thinned.step_s, len(thinned.times)) == (900, 4)
    assert len(reader.trend("fan", "end", NOW + 3600, NOW + 7200).times) == 60


def test_a_year_of_16_points_is_read_from_another_thread_within_a_second(tmp_path, opened, reader):
    fill(tmp_path, points=16, days=365)

    def read():
        began = time.thread_time()
        year = [reader.trend("fan", str(n), NOW - 365 * DAY, NOW, 1000) for n in range(16)]
        return year, time.thread_time() - began

    with opened(), ThreadPoolExecutor(1) as thread:
        year, seconds = thread.submit(read).result()
    print(f"{seconds:.2f} s, from {(tmp_path / TRENDS.file).stat().st_size / 1e6:.0f} MB")
    assert {trend.readings["rms_g"].shape for trend in year} == {(3, 730)}
    assert seconds < 1


def test_at_the_cap_old_trends_go_first_and_then_old_waveforms(tmp_path, opened, reader):
    def used():
        return sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file())

    def keep(names):
        for name in names:
            samples = np.ones((1, 500_000), np.float32)
            waveform = Waveform("fan", "0", str(name), samples, 8000, True, name, None, True)
            store.keep_waveform(waveform).result()
            assert used() <= 20e6
        return [int(saved.name) for saved in reader.waveforms()]

    fill(tmp_path, points=4, days=90)
    assert used() > 20e6
    with opened(cap_bytes=20e6) as store:
        assert keep(range(5)) == list(range(5))
        kept = keep(range(5, 12))
        assert kept == list(range(kept[0], 12))
        assert 0 < kept[0] < 7
        assert store.problem is None
    assert len(reader.trend("fan", "0", NOW - 3600, NOW).times) == 60
    assert len(reader.trend("fan", "0", NOW - 90 * DAY, NOW, 90).times) == 90


def test_damaged_trends_are_set_aside_and_the_older_ones_taken_over(tmp_path, reader):
    fill(tmp_path, points=1, days=1)
    with (tmp_path / TRENDS.file).open("r+b") as file:
        file.seek(-4096 * 20, 2)
        file.write(b"rubbish!" * 512 * 20)
    with closing(Trends(tmp_path, Troubles(print))) as trends:
        trends.take([state(NOW, rms_g=1)])
        trends.save()
    assert list(tmp_path.glob(f"damaged/*/{TRENDS.file}"))
    assert len(reader.trend("fan", "end", NOW, NOW + 60).times) == 1
    assert len(reader.trend("fan", "0", NOW - DAY, NOW - DAY + 3600).times) == 60


def test_a_reader_takes_its_folder_as_text_and_points_from_a_misspelt_reading(tmp_path):
    watch(tmp_path, [state(NOW, rms_g=2.0)])
    store, span = StoreReader(str(tmp_path)), ("fan", "end", NOW, NOW + 60)
    assert store.trend(*span, readings=["rms_g"]).readings["rms_g"].tolist() == [[2.0]] * 3
    with pytest.raises(InputError, match='Did you mean "rms_g"'):
        store.trend(*span, readings=["RMS_G"])
