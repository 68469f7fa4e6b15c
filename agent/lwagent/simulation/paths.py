"""How vibration reaches each sensor direction. It follows from the Machine, never from a seed."""

import numpy as np

from lwagent.simulation.machine import Machine
from lwagent.simulation.sampling import Complexes, Floats

# Channel 0 lies in the direction of the load; the others pick up less.
CROSS_GAINS = (0.5, 0.9)
# A direction couples well to some resonances and poorly to others.
RESONANCE_GAINS = (0.4, 1.0)


class TransferPath:
    def __init__(self, machine: Machine, channel: int) -> None:
        random = np.random.default_rng([machine.mounting, channel])
        self._resonances = machine.resonances
        self.gain = 1.0 if channel == 0 else random.uniform(*CROSS_GAINS)
        self._delay_turns = random.random()
        count = len(machine.resonances)
        shares = random.uniform(*RESONANCE_GAINS, count) * [r.gain for r in machine.resonances]
        self._shares = shares / shares.sum()
        self._lag_cycles = random.random(count)

    def response(self, frequencies_hz: Floats) -> Complexes:
        """The spectrum, in g/Hz, of an impact whose rings start with `gain` g among them."""
        s = 2j * np.pi * frequencies_hz
        total = np.zeros(len(frequencies_hz), np.complex128)
        for resonance, share, lag in zip(
            self._resonances, self._shares, self._lag_cycles, strict=True
        ):
            omega = 2 * np.pi * resonance.frequency_hz
            ring = s / (s**2 + 2 * resonance.damping * omega * s + omega**2)
            # A phase given as a delay keeps the ring from starting before its impact.
            total += self.gain * share * ring * np.exp(-s * lag / resonance.frequency_hz)
        return total

    def order_response(self, orders: Floats) -> Complexes:
        """Gain and phase for the tones that turn with the shaft."""
        response: Complexes = self.gain * np.exp(-2j * np.pi * self._delay_turns * orders)
        return response
