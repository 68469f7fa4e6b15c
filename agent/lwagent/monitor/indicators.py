"""The layer that reads overall levels, and raises the alarm when impacts go beyond the range."""

import math
from statistics import fmean

from lwagent.dsp.levels import Moments
from lwagent.dsp.spectrum import envelope_rms
from lwagent.monitor.layer import MACHINE, Assessment, Assessments, Layer
from lwagent.monitor.period import Clipping, Period
from lwagent.values.lacks import Lack
from lwagent.values.verdict import UNKNOWN, Finding, Health

# Shafts and most gears shake below this, and impacts ring above it.
ENVELOPE_BAND_HZ = (500.0, 10_000.0)
ENVELOPE_RATE_HZ = 2000
OVERRANGE_SHARE = 0.2


class Indicators(Layer):
    name = "levels"

    def __init__(self) -> None:
        self._moments: Moments | None = None
        self._envelopes: list[float] = []
        self._clippings: list[Clipping] = []
        self._calibrated = False
        self._measured_hz: float | None = None

    def hear(self, period: Period) -> None:
        for run in period.runs:
            if self._moments is None:
                self._moments = Moments(run.samples)
            else:
                self._moments.add(run.samples)
        if period.rate_hz >= ENVELOPE_RATE_HZ:
            self._envelopes.append(float(envelope_rms(period.spectrum, ENVELOPE_BAND_HZ).max()))
        self._clippings.append(period.clipping)
        self._calibrated, self._measured_hz = period.calibrated, period.measured_hz

    def conclude(self, so_far: Assessments) -> Assessment:
        assert self._moments is not None, "a period was heard"
        levels, envelopes, clippings = self._moments.levels(), self._envelopes, self._clippings
        self._moments, self._envelopes, self._clippings = None, [], []
        unit = "_g" if self._calibrated else ""
        by_channel = {
            f"rms{unit}": levels.rms,
            f"peak{unit}": levels.peak,
            "crest": levels.peak / levels.rms,
            "kurtosis": levels.kurtosis,
        }
        # Of several directions the worst counts, as in ISO 20816.
        readings = {key: float(values.max()) for key, values in by_channel.items()}
        if envelopes:
            readings[f"envelope{unit}"] = math.sqrt(fmean(level**2 for level in envelopes))
        if self._measured_hz:
            readings["rate_hz"] = self._measured_hz
        if clipped := fmean(clipping.share for clipping in clippings):
            readings["clipped_percent"] = 100 * clipped
        overrange = fmean(clipping.on_impacts for clipping in clippings) >= OVERRANGE_SHARE
        findings = (self._overrange(clipped),) if overrange else ()
        return Assessment(readings, findings, None if unit else Lack.UNIT_FOR_LEVELS)

    def _overrange(self, clipped: float) -> Finding:
        message = (
            f"Overrange: repeating impacts drive {clipped:.1%} of the samples to the limit, "
            "so the levels read too low. Inspect the machine, then widen the sensor's range."
        )
        return Finding(self.name, MACHINE, Health.ALARM, UNKNOWN, message)
