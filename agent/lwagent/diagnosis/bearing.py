"""Naming a bearing's fault, only where the envelope spectrum holds evidence for it."""

from dataclasses import dataclass

import numpy as np

from lwagent.dsp.envelope import LOWEST_CARRIER_ORDER, Envelopes, envelope_spectra
from lwagent.dsp.harmonics import on_harmonics, refined_shaft_hz, trial_combs
from lwagent.dsp.kinematics import BearingOrders
from lwagent.values.signal import Samples

HARMONICS = 3
# Each harmonic must stand this far over the floor.
HEIGHT_DB = 14
# Sound bearings have these lines too, but faint: damage swings the envelope by a third or more.
DEPTH = 1 / 3
# A nameplate's speed against the true one, and a rolling element's slip against pure rolling.
SPEED_TOLERANCE = 0.045
SLIP_TOLERANCE = 0.025
# A motor's magnetic pull modulates its noise at these.
TWICE_MAINS_HZ = (100.0, 120.0)
# Lines between the harmonics that are nearly as high make them part of a slower rhythm.
SLOWER_RHYTHMS = 16
KIN_DB, LEAST_KIN_DB = 12, 8


@dataclass(frozen=True)
class Evidence:
    fault: str
    hz: float
    height_db: float
    """The mean over the harmonics."""
    way: int
    """The row of the envelope spectra that shows it."""


@dataclass(frozen=True)
class Diagnosis:
    shaft_hz: float | None
    """As found in the signal."""
    evidence: Evidence | None


def fault_orders(orders: BearingOrders) -> dict[str, float]:
    """How often a turn each fault strikes. A ball's defect meets both races in one spin."""
    return {"outer_race": orders.bpfo, "inner_race": orders.bpfi, "ball": 2 * orders.bsf}


def least_rate_hz(orders: BearingOrders, shaft_hz: float) -> float:
    """Each band, a third of the bandwidth, must hold all harmonics and clear the shaft's lines."""
    return 2 * 3 * max(_top_hz(orders, shaft_hz), 2 * LOWEST_CARRIER_ORDER * shaft_hz)


def diagnose(samples: Samples, rate_hz: float, given_hz: float, orders: BearingOrders) -> Diagnosis:
    """Of several channels, the one with the plainest evidence counts."""
    diagnoses = [_diagnose(channel, rate_hz, given_hz, orders) for channel in samples]
    return max(diagnoses, key=lambda one: one.evidence.height_db if one.evidence else 0)


def _top_hz(orders: BearingOrders, shaft_hz: float) -> float:
    highest = max(fault_orders(orders).values())
    return HARMONICS * highest * shaft_hz * (1 + SPEED_TOLERANCE) * (1 + SLIP_TOLERANCE)


def _diagnose(signal: Samples, rate_hz: float, given_hz: float, orders: BearingOrders) -> Diagnosis:
    envelopes = envelope_spectra(signal, rate_hz, given_hz, _top_hz(orders, given_hz) + given_hz)
    shaft_hz = refined_shaft_hz(envelopes, given_hz, SPEED_TOLERANCE)
    explained = on_harmonics(envelopes, shaft_hz or given_hz)
    heights = np.where(explained, 0, envelopes.height_db)
    tolerance = SLIP_TOLERANCE if shaft_hz else SPEED_TOLERANCE
    found = [
        evidence
        for fault, order in fault_orders(orders).items()
        if (
            evidence := _evidence(
                fault, order * (shaft_hz or given_hz), tolerance, envelopes, heights
            )
        )
    ]
    # A strong family has sidebands that pass for the others. If it is no fault, nor are they.
    best = max(found, key=lambda evidence: evidence.height_db, default=None)
    return Diagnosis(
        shaft_hz, best if best and not _in_slower_rhythm(best, envelopes, orders) else None
    )


def _evidence(
    fault: str, expected_hz: float, tolerance: float, envelopes: Envelopes, heights: Samples
) -> Evidence | None:
    trials, lines = trial_combs(expected_hz, tolerance, HARMONICS, envelopes.line_hz)
    combs = heights[:, lines]
    plain = (combs.min(axis=2) >= HEIGHT_DB) & (envelopes.depth[:, lines].max(axis=2) >= DEPTH)
    plain &= ~on_harmonics(envelopes, *TWICE_MAINS_HZ)[lines].all(axis=1)
    if not plain.any():
        return None
    way, trial = np.unravel_index((plain * combs.mean(axis=2)).argmax(), plain.shape)
    return Evidence(fault, float(trials[trial]), float(combs[way, trial].mean()), int(way))


def _in_slower_rhythm(evidence: Evidence, envelopes: Envelopes, orders: BearingOrders) -> bool:
    """As the lines of another shaft in a gearbox are."""
    heights, line = envelopes.height_db[evidence.way], evidence.hz / envelopes.line_hz
    # The cage's turning and the ball's spin are slower rhythms too, but the fault's own.
    own = {"outer_race": round(orders.bpfo / orders.ftf), "ball": 2}.get(evidence.fault, 1)
    for parts in range(2, SLOWER_RHYTHMS + 1):
        between = np.array([step for step in range(1, HARMONICS * parts) if step % parts])
        kin_db = np.median(heights[np.rint(between * line / parts).astype(int)])
        if kin_db >= max(evidence.height_db - KIN_DB, LEAST_KIN_DB) and own % parts:
            return True
    return False
