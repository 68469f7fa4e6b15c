"""An accelerometer on a simulated machine, read like a stream."""

from functools import cached_property

import numpy as np

from lwagent.simulation.arguments import require_whole, require_within
from lwagent.simulation.machine import Machine
from lwagent.simulation.vibration import Vibration
from lwagent.values.signal import Samples

# Wider than any accelerometer's, but it catches a rate given in kHz.
MIN_RATE_HZ = 100.0
MAX_RATE_HZ = 1_000_000.0


class Simulator:
    """Each channel is one sensor direction. The seed picks noise, slip and phases, nothing else."""

    def __init__(self, machine: Machine, rate_hz: float, channels: int = 1, seed: int = 0) -> None:
        require_within("rate_hz", rate_hz, MIN_RATE_HZ, MAX_RATE_HZ)
        require_whole("channels", channels, 1)
        require_whole("seed", seed, 0)
        self._arguments = machine, rate_hz, channels, seed
        self._unread: Samples = np.empty((channels, 0), np.float32)

    @cached_property
    def _vibration(self) -> Vibration:
        """Its filters take milliseconds to design, which `lwagent check` need not wait for."""
        return Vibration(*self._arguments)

    def read(self, frames: int) -> Samples:
        """The next samples in g, channels by frames. They do not depend on the sizes of reads."""
        require_whole("frames", frames, 0)
        samples = np.empty((len(self._unread), frames), np.float32)
        filled = 0
        while filled < frames:
            if not self._unread.size:
                self._unread = self._vibration.next_block()
            count = min(frames - filled, self._unread.shape[1])
            samples[:, filled : filled + count] = self._unread[:, :count]
            self._unread = self._unread[:, count:]
            filled += count
        return samples
