import numpy as np
import pytest
import scipy.signal

from lwagent.dsp.spectra import power_spectrum, spectrogram

NOISE = np.random.default_rng(0).standard_normal((200, 1024), np.float32)


def test_the_power_spectrum_is_scipys_periodogram():
    _, density = scipy.signal.periodogram(NOISE, return_onesided=False)
    np.testing.assert_allclose(power_spectrum(NOISE), density[:, 1:513], atol=1e-4)


def test_white_noise_reads_one_in_the_spectrogram():
    assert spectrogram(NOISE, 64)[:, 1:-1].mean() == pytest.approx(1, abs=0.02)


def test_a_burst_shows_at_its_own_time_and_frequency():
    signal = np.zeros(1024, np.float32)
    signal[320:352] = np.sin(2 * np.pi * 8 / 64 * np.arange(32))
    power = spectrogram(signal, 64)
    assert power.shape == (32, 32)
    assert np.unravel_index(power.argmax(), power.shape) == (10, 7)
