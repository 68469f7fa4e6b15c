"""Repeating impacts that no known part explains. Little but a damaged bearing makes them."""

import numpy as np

from lwagent.diagnosis.evidence import (
    BARE_DEPTH,
    LEAST_DEPTH,
    PLAIN,
    Evidence,
    evidence_of,
    has_slower_rhythm,
    impact_depth,
    is_swayed_by_another_shaft,
)
from lwagent.diagnosis.survey import BEARING_ORDERS, UNFOUND_TOLERANCE, Family, Survey, slow_gain
from lwagent.dsp.gearing import GearOrders
from lwagent.values.verdict import UNKNOWN

# With no bearing to match, a rhythm must be this deep.
DEPTH = 0.7
# What is geared keeps closer than this to a multiple of its wheel.
GEARED = 0.002
# A lightly loaded cage can fall into step with the shaft, where its order is nearly one of these.
LOCKED_ORDERS = range(3, 9)


def unexplained_impacts(survey: Survey, gear: GearOrders | None) -> Evidence | None:
    plainest = survey.stranger
    if evidence := _out_of_step(survey, plainest, gear):
        return evidence
    # Among lines that are all alike, the plainest may be a second harmonic.
    if plainest.depths.max() >= BARE_DEPTH:
        half = survey.family_near(plainest.hz / 2 / survey.shaft_hz)
        evidence = (
            _out_of_step(survey, half, gear)
            if half.hz > BEARING_ORDERS[0] * survey.shaft_hz
            else None
        )
    return evidence or (None if gear else _locked(survey))


def _out_of_step(survey: Survey, family: Family, gear: GearOrders | None) -> Evidence | None:
    order = family.hz / survey.shaft_hz
    beats = order / np.array([1, *(gear.wheels.values() if gear else ())])
    off_step = np.abs(np.rint(beats) / beats - 1)
    if (
        family.depths.max() < DEPTH * slow_gain(survey.shaft_hz)
        or (depth := impact_depth(survey, family)) < LEAST_DEPTH
        or off_step[1:].min(initial=1) < GEARED
        or (off_step[0] < UNFOUND_TOLERANCE and not survey.found)
        or has_slower_rhythm(survey, family)
        or is_swayed_by_another_shaft(survey, family, None)
    ):
        return None
    words = f"{order:.2f} times the speed and so no harmonic of it"
    return evidence_of(UNKNOWN, family, depth, words, PLAIN)


def _locked(survey: Survey) -> Evidence | None:
    """Vanes and teeth swell the noise at a whole order too, but never strike so sharply."""
    least = BARE_DEPTH * slow_gain(survey.shaft_hz)
    if not survey.found or survey.depths.max() < least:
        return None
    family = max(map(survey.family_at, LOCKED_ORDERS), key=lambda one: one.depths[:3].sum())
    depth, order = float(family.depths[:3].min()), round(family.hz / survey.shaft_hz)
    each_turn = survey.depths[family.way, survey.lines(survey.shaft_hz * np.array([1, 2]))]
    if depth < least or each_turn.max() > depth / 2:
        return None
    return evidence_of(UNKNOWN, family, depth, f"{order} sharp impacts in each turn", PLAIN)
