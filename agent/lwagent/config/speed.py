"""A machine's `rpm` and `running`: given outright, or carried by an MQTT topic."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainValidator, PositiveFloat

from lwagent.config.section import Section

# Wider, and a speed's half or double is as likely to be found.
WIDEST_RANGE = 10
SLOWEST_RPM, FASTEST_RPM = 0.01, 1e6


def _one_topic(topic: str) -> str:
    if not re.fullmatch(r"[^+#\x00]{1,1000}", topic):
        raise ValueError(f'"{topic}" is not one MQTT topic. Leave out the wildcards + and #')
    return topic


class TopicSettings(Section):
    topic: Annotated[str, AfterValidator(_one_topic)]
    key: str | None = None
    """In a JSON payload. Dots lead into nested objects."""
    timeout_s: PositiveFloat | None = None


class _Range(Section):
    min: float
    max: float


def speed_or_range(given: object) -> float | tuple[float, float]:
    """From a number, two numbers, or text such as `1480` and `600-1800`."""
    ends = re.split(r"(?<=[\d ])(?:-|\.\.|:)", given) if isinstance(given, str) else given
    try:
        rpms = [float(str(end)) for end in (ends if isinstance(ends, list | tuple) else [ends])]
    except ValueError:
        rpms = [math.nan]
    if len(rpms) not in (1, 2) or not all(SLOWEST_RPM <= rpm <= FASTEST_RPM for rpm in rpms):
        raise ValueError(f"{given!r} is no speed. Give a number above 0, or a range as 600-1800")
    if len(rpms) == 1:
        return rpms[0]
    if not rpms[0] < rpms[1] <= WIDEST_RANGE * rpms[0]:
        raise ValueError(f"a range goes from the lowest speed to at most {WIDEST_RANGE} times that")
    return rpms[0], rpms[1]


def _speed(given: object) -> float | tuple[float, float] | TopicSettings:
    if isinstance(given, dict) and given.keys() & _Range.model_fields.keys():
        given = list(_Range.model_validate(given).model_dump().values())
    # A bare topic must have a level, or a slip such as `1480 rpm` would pass for one.
    if isinstance(given, dict) or (isinstance(given, str) and re.search(r"^\D.*/", given)):
        return TopicSettings.model_validate(_topic(given))
    return speed_or_range(given)


def _topic(given: object) -> object:
    if str(given).lower() in ("true", "false", "yes", "no", "on", "off"):
        raise ValueError("expected the MQTT topic that tells whether it runs. Else leave this out")
    return {"topic": given} if isinstance(given, str) else given


Speed = Annotated[float | tuple[float, float] | TopicSettings, PlainValidator(_speed)]
Topic = Annotated[TopicSettings, BeforeValidator(_topic)]
