"""The factory calibration that The Modal Shop's USB sensors carry in their device name.

A name is the model, a space, a format digit, a six-character serial number, the sensitivities
of two channels in 24-bit counts per unit, and the date of calibration.
"""

import re
from dataclasses import dataclass
from typing import Literal

from lwagent.values.signal import STANDARD_GRAVITY_M_S2

FULL_SCALE_COUNTS = 2**23

MODEL = re.compile(r"(?:333D|485B|633A|SDC0)\w\w")

# The fields have fixed widths, so a name cut off inside a sensitivity matches nothing. The date
# is not asked for: the scale is right without it, and it is the first thing that a cut removes.
ACCELERATION = re.compile(MODEL.pattern + r" 1\w{6}(\d{5})(\d{5})")
VOLTAGE = re.compile(MODEL.pattern + r" 2\w{6}(\d{7})(\d{7})")
VOLTAGE_PER_50_MV = re.compile(MODEL.pattern + r" 3\w{6}(\d{7})(\d{7})")

Unit = Literal["g", "V"]

# Each format's unit, and what turns its sensitivities into counts per that unit.
FORMATS: tuple[tuple[re.Pattern[str], Unit, float], ...] = (
    (ACCELERATION, "g", STANDARD_GRAVITY_M_S2),
    (VOLTAGE, "V", 1),
    (VOLTAGE_PER_50_MV, "V", 20),
)


@dataclass(frozen=True, slots=True)
class FullScale:
    """What a sample of 1.0 stands for."""

    unit: Unit
    per_channel: tuple[float, ...]


def full_scale(device_name: str) -> FullScale | None:
    """The calibration in a name, or None where it holds none or only a part of one."""
    for pattern, unit, factor in FORMATS:
        if match := pattern.search(device_name):
            counts_per_unit = [int(field) * factor for field in match.groups()]
            if all(counts_per_unit):
                return FullScale(unit, tuple(FULL_SCALE_COUNTS / each for each in counts_per_unit))
    return None
