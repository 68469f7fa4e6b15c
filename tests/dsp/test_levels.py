import numpy as np
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from lwagent.dsp.levels import Moments


@given(st.lists(st.integers(1, 4999), unique=True, max_size=6), st.sampled_from([0, 1, -1000]))
def test_levels_of_any_pieces_match_scipys_of_the_whole_whatever_the_offset(cuts, offset):
    samples = (np.random.default_rng(0).laplace(size=(2, 5000)) + offset).astype(np.float32)
    first, *others = np.split(samples, sorted(cuts), axis=1)
    moments = Moments(first)
    for piece in others:
        moments.add(piece)
    levels, exact = moments.levels(), samples.astype(np.float64)
    np.testing.assert_allclose(levels.rms, exact.std(axis=1))
    np.testing.assert_allclose(
        levels.peak, abs(exact - exact.mean(axis=1, keepdims=True)).max(axis=1)
    )
    np.testing.assert_allclose(levels.kurtosis, scipy.stats.kurtosis(exact, axis=1, fisher=False))
