import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lwagent.dsp.resampling import resample
from lwagent.dsp.windows import WindowStream, cut
from tests.rigs.signals import sine

RATES = [12000, 48000, 25600, 48828, 8000]
NOISE = np.random.default_rng(0).standard_normal((2, 20000), np.float32)


@given(st.sampled_from(RATES), st.lists(st.integers(0, 20000), max_size=12))
def test_any_block_sizes_give_the_same_windows(rate, cuts):
    whole = [window for window, _ in WindowStream(256, rate, 12000).feed(NOISE)]
    stream = WindowStream(256, rate, 12000)
    pieces = [
        window
        for block in np.split(NOISE, sorted(cuts), axis=1)
        for window, _ in stream.feed(block)
    ]
    np.testing.assert_allclose(pieces, whole, atol=1e-5)


def test_at_the_models_rate_windows_are_the_samples_themselves():
    windows = [window for window, _ in WindowStream(1024, 12000, 12000).feed(NOISE)]
    np.testing.assert_array_equal(windows, cut(NOISE, 1024, 1024))
    np.testing.assert_array_equal(windows[3], NOISE[:, 3072:4096])


@pytest.mark.parametrize("rate", RATES)
def test_a_window_is_the_same_tone_at_the_models_rate_and_ends_when_it_says(rate):
    stream, tone = WindowStream(1024, rate, 12000), sine(1, 1, 317, rate) + 9.81
    window, frames_after = stream.feed(tone)[-1]
    end_s = 1 - frames_after / rate - stream.context_s
    times = end_s - np.arange(1024, 0, -1) / 12000
    # Rounding the span to whole frames may shift the window by one of them.
    shift = 2 * np.pi * 317 / rate * 2**0.5
    np.testing.assert_allclose(
        window[0], 9.81 + 2**0.5 * np.sin(2 * np.pi * 317 * times), atol=0.01 + shift
    )
    assert window.std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rate", RATES)
def test_blocks_of_one_hop_never_leave_a_window_waiting(rate):
    stream = WindowStream(1024, rate, 12000)
    waits = [after for _ in range(4) for _, after in stream.feed(NOISE[:, : stream.hop])]
    assert len(waits) >= 3
    assert set(waits) == {0}


def test_no_window_spans_a_restart():
    stream = WindowStream(1024, 12000, 12000)
    stream.feed(np.zeros((1, 1000), np.float32))
    stream.restart()
    ((window, _),) = stream.feed(np.ones((1, 1500), np.float32))
    assert window.all()


def test_a_tone_above_the_new_nyquist_frequency_does_not_alias():
    assert resample(sine(1, 1, 9000, 48000), 48000, 12000)[:, 100:-100].std() < 1e-4
