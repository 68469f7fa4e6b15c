"""Scoring a model folder on labelled recordings. It needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.random import Generator

from lwagent.inference.card import ModelCard
from lwagent.inference.classifier import Classifier
from lwagent.inference.folder import ModelFolder
from lwagent.inference.frontends import features, unit_range
from lwagent.inference.repertoire import Recogniser, sketches
from lwagent.recordings.dataset import read_dataset
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples
from lwmodels.confidence import calibration_error
from lwmodels.corpus import (
    Windows,
    in_runs,
    label_of,
    load_signals,
    windows_a_second,
    windows_of,
)
from lwmodels.meetings import meetings
from lwmodels.noise import paper_noise

NOISE_LEVELS = (0.0, 0.2, 0.4)
"""The paper's."""
# Bounds the memory that the features take.
WINDOWS_AT_ONCE = 256

Disturbance = Callable[[Samples, Generator], Samples]
"""From windows as recorded to disturbed ones, scaled as a front end takes them."""


@dataclass(frozen=True)
class Exam:
    windows: Windows
    seen_share: float
    """How much of the signal the model met in training or validation."""


@dataclass(frozen=True)
class Score:
    probabilities: Samples
    embeddings: Samples
    sketches: Samples
    accuracy: float
    """By the likeliest class, like the others: `unknown` does not come into it."""
    class_accuracies: dict[str, float]
    """Of each class that has windows."""
    verdict_accuracy: float | None
    """Of the mean probability over each second."""
    calibration_error: float

    @property
    def balanced_accuracy(self) -> float:
        return fmean(self.class_accuracies.values())


def load_exam(folder: ModelFolder, dataset: Path, channels: Sequence[str], held_out: bool) -> Exam:
    card, entries = folder.card, read_dataset(dataset)
    label_by = card.training.label_by
    wanted = [channels or folder.own_channels(entry.open().channels) for entry in entries]
    for entry, names in zip(entries, wanted, strict=True):
        folder.require_channels(len(names), str(entry.path))
        if (label := label_of(entry, label_by)) not in card.labels:
            raise InputError(
                f'{entry.path} has the {label_by.value} "{label}", which the model does not know. '
                f"Leave it out; the model knows {', '.join(card.labels)}."
            )
    signals = load_signals(entries, label_by, wanted, card.rate_hz)
    met, sizes = meetings(signals, card.training), [signal.samples.size for signal in signals]
    seen_share = float(np.average([meeting.share for meeting in met], weights=sizes))
    if held_out:
        signals = [signal.part(one.until, 1) for signal, one in zip(signals, met, strict=True)]
    windows = windows_of(signals, card.labels, card.window, card.window)
    if not len(windows.classes):
        unseen = " that the model has not seen" if held_out else ""
        raise InputError(f"{dataset} has no stretch of {card.window} samples{unseen}.")
    return Exam(windows, 0.0 if held_out else seen_share)


def with_paper_noise(level: float) -> Disturbance:
    return lambda windows, rng: paper_noise(unit_range(windows), level, rng)


def score(classifier: Classifier, windows: Windows, disturb: Disturbance, seed: int = 0) -> Score:
    card, rng = classifier.card, np.random.default_rng(seed)
    batches = np.split(
        windows.samples, range(WINDOWS_AT_ONCE, len(windows.samples), WINDOWS_AT_ONCE)
    )
    outputs = [
        (*classifier.run(features(card.frontend, disturbed)), sketches(disturbed))
        for disturbed in (disturb(batch, rng) for batch in batches)
    ]
    logits, embeddings, sketched = (np.concatenate(part) for part in zip(*outputs, strict=True))
    probabilities, classes = classifier.probabilities(logits), windows.classes
    right = probabilities.argmax(axis=1) == classes
    return Score(
        probabilities,
        embeddings,
        sketched,
        float(right.mean()),
        {card.labels[one]: float(right[classes == one].mean()) for one in np.unique(classes)},
        _verdict_accuracy(probabilities, windows, windows_a_second(card.rate_hz, card.window)),
        calibration_error(probabilities, classes),
    )


def unknown_share(
    recogniser: Recogniser, card: ModelCard, windows: Windows, result: Score
) -> float:
    """Of the windows, those in a second to which the daemon would answer `unknown`."""
    second, unknown = windows_a_second(card.rate_hz, card.window), 0
    for origin in np.unique(windows.origins):
        for run in in_runs(np.flatnonzero(windows.origins == origin), second):
            answer = int(result.probabilities[run].sum(axis=0).argmax())
            unknown += len(run) * (recogniser.strangeness(result.sketches[run], answer) > 1)
    return unknown / len(windows.origins)


def _verdict_accuracy(probabilities: Samples, windows: Windows, votes: int) -> float | None:
    """Over each run of `votes` windows in a row within one signal."""
    last = windows.origins[votes - 1 :]
    starts = np.flatnonzero(windows.origins[: len(last)] == last)
    if not len(starts):
        return None
    totals = sum(probabilities[starts + offset] for offset in range(votes))
    return float(np.mean(np.argmax(totals, axis=1) == windows.classes[starts]))
