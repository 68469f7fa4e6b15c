"""Changing the sample rate."""

import numpy as np
import soxr

from lwagent.values.signal import Samples


def resample(samples: Samples, from_hz: float, to_hz: float) -> Samples:
    """Channels by frames at another rate, without aliasing and without delay."""
    if from_hz == to_hz:
        return samples
    # The filter sees zeros beyond both ends, so an offset such as gravity would ring there.
    offset = samples.mean(axis=1, keepdims=True)
    resampled: Samples = soxr.resample((samples - offset).T, from_hz, to_hz).T + offset
    return np.ascontiguousarray(resampled)
