"""The layer that asks the user's own model about every window, and counts the votes."""

import numpy as np

from lwagent.dsp.windows import WindowStream
from lwagent.monitor.layer import MACHINE, Assessment, Assessments, Blind, Layer
from lwagent.monitor.period import Period
from lwagent.monitor.spec import PointSpec
from lwagent.values.jobs import Answer, Job, ModelSpec
from lwagent.values.lacks import Lack
from lwagent.values.signal import Block, Samples
from lwagent.values.verdict import UNKNOWN, Finding, Health, Readings

NAME = "classifier"
# The fault classes together need this share of a period's votes. A bare majority would let a
# model that hesitates raise an alarm.
FAULT_SHARE = 0.7
# A whole recording is faulty, or else unknown, when this much of it is, even if the rest is sound.
LASTING_S = 3
LASTING_SHARE = 0.1
# It holds, since a fault that the model named may have grown into one that it does not know.
UNFAMILIAR = Assessment(
    {"model_fault": UNKNOWN},
    inactive="the signal is unlike all that the model was trained on",
    holds=True,
)


def classifier_layer(point: PointSpec) -> Layer:
    if not point.model:
        return Blind(NAME, Lack.MODEL)
    if reason := point.model.too_slow(point.rate_hz):
        return Blind(NAME, reason)
    return ClassifierVotes(point, point.model)


class ClassifierVotes(Layer):
    name = NAME

    def __init__(self, point: PointSpec, model: ModelSpec) -> None:
        self._point, self._model = point, model
        self._stream = WindowStream(model.window, point.rate_hz, model.rate_hz)
        self._is_fault = np.array([label not in model.healthy_labels for label in model.labels])
        self._unheard: list[Answer] = []
        self._known: list[Samples] = []
        """The votes of each period that sounded like the class they name."""
        self._unknown = 0

    def windows(self, block: Block) -> list[Job]:
        """Asked for as the samples come, so that none waits for its period to end."""
        if not block.continues:
            self._stream.restart()
        jobs = []
        for window, frames_after in self._stream.feed(block.samples):
            age_s = frames_after / self._point.rate_hz + self._stream.context_s
            if np.isfinite(window).all():
                jobs.append(
                    Job(self._point.key, self._model.key, window, block.end.shifted(-age_s))
                )
        return jobs

    def take(self, answer: Answer) -> None:
        self._unheard.append(answer)

    def hear(self, period: Period) -> None:
        answers, self._unheard = self._unheard, []
        if not answers:
            return
        votes = np.array([answer.probabilities for answer in answers])
        windows = [answer.job.window for answer in answers]
        if self._model.knows(windows, int(votes.sum(axis=0).argmax())):
            self._known.append(votes)
        else:
            self._unknown += 1

    def interrupt(self) -> None:
        self._unheard.clear()

    def conclude(self, so_far: Assessments) -> Assessment:
        known, unknown = self._known, self._unknown
        self._known, self._unknown = [], 0
        if not known and not unknown:
            window_s = self._model.window / self._model.rate_hz
            return Assessment(inactive=f"needs {window_s:.2g} s of unbroken signal", holds=True)
        lasting = max(LASTING_S, LASTING_SHARE * (len(known) + unknown))
        faulty = [votes for votes in known if self._is_faulty(votes.mean(axis=0))]
        if len(faulty) >= lasting:
            return self._verdict(np.concatenate(faulty))
        if unknown >= min(lasting, len(known)):
            return UNFAMILIAR
        return self._verdict(np.concatenate(known))

    def _verdict(self, votes: Samples) -> Assessment:
        shares, windows = votes.mean(axis=0), len(votes)
        best = int(shares.argmax())
        label, confidence = self._model.labels[best], float(shares[best])
        answer: Readings = {"model_fault": label, "model_confidence": confidence}
        probabilities = dict(zip(self._model.labels, shares.tolist(), strict=True))
        if self._is_fault.all():
            why = "the model has no healthy class, so it can't alarm"
            return Assessment(answer, inactive=why, probabilities=probabilities)
        finding = Finding(self.name, MACHINE, confidence=float(shares[~self._is_fault].sum()))
        if self._is_faulty(shares):
            message = (
                f"The model finds {label}, with {confidence:.0%} confidence over {windows} "
                "windows. Inspect the machine at this point and plan the repair."
            )
            finding = Finding(
                self.name, MACHINE, Health.ALARM, label, message, confidence=confidence
            )
        return Assessment(answer, (finding,), probabilities=probabilities)

    def _is_faulty(self, shares: Samples) -> bool:
        return bool(self._is_fault[shares.argmax()] and shares[self._is_fault].sum() >= FAULT_SHARE)
