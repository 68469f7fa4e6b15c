"""Bearings by their number. Only those whose inner geometry has been published are here."""

import re

from lwagent.dsp.kinematics import BearingGeometry, BearingOrders, bearing_orders
from lwagent.values.errors import InputError

CATALOGUE = {
    # SKF's, in inches, from the Case Western Reserve University Bearing Data Center.
    "6203": BearingGeometry(8, 0.2656, 1.122),
    "6205": BearingGeometry(9, 0.3126, 1.537),
    # In millimetres, from table 5 of the LWConvFormer paper.
    "N205": BearingGeometry(13, 6.75, 38.5),
    "NU205": BearingGeometry(13, 6.75, 38.5),
}


def catalogue_orders(name: str) -> BearingOrders:
    """A maker before the number is ignored, and so are seals and clearance after it."""
    for number, geometry in CATALOGUE.items():
        spaced = re.sub(r"(?<=[A-Z])(?=\d)", " ?", number)
        if re.fullmatch(rf"([A-Z]+ )?{spaced}([^\d].*)?", name.strip().upper()):
            return bearing_orders(geometry)
    raise InputError(
        f'The bearing "{name}" is not among {", ".join(CATALOGUE)}. '
        "Give its orders (BPFO, BPFI, BSF, FTF) from its maker's calculator."
    )
