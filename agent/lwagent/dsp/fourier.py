"""Transforms in single precision along the last axis, and the lengths at which they are quick.

Both directions divide by the length: numpy works in double precision unless it has to scale.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lwagent.values.signal import Samples

# Importing scipy.fft takes a third of a command's start, but numpy 1 has no single precision.
if np.__version__.startswith("1."):
    from scipy import fft
else:
    from numpy import fft

Lines = NDArray[np.complex64]

# Rows go through the processor's vector unit so many at a time, and any others one by one.
ROWS_AT_ONCE = 4
# A transform is quick where its length has no other factors.
REAL_FACTORS, COMPLEX_FACTORS = (2, 3, 5), (2, 3, 5, 7, 11)


def rfft(signal: Samples, length: int | None = None) -> Lines:
    """A tone reads half of its amplitude."""
    return np.asarray(fft.rfft(signal, length, norm="forward"))


def ifft(lines: Lines, length: int | None = None) -> Lines:
    return np.asarray(fft.ifft(lines, length))


@lru_cache
def fast_length(least: int, factors: tuple[int, ...] = REAL_FACTORS) -> int:
    return min(length for length in _products(factors, 2 * least) if length >= least)


@lru_cache
def fast_length_within(most: int) -> int:
    return max(_products(REAL_FACTORS, most))


def _products(factors: tuple[int, ...], most: int) -> list[int]:
    products = [1]
    for factor in factors:
        # The loop also meets what it appends, and so reaches every power.
        for product in products:
            if product * factor <= most:
                products.append(product * factor)
    return products
