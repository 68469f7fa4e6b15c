"""The `orders` front end: envelope spectra on axes scaled by a bearing's fault frequencies.

Each rhythm is first fitted to the spectra, so that the network finds its harmonics and sidebands
in the same place for any bearing and speed. A row is one harmonic of one rhythm.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lwagent.diagnosis.survey import HARMONICS, NUMBERS, Family, Survey
from lwagent.dsp.harmonics import widened
from lwagent.dsp.kinematics import BearingOrders
from lwagent.values.signal import Samples
from lwagent.values.verdict import HEALTHY

LABELS = (HEALTHY, "outer_race", "inner_race", "ball", "cage")
# Of the envelope spectra: the plain one, the one without tones, and the whitened one.
PLAIN, TONELESS, WHITENED = range(3)
# What lies between two harmonics is kept as the highest line in each of this many parts.
PARTS = 12
EDGES = np.arange(HARMONICS * PARTS + 1) + 0.5
# Slip blurs a line over this share of its frequency. The spectrum is read at so many points of it.
BLUR = 0.03
BLUR_POINTS = np.linspace(1 - BLUR, 1 + BLUR, 25)
# Only a geared rhythm still has sharp lines at these multiples.
FAR_NUMBERS = np.arange(HARMONICS + 1, 7 * HARMONICS + 1).reshape(HARMONICS, -1)


def fault_orders(orders: BearingOrders) -> dict[str, float]:
    """How often a turn each fault strikes. A ball's defect meets both races in one spin."""
    return dict(
        zip(LABELS[1:], (orders.bpfo, orders.bpfi, 2 * orders.bsf, orders.ftf), strict=True)
    )


def own_parts(fault: str, orders: BearingOrders) -> int:
    """The cage's turning and the ball's spin are slower rhythms, but the fault's own."""
    return {"outer_race": round(orders.bpfo / orders.ftf), "ball": 2}.get(fault, 1)


def fault_families(survey: Survey, orders: BearingOrders) -> dict[str, Family]:
    return {fault: survey.family_near(order) for fault, order in fault_orders(orders).items()}


def orders_features(
    survey: Survey, orders: BearingOrders, families: Mapping[str, Family]
) -> Samples:
    """Rows by features: for the faults, the shaft, and what may be another part's rhythm."""
    shaft_hz, stranger, cage_hz = survey.shaft_hz, survey.stranger, families["cage"].hz
    rhythms = [
        (families[fault], order * shaft_hz, own_parts(fault, orders))
        for fault, order in fault_orders(orders).items()
    ]
    rhythms += [(survey.family_at(1), shaft_hz, 1), (stranger, stranger.hz, 1)]
    fitted, dues_hz, _ = zip(*rhythms, strict=True)
    wholes = [
        [
            abs(family.hz / due_hz - 1) / BLUR,
            float(abs(math.log(family.hz / stranger.hz)) < 0.005),
            math.log(shaft_hz / survey.envelopes.line_hz) / 4,
            float(survey.found),
            survey.kin_db(family, parts) / 10,
            min(2, survey.foreign_sidebands(family, cage_hz) / family.depths.max()),
        ]
        for family, due_hz, parts in rhythms
    ]
    columns = [*_harmonics(survey, fitted, dues_hz, cage_hz), np.repeat(wholes, HARMONICS, axis=0)]
    return np.column_stack(columns).astype(np.float32)


def _harmonics(
    survey: Survey, families: Sequence[Family], dues_hz: Sequence[float], cage_hz: float
) -> list[NDArray[Any]]:
    """Columns of what lies at and around each harmonic of each family."""
    envelopes, depths, heights = survey.envelopes, survey.depths, survey.heights_db
    families_hz = np.array([family.hz for family in families])
    first_hz = families_hz.repeat(HARMONICS)[:, None]
    way = np.repeat([family.way for family in families], HARMONICS)[:, None]
    hz = np.outer(families_hz, NUMBERS).reshape(-1, 1)
    sidebands_hz = np.outer([survey.shaft_hz, cage_hz], [-2, -1, 1, 2]).ravel()
    around = survey.lines(np.hstack([hz, hz + sidebands_hz, hz - first_hz / 2]))
    own = around[:, :1]
    blur = survey.lines(np.outer(np.outer(dues_hz, NUMBERS), BLUR_POINTS))
    far = survey.lines(np.multiply.outer(families_hz, FAR_NUMBERS).reshape(len(hz), -1))
    between = [
        np.maximum.reduceat(envelopes.depth[family.way], edges)[:-1]
        for family, edges in zip(
            families, survey.lines(np.outer(families_hz, EDGES) / PARTS), strict=True
        )
    ]
    return [
        _log(depths[way, around]),
        heights[way, around] / 20,
        _log(depths[TONELESS][around]),
        heights[TONELESS][around] / 20,
        _log(depths[[PLAIN, WHITENED], own]),
        heights[[PLAIN, WHITENED], own] / 20,
        *(
            _log(np.sqrt((depths[one, blur] ** 2).mean(axis=1)))
            for one in (way, TONELESS, WHITENED)
        ),
        _log(np.concatenate(between).reshape(-1, PARTS)),
        heights[way, far].mean(axis=1) / 20,
        np.concatenate([family.heights_db for family in families]) / 20,
        _log(np.concatenate([family.depths for family in families])),
        widened(envelopes.signal_height_db)[own] / 20,
        survey.on_shaft[own],
        survey.on_mains[own],
        np.log(hz / survey.shaft_hz) / 2,
    ]


def _log(depths: Samples) -> Samples:
    """0 for the depth of a faint line, 1 for that of bare impacts."""
    return np.asarray(np.log10(depths + 0.005) + 1)
