"""A point's trend up to this second: the store's, and then the states that it has yet to write."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from lwagent.monitor.spec import PointSpec
from lwagent.store.cells import HEALTHS, JUDGED
from lwagent.store.reader import StoreReader
from lwagent.store.trends import MINUTE
from lwagent.values.payloads import Payload
from lwagent.values.verdict import State
from lwagent.web.board import RECENT_STATES, Sight
from lwagent.web.views import alarm_summary

# An anomaly's score is scaled so that this is the limit of what is normal.
NORMAL_SCORE = 1.0
SIDES = "low", "mean", "high"


def trend(sight: Sight, reader: StoreReader, span_s: float, keys: Sequence[str]) -> Payload:
    end = time.time()
    start = end - span_s
    stored = reader.trend(*sight.spec.key, start, end, readings=keys)
    # Sorted, since the clock may have been set back.
    recent = sorted(sight.recent.copy(), key=lambda state: state.time)
    recent = [state for state in recent if start <= state.time <= end]
    step_s = 1 if span_s <= RECENT_STATES else MINUTE
    stretches = (list(own) for _, own in groupby(recent, lambda state: state.time // step_s))
    groups = {int(own[0].time): own for own in stretches}
    # Memory may begin in mid-minute, as after a restart. The store has the start of that minute.
    kept = int(stored.times.searchsorted(min(groups, default=math.inf)))

    readings = {}
    for key in keys:
        old = stored.readings[key].T[:kept].tolist() if key in stored.readings else None
        rows = [*(old or [[math.nan] * 3] * kept), *(_row(own, key) for own in groups.values())]
        if any(math.isfinite(row[1]) for row in rows):
            readings[key] = dict(zip(SIDES, map(_plain, zip(*rows, strict=True)), strict=True))
    worst = [max((one.health for one in own), key=HEALTHS.index) for own in groups.values()]
    return {
        "start": start,
        "end": end,
        "times": [*stored.times[:kept].tolist(), *groups],
        "seconds": [stored.step_s] * kept + [step_s - at % step_s for at in groups],
        "health": [health.value for health in (*stored.health[:kept], *worst)],
        "readings": readings,
        "limits": list(_limits(sight.spec)),
        "alarms": [
            {"id": raised.alarm_id, "time": raised.time, "standing": standing}
            for history in reader.alarms(*sight.spec.key)
            if start <= (raised := history.events[0]).time <= end
            for standing in [alarm_summary(history.latest)["standing"]]
        ],
    }


def _row(states: Sequence[State], key: str) -> Sequence[float]:
    values = [
        float(state.readings[key])
        for state in states
        if key in state.readings and state.health in JUDGED
    ] or [math.nan]
    return min(values), fmean(values), max(values)


def _plain(values: Sequence[float]) -> list[float | None]:
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in values]


def _limits(spec: PointSpec) -> Iterator[Payload]:
    limits = [("anomaly_score", "warning", NORMAL_SCORE, "limit of normal")]
    if spec.zones:
        _, zone_c, zone_d = spec.zones.limits_mm_s
        limits += [("velocity_mm_s", "warning", zone_c, "zone C")]
        limits += [("velocity_mm_s", "alarm", zone_d, "zone D")]
    for key, own in spec.thresholds.items():
        given = ((severity, at) for severity, at in vars(own).items() if at is not None)
        limits += [(key, severity, at, f"{severity} limit") for severity, at in given]
    for key, severity, value, name in limits:
        yield {"reading": key, "severity": severity, "value": value, "name": name}
