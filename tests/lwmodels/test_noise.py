import numpy as np
import pytest
import scipy.stats

from lwagent.dsp.spectra import power_spectrum
from lwmodels.augmentation import remounted, stretch_lengths
from lwmodels.interference import WAVEFORMS, mixed_with, pink
from lwmodels.noise import normal_noise, paper_noise
from tests.rigs.signals import sine


def test_the_papers_noise_leaves_a_quarter_clean_and_its_level_is_a_standard_deviation():
    noisy = paper_noise(np.full((4000, 1, 1024), 0.5, np.float32), 0.4, np.random.default_rng(0))
    both = np.sqrt((0.5**2 + 0.4**2) * (1 + 0.4**2) - 0.5**2)
    quarters = np.quantile(noisy.std(axis=2), [1 / 8, 3 / 8, 5 / 8, 7 / 8])
    np.testing.assert_allclose(quarters, [0, 0.2, 0.4, both], atol=0.005)


def test_pink_noise_has_equal_power_in_each_octave():
    power = power_spectrum(pink((500, 1, 1024), 12000, np.random.default_rng(0))).mean(axis=(0, 1))
    assert power[31:63].sum() == pytest.approx(power[255:511].sum(), rel=0.05)


@pytest.mark.parametrize("kind", WAVEFORMS)
def test_interference_is_as_strong_as_the_signal(kind):
    tones = np.tile(sine(7, 1024 / 12000, 3000, 12000), (200, 1, 1))
    mixed = mixed_with(WAVEFORMS[kind], 12000)(tones, np.random.default_rng(0))
    shares = [np.corrcoef(one[0], tones[0, 0])[0, 1] ** 2 for one in mixed]
    assert np.median(shares) == pytest.approx(0.5, abs=0.03)


def test_a_longer_stretch_becomes_a_faster_machine(monkeypatch):
    monkeypatch.setattr("lwmodels.augmentation.BACKGROUND_SHARE", 0)
    for length in stretch_lengths(1024):
        stretch = sine(1, length / 1024, 200, 1024)[np.newaxis]
        line = power_spectrum(remounted(stretch, 1024, np.random.default_rng(0))).argmax() + 1
        assert line == pytest.approx(200 * length / 1024, abs=1)


def test_the_quick_noise_is_normal():
    noise = normal_noise((100, 1000), np.random.default_rng(0)).ravel()
    assert scipy.stats.kstest(noise, "norm").pvalue > 0.01
    assert scipy.stats.kurtosis(noise) == pytest.approx(0, abs=0.05)
