"""Units of acceleration, as people spell them."""

from lwagent.values.errors import InputError
from lwagent.values.signal import STANDARD_GRAVITY_M_S2

G_PER_UNIT = {
    "g": 1.0,
    "mg": 1e-3,
    "m/s2": 1 / STANDARD_GRAVITY_M_S2,
    "mm/s2": 1e-3 / STANDARD_GRAVITY_M_S2,
}
UNKNOWN = "unknown"


def g_per_unit(unit: str | None) -> float | None:
    """What one of `unit` is in g; None where the unit is not known."""
    spelled = (unit or UNKNOWN).lower().replace("²", "2").replace("^", "").replace(" ", "")
    if spelled == UNKNOWN:
        return None
    if spelled not in G_PER_UNIT:
        raise InputError(
            f'"{unit}" is not a unit of acceleration. Use {", ".join(G_PER_UNIT)} or {UNKNOWN}.'
        )
    return G_PER_UNIT[spelled]
