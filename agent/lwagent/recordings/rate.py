"""The rate to read a file at, from what the user, its header and its times say."""

import math
from pathlib import Path

from lwagent.recordings.timing import Timing, same_rate
from lwagent.values.errors import InputError

NO_RATE = (
    "states no sample rate, and has no column of times in a known unit, "
    'such as "time (s)" or "time (ms)"'
)
WAYS = "with --rate, as rate_hz in an index.csv beside it, or as the sensor's rate"


def settled_rate(
    path: Path, given_hz: float | None, stated_hz: float | None, timing: Timing
) -> tuple[float, list[str]]:
    """With notes. Only a user can vouch for a file that casts doubt on its own rate."""
    own = [rate for rate in (stated_hz, timing.rate_hz) if rate and 0 < rate < math.inf]
    if not (rate_hz := given_hz or next(iter(own), None)):
        raise InputError(f"{path} {timing.refusal or NO_RATE}. Give the rate {WAYS}.")
    others = [other for other in dict.fromkeys(own) if not same_rate(other, rate_hz)]
    if given_hz:
        return rate_hz, [
            *timing.notes,
            *(f"{flaw} It was read as evenly spaced, at the rate given." for flaw in timing.flaws),
            *(f"It was read at {rate_hz:g} Hz, though the file suggests {o:g} Hz." for o in others),
        ]
    if timing.flaws:
        raise InputError(
            f"{path}: {' '.join(timing.flaws)} That would blur or shift the spectrum. "
            f"Export an unbroken, evenly sampled part or, if this is one, give its rate "
            f"(about {rate_hz:g} Hz) {WAYS}."
        )
    if others:
        raise InputError(
            f"{path} states a rate of {rate_hz:g} Hz, but its times give {others[0]:g} Hz. "
            f"Give the true one {WAYS}."
        )
    return rate_hz, list(timing.notes)
