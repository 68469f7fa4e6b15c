"""How often the parts of a rolling bearing meet, in orders: multiples of the shaft's speed."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class BearingGeometry:
    """The two diameters may be in any one unit: only their ratio counts."""

    balls: int
    ball_diameter: float
    pitch_diameter: float
    contact_angle_deg: float = 0.0

    def __post_init__(self) -> None:
        if self.balls < 3:
            raise ValueError(f"a bearing has at least 3 balls, not {self.balls}")
        if not 0 < self.ball_diameter < self.pitch_diameter < math.inf:
            raise ValueError(
                f"ball_diameter ({self.ball_diameter}) must lie between 0 and "
                f"pitch_diameter ({self.pitch_diameter})"
            )
        if not 0 <= self.contact_angle_deg <= 90:
            raise ValueError(f"contact_angle_deg must be 0 to 90, not {self.contact_angle_deg}")


@dataclass(frozen=True, slots=True)
class BearingOrders:
    bpfo: float
    """Balls passing one point of the outer race."""
    bpfi: float
    """Balls passing one point of the inner race."""
    bsf: float
    """Spins of one ball. A defect on it strikes both races, so at twice this."""
    ftf: float
    """Turns of the cage."""

    def __post_init__(self) -> None:
        if not (
            0 < self.ftf < 1 and self.ftf < self.bpfo <= self.bpfi < 1000 and 0 < self.bsf < 1000
        ):
            raise ValueError(
                "these are no bearing's orders. Give BPFO, BPFI, BSF and FTF in that order, "
                "as multiples of the shaft's speed: FTF is under 1, and BPFO under BPFI"
            )


def bearing_orders(geometry: BearingGeometry) -> BearingOrders:
    """The orders of a bearing whose outer ring stands still and whose balls do not slip."""
    diameter_ratio = geometry.ball_diameter / geometry.pitch_diameter
    contact_ratio = diameter_ratio * math.cos(math.radians(geometry.contact_angle_deg))
    return BearingOrders(
        bpfo=geometry.balls * (1 - contact_ratio) / 2,
        bpfi=geometry.balls * (1 + contact_ratio) / 2,
        bsf=(1 - contact_ratio**2) / (2 * diameter_ratio),
        ftf=(1 - contact_ratio) / 2,
    )
