"""Quantiles of a few values, for which numpy's own spend ten times as long on their arguments."""

import numpy as np
from numpy.typing import NDArray


def quantile(values: NDArray[np.floating], share: float) -> NDArray[np.float64]:
    """Along the last axis, on the straight line between the two nearest values."""
    ordered, place = np.sort(values), share * (values.shape[-1] - 1)
    below, above = ordered[..., int(place)], ordered[..., int(np.ceil(place))]
    return np.asarray(below + place % 1 * (above - below), np.float64)
