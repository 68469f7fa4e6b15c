"""Empirical mode decomposition: a signal as a sum of oscillations (IMFs), fastest first."""

import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from lwagent.dsp.spline import LANES, SCRATCH_ROWS, Floats, Positions, compiled, draw, fit_pair

SETTLED_ENERGY = 0.01
"""An envelope mean with less than this share of the energy, a tenth of the RMS, counts as zero."""

MAX_SIFTS = 30
"""Bounds the time per window; sifting on and on also flattens the modulation that faults cause."""

MIN_EXTREMA = 3
"""With fewer there is no whole oscillation left, only a trend."""

ROUNDING_FLOOR = 1e-12
"""A remainder whose swing is below this share of the signal's is rounding error, not a mode."""

MAX_SAMPLES = 2**29
"""Knots, mirrored ones too, have 32-bit positions."""

_MIRRORED = 4  # Knots beyond each end, two for each envelope.
_OWN_ROWS = 5  # Scratch for the remainder, the mode, the knots and two envelopes.
_CACHE_LINE = 8  # In float64 numbers.
_WORD = 64  # Samples searched for extrema at a time, one for each bit.
_MAX_EXPONENT = 1000  # Keeps both 2**e and 2**-e normal numbers.
_HEADROOM = 2.0**-40  # Envelopes overshoot the signal, but by far less than the inverse of this.


def emd(signal: ArrayLike, max_imfs: int = 7, sifts: int | None = None) -> NDArray[np.float64]:
    """The IMFs of a 1-D signal and then its residue, as `max_imfs + 1` rows that sum to it.

    Rows for which the signal has no more modes are zero. `sifts` fixes the number of sifts per
    IMF. Without it, sifting stops once every maximum is above zero, every minimum is below, and
    the last sift took away less than `SETTLED_ENERGY` of the energy; or after `MAX_SIFTS`.
    """
    samples = _real_array(signal)
    if samples.ndim != 1:
        raise ValueError(
            f"signal must be 1-D, but has shape {samples.shape}; use emd_rows for several signals"
        )
    return _decompose_as(np.float64, samples, max_imfs, sifts)


def emd_rows(
    signals: ArrayLike, max_imfs: int = 7, sifts: int | None = None
) -> NDArray[np.float32]:
    """`emd` along the last axis, in float32: shape (..., n) gives (..., max_imfs + 1, n)."""
    samples = _real_array(signals)
    if samples.ndim == 0:
        raise ValueError("signals must have shape (..., samples), but is a single number")
    return _decompose_as(np.float32, samples, max_imfs, sifts)


def _real_array(signal: ArrayLike) -> NDArray[Any]:
    samples = np.asarray(signal)
    if samples.dtype.kind not in "biuf":
        raise ValueError(f"signal must hold real numbers, not {samples.dtype}")
    return samples


def _positive(name: str, count: object) -> int:
    if isinstance(count, bool) or not isinstance(count, int | np.integer):
        raise ValueError(f"{name} must be a whole number, not {count!r}")
    if not 1 <= int(count) < 2**31:
        raise ValueError(f"{name} must be at least 1 and below 2**31, not {count}")
    return int(count)


def _decompose_as(
    dtype: Any, samples: NDArray[Any], max_imfs: int, sifts: int | None
) -> NDArray[Any]:
    rows = _positive("max_imfs", max_imfs) + 1
    fixed_sifts = 0 if sifts is None else _positive("sifts", sifts)
    *batch, length = samples.shape
    if length > MAX_SAMPLES:
        raise ValueError(f"signal has {length} samples; cut it into parts of at most {MAX_SAMPLES}")
    modes = np.empty((*batch, rows, length), dtype)
    if modes.size == 0:
        return modes
    # Always a copy: numba would compile anew for read-only, strided or unaligned input.
    with np.errstate(over="ignore"):
        signals = np.array(samples, dtype, order="C").reshape(-1, length)
    peak = float(np.abs(signals).max())
    if not math.isfinite(peak):
        raise ValueError(
            f"signal holds NaN, infinity or a number too large for {modes.dtype}; "
            "drop or replace those samples"
        )
    at, scratch = _workspace(length)
    _decompose_all(signals, fixed_sifts, modes.reshape(-1, rows, length), at, scratch)
    if peak > _HEADROOM * float(np.finfo(dtype).max) and not np.isfinite(modes).all():
        raise ValueError(f"the signal's modes are too large for {modes.dtype}; scale it down")
    return modes


def _workspace(length: int) -> tuple[Positions, Floats]:
    """Room for the knots' positions, and rows of floats that each start on a cache line."""
    spare = max(2 * _MIRRORED + 1, LANES, _WORD)
    slots = ((length + spare) // _CACHE_LINE + 1) * _CACHE_LINE
    size = (_OWN_ROWS + SCRATCH_ROWS) * slots
    memory = np.empty(size + _CACHE_LINE)
    start = -(memory.ctypes.data // memory.itemsize) % _CACHE_LINE
    return np.empty(slots, np.int32), memory[start : start + size].reshape(-1, slots)


@compiled
def _decompose_all(
    signals: NDArray[Any], sifts: int, modes: NDArray[Any], at: Positions, scratch: Floats
) -> None:
    length = signals.shape[1]
    rest, mode, value = scratch[0, :length], scratch[1], scratch[2]
    envelopes, table = scratch[3:_OWN_ROWS], scratch[_OWN_ROWS:]
    for index in range(len(signals)):
        signal, rows = signals[index], modes[index]
        centre, scale = _normalise(signal, rest)
        found = 0
        while found < len(rows) - 1 and _swings(rest):
            for i in range(length):
                mode[i] = rest[i]
            if not _sift(mode, length, sifts, at, value, table, envelopes):
                break
            row = rows[found]
            for i in range(length):
                row[i] = mode[i] * scale
                rest[i] -= mode[i]
            found += 1
        rows[found:-1] = 0
        residue = rows[-1]
        for i in range(length):
            residue[i] = rest[i] * scale + centre if found else signal[i]


@compiled
def _normalise(signal: NDArray[Any], out: Floats) -> tuple[float, float]:
    """Bring the signal to about -1..1, so that neither its unit nor its offset matters."""
    low = high = signal[0]
    for i in range(len(signal)):
        low, high = min(low, signal[i]), max(high, signal[i])
    centre = 0.5 * low + 0.5 * high
    # A power of two scales without rounding.
    exponent = min(max(math.frexp(high - centre)[1], -_MAX_EXPONENT), _MAX_EXPONENT)
    shrink = math.ldexp(1.0, -exponent)
    for i in range(len(signal)):
        out[i] = (signal[i] - centre) * shrink
    return centre, math.ldexp(1.0, exponent)


@compiled
def _swings(rest: Floats) -> bool:
    for i in range(len(rest)):  # noqa: SIM110 (numba has no generator expressions)
        if abs(rest[i] - rest[0]) > ROUNDING_FLOOR:
            return True
    return False


@compiled
def _sift(
    mode: Floats,
    length: int,
    sifts: int,
    at: Positions,
    value: Floats,
    table: Floats,
    envelopes: Floats,
) -> bool:
    """Sift `mode` into an IMF in place, by the stopping rule if `sifts` is 0. False for a trend."""
    one, other = envelopes[0], envelopes[1]
    settled = False
    for _ in range(sifts or MAX_SIFTS):
        end = _find_extrema(mode, length, at, value)
        count = end - _MIRRORED
        if count < MIN_EXTREMA:
            return False
        if settled and _straddles_zero(value, count):
            break
        starts = _mirror(at, value, _MIRRORED, 1, count, 0, mode[0])
        stops = _mirror(at, value, end - 1, -1, count, length - 1, mode[length - 1])
        if count % 2 == 0:  # The last extremum then belongs to the other envelope than the first.
            stops = stops[1], stops[0]
        spans = (starts[0], stops[0]), (starts[1], stops[1])
        fit_pair(at, value, end + _MIRRORED, spans, table)
        draw(at, value, spans[0], table, length, one)
        draw(at, value, spans[1], table, length, other)

        energy = removed = 0.0
        for i in range(length):
            mean = 0.5 * (one[i] + other[i])
            energy += mode[i] * mode[i]
            removed += mean * mean
            mode[i] -= mean
        settled = sifts == 0 and removed < SETTLED_ENERGY * energy
    return True


@compiled
def _straddles_zero(value: Floats, count: int) -> bool:
    """Whether the signal crosses zero between every two extrema, as an IMF does."""
    riding = 0
    for i in range(count - 1):
        riding += value[_MIRRORED + i] * value[_MIRRORED + i + 1] >= 0.0
    return riding == 0


@compiled
def _find_extrema(signal: Floats, length: int, at: Positions, value: Floats) -> int:
    """List maxima and minima, which alternate, from slot `_MIRRORED`. Returns the slot after them.

    Noise turns at random, so a branch for each sample would be mispredicted half the time.
    Instead the slopes' signs become the bits of a word, and only the changes are visited.
    `signal` needs `_WORD` samples to spare.
    """
    one = np.uint64(1)
    slot = np.uint64(_MIRRORED)
    rose = np.uint64(signal[1] > signal[0])
    for word in range((length - 2) // _WORD + 1):
        start = word * _WORD
        inside = ~np.uint64(0) >> np.uint64(max(start + _WORD + 1 - length, 0))
        rising, level = _slope_bits(signal, start)
        if level & inside:
            return _find_extrema_on_plateaus(signal, length, at, value)
        turns = (rising ^ (rising << one | rose)) & inside
        rose = rising >> np.uint64(_WORD - 1)
        while turns:
            sample = np.uint64(start) + trailing_zeros(turns)
            at[slot], value[slot] = sample, signal[sample]
            slot += one
            turns &= turns - one
    return int(np.int64(slot))


@cast(Callable[[Any], Callable[..., tuple[np.uint64, np.uint64]]], intrinsic)
def _slope_bits(_context: Any, signal: Any, start: Any) -> Any:
    """Two words, whose bit k says that the signal rises, or stays level, after `start + k`."""
    words = numba.types.UniTuple(numba.uint64, 2)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, index = arguments
        first = builder.gep(context.make_array(signal)(context, builder, array).data, [index])
        pointer = ir.VectorType(ir.DoubleType(), _WORD).as_pointer()
        here, ahead = (
            builder.load(builder.bitcast(builder.gep(first, [index.type(k)]), pointer), align=8)
            for k in (0, 1)
        )
        tests = [builder.fcmp_ordered(operator, ahead, here) for operator in (">", "==")]
        bits = [builder.bitcast(test, ir.IntType(_WORD)) for test in tests]
        return context.make_tuple(builder, words, bits)

    return words(signal, numba.intp), generate


@compiled
def _find_extrema_on_plateaus(signal: Floats, length: int, at: Positions, value: Floats) -> int:
    """The same for a clipped or quantised signal: a flat top is one extremum, at its middle."""
    slot, level_since, rose = _MIRRORED, 0, False
    for i in range(length - 1):
        if signal[i + 1] != signal[i]:
            rises = signal[i + 1] > signal[i]
            # Halves round to the even sample, so that on average nothing shifts in time.
            twice = level_since + i
            at[slot], value[slot] = (twice + (twice >> 1 & 1)) >> 1, signal[i]
            slot += (rises != rose) & (level_since > 0)
            level_since, rose = i + 1, rises
    return slot


@compiled
def _mirror(
    at: Positions, value: Floats, outer: int, inward: int, count: int, edge: int, edge_value: float
) -> tuple[int, int]:
    """Continue the extrema past one end of the signal, so that the envelopes don't flare there.

    `outer` is the slot of the extremum nearest to the sample `edge`, and `inward` is 1 or -1.
    Returns the outermost slots now in use: of that extremum's envelope, then of the other.
    """
    near, far = value[outer], value[outer + inward]
    # Each choice lists, for the slots going outward, which extremum is reflected into them.
    if (edge_value <= far) if near > far else (edge_value >= far):
        # The edge lies outside the other envelope, so it becomes a knot (-1) of that one.
        axis, sources = edge, (-1, 0, 1, 2)
    else:
        axis, sources = int(at[outer]), (1, 2, 3, 4)
        shortest = at[outer + inward * (min(count - 1, _MIRRORED) - 1)]
        if (2 * axis - shortest - edge) * inward > 0:
            # Reflections about the extremum would stop short of the edge.
            axis, sources = edge, (1, 0, 3, 2)

    own = other = outer
    for step in range(1, _MIRRORED + 1):
        slot, source = outer - inward * step, sources[step - 1]
        if source >= count:  # Too few extrema: a filler that the envelope leaves out.
            at[slot], value[slot] = at[slot + 2 * inward] - inward, 0.0
            continue
        if source < 0:
            at[slot], value[slot] = edge, edge_value
        else:
            original = outer + inward * source
            at[slot], value[slot] = 2 * axis - at[original], value[original]
        if step % 2:
            other = slot
        else:
            own = slot
    return own, other
