"""Envelope analysis: impacts ring a resonance, whose envelope then shows their rhythm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lwagent.dsp.fourier import ROWS_AT_ONCE, Lines, fast_length, ifft, rfft
from lwagent.values.signal import Samples

# Shares of the bandwidth. A resonance lies well inside at least one of these.
BANDS = ((0, 1), (0, 1 / 3), (1 / 6, 1 / 2), (1 / 3, 2 / 3), (1 / 2, 5 / 6), (2 / 3, 1))
# Below this order, lines belong to the shaft rather than to ringing.
LOWEST_CARRIER_ORDER = 8
# A line this far over its neighbours is a tone. Noise gets there once in 500 lines.
TONE_RATIO = 3.0
FLOOR_STRETCHES = 128
# Fewer lines than this give a median that is itself noisy.
FLOOR_LINES = 32
# Keeps a pure tone's empty lines out of divisions and logarithms.
TINY = np.float32(1e-9)
# Shallower than this is rounding, as beyond the reach of a narrow band.
ROUNDING_DEPTH = np.float32(3e-4)
# Each end fades over this share of the signal. Whitening would turn a cut end into an impact.
FADE = 0.01


@dataclass(frozen=True)
class Envelopes:
    """Spectra of the squared envelope, one row for each way of filtering the signal."""

    depth: Samples
    """Each line as a share of the envelope's mean: about 1 for bare impacts, 0 for steady noise."""
    height_db: Samples
    """Each line over the floor around it."""
    signal_height_db: Samples
    """The same for the low end of the signal's own spectrum."""
    signal_lines: Samples
    """All of the signal's own spectrum, in no particular unit."""
    line_hz: float


def envelope_spectra(signal: Samples, rate_hz: float, shaft_hz: float, top_hz: float) -> Envelopes:
    """Of the signal as it is, with its tones cut down, and whitened in each of BANDS.

    The signal must not be flat.
    """
    length = fast_length(len(signal))
    line_hz = rate_hz / length
    lines = rfft(_faded((signal - signal.mean()) / np.ptp(signal)), length) * length + TINY
    sizes = np.abs(lines) + TINY
    floor = local_floor(sizes, len(sizes) // FLOOR_STRETCHES)
    gains = np.minimum(1, TONE_RATIO * floor / sizes)
    toneless, whitened = lines * gains, lines * (gains / floor)

    lowest = min(int(LOWEST_CARRIER_ORDER * shaft_hz / line_hz), len(lines) // 6)
    count = min(int(top_hz / line_hz), len(lines))
    ways = [(lines, BANDS[0]), (toneless, BANDS[0]), *((whitened, band) for band in BANDS)]
    bands = [
        way[max(lowest, int(low * len(way))) : int(high * len(way))] for way, (low, high) in ways
    ]
    groups = (bands[at : at + ROWS_AT_ONCE] for at in range(0, len(bands), ROWS_AT_ONCE))
    depth = np.concatenate([_modulation(group, count) for group in groups])
    stretch = round(1.5 * shaft_hz / line_hz)
    signal_height_db = height_db(sizes[:count], stretch // 2)
    return Envelopes(depth, height_db(depth, stretch), signal_height_db, sizes, line_hz)


def local_floor(sizes: Samples, stretch: int) -> Samples:
    """The median of each stretch of lines, joined up, along the last axis."""
    count = sizes.shape[-1]
    stretch = min(max(stretch, FLOOR_LINES), count)
    whole = sizes[..., : count // stretch * stretch].reshape(*sizes.shape[:-1], -1, stretch)
    medians = np.sort(whole)[..., stretch // 2]
    # From the middle of each stretch to that of the next, and level beyond the outermost two.
    knots = medians.take(np.arange(-1, medians.shape[-1] + 2), axis=-1, mode="clip")[..., None]
    half = stretch // 2
    shares = np.arange(stretch - half, 2 * stretch - half, dtype=np.float32) / stretch - 0.5
    ramps = (knots[..., 1:, :] - knots[..., :-1, :]) * shares
    ramps += knots[..., :-1, :]
    return np.asarray(ramps.reshape(*sizes.shape[:-1], -1)[..., half : half + count], np.float32)


def height_db(sizes: Samples, stretch: int) -> Samples:
    return np.asarray(20 * np.log10(sizes / local_floor(sizes, stretch)), np.float32)


def _faded(signal: Samples) -> Samples:
    frames = max(1, round(FADE * len(signal)))
    fade = np.sin(np.pi / 2 * (np.arange(frames, dtype=np.float32) + 0.5) / frames) ** 2
    signal[:frames] *= fade
    signal[-frames:] *= fade[::-1]
    return signal


def _modulation(bands: Sequence[Lines], count: int) -> Samples:
    """The first `count` lines of the spectrum of each band's squared envelope."""
    padded = np.zeros((len(bands), fast_length(max(*map(len, bands), count) + count)), np.complex64)
    for row, band in zip(padded, bands, strict=True):
        row[: len(band)] = band
    power = np.abs(ifft(padded))
    power *= power
    sizes = np.abs(rfft(power)[:, :count])
    sizes *= 2 / sizes[:, :1]
    sizes[:, 0] = 0
    return np.maximum(sizes, ROUNDING_DEPTH)
