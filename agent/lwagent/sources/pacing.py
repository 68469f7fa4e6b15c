"""Samples that are there already, handed out at the pace of a real sensor."""

import threading
import time
from collections.abc import Iterable, Iterator

from lwagent.sources.source import now
from lwagent.values.signal import Block, Samples

# A real sensor's buffer overflows too. Without a limit, an overloaded board would lag ever more.
MAX_LAG_S = 1.0


def paced(
    sensor: str,
    takes: Iterable[Iterable[Samples]],
    rate_hz: float,
    calibrated: bool,
    stop: threading.Event,
) -> Iterator[Block]:
    """Each take is unbroken in itself, and does not join the one before."""
    start, frames, dropped = time.monotonic(), 0, 0
    for take in takes:
        continues = False
        for samples in take:
            count = samples.shape[1]
            frames += count
            due = start + frames / rate_hz
            if stop.wait(due - time.monotonic()):
                return
            moment = now()
            lag_s = moment.steady - due
            if lag_s > MAX_LAG_S:
                continues, dropped = False, dropped + count
                continue
            yield Block(sensor, samples, calibrated, moment.shifted(-lag_s), continues, dropped)
            continues, dropped = True, 0
            # Making the next block straight away would compete with the work on this one.
            stop.wait(due + count / rate_hz / 2 - time.monotonic())
