"""Learning what each class sounds like, and how far from that a second may be.

The sounds come from the training part and the limits from the validation part.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from lwagent.dsp.windows import cut
from lwagent.inference.card import KnownClass, Repertoire
from lwagent.inference.repertoire import Sounds, positions, sketches
from lwagent.values.signal import Samples
from lwmodels.corpus import Signal, in_runs, windows_a_second
from lwmodels.task import WINDOW, Task
from lwmodels.variation import varied_stretches

# A sound is the mean of this many seconds. Their number bounds the work of the daemon.
SOUND_S = 4
MOST_SOUNDS = 64
DRAWS = 600
DRIFTS = 16
# A direction's squared distance is halved where it varies this many times as much as the average.
DRIFT_KNEE = 3
# This share of the varied validation seconds lies within the limit.
ADMITTED = 0.98
# A signal that never changes must not get a limit that rounding exceeds.
LEAST_LIMIT = 0.1
DECIMALS = 4


def learn_repertoire(task: Task, rng: Generator) -> Repertoire:
    second = windows_a_second(task.rate_hz, WINDOW)
    training = task.split.training
    by_class = [[one for one in training if one.label == label] for label in task.labels]
    kept = [_spread_out(_means(signals, SOUND_S * second)) for signals in by_class]
    drifts = _drifts(training, second, rng)
    known = {label: Sounds(one, drifts) for label, one in zip(task.labels, kept, strict=True)}
    limits = _limits(known, task.split.validation, second, rng)
    classes = (
        KnownClass(
            sketches=_rounded(sounds.reshape(len(sounds), -1)),
            limits=_rounded(limits * max(1, _step(signals, drifts, second) / limits[-1])),
        )
        for sounds, signals in zip(kept, by_class, strict=True)
    )
    return Repertoire(classes=tuple(classes), drifts=_rounded(drifts))


def _sketched(samples: Samples) -> Samples:
    return sketches(cut(samples, WINDOW, WINDOW))


def _means(signals: Sequence[Signal], count: int) -> Samples:
    """The mean sketch of each run of about `count` windows."""
    runs = (run for one in signals for run in in_runs(cut(one.samples, WINDOW, WINDOW), count))
    return np.array([sketches(run).mean(axis=0) for run in runs])


def _spread_out(sounds: Samples) -> Samples:
    """Up to `MOST_SOUNDS`, each the farthest from those before it."""
    points, chosen = positions(sounds), [0]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < min(MOST_SOUNDS, len(points)):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return sounds[chosen]


def _drifts(signals: Sequence[Signal], second: int, rng: Generator) -> Samples:
    """The directions in which one recording moves most when it is varied, each scaled to suit."""
    homes: dict[str, Samples] = {}
    moves = []
    for signal, stretch in varied_stretches(signals, WINDOW, second, DRAWS, rng):
        if signal.digest not in homes:
            homes[signal.digest] = positions(_means([signal], SOUND_S * second).mean(axis=0))
        moves.append(positions(_sketched(stretch).mean(axis=0)) - homes[signal.digest])
    _, sizes, directions = np.linalg.svd(moves, full_matrices=False)
    kept_share = (1 + sizes**2 / (DRIFT_KNEE * np.mean(sizes**2))) ** -0.5
    return np.asarray(directions * np.sqrt(1 - kept_share)[:, None], np.float32)[:DRIFTS]


def _limits(
    known: dict[str, Sounds], signals: Sequence[Signal], second: int, rng: Generator
) -> Samples:
    """For the mean of 1, 2 and more windows, up to a second."""
    distances = []
    for signal, stretch in varied_stretches(signals, WINDOW, second, DRAWS, rng):
        sketched, sounds = _sketched(stretch), known[signal.label]
        distances.append([sounds.distance(sketched[: n + 1].mean(axis=0)) for n in range(second)])
    limits: Samples = np.quantile(distances, ADMITTED, axis=0).clip(LEAST_LIMIT)
    return limits


def _step(signals: Sequence[Signal], drifts: Samples, second: int) -> float:
    """How far a part's sound usually moves from one recorded speed or load to the nearest other.

    The next speed or load will be about as far from those in training.
    """

    def distances() -> Iterator[float]:
        for part in {one.entry.part for one in signals}:
            by_duty: dict[object, list[Signal]] = {}
            for one in signals:
                if one.entry.part == part and one.samples.shape[1] >= WINDOW:
                    by_duty.setdefault((one.entry.rpm, one.entry.load), []).append(one)
            heard = [_means(group, SOUND_S * second) for group in by_duty.values()]
            for at, group in enumerate(by_duty.values()):
                if others := heard[:at] + heard[at + 1 :]:
                    sounds = Sounds(np.concatenate(others), drifts)
                    yield from map(sounds.distance, _means(group, second))

    return float(np.median(list(distances()) or 0))


def _rounded(values: Samples) -> Any:
    return values.astype(float).round(DECIMALS).tolist()
