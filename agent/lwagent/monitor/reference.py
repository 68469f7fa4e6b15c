"""The layer that holds a whole recording against healthy ones, which first teach it."""

import math

import numpy as np

from lwagent.diagnosis.baseline import Baseline
from lwagent.diagnosis.comparison import Comparison, compare
from lwagent.diagnosis.states import Sample
from lwagent.monitor.anomaly import NO_BAND, BaselineLayer, anomaly, anomaly_score, sample_of
from lwagent.monitor.layer import Assessment, Assessments
from lwagent.monitor.period import Period

# Twice or half the speed. The further from a healthy recording's, the more may differ.
REACH = math.log(2)


class GivenBaseline(BaselineLayer):
    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self._samples: list[tuple[Sample, bool]] = []
        self._shaft_hz: float | None = None
        self._calibrated = False

    def hear(self, period: Period) -> None:
        self._samples.append((sample_of(period), period.knocked))
        self._shaft_hz, self._calibrated = period.shaft_hz or self._shaft_hz, period.calibrated

    def conclude(self, so_far: Assessments) -> Assessment:
        calm = [sample for sample, knocked in self._samples if not knocked]
        samples = calm if 2 * len(calm) > len(self._samples) else [s for s, _ in self._samples]
        baseline = self.baseline
        if baseline.calibrated not in (None, self._calibrated):
            return Assessment(inactive="only one of this recording and the healthy ones has a unit")
        if baseline.first_learning:
            baseline.calibrated = self._calibrated
            for sample in samples:
                baseline.learn(self._shaft_hz, sample)
            return Assessment()
        if not (comparisons := [one for sample in samples if (one := self._compare(sample))]):
            far = baseline.at(self._shaft_hz) is None
            return Assessment(
                inactive="no healthy recording is near this speed" if far else NO_BAND
            )
        parts = [(one.change_db, one.scatter_db, one.leeway_db) for one in comparisons]
        self.comparison = Comparison(*np.median(parts, axis=0))
        finding = anomaly(self.comparison, so_far, self._shaft_hz, ongoing=False)
        return Assessment({"anomaly_score": anomaly_score(self.comparison)}, (finding,))

    def _compare(self, sample: Sample) -> Comparison | None:
        """Where one side's speed is not known, with all that may be of the same."""
        if self._shaft_hz and (known := self.baseline.compare(self._shaft_hz, sample, REACH)):
            return known
        speeds = [one for one in self.baseline.speeds if not (one.shaft_hz and self._shaft_hz)]
        states = [state for speed in speeds for state in speed.states]
        return compare(sample, states) if states else None
