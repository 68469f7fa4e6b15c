import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PyEMD import EMD

import lwagent
from lwagent.dsp.emd import MAX_SIFTS, SETTLED_ENERGY, emd, emd_rows

TIME = np.arange(1024)
FAST = np.sin(2 * np.pi * TIME / 16)
SLOW = 2 * np.sin(2 * np.pi * TIME / 150)


def noise(shape=1024, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def pyemd(signal, sifts, max_imfs=7):
    """PyEMD's answer in our layout, without its thresholds for giving up on a small remainder."""
    oracle = EMD(FIXE=sifts, range_thr=1e-9, total_power_thr=0)
    oracle.emd(signal, max_imf=max_imfs)
    imfs, residue = oracle.get_imfs_and_residue()
    return np.vstack([imfs, np.zeros((max_imfs - len(imfs), len(signal))), residue])


def test_two_tones_on_a_ramp_come_apart_fastest_first():
    time = np.arange(4096)
    fast, slow = np.sin(2 * np.pi * time / 16), 2 * np.sin(2 * np.pi * time / 150)
    ramp = time / 500
    rows = emd(fast + slow + ramp)
    middle = slice(750, -750)  # Mirroring bends a ramp, which shows for a few slow cycles.
    assert_allclose(rows[0, middle], fast[middle], atol=0.03)
    assert_allclose(rows[1, middle], slow[middle], atol=0.03)
    assert_allclose(rows[2:, middle].sum(axis=0), ramp[middle], atol=0.03)


def test_a_pure_tone_is_one_mode_and_its_rounding_error_is_none():
    rows = emd(FAST + 3)
    assert_allclose(rows[0], FAST, atol=1e-12)
    assert not rows[1:-1].any()
    assert_allclose(rows[-1], 3)


SYNTHETIC = {
    "noise": noise(),
    "long noise": noise(20_000),
    "noisy tones": FAST + SLOW + 0.1 * noise(),
    "chirp": np.sin(TIME**2 / 2000) + TIME / 300,
    "impacts": np.exp(-(TIME % 110) / 15) * np.sin(1.9 * TIME) + 0.02 * noise(),
    "clipped": np.clip(FAST + SLOW + 0.1 * noise(), -2, 2),
    "quantised": np.round(20 * (SLOW + FAST) + 2 * noise()),
}


@pytest.mark.parametrize("sifts", [1, 10])
@pytest.mark.parametrize("name", SYNTHETIC)
def test_at_equal_sifts_every_row_agrees_with_pyemd(name, sifts):
    signal = SYNTHETIC[name]
    assert_allclose(emd(signal, sifts=sifts), pyemd(signal, sifts), atol=1e-8)


def test_short_signals_where_the_ends_decide_everything_agree_with_pyemd():
    for length in [*range(5, 70), 127, 128, 129, 130]:
        for seed in range(4):
            white = noise(length, seed=[length, seed])
            for signal in white, white.cumsum():
                assert_allclose(emd(signal, 2, sifts=2), pyemd(signal, 2, 2), atol=1e-9)


@pytest.mark.parametrize(
    "name", ["healthy_0hp", "ball_007_0hp", "inner_race_021_2hp", "outer_race_007_at3_0hp"]
)
def test_real_bearing_windows_agree_with_pyemd(data, name):
    samples, _ = soundfile.read(data / "cwru" / f"{name}.flac", frames=4096)
    for window in samples[:, 0].reshape(4, 1024):
        assert_allclose(emd(window, sifts=10), pyemd(window, 10), atol=1e-8 * window.std())


def crosses_zero_between_extrema(signal):
    slopes = np.diff(signal)
    extrema = signal[1:-1][slopes[:-1] * slopes[1:] < 0]
    return (extrema[:-1] * extrema[1:] < 0).all()


def sifts_that_the_rule_asks_for(signal):
    for sifts in range(1, MAX_SIFTS + 1):
        sifted = pyemd(signal, 1, 1)[0]
        settled = np.sum((signal - sifted) ** 2) < SETTLED_ENERGY * np.sum(signal**2)
        if settled and crosses_zero_between_extrema(sifted):
            return sifts
        signal = sifted
    return None


@pytest.mark.parametrize("signal", [noise(), noise(seed=1), FAST + SLOW + 0.01 * noise()])
def test_sifting_stops_when_the_mean_has_settled_and_no_wave_rides_on_another(signal):
    assert_array_equal(emd(signal)[0], emd(signal, sifts=sifts_that_the_rule_asks_for(signal))[0])


def test_sifting_that_does_not_settle_ends_at_the_cap():
    signal = noise(200_000) ** 3
    first = emd(signal, 1)[0]
    assert not crosses_zero_between_extrema(first)
    assert_array_equal(first, emd(signal, 1, MAX_SIFTS)[0])


@pytest.mark.parametrize(
    "signal",
    [
        [],
        [1.5],
        [1, 2],
        [0, 1, 0],
        [0, 1, -1, 0],
        [1, 2, 3, 2, 1],
        np.zeros(100),
        np.full(100, 9.81),
        np.full(100, 1.7e308),
        np.exp(TIME / 100),
        TIME // 10,
        np.hanning(101),
    ],
)
def test_a_signal_that_does_not_oscillate_is_all_residue(signal):
    rows = emd(signal)
    assert rows.shape == (8, len(signal))
    assert not rows[:-1].any()
    assert_array_equal(rows[-1], signal)


def test_five_samples_can_hold_a_mode():
    assert_allclose(emd([4, 6, 4, 6, 4], 1), [[-1, 1, -1, 1, -1], [5] * 5])


def test_a_tone_clipped_flat_is_one_mode():
    clipped = np.clip(SLOW, -1, 1)
    rows = emd(clipped)
    assert_allclose(rows[0], clipped, atol=1e-12)
    assert not rows[1:-1].any()


def test_lists_integers_and_views_give_what_their_values_give():
    counts = (8000 * noise(300)).astype(np.int16)
    expected = emd(counts.astype(float))
    column = np.stack([counts, counts], axis=1).astype(float)[:, 0]
    read_only = np.frombuffer(counts.astype(float).tobytes())
    forms = counts, counts.tolist(), counts.astype("f4"), counts.astype(">f8"), column, read_only
    for form in forms:
        assert emd(form).dtype == np.float64
        assert_array_equal(emd(form), expected)


def test_the_input_is_left_as_it_was():
    signal = noise()
    emd(signal)
    assert_array_equal(signal, noise())


@pytest.mark.parametrize("scale", [1e-310, 1e-300, 1e-9, 1e9, 1e300])
def test_the_unit_does_not_matter(scale):
    assert_allclose(emd(noise() * scale) / scale, emd(noise()), atol=1e-9)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (-1e9, 1), (1.5e308, 1e300)])
def test_a_large_offset_goes_to_the_residue(offset, scale):
    rows = emd(noise() * scale + offset)
    rows[-1] -= offset
    assert_allclose(rows / scale, emd(noise()), atol=1e-5)


@pytest.mark.parametrize("sifts", [None, 3])
def test_a_batch_gives_each_channel_what_it_would_get_alone(sifts):
    signals = noise((3, 500, 2)).astype(np.float32).transpose(0, 2, 1)
    signals[1, 0] = 2.5
    signals[2, 0] = np.clip(signals[2, 0], -1, 1)
    modes = emd_rows(signals, 5, sifts)
    assert (modes.shape, modes.dtype) == ((3, 2, 6, 500), np.float32)
    for index in np.ndindex(3, 2):
        assert_allclose(modes[index], emd(signals[index], 5, sifts), atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "expected"), [((0, 16), (0, 8, 16)), ((2, 0), (2, 8, 0)), ((16,), (8, 16))]
)
def test_an_empty_batch_or_a_lone_signal_keeps_the_layout(shape, expected):
    assert emd_rows(np.zeros(shape, np.float32)).shape == expected


@pytest.mark.parametrize("function", [emd, emd_rows])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, np.nan, 1],), "NaN"),
        (([0, -np.inf, 1],), "infinity"),
        (([1j, 2],), "real numbers"),
        ((["1", "2"],), "real numbers"),
        ((None,), "real numbers"),
        ((3.0,), "shape"),
        ((FAST, 0), "max_imfs must be at least 1"),
        ((FAST, 2.5), "max_imfs must be a whole number"),
        ((FAST, None), "max_imfs must be a whole number"),
        ((FAST, 7, 0), "sifts must be at least 1"),
        ((FAST, 7, 2**70), "sifts must be .* below"),
        ((FAST, 7, True), "sifts must be a whole number"),
        ((np.broadcast_to(0.0, 2**30),), "cut it into parts"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_several_channels_are_pointed_to_the_batch_form():
    with pytest.raises(ValueError, match=r"1-D.*\(2, 64\).*emd_rows"):
        emd(np.zeros((2, 64)))


def test_what_float32_cannot_hold_is_refused_and_not_returned_as_infinity():
    with pytest.raises(ValueError, match="too large for float32"):
        emd_rows([0, 1e39, 0])
    with pytest.raises(ValueError, match="scale it down"):
        emd_rows(np.clip(noise(), -1, 1) * 3.4e38)


any_signal = st.one_of(
    arrays(float, st.integers(0, 200), elements=st.floats(-1e100, 1e100), fill=st.nothing()),
    arrays(float, st.integers(0, 200), elements=st.integers(-2, 2)),
    st.builds(noise, st.integers(0, 600), st.integers(0, 1000)),
)
any_sifts = st.none() | st.integers(1, 12)


@given(any_signal, st.integers(1, 10), any_sifts)
def test_the_rows_always_sum_to_the_signal(signal, max_imfs, sifts):
    rows = emd(signal, max_imfs, sifts)
    assert rows.shape == (max_imfs + 1, len(signal))
    tolerance = 1e-10 * np.abs(signal).max(initial=1e-300)
    assert_allclose(rows.sum(axis=0), signal, rtol=0, atol=tolerance, equal_nan=False)


@given(any_signal, any_sifts)
def test_asking_for_more_modes_does_not_change_the_first(signal, sifts):
    assert_array_equal(emd(signal, 2, sifts)[:2], emd(signal, 7, sifts)[:2])


@given(any_signal, any_sifts)
def test_a_sensor_mounted_upside_down_gives_the_same_modes_negated(signal, sifts):
    assert_array_equal(emd(-signal, sifts=sifts), -emd(signal, sifts=sifts))


@pytest.mark.parametrize("function", [emd, emd_rows])
def test_other_threads_run_during_a_decomposition(function):
    # With forced switches off, this thread runs only once the worker lets go of the GIL or ends.
    signal = noise(200)  # Too small for numpy to let go of it on its own.
    function(signal)
    witnessed, ran_out = threading.Event(), threading.Event()

    def work():
        for _ in range(2000):
            if witnessed.is_set():
                return
            function(signal, sifts=500)
        ran_out.set()

    worker = threading.Thread(target=work)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        witnessed.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert not ran_out.is_set()


@pytest.mark.parametrize("cache_is_named", [True, False])
def test_it_works_where_neither_the_package_nor_home_can_be_written(tmp_path, cache_is_named):
    package = tmp_path / "lwagent"
    shutil.copytree(
        Path(lwagent.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file where a folder should be stops root too, which permissions don't.
    blocked = package / "dsp" / "__pycache__"
    blocked.touch()
    environment = os.environ | {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    environment |= {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    if not cache_is_named:
        del environment["NUMBA_CACHE_DIR"]
    script = "from lwagent.dsp import emd; print(emd.__file__, emd.emd([4, 6, 4, 6, 4])[-1, 0])"
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output == f"{package / 'dsp' / 'emd.py'} 5.0\n"
    assert any(tmp_path.rglob("*.nbi")) == cache_is_named
