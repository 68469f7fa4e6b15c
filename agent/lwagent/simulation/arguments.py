"""Checks that refuse a bad argument by its name."""

import math
from numbers import Integral


def require_within(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not (math.isfinite(value) and low <= value <= high):
        raise ValueError(f"{name} must be a finite number, {_span(low, high)}, not {value}")


def require_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number, {_span(low, high)}, not {value!r}")


def _span(low: float, high: float) -> str:
    return f"at least {low:.10g}" if high == math.inf else f"from {low:.10g} to {high:.10g}"
