"""What every kind of sensor offers the daemon."""

import threading
import time
from collections.abc import Iterator
from typing import Protocol

from lwagent.values.signal import Block, Instant, Outage


class Source(Protocol):
    """Making one is cheap and touches no hardware, so `lwagent check` makes them too."""

    @property
    def rate_hz(self) -> float: ...

    @property
    def channels(self) -> tuple[str, ...]:
        """The name of each row of its blocks."""

    @property
    def calibrated(self) -> bool | None:
        """Whether its blocks are in g; None where that depends on what is plugged in."""

    def stream(self, block_frames: int, stop: threading.Event) -> Iterator[Block | Outage]:
        """Blocks in real time until `stop` is set. Trouble is an Outage, not an exception."""


def now() -> Instant:
    return Instant(time.time(), time.monotonic())
