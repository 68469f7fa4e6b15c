"""The shaft's angle over time."""

import numpy as np

from lwagent.simulation.machine import Machine
from lwagent.simulation.sampling import Floats

# Slow, like changes of load, and with no common period that a run would show.
WANDER_HZ = np.array([1 / 7.3, 1 / 19.1, 1 / 53.7])


class Shaft:
    """A formula of time rather than a running sum, so no error builds up over days."""

    def __init__(self, machine: Machine, random: np.random.Generator) -> None:
        self._shaft_hz = machine.shaft_hz
        self._first_turn = random.random()
        self._phases = random.uniform(0, 2 * np.pi, len(WANDER_HZ))
        swing_hz = machine.shaft_hz * machine.speed_wander / len(WANDER_HZ)
        self._swing_turns = swing_hz / (2 * np.pi * WANDER_HZ)

    def turns(self, times_s: Floats) -> Floats:
        sway = np.sin(2 * np.pi * WANDER_HZ * times_s[:, None] + self._phases) * self._swing_turns
        turns: Floats = self._first_turn + self._shaft_hz * times_s + sway.sum(axis=1)
        return turns
