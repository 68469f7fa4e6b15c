import numpy as np
import pytest
import scipy.fft

from lwagent.dsp.fourier import COMPLEX_FACTORS, fast_length, fast_length_within, ifft, rfft


def test_fast_lengths_are_scipys():
    for frames in [*range(1, 300), *np.random.default_rng(0).integers(300, 2**23, 100).tolist()]:
        assert fast_length(frames) == scipy.fft.next_fast_len(frames, real=True)
        assert fast_length(frames, COMPLEX_FACTORS) == scipy.fft.next_fast_len(frames)
        assert fast_length_within(frames) == scipy.fft.prev_fast_len(frames, real=True)


def test_a_tone_reads_half_its_amplitude_in_single_precision():
    lines = rfft(np.cos(2 * np.pi * 5 * np.arange(64) / 64).astype(np.float32))
    assert lines[5] == pytest.approx(0.5, abs=1e-6)
    assert np.abs(ifft(lines, 40)) == pytest.approx(0.5 / 40, abs=1e-6)
    assert lines.dtype == ifft(lines).dtype == np.complex64
