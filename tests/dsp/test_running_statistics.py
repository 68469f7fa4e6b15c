"""The quick forms, against the plain ones of numpy and SciPy."""

import numpy as np
import pytest
import scipy.ndimage

from lwagent.dsp.envelope import local_floor
from lwagent.dsp.harmonics import widened
from lwagent.dsp.quantiles import quantile


@pytest.mark.parametrize("count", [1, 2, 3, 16, 33, 200, 1001])
def test_widening_and_quantiles(count):
    rows = np.random.default_rng(count).random((3, count), np.float32)
    for reach in (1, 2, 3, 8, 50):
        expected = scipy.ndimage.maximum_filter1d(rows, 2 * reach + 1, mode="nearest")
        np.testing.assert_array_equal(widened(rows, reach), expected)
    for share in (0.5, 0.75):
        np.testing.assert_allclose(quantile(rows, share), np.quantile(rows, share, 1), rtol=1e-6)


@pytest.mark.parametrize("stretch", [32, 33, 100])
@pytest.mark.parametrize("count", [100, 131, 199, 1000])
def test_the_floor_joins_the_medians_of_the_stretches(count, stretch):
    sizes = np.random.default_rng(count).random(count, np.float32)
    starts = np.arange(0, count - stretch + 1, stretch)
    medians = [np.quantile(sizes[at : at + stretch], 0.5, method="higher") for at in starts]
    expected = np.interp(np.arange(count), starts + stretch / 2, medians)
    np.testing.assert_allclose(local_floor(sizes, stretch), expected, rtol=1e-5)
