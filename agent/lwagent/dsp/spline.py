"""Two cubic splines at once, compiled: the upper and lower envelope of a signal.

The knots of both lie interleaved in one array, one spline on the even slots and the other on the
odd ones, which is the order in which maxima and minima occur. So a knot's neighbours are two
slots away, one vectorised loop serves both splines, and their two recurrences overlap in the CPU.
Nothing here allocates or checks bounds.

numba notices changes only in a compiled function's own file: after editing this one, touch emd.py.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.int32]
Span = tuple[int, int]
"""The slots of one spline's first and last knot."""

LANES = 8
"""Samples drawn at a stroke: more than most gaps between the knots of a first IMF."""

# Rows of the scratch table. Equation i ties the curvatures of knots i - 2, i and i + 2 together.
_GAP, _SLOPE, _BELOW, _DIAGONAL, _ABOVE, _CURVATURE, _LINEAR, _CUBIC = range(8)
SCRATCH_ROWS = 8

_FRACTION_LIMIT = 1e250  # Fractions are reduced here, well before they would overflow.

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile on first use, to run without the GIL, and keep the result on disk if possible."""
    options = {
        "nogil": True,
        "error_model": "numpy",  # No test for zero before each division.
        "fastmath": {"contract", "reassoc"},  # Multiply-adds may fuse and sums vectorise.
        "_nrt": False,  # No allocator, and so no atomic reference count for each array passed.
    }
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable. A slow start is better than none.
        return cast(_Function, numba.njit(**options)(function))


@compiled
def fit_pair(
    at: Positions, value: Floats, slots: int, spans: tuple[Span, Span], table: Floats
) -> None:
    """Fit both not-a-knot splines, each of three knots or more, and leave them in `table`.

    Slots outside `spans` don't affect the result, but must be finite and rise in position.
    """
    gap, slope, curvature = table[_GAP], table[_SLOPE], table[_CURVATURE]
    below, diagonal, above = table[_BELOW], table[_DIAGONAL], table[_ABOVE]
    for i in range(slots - 2):
        gap[i] = at[i + 2] - at[i]
        slope[i] = (value[i + 2] - value[i]) / gap[i]
    # "Curvature" is half the second derivative, which is the quadratic coefficient itself.
    for i in range(slots - 4):
        below[i + 2] = gap[i]
        above[i + 2] = gap[i + 2]
        diagonal[i + 2] = 2.0 * (gap[i] + gap[i + 2])
    for i in range(slots - 4):
        curvature[i + 2] = 3.0 * (slope[i + 2] - slope[i])
    for i in (0, 1, slots - 2, slots - 1, slots):
        below[i], diagonal[i], above[i], curvature[i] = 0.0, 1.0, 0.0, 0.0

    # Not-a-knot: an end knot's curvature follows from the next two, so it leaves the system.
    for first, last in spans:
        below[first + 2] = above[last - 2] = 0.0
        if last - first > 4:
            for i, outer, inner, inward in (
                (first + 2, gap[first], gap[first + 2], _ABOVE),
                (last - 2, gap[last - 2], gap[last - 4], _BELOW),
            ):
                diagonal[i] = outer + 2.0 * inner
                table[inward, i] = inner - outer
                curvature[i] *= inner / (outer + inner)
    _solve_pair(below, diagonal, above, curvature, (slots + 1) // 2)
    for first, last in spans:
        if last - first > 4:
            bend = curvature[first + 2] - curvature[first + 4]
            curvature[first] = curvature[first + 2] + bend * gap[first] / gap[first + 2]
            bend = curvature[last - 2] - curvature[last - 4]
            curvature[last] = curvature[last - 2] + bend * gap[last - 2] / gap[last - 4]
        else:  # Three knots are too few for that: they get a natural spline.
            curvature[first] = curvature[last] = 0.0

    linear, cubic = table[_LINEAR], table[_CUBIC]
    for i in range(slots - 2):
        linear[i] = slope[i] - gap[i] * (2.0 * curvature[i] + curvature[i + 2]) * (1.0 / 3.0)
        cubic[i] = (curvature[i + 2] - curvature[i]) / (3.0 * gap[i])


@compiled
def _solve_pair(below: Floats, diagonal: Floats, above: Floats, right: Floats, pairs: int) -> None:
    """Thomas's algorithm on two interleaved systems. The solution replaces `right`.

    Each pivot is carried as a fraction, so that no step waits for the division in the last one.
    """
    even_top = odd_top = even = odd = 0.0
    even_bottom = odd_bottom = 1.0
    for pair in range(pairs):
        i, j = 2 * pair, 2 * pair + 1
        even_next = diagonal[i] * even_bottom - below[i] * even_top
        odd_next = diagonal[j] * odd_bottom - below[j] * odd_top
        even_pivot, odd_pivot = even_bottom / even_next, odd_bottom / odd_next
        even_top, odd_top = above[i] * even_bottom, above[j] * odd_bottom
        even_bottom, odd_bottom = even_next, odd_next
        if even_bottom + odd_bottom > _FRACTION_LIMIT:
            even_top, odd_top = even_top / even_bottom, odd_top / odd_bottom
            even_bottom = odd_bottom = 1.0
        above[i] *= even_pivot
        above[j] *= odd_pivot
        right[i] = even = (right[i] - below[i] * even) * even_pivot
        right[j] = odd = (right[j] - below[j] * odd) * odd_pivot
    even = odd = 0.0
    for pair in range(pairs - 1, -1, -1):
        i, j = 2 * pair, 2 * pair + 1
        right[i] = even = right[i] - above[i] * even
        right[j] = odd = right[j] - above[j] * odd


@compiled
def draw(at: Positions, value: Floats, span: Span, table: Floats, length: int, out: Floats) -> None:
    """Evaluate one fitted spline at samples 0 to `length - 1`. `out` needs `LANES` to spare."""
    linear, quadratic, cubic = table[_LINEAR], table[_CURVATURE], table[_CUBIC]
    first, last = span
    for slot in range(first, last, 2):
        i = np.uint64(slot)  # An unsigned index spares numba its test for negative ones.
        knot = int(at[i])
        sample = max(knot, 0)
        if sample >= length:
            break
        stop = min(int(at[i + np.uint64(2)]), length)
        terms = (cubic[i], quadratic[i], linear[i], value[i])
        # Whole strokes only: the next piece overwrites what this one draws past its end.
        while True:
            _stroke(out, sample, float(sample - knot), terms)
            sample += LANES
            if sample >= stop:
                break
    if at[last] < length:
        out[at[last]] = value[last]


@cast(Callable[[Any], Callable[..., None]], intrinsic)
def _stroke(_context: Any, out: Any, start: Any, offset: Any, terms: Any) -> Any:
    """`out[start + k] = polyval(terms, offset + k)` for k below `LANES`, as vector instructions.

    numba won't vectorise a loop this short. LLVM maps these vectors to whatever the CPU has.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

        def spread(scalar: Any) -> Any:
            seed = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(seed, seed, lane_zero)

        array, index, distance, coefficients = arguments
        x = builder.fadd(spread(distance), vector([float(lane) for lane in range(LANES)]))
        y = spread(builder.extract_value(coefficients, 0))
        for term in range(1, len(terms)):
            product = builder.fmul(y, x, flags=["contract"])
            addend = spread(builder.extract_value(coefficients, term))
            y = builder.fadd(product, addend, flags=["contract"])
        address = builder.gep(context.make_array(out)(context, builder, array).data, [index])
        builder.store(y, builder.bitcast(address, vector.as_pointer()), align=8)

    return numba.void(out, numba.intp, numba.float64, terms), generate
