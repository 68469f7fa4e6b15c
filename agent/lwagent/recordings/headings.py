"""What a column's heading says about it."""

import re
import unicodedata
from functools import lru_cache

from lwagent.recordings.contents import Column
from lwagent.recordings.units import (
    G_PER_UNIT,
    MV_PER_UNIT,
    QUANTITY_OF,
    SECONDS_PER_UNIT,
    is_unit,
    spelled,
)

SET_APART = re.compile(r"(.*?)\s*(?:\((.+)\)|\[(.+)\]|(?:/| in |,)(.+))")
TIME = re.compile(
    r"((elapsed|relative|rel|abs|unix|utc|epoch|sample|date) ?)?"
    r"(time ?(stamp)?s?|zeit|tempo|temps|tiempo|elapsed|epoch|seconds|secs?|millis|micros)"
    r"( (elapsed|utc|[mun]?s))?"
)
TIME_IN_SHORT = re.compile(r"t|ts|[mun]?s|t [mun]?s|.*\btime.*")
SECONDS_PER_WORD = {"millis": 1e-3, "micros": 1e-6, "minutes": 60.0, "hours": 3600.0}
SAMPLE_COUNTER = re.compile(r"(packet |frame )?(count(er)?|seq)|sample (no|nr|number|index|id)")
COUNTER = re.compile(rf"index|idx|row|no|nr|number|id|{SAMPLE_COUNTER.pattern}")
COUNTER_WORDS = {"sample", "count", "counter", "cnt", "seq", "sequence", "fifo", "packet", "frame"}
FREQUENCY = re.compile(r"f|hz|cpm|orders?|freq.*")
CHANNEL_NAMES = re.compile(
    r"(axis|direction|ch(annel)?|sensor|device|variable|point|location)[ _]?(id|name|no|number)?",
    re.IGNORECASE,
)
ACCELERATION = re.compile(r"\bacc")
# The first kind may be one word among others. The second also names places: "load side".
OTHER_QUANTITY = re.compile(
    r".*\b(temp|temperat\w+|pressure|humidity|gyro?\w*|tach\w*|torque|current|velocity"
    r"|displacement|mic|microphone|battery)\b.*"
    r"|((shaft|motor) )?(speed|rpm)|force|load|label|class|target|fault|status|fs|sampl\w+ rate"
)


def name_and_unit(heading: str) -> tuple[str, str | None]:
    """From `X (g)`, `X [g]`, `X/g`, `X in g`, `x_g` or a bare `m/s2`. The last two stay whole."""
    heading = " ".join(unicodedata.normalize("NFKC", heading).split())
    if (parts := SET_APART.fullmatch(heading)) and is_unit(unit := parts[parts.lastindex or 0]):
        return parts[1], unit.strip()
    words = re.split("[_ ]", heading)
    for ending in ("/".join(words[-2:]), words[-1]):
        # A short ending mostly names a direction or a place: x_v, fan_a, pump_in.
        if words[1:]:
            telling = len(ending) > 2 or spelled(ending) in ("g", "mg", "mv")
        else:
            telling = "/" in ending
        if is_unit(ending) and (telling or ending == "Pa"):
            return heading, ending
    return heading, None


def is_sensed(column: Column) -> bool:
    """Whether its unit is one that an accelerometer's signal has."""
    return spelled(column.unit or "") in G_PER_UNIT | MV_PER_UNIT


def is_time(column: Column) -> bool:
    return spelled(column.unit or "") in SECONDS_PER_UNIT or bool(
        TIME.fullmatch(_letters(column.name))
    )


def may_be_time(column: Column) -> bool:
    """These name signals too: `T`, `DE_time`."""
    return is_time(column) or bool(TIME_IN_SHORT.fullmatch(_letters(column.name)))


def seconds_per_unit(column: Column) -> float | None:
    for word in (column.unit or "", *_letters(column.name).split()):
        if seconds := SECONDS_PER_WORD.get(word) or SECONDS_PER_UNIT.get(spelled(word)):
            return seconds
    return None


def is_counter(column: Column) -> bool:
    return bool(COUNTER.fullmatch(_letters(column.name)))


def counts_samples(column: Column) -> bool:
    """Unlike `id` or `no`, which may as well number the sensors."""
    return bool(SAMPLE_COUNTER.fullmatch(_letters(column.name)))


def may_count_samples(column: Column) -> bool:
    """These name signals too: `sample`, `x count`."""
    return not COUNTER_WORDS.isdisjoint(words_in(column.name))


def may_name_channels(column: Column) -> bool:
    """With its digits, as `Channel 1` is a signal."""
    return bool(CHANNEL_NAMES.fullmatch(column.name))


def may_be_frequency(column: Column) -> bool:
    in_hz = QUANTITY_OF.get(spelled(column.unit or "")) == "frequency"
    return in_hz or bool(FREQUENCY.fullmatch(_letters(column.name)))


def other_quantity(column: Column) -> str | None:
    """Why its heading rules out acceleration, if it does."""
    unit, words = spelled(column.unit or ""), _letters(column.name)
    named_so = ACCELERATION.search(words)
    # "Accel (A)" is the axial one.
    if unit in QUANTITY_OF and not (named_so and len(unit) == 1):
        return f"{QUANTITY_OF[unit]} in {column.unit}, not acceleration"
    if OTHER_QUANTITY.fullmatch(words) and not named_so and unit not in G_PER_UNIT:
        return "not acceleration, by the name"
    return None


def words_in(name: str) -> list[str]:
    """`run1.accDE` has run, 1, acc and de."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", parted.lower().replace("μ", "u"))


@lru_cache
def _letters(name: str) -> str:
    # Without the brackets, "H" is a direction.
    words = words_in(re.sub(r"[(\[]h[)\]]", " hours", name))
    return " ".join(word for word in words if not word.isdigit())
