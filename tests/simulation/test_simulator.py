"""The simulator as a stream: reads, seeds, channels and bad arguments."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from lwagent.simulation.machine import Fault, Machine, Resonance
from lwagent.simulation.simulator import Simulator

RATE_HZ = 25_600
WORN = Machine(faults=(Fault("ball", onset_s=0.02, growth_s=0.1), Fault("broken_tooth")))


@given(
    sizes=st.lists(st.integers(0, 3000), min_size=1, max_size=8),
    rate_hz=st.floats(1000, 96_000),
    channels=st.integers(1, 3),
    seed=st.integers(0, 2**64),
)
def test_any_sequence_of_reads_gives_the_same_samples(sizes, rate_hz, channels, seed):
    whole = Simulator(WORN, rate_hz, channels, seed).read(sum(sizes))
    simulator = Simulator(WORN, rate_hz, channels, seed)
    assert np.array_equal(np.hstack([simulator.read(size) for size in sizes]), whole)
    assert whole.shape == (channels, sum(sizes))
    assert whole.dtype == np.float32


def test_another_seed_is_another_run_of_the_same_machine_and_another_mounting_is_not():
    def run(seed, mounting=0):
        samples = Simulator(Machine(mounting=mounting), RATE_HZ, 2, seed).read(4 * RATE_HZ)
        return samples[0], 10 * np.log10(signal.welch(samples, nperseg=128)[1][:, 1:50])

    (first, first_db), (second, second_db) = run(1), run(2)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.3
    assert abs(first_db - second_db).max() < 1
    assert abs(first_db - run(1, mounting=1)[1]).max() > 3


def test_directions_share_the_impacts_but_not_their_waveform_or_their_noise():
    machine = Machine(faults=(Fault("outer_race"),))
    samples = Simulator(machine, RATE_HZ, channels=2).read(RATE_HZ)
    assert np.corrcoef(abs(signal.hilbert(samples)))[0, 1] > 0.8
    assert abs(np.corrcoef(samples)[0, 1]) < 0.9
    noise = Simulator(Machine(gear_teeth=None, shaft_mm_s=()), RATE_HZ, channels=2).read(RATE_HZ)
    assert abs(np.corrcoef(noise)[0, 1]) < 0.05


def test_adding_channels_leaves_the_first_as_it_was():
    alone = Simulator(WORN, RATE_HZ).read(5000)[0]
    assert Simulator(WORN, RATE_HZ, channels=3).read(5000)[0] == pytest.approx(alone, abs=1e-6)


def test_a_long_run_holds_no_more_memory_than_a_short_one():
    simulator = Simulator(WORN, 1000)
    tracemalloc.start()
    try:
        simulator.read(50_000)
        early, _ = tracemalloc.get_traced_memory()
        simulator.read(500_000)
        late, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert late - early < 100_000


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda: Simulator(Machine(), 25.6), "rate_hz"),
        (lambda: Simulator(Machine(), float("nan")), "rate_hz"),
        (lambda: Simulator(Machine(), RATE_HZ, channels=0), "channels"),
        (lambda: Simulator(Machine(), RATE_HZ, seed=-1), "seed"),
        (lambda: Simulator(Machine(), RATE_HZ).read(-1), "frames"),
        (lambda: Simulator(Machine(), RATE_HZ).read(0.5 * RATE_HZ), "frames"),
        (lambda: Fault("outer"), "choose from: outer_race"),
        (lambda: Fault("ball", severity=-1), "severity"),
        (lambda: Fault("ball", growth_s=float("inf")), "growth_s"),
        (lambda: Machine(rpm=0), "rpm"),
        (lambda: Machine(slip=2), "slip"),
        (lambda: Machine(resonances=()), "resonances"),
        (lambda: Machine(gear_teeth=23.5), "gear_teeth"),
        (lambda: Machine(gear_teeth=None, faults=(Fault("broken_tooth"),)), "needs a gear"),
        (lambda: Resonance(50, damping=0.002), "raise its damping"),
    ],
)
def test_a_bad_argument_is_refused_by_name(build, named):
    with pytest.raises(ValueError, match=named):
        build()
