"""Dividing whole signals into training, validation and test, before any window is cut."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lwagent.values.choices import SplitBy
from lwagent.values.errors import InputError, suggestion
from lwmodels.corpus import Signal


@dataclass(frozen=True)
class Split:
    training: list[Signal]
    validation: list[Signal]
    test: list[Signal]
    held_out: str
    """The test part, in words."""
    seen: dict[str, float]
    """By digest, the share of a signal, from its start, that training and validation take."""


def split(
    signals: Sequence[Signal],
    by: SplitBy,
    shares: tuple[float, float],
    hold_out: Sequence[str] = (),
) -> Split:
    """`shares` are those of training and validation. `hold_out` names the values to test on."""
    _require_distinct(signals)
    training, seen = shares[0], sum(shares)
    if by is SplitBy.TIME:
        if hold_out:
            raise InputError("--hold-out names loads, speeds or parts. Add the --split to match.")
        learned, test = list(signals), [signal.part(seen, 1) for signal in signals]
        held_out = f"the last {1 - seen:.0%} of each recording"
    else:
        values = _checked(hold_out, signals, by) if hold_out else _chosen(signals, by)
        learned = [signal for signal in signals if _value(signal, by) not in values]
        test = [signal for signal in signals if _value(signal, by) in values]
        training, seen, held_out = training / seen, 1.0, f"{by.value} {', '.join(values)}"
    return Split(
        [signal.part(0, training) for signal in learned],
        [signal.part(training, seen) for signal in learned],
        test,
        held_out,
        {signal.digest: round(seen, 6) for signal in learned},
    )


def _require_distinct(signals: Sequence[Signal]) -> None:
    first: dict[str, Signal] = {}
    for signal in signals:
        if (twin := first.setdefault(signal.digest, signal)) is not signal:
            raise InputError(
                f"{signal.entry.path} and {twin.entry.path} are the same recording, "
                "which could end up in both training and test. List it once."
            )


def _value(signal: Signal, by: SplitBy) -> str:
    entry = signal.entry
    rpm = entry.rpm and f"{entry.rpm:g}"
    value = {SplitBy.LOAD: entry.load, SplitBy.PART: entry.part, SplitBy.RPM: rpm}[by]
    if not value:
        raise InputError(f"{entry.path} has no {by.value}. Fill that column, or use --split time.")
    return value


def _lost_labels(signals: Sequence[Signal], by: SplitBy, values: Sequence[str]) -> list[str]:
    kept = {signal.label for signal in signals if _value(signal, by) not in values}
    return sorted({signal.label for signal in signals} - kept)


def _checked(values: Sequence[str], signals: Sequence[Signal], by: SplitBy) -> Sequence[str]:
    present = dict.fromkeys(_value(signal, by) for signal in signals)
    for value in values:
        if value not in present:
            raise InputError(f'No recording has {by.value} "{value}". {suggestion(value, present)}')
    if lost := _lost_labels(signals, by, values):
        raise InputError(f"--hold-out leaves nothing of {', '.join(lost)} to train on.")
    return values


def _chosen(signals: Sequence[Signal], by: SplitBy) -> Sequence[str]:
    """From the highest value down, each that adds a class to the test and costs training none."""
    values: list[str] = []
    tested: set[str] = set()
    for value in sorted({_value(signal, by) for signal in signals}, key=_natural, reverse=True):
        labels = {signal.label for signal in signals if _value(signal, by) == value}
        if labels - tested and not _lost_labels(signals, by, [*values, value]):
            values.append(value)
            tested |= labels
    if not values:
        raise InputError(
            f"No {by.value} can be held out without losing a whole class. Use --split time."
        )
    return values


def _natural(text: str) -> list[str | float]:
    """Sorts "90 %" before "100 %"."""
    pieces = re.split(r"(\d+(?:\.\d+)?)", text)
    return [float(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
