"""What in a dataset makes a good score say less than it seems to."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lwagent.inference.card import Training
from lwagent.recordings.timing import SAME_RATE
from lwmodels.corpus import Signal
from lwmodels.meetings import meetings

# One class's quietest recording is this many times as loud as another's loudest.
CLEAR_GAP = 1.05
# Beyond this, accuracy over all windows hardly notices the smallest class.
UNBALANCED = 10


def cautions(
    signals: Sequence[Signal], channels: Sequence[str], healthy: Sequence[str], rate_hz: float
) -> tuple[str, ...]:
    by_label: dict[str, list[Signal]] = {}
    for signal in sorted(signals, key=lambda signal: signal.label):
        by_label.setdefault(signal.label, []).append(signal)
    return (
        *_loudness(by_label, channels, healthy),
        *_rates(by_label, rate_hz),
        *_balance(by_label, rate_hz),
    )


def met_by_parent(
    signals: Sequence[Signal], learned: Mapping[str, float], parent: Training
) -> Iterator[str]:
    """`learned` is, by digest, the share of each signal that comes before its test part."""
    for signal, meeting in zip(signals, meetings(signals, parent), strict=True):
        if meeting.until > learned.get(signal.digest, 0):
            yield (
                f"The model given to --from was trained on signal of {signal.entry.file} that is "
                "now in the test part, which flatters the score."
            )
            return


def _loudness(
    by_label: dict[str, list[Signal]], channels: Sequence[str], healthy: Sequence[str]
) -> Iterator[str]:
    levels = [
        [abs(one.gain) * one.samples.std(axis=1) for one in signals]
        for signals in by_label.values()
    ]
    lowest, highest = (np.array([end(one, axis=0) for one in levels]) for end in (np.min, np.max))
    louder = lowest[:, None] > CLEAR_GAP * highest
    apart = louder | louder.swapaxes(0, 1)
    sound = np.isin(list(by_label), healthy)
    for what, pairs in (
        ("all classes apart", ~np.eye(len(sound), dtype=bool)),
        ("healthy from faulty", sound[:, None] != sound),
    ):
        if pairs.any() and (telling := apart[pairs].all(axis=0)).any():
            yield (
                f"RMS alone tells {what}, on channel {channels[telling.argmax()]}. The model "
                "can't hear loudness, but a plain threshold would score as well on these "
                "recordings. Add some of milder faults, or of other loads."
            )
            return


def _rates(by_label: dict[str, list[Signal]], rate_hz: float) -> Iterator[str]:
    rates = {label: {one.recorded_hz for one in signals} for label, signals in by_label.items()}
    fastest = max(map(max, rates.values()))
    if math.isclose(fastest, rate_hz, rel_tol=SAME_RATE):
        return

    def shares_a_rate(label: str) -> bool:
        others = (rate for other in rates if other != label for rate in rates[other])
        return any(math.isclose(a, b, rel_tol=SAME_RATE) for a in others for b in rates[label])

    if alone := [label for label in rates if not shares_a_rate(label)]:
        yield (
            f"The sample rate gives away {', '.join(alone)}: no other class has the same. All are "
            f"resampled to {rate_hz:g} Hz, but the model may still learn the recorder in place of "
            "the fault. Record every class with the same settings."
        )
    signals = [one for group in by_label.values() for one in group]
    if np.median([one.recorded_hz for one in signals]) > rate_hz * (1 + SAME_RATE):
        slowest = min(signals, key=lambda one: one.recorded_hz)
        yield (
            f"Most recordings lose their band above {rate_hz / 2:g} Hz, which "
            f"{slowest.entry.file} lacks. Leave out those at {rate_hz:g} Hz to keep it."
        )


def _balance(by_label: dict[str, list[Signal]], rate_hz: float) -> Iterator[str]:
    seconds = {
        label: sum(one.samples.shape[1] for one in signals) / rate_hz
        for label, signals in by_label.items()
    }
    least, most = (end(seconds, key=seconds.__getitem__) for end in (min, max))
    if seconds[most] > UNBALANCED * seconds[least]:
        yield (
            f"There are {seconds[most]:.0f} s of {most} and {seconds[least]:.1f} s of {least}, "
            "so go by the mean over the classes, not by the accuracy over all windows."
        )
