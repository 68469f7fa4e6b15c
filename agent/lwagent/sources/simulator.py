"""A simulated machine, running in real time."""

import itertools
import threading
from collections.abc import Iterator

from lwagent.config.sensors import SimulatorSettings
from lwagent.recordings.channels import numbered
from lwagent.simulation.machine import Fault, Machine
from lwagent.simulation.simulator import Simulator
from lwagent.sources.pacing import paced
from lwagent.values.signal import Block


class SimulatorSource:
    calibrated = True

    def __init__(self, name: str, settings: SimulatorSettings) -> None:
        self._name = name
        self.rate_hz, self.channels = settings.rate, numbered(settings.channels)
        course = settings.severity, settings.onset_s, settings.growth_s
        machine = Machine(settings.rpm, (Fault(settings.fault, *course),) if settings.fault else ())
        self._simulator = Simulator(machine, settings.rate, settings.channels, settings.seed)

    def stream(self, block_frames: int, stop: threading.Event) -> Iterator[Block]:
        take = map(self._simulator.read, itertools.repeat(block_frames))
        return paced(self._name, [take], self.rate_hz, self.calibrated, stop)
