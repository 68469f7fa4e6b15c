"""Single blows, which tell nothing about a machine and would drown what does."""

import numpy as np
from numpy.typing import NDArray

from lwagent.dsp.quantiles import quantile
from lwagent.values.signal import Samples

Course = NDArray[np.float64]

# No part of steady noise, nor of a steady train of impacts, has this many times the usual power.
KNOCK_POWER = 4.0


def power_course(samples: Samples, parts: int) -> Course:
    """The power of each of so many equal parts, along the last axis."""
    length = max(1, samples.shape[-1] // parts)
    whole = samples[..., : samples.shape[-1] // length * length].astype(np.float64)
    centred = whole.reshape(*samples.shape[:-1], -1, length)
    centred -= centred.mean(axis=-1, keepdims=True)
    return np.asarray(np.einsum("...i,...i", centred, centred) / length)


def has_knock(course: Course) -> bool:
    return bool((course.max(axis=-1) > KNOCK_POWER * quantile(course, 0.5)).any())


def without_knocks(signal: Samples, parts: int) -> Samples:
    """Each part that is far louder than most, turned down. Parts should span several turns."""
    course = power_course(signal, parts)
    limit = KNOCK_POWER * quantile(course, 0.75)
    if course.max() <= limit or not limit:
        return signal
    gains = np.sqrt(limit / np.maximum(course, limit))
    # Each border takes the lower gain of its two parts, so the gain moves smoothly and in time.
    borders = np.minimum(np.append(gains, 1), np.insert(gains, 0, 1))
    length = len(signal) // len(course)
    gain = np.interp(np.arange(len(signal)), np.arange(len(borders)) * length, borders)
    return np.asarray((signal - signal.mean()) * gain, np.float32)
