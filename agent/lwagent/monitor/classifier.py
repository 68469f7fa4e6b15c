"""The layer that asks the user's own model about every window, and counts the votes."""

from collections.abc import Iterable

import numpy as np

from lwagent.dsp.windows import WindowStream
from lwagent.monitor.layer import MACHINE, Assessment
from lwagent.monitor.spec import PointSpec
from lwagent.values.jobs import Answer, Job, ModelSpec
from lwagent.values.signal import Block
from lwagent.values.verdict import Finding, Health, Readings

# The fault classes together need this share of a period's votes. A bare majority would let a
# model that hesitates raise an alarm.
FAULT_SHARE = 0.7


class ClassifierVotes:
    name = "classifier"

    def __init__(self, point: PointSpec, model: ModelSpec) -> None:
        self._point, self._model = point, model
        self._stream = WindowStream(model.window, point.rate_hz, model.rate_hz)
        self._is_fault = np.array([label not in model.healthy_labels for label in model.labels])
        self.discard()

    def feed(self, block: Block) -> Iterable[Job]:
        if not block.continues:
            self._stream.restart()
        for window, frames_after in self._stream.feed(block.samples):
            age_s = frames_after / self._point.rate_hz + self._stream.context_s
            yield Job(self._point.key, self._model.key, window, block.end.shifted(-age_s))

    def take(self, answer: Answer) -> None:
        self._votes += answer.probabilities
        self._windows += 1

    def conclude(self, readings: Readings) -> Assessment:
        if not self._windows:
            seconds = self._model.window / self._model.rate_hz
            return Assessment(inactive=f"needs {seconds:.2g} s of unbroken signal")
        shares, windows = self._votes / self._windows, self._windows
        self.discard()
        best = int(shares.argmax())
        label, confidence = self._model.labels[best], float(shares[best])
        answer: Readings = {"model_fault": label, "confidence": confidence}
        if self._is_fault.all():
            return Assessment(answer, inactive="the model has no healthy class, so it can't alarm")
        finding = Finding(self.name, MACHINE)
        if self._is_fault[best] and shares[self._is_fault].sum() >= FAULT_SHARE:
            message = (
                f"The model finds {label}, with {confidence:.0%} confidence over {windows} "
                "windows. Inspect the machine at this point and plan the repair."
            )
            finding = Finding(self.name, MACHINE, Health.ALARM, label, message)
        return Assessment(answer, (finding,))

    def discard(self) -> None:
        self._votes = np.zeros(len(self._model.labels))
        self._windows = 0
