"""The dataset behind the demo's model: one simulated machine, sound and with each of some faults.

python -m lwmodels.demo FOLDER
"""

import itertools
import sys
from pathlib import Path

import soundfile

from lwagent.config.sensors import SimulatorSettings
from lwagent.simulation.machine import Fault, FaultKind, Machine
from lwagent.simulation.simulator import Simulator
from lwagent.values.verdict import HEALTHY

# Those that strike often enough to be heard in every window.
FAULTS: tuple[FaultKind, ...] = ("outer_race", "inner_race", "ball")
SEVERITIES = (0.2, 0.5, 1.0, 2.0)
SPEED_FACTORS = (0.9, 1.0, 1.1)
SECONDS = 4
# The paper's input, so that `lwagent bench` can time this model as the paper's network.
CHANNELS = 2
# Clear of the small seeds with which the demo and the tests simulate.
FIRST_SEED = 1000


def write_dataset(folder: Path) -> None:
    usual = SimulatorSettings(type="simulator")
    runs = itertools.product((None, *FAULTS), SEVERITIES, SPEED_FACTORS)
    for seed, (kind, severity, speed) in enumerate(runs, FIRST_SEED):
        machine = Machine(usual.rpm * speed, (Fault(kind, severity),) if kind else ())
        samples = Simulator(machine, usual.rate, CHANNELS, seed).read(round(SECONDS * usual.rate))
        path = folder / (kind or HEALTHY) / f"{seed}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples.T, round(usual.rate), "FLOAT")


if __name__ == "__main__":
    write_dataset(Path(sys.argv[1]))
