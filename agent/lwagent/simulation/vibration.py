"""A machine's vibration, block by block: its noise, its tones and its impacts, added up."""

import numpy as np

from lwagent.simulation.impacts import ImpactTrain, impact_pattern
from lwagent.simulation.machine import Machine
from lwagent.simulation.noise import Noise
from lwagent.simulation.paths import TransferPath
from lwagent.simulation.ringing import LEAD_FRAMES, Ringing
from lwagent.simulation.sampling import BLOCK_FRAMES, Floats
from lwagent.simulation.shaft import Shaft
from lwagent.simulation.tones import Tones
from lwagent.values.signal import Samples

FRAMES = np.arange(BLOCK_FRAMES, dtype=np.float64)
# Speed changes slowly, so the angle is worked out only here and is straight in between. Without
# the first knot, they span the frames whose impacts begin to sound in this block.
KNOTS = np.arange(0, BLOCK_FRAMES + LEAD_FRAMES + 1, LEAD_FRAMES, dtype=np.float64)


class Vibration:
    def __init__(
        self, machine: Machine, rate_hz: float, channels: int, seed: int, first_frame: int = 0
    ) -> None:
        # A generator each, so that adding a fault or a channel leaves the rest as it was.
        shaft_random, noise_random, fault_random = np.random.default_rng(seed).spawn(3)
        paths = [TransferPath(machine, channel) for channel in range(channels)]
        self._rate_hz = rate_hz
        self._frame = first_frame
        self._shaft = Shaft(machine, shaft_random)
        self._noise = Noise(machine.noise_g, paths, rate_hz, noise_random)
        self._tones = Tones(machine, paths, rate_hz)
        self._ringing = Ringing(machine, paths, rate_hz)
        first_turn, lead_turn = self._knot_turns()[:2]
        self._trains = [
            (fault, ImpactTrain(pattern, first_turn, fault_random.spawn(1)[0]))
            for fault in machine.faults
            if (pattern := impact_pattern(machine, fault.kind))
        ]
        # These would begin to sound before the first frame. Starting the trains after them
        # instead would make the time of every impact depend on the rate.
        for _, train in self._trains:
            train.until(lead_turn)

    def next_block(self) -> Samples:
        knot_turns = self._knot_turns()
        block = self._noise.next_block()
        block += self._tones.at(self._times_s(FRAMES), np.interp(FRAMES, KNOTS, knot_turns))
        if self._trains:
            block += self._ringing.next_block(*self._impacts(knot_turns))
        self._frame += BLOCK_FRAMES
        return block.astype(np.float32)

    def _times_s(self, frames: Floats) -> Floats:
        return (self._frame + frames) / self._rate_hz

    def _knot_turns(self) -> Floats:
        return self._shaft.turns(self._times_s(KNOTS))

    def _impacts(self, knot_turns: Floats) -> tuple[Floats, Floats]:
        positions, strengths_g = [], []
        for fault, train in self._trains:
            turns, full_strengths_g = train.until(knot_turns[-1])
            frames = np.interp(turns, knot_turns[1:], KNOTS[1:])
            positions.append(frames - LEAD_FRAMES)
            strengths_g.append(full_strengths_g * fault.severity_at(self._times_s(frames)))
        return np.concatenate(positions), np.concatenate(strengths_g)
