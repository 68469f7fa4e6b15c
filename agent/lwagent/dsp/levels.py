"""Overall levels of a signal that arrives in pieces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lwagent.values.signal import Samples


@dataclass(frozen=True)
class Levels:
    """One value a channel, about the signal's mean, so that gravity and bias do not count."""

    rms: NDArray[np.float64]
    peak: NDArray[np.float64]
    kurtosis: NDArray[np.float64]
    """3 for Gaussian noise."""


class Moments:
    """Running sums from which the levels follow, in constant memory."""

    def __init__(self, first: Samples) -> None:
        # Sums about a value near the mean keep their precision under a large offset.
        self._origin = first.mean(axis=1, keepdims=True, dtype=np.float64)
        self._frames = 0
        self._sums = np.zeros((4, len(first)))
        self._lowest = np.full(len(first), np.inf)
        self._highest = np.full(len(first), -np.inf)
        self.add(first)

    def add(self, samples: Samples) -> None:
        shifted = samples.astype(np.float64)
        shifted -= self._origin
        squares = shifted * shifted
        pairs = (shifted, squares), (squares, squares)
        higher = (np.einsum("ij,ij->i", *pair) for pair in pairs)
        self._sums += [shifted.sum(axis=1), squares.sum(axis=1), *higher]
        self._frames += samples.shape[1]
        np.minimum(self._lowest, samples.min(axis=1), out=self._lowest)
        np.maximum(self._highest, samples.max(axis=1), out=self._highest)

    def levels(self) -> Levels:
        """Every channel must vary: a flat one has no kurtosis."""
        mean, second, third, fourth = self._sums / self._frames
        variance = second - mean**2
        central_fourth = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
        centre = self._origin[:, 0] + mean
        peak = np.maximum(self._highest - centre, centre - self._lowest)
        return Levels(np.sqrt(variance), peak, central_fourth / variance**2)
