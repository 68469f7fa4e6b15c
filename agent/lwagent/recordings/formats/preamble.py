"""What the lines above a table say of its rate and unit."""

import re
from collections.abc import Iterable

from lwagent.recordings.formats.cells import THOUSANDS_OR_DECIMALS
from lwagent.recordings.timing import rate_of
from lwagent.recordings.units import SECONDS_PER_UNIT, is_unit, spelled

_AMOUNT = (
    r"[\s_]*[(\[]?(?P<before>k?hz|k?s/s|[mµun]?s)?[)\]]?[\s:=,;\"]+"
    r"(?P<number>\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(?![.,]?\d| \d)[\s,;\"(\[]*(?P<after>[a-zµ/]*)"
)
RATE = re.compile(r"\b(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|fs)" + _AMOUNT, re.IGNORECASE)
STEP = re.compile(r"\b(?:sampl(?:e|ing)[ _]?(?:interval|period)|dt)" + _AMOUNT, re.IGNORECASE)
UNIT = re.compile(
    r"\W*(?:(?:y|vertical)[ _-]?)?units?[\s:=,;\"]+([^\s,;\"]+)[\s,;\"]*", re.IGNORECASE
)
HZ_PER_UNIT = {"": 1.0, "hz": 1.0, "s/s": 1.0, "sps": 1.0, "khz": 1e3, "ks/s": 1e3}


def stated_rate_hz(lines: Iterable[str]) -> float | None:
    # Beside a line that spells out the rate, "FS" is the full scale.
    for line in sorted(lines, key=lambda line: "sampl" not in line.lower()):
        if found := RATE.search(line):
            number, unit = _amount(found)
            hz = HZ_PER_UNIT.get(unit)
            if hz and (hz > 1 or not THOUSANDS_OR_DECIMALS.fullmatch(found["number"])):
                return number * hz
        elif found := STEP.search(line):
            number, unit = _amount(found)
            if seconds := SECONDS_PER_UNIT.get(unit):
                return rate_of(number * seconds)
    return None


def stated_unit(lines: Iterable[str]) -> str | None:
    units = (found[1] for line in lines if (found := UNIT.fullmatch(line)))
    return next((u for u in units if is_unit(u) and spelled(u) not in SECONDS_PER_UNIT), None)


def _amount(found: re.Match[str]) -> tuple[float, str]:
    return float(found["number"].replace(",", ".")), spelled(found["before"] or found["after"])
