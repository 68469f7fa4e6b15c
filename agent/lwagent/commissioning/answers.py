"""What a user types about a machine, turned into values for a configuration.

Each function raises an InputError that says what is expected.
"""

import math
import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lwagent.commissioning.calibration import Reference
from lwagent.config.bearing import Bearing
from lwagent.config.mqtt import MqttSettings
from lwagent.config.section import Name, first_error
from lwagent.config.sensors import SimulatorSettings
from lwagent.values.errors import InputError

ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
EMBEDDED = "embedded"


def name(text: str) -> str:
    _require(Name, text)
    return text


def number(text: str) -> float:
    try:
        if 0 < (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise InputError(f'"{text}" is not a number above 0. Write it like 1480 or 7.5.')


def mounting(text: str) -> str:
    if text.lower() not in ("rigid", "flexible"):
        raise InputError(f'"{text}" is no mounting. Give rigid or flexible.')
    return text.lower()


def bearing(text: str) -> str | dict[str, float]:
    """Its number, or its four orders."""
    parts = text.split(",")
    given = dict(zip(ORDERS, map(number, parts), strict=True)) if len(parts) == 4 else text
    _require(Bearing, given)
    return given


def broker(text: str) -> dict[str, object]:
    """`embedded`, a host, or a host and a port."""
    if text == EMBEDDED:
        return {EMBEDDED: True}
    if "@" in text or "/" in text:
        raise InputError("Give a host, or host:port. Logins and TLS go into the file afterwards.")
    ported = re.fullmatch(r"\[(.+)\]:(\d+)", text) or re.fullmatch(r"([^:]+):(\d+)", text)
    given: dict[str, object] = {"host": ported[1] if ported else text}
    if ported:
        given["port"] = int(ported[2])
    _require(MqttSettings, given)
    return given


def reference(text: str) -> Reference:
    if not (match := re.fullmatch(r"(.+?) *(mm/s|g)", text.lower())):
        raise InputError('Give the number with its unit, like "2.4 mm/s" or "1 g".')
    return Reference(number(match[1]), "g" if match[2] == "g" else "mm/s")


def simulator(rpm: float | None) -> dict[str, object]:
    entry: dict[str, object] = {"type": "simulator", **({"rpm": rpm} if rpm else {})}
    try:
        _require(SimulatorSettings, entry)
    except InputError as error:
        raise InputError(f"--rpm is beyond the simulator. {error}") from None
    return entry


def _require(kind: Any, given: object) -> None:
    try:
        TypeAdapter(kind).validate_python(given)
    except ValidationError as invalid:
        _, cause = first_error(invalid)
        raise InputError(cause) from None
