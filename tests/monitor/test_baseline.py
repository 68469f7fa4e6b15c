"""The live baseline, in snapshots ten minutes apart."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from lwagent.monitor.monitor import Monitor
from lwagent.monitor.point import Memory
from lwagent.simulation.machine import Fault, Machine
from lwagent.simulation.simulator import Simulator
from lwagent.values.keepsakes import Lesson
from lwagent.values.signal import Block, Instant, SpeedReading
from lwagent.values.verdict import Event, State
from tests.rigs.monitor import POINT, RATE, Rig, knowing
from tests.rigs.signals import noise, simulated, sine

HOURS = 4
SNAPSHOTS = 6 * HOURS + 2


class Plant(Rig):
    def __init__(self, memory=None, **changes):
        usual = knowing(None, told_by="drive") | {"learning_s": HOURS * 3600}
        super().__init__(memory, block_frames=None, **usual | changes)

    def run(self, count, rpm=1480, change=lambda samples: samples, fault=None, seconds=1):
        machine = Machine(rpm, (Fault(fault),) if fault else ())
        for _ in range(count):
            self.time += 600 - seconds
            self.monitor.feed(SpeedReading("fan", rpm, self.now))
            samples = Simulator(machine, RATE, 1, round(self.time)).read(round(seconds * RATE))
            self.feed(change(samples), continues=False, final=True)
        return self

    @property
    def progress(self):
        return self.states[-1].readings["baseline_progress"]


def whining(rms):
    return lambda samples: samples + sine(rms, samples.shape[1] / RATE, 1000)


def stopped(samples):
    return noise(0.0005, 1)


@pytest.mark.parametrize("seconds", [1, 0.1])
def test_it_learns_for_its_time_and_then_says_which_band_changed(seconds):
    plant = Plant().run(13, seconds=seconds)
    assert plant.progress == pytest.approx(0.5, abs=0.05)
    assert plant.states[-1].inactive["baseline"] == "still learning"
    assert plant.run(SNAPSHOTS, seconds=seconds).progress == 1
    assert plant.events == []
    plant.run(5, change=whining(0.2), seconds=seconds)
    assert [event[1:] for event in plant.events] == [("raised", "alarm", "unknown")]
    assert "around 1000 Hz" in plant.states[-1].message
    assert "louder" in plant.states[-1].message


def test_a_machine_that_gets_quieter_is_flagged_too():
    plant = Plant().run(SNAPSHOTS).run(5, change=lambda samples: samples / 3)
    assert (plant.healths[-1], "quieter" in plant.states[-1].message) == ("warning", True)


def test_a_slow_fault_is_never_learned():
    plant = Plant().run(SNAPSHOTS)
    for step in range(60):
        plant.run(1, change=whining(0.002 * 1.06**step))
    assert [event[1] for event in plant.events[:1]] == ["raised"]


def test_a_machine_that_hardly_ran_takes_longer_and_bad_data_teaches_nothing():
    plant = Plant().run(3).run(SNAPSHOTS, change=stopped)
    plant.run(12, change=lambda samples: samples.clip(-0.03, 0.03)).run(1)
    assert plant.progress == pytest.approx(0.4)


def test_a_known_fault_is_reported_while_it_learns():
    plant = Plant().run(6, fault="outer_race")
    assert (plant.states[-1].fault, plant.progress < 1) == ("outer_race", True)


def test_a_new_speed_is_learned_only_while_nothing_is_wrong():
    plant = Plant().run(SNAPSHOTS).run(SNAPSHOTS, rpm=900)
    assert (plant.progress, plant.events) == (1, [])
    plant.run(5, fault="outer_race").run(SNAPSHOTS, rpm=1200, fault="outer_race")
    assert plant.progress == 0
    assert "once nothing is wrong" in plant.states[-1].inactive["baseline"]


@pytest.mark.parametrize("fault", ["unbalance", "misalignment", "looseness"])
def test_a_shaft_fault_is_named_as_likely_only_once_something_has_changed(fault):
    assert Plant().run(8, fault=fault).events == []
    state = Plant().run(SNAPSHOTS).run(6, fault=fault).states[-1]
    assert (state.fault, "is likely" in state.message) == (fault, True)


def test_it_carries_on_from_its_lesson():
    first = Plant().run(SNAPSHOTS)
    lesson = first.of(Lesson)[-1]
    second = Plant(Memory(lesson=lesson.text)).run(5, change=whining(0.2))
    assert [event[1] for event in second.events] == ["raised"]


def test_a_relearn_keeps_the_old_baseline_until_the_new_one_is_ready():
    plant = Plant().run(SNAPSHOTS).run(5, change=whining(0.2))
    assert plant.obey("relearn").ok
    plant.run(12, change=whining(0.2))
    assert (plant.healths[-1], round(plant.progress, 1)) == ("alarm", 0.5)
    assert plant.run(SNAPSHOTS, change=whining(0.2)).healths[-1] == "ok"
    assert plant.run(30).healths[-1] == "warning"


def test_a_coast_down_of_a_minute_raises_nothing():
    signal = simulated("healthy", 160, RATE)
    signal[:, 100 * RATE :] *= np.geomspace(1, 0.01, 60 * RATE, dtype=np.float32)
    learner = Rig(learning_s=60).feed(signal[:, : 100 * RATE])
    rig = Rig(Memory(lesson=learner.of(Lesson)[-1].text)).feed(signal[:, 90 * RATE :])
    assert max(state.readings.get("anomaly_score", 0) for state in rig.states) > 2
    assert rig.events == []


@pytest.mark.parametrize("order", [1, -1])
def test_only_the_point_that_feels_a_fault_most_is_blamed(order):
    names = ["near", "far", "other"][::order]
    points = [
        replace(POINT, name=name, sensor=name, block_frames=None, **knowing(1480)) for name in names
    ]
    monitor, outer = Monitor(points), simulated("outer_race", 30, RATE)
    signals = {"near": outer, "far": outer / 4, "other": simulated("inner_race", 30, RATE) / 4}
    for second in range(30):
        for name in names:
            samples = signals[name][:, second * RATE :][:, :RATE]
            monitor.feed(Block(name, samples, True, Instant(second, second)))
        monitor.work(list)
    reports = monitor.reports()
    blamed = {one.point: one.finding.fault for one in reports if isinstance(one, Event)}
    assert blamed == {"near": "outer_race", "other": "inner_race"}
    far = [one for one in reports if isinstance(one, State) and one.point == "far"][-1]
    assert far.readings["shaken_by"] == "near"
    for second in range(30, 50):
        monitor.feed(Block("near", 0 * samples, True, Instant(second, second)))
        monitor.feed(
            Block(
                "far", outer[:, second % 30 * RATE :][:, :RATE] / 4, True, Instant(second, second)
            )
        )
        monitor.work(list)
    assert "far" in [one.point for one in monitor.reports() if isinstance(one, Event)]


def test_a_loud_spell_on_the_first_day_is_a_warning_and_leaves_the_machine_running():
    plant = Plant(learning_s=86_400).run(40).run(9, change=lambda samples: 40 * samples).run(20)
    assert [event[1:3] for event in plant.events] == [("raised", "warning"), ("cleared", "warning")]
    assert "stopped" not in plant.healths


def test_a_machine_that_gets_loud_as_it_slows_is_not_learned_as_a_new_speed():
    plant = Plant().run(SNAPSHOTS).run(2 * SNAPSHOTS, rpm=1420, change=lambda samples: 10 * samples)
    assert ([event[1] for event in plant.events], plant.progress) == (["raised"], 0)


def test_an_anomaly_does_not_stand_for_ever_once_the_machine_runs_at_another_speed():
    plant = Plant().run(SNAPSHOTS).run(5, change=whining(0.2)).run(2 * SNAPSHOTS, rpm=1000)
    assert [event[1] for event in plant.events] == ["raised", "cleared"]


def test_a_first_day_of_sensor_noise_without_a_unit_is_no_baseline():
    plant = Plant()
    plant.feed = partial(plant.feed, calibrated=False)
    plant.run(SNAPSHOTS, change=stopped).run(8)
    assert (plant.events, plant.progress < 0.5) == ([], True)


def test_a_sensor_without_a_unit_cannot_take_the_blame_from_one_in_g():
    gains = {"in_g": 1, "in_counts": 1000}
    points = [
        replace(POINT, name=name, sensor=name, block_frames=None, **knowing(1480)) for name in gains
    ]
    monitor, outer = Monitor(points), simulated("outer_race", 20, RATE)
    for second, samples in enumerate(np.hsplit(outer, 20)):
        for name, gain in gains.items():
            monitor.feed(Block(name, gain * samples, gain == 1, Instant(second, second)))
        monitor.work(list)
    assert {one.point for one in monitor.reports() if isinstance(one, Event)} == set(gains)
