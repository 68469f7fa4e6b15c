"""Following a drifting speed without a tachometer, and resampling by the shaft's angle."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lwagent.dsp.envelope import TINY, height_db
from lwagent.dsp.fourier import fast_length, rfft
from lwagent.dsp.harmonics import LOUD_DB, NOISE_DB, widened
from lwagent.dsp.resampling import resample
from lwagent.values.signal import Samples

Floats = NDArray[np.float64]

# Enough for the lines of shaft, bearings and most gears.
FRAMES_A_TURN = 96
FRAME_TURNS, LEAST_FRAMES = 16, 3
# A change of speed slides all lines along a logarithmic axis. This is that axis, in orders.
STEP = 0.002
ORDERS = np.exp(np.arange(np.log(0.8), np.log(40), STEP))
# From one frame to the next. A machine that changes faster is running up or down.
MOST_CHANGE = 0.03
# Less than this, over the whole signal, blurs no line that matters.
LEAST_DRIFT = 0.004
# Resampling must lift the highest lines by this much, which following noise does not.
PEAKS, LEAST_GAIN_DB = 16, 1.0
# Straight lines between samples this close keep the top of the band within 1 dB.
OVERSAMPLING = 3


def by_angle(signal: Samples, rate_hz: float, shaft_hz: float) -> Samples:
    """The signal as if the shaft had kept its mean speed; itself, where that is no better."""
    step = max(1, int(rate_hz / shaft_hz / FRAMES_A_TURN))
    whole = signal[: (len(signal) - 1) // step * step + 1] / np.ptp(signal)
    # The signal's low end, and the envelope of its high end.
    ones = np.ones(step, np.float32)
    slow = np.stack([row.reshape(-1, step) @ ones for row in (whole[1:], np.diff(whole) ** 2)])
    slow -= slow.mean(axis=1, keepdims=True)
    turn = rate_hz / shaft_hz / step
    frame = 2 * round(FRAME_TURNS * turn / 2)
    if slow.shape[1] < (LEAST_FRAMES + 1) * frame // 2:
        return signal
    speeds = _relative_speeds(slow, frame, turn)
    if np.ptp(speeds) < LEAST_DRIFT:
        return signal
    middles = (np.arange(len(speeds)) + 1) * (frame // 2) / slow.shape[1]
    places = _even_angles(middles, speeds, slow.shape[1])
    if _sharpness_db(_between(slow, places)) < _sharpness_db(slow) + LEAST_GAIN_DB:
        return signal
    fine = resample(signal[np.newaxis], 1, OVERSAMPLING)[0]
    places = OVERSAMPLING * _even_angles(middles, speeds, len(signal))
    return _between(fine, places)


def _between(samples: Samples, places: Floats) -> Samples:
    """As np.interp along the last axis, without its search and its double precision."""
    before = places.astype(np.intp)
    first, second = (samples.take(at, axis=-1, mode="clip") for at in (before, before + 1))
    return np.asarray(first + (second - first) * (places - before).astype(np.float32))


def _relative_speeds(slow: Samples, frame: int, turn: float) -> Floats:
    """Each frame is slid onto the lines of those before it."""
    frames = sliding_window_view(slow, frame, axis=1)[:, :: frame // 2]
    length = fast_length(2 * frame)
    sizes = _sizes(frames * np.hanning(frame).astype(np.float32), length)
    excess = (height_db(sizes, 0).clip(NOISE_DB / 2, LOUD_DB) - NOISE_DB / 2).sum(axis=0) ** 2
    axis, lines = np.arange(len(ORDERS)), np.arange(sizes.shape[-1])
    # High orders tell the speed best, but are narrow on this axis.
    places = ORDERS * length / turn
    patterns = [np.interp(places, lines, row, right=0) * ORDERS for row in excess]
    reach, known, shifts = round(MOST_CHANGE / STEP), patterns[0], [0.0]
    margin = np.zeros(reach)
    for pattern in patterns[1:]:
        expected = np.interp(axis - shifts[-1], axis, known / ORDERS)
        match = np.correlate(np.concatenate([margin, pattern, margin]), expected, "valid")
        shifts.append(shifts[-1] + (_summit(match) - reach if match.any() else 0))
        known = known + np.interp(axis + shifts[-1], axis, pattern)
    return np.asarray(np.exp(STEP * np.array(shifts)))


def _summit(values: Floats) -> float:
    """Where a parabola through the highest value and its neighbours peaks."""
    at = int(values.argmax())
    if not 0 < at < len(values) - 1:
        return at
    left, middle, right = values[at - 1 : at + 2]
    return float(at + (right - left) / (2 * (2 * middle - left - right)))


def _even_angles(middles: Floats, speeds: Floats, count: int) -> Floats:
    """The places, among `count` samples, of as many even steps of angle."""
    shares = np.linspace(0, 1, 16 * len(speeds))
    # The first and the last slope go on to the ends.
    first, last = (
        np.polyval(np.polyfit(middles[some], speeds[some], 1), end)
        for some, end in ((slice(LEAST_FRAMES), 0), (slice(-LEAST_FRAMES, None), 1))
    )
    course = np.interp(shares, [0, *middles, 1], [first, *speeds, last])
    angles = np.concatenate([[0], np.cumsum(course[1:] + course[:-1])])
    return np.interp(np.linspace(0, angles[-1], count), angles, shares * (count - 1))


def _sharpness_db(slow: Samples) -> float:
    length = fast_length(2 * slow.shape[1])
    heights = height_db(_sizes(slow, length), length // FRAMES_A_TURN)
    return float(np.sort(heights[heights == widened(heights, 8)])[-PEAKS:].mean())


def _sizes(rows: Samples, length: int) -> Samples:
    return np.asarray(np.abs(rfft(rows, length)) * length + TINY)
