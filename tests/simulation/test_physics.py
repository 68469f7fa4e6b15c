"""The simulated signal, measured as an analyst would measure a real one."""

import numpy as np
import pytest
from scipy import signal, stats

from lwagent.dsp.kinematics import BearingGeometry
from lwagent.simulation.machine import Fault, Machine
from lwagent.simulation.simulator import Simulator
from lwagent.simulation.vibration import Vibration

RATE_HZ = 25_600
RPM = 1480
# As published for a 6205.
BPFO, BPFI, BSF, FTF = 3.585, 5.415, 2.357, 0.3983


def record(*kinds, seconds=4, rate_hz=RATE_HZ, **build):
    machine = Machine(faults=tuple(Fault(kind) for kind in kinds), **build)
    return Simulator(machine, rate_hz).read(round(seconds * rate_hz))[0].astype(float)


class Spectrum:
    def __init__(self, samples, rpm=RPM):
        frequencies_hz, self.power = signal.periodogram(samples, RATE_HZ, "hann")
        self.orders = frequencies_hz / (rpm / 60)
        self.step_hz = frequencies_hz[1]

    def near(self, order, within):
        return self.power[abs(self.orders - order) <= within]

    def rms(self, order):
        return np.sqrt(self.near(order, 0.2).sum() * self.step_hz)

    def db_over_floor(self, order):
        return 10 * np.log10(self.near(order, 0.02).max() / np.median(self.near(order, 1.0)))

    def strongest(self, low, high):
        return self.orders[np.argmax(self.power * ((self.orders > low) & (self.orders < high)))]


def envelope(samples, rpm=RPM):
    band = signal.butter(4, (2000, 5000), "bandpass", fs=RATE_HZ, output="sos")
    return Spectrum(abs(signal.hilbert(signal.sosfilt(band, samples))) ** 2, rpm)


def test_a_healthy_machine_is_quiet_and_gaussian_with_no_fault_lines():
    samples = record()
    assert 0.05 < samples.std() < 0.15
    assert stats.kurtosis(samples, fisher=False) == pytest.approx(3, abs=0.15)
    spectrum = envelope(samples)
    assert max(spectrum.db_over_floor(order) for order in (BPFO, BPFI, 2 * BSF, FTF)) < 11


def test_a_healthy_machine_hums_at_its_resonances():
    frequencies_hz, power = signal.welch(record(), RATE_HZ)
    at_resonance, between = np.interp((3600, 5500), frequencies_hz, power)
    assert at_resonance > 10 * between


def test_noise_alone_has_the_level_it_was_given():
    samples = record(seconds=2, rate_hz=96_000, gear_teeth=None, shaft_mm_s=(), noise_g=0.1)
    assert samples.std() == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(
    ("kind", "order"),
    [("outer_race", BPFO), ("inner_race", BPFI), ("ball", 2 * BSF), ("cage", FTF)],
)
def test_a_damaged_bearing_knocks_at_the_published_order(kind, order):
    samples = record(kind)
    assert 0.3 < samples.std() < 1.0
    assert stats.kurtosis(samples, fisher=False) > 6
    spectrum = envelope(samples)
    assert spectrum.strongest(0.6 * order, 1.4 * order) == pytest.approx(order, abs=0.01)
    assert spectrum.db_over_floor(2 * order) > 15


@pytest.mark.parametrize(
    ("kind", "order", "spacing"), [("inner_race", BPFI, 1.0), ("ball", 2 * BSF, FTF)]
)
def test_a_defect_that_passes_through_the_load_zone_has_sidebands(kind, order, spacing):
    spectrum = envelope(record(kind))
    assert spectrum.db_over_floor(order - spacing) > 20
    assert spectrum.db_over_floor(order + spacing) > 20


def test_an_outer_race_defect_stands_still_and_has_no_sidebands():
    spectrum = envelope(record("outer_race"))
    assert spectrum.db_over_floor(BPFO - 1) < 11
    assert spectrum.db_over_floor(BPFO + 1) < 11


def test_a_ball_defect_is_far_stronger_at_twice_its_spin_than_at_its_spin():
    spectrum = envelope(record("ball"))
    assert spectrum.rms(2 * BSF) > 3 * spectrum.rms(BSF)


def test_a_6203_knocks_at_its_own_order():
    samples = record("outer_race", bearing=BearingGeometry(8, 0.2656, 1.122))
    assert envelope(samples).strongest(2, 5) == pytest.approx(3.053, abs=0.01)


@pytest.mark.parametrize(("rpm", "seconds"), [(40, 30), (12_000, 1)])
def test_very_slow_and_very_fast_bearings_knock_at_the_same_order(rpm, seconds):
    samples = record("outer_race", rpm=rpm, seconds=seconds)
    assert envelope(samples, rpm).strongest(2, 5) == pytest.approx(BPFO, rel=0.01)


def test_slip_smears_the_high_harmonics_of_a_fault():
    locked = envelope(record("outer_race", slip=0.0, speed_wander=0.0))
    slipping = envelope(record("outer_race", speed_wander=0.0))
    assert slipping.db_over_floor(10 * BPFO) < locked.db_over_floor(10 * BPFO) - 15


def test_a_gear_of_31_teeth_sings_at_31_times_shaft_speed_with_harmonics_and_sidebands():
    spectrum = Spectrum(record(gear_teeth=31, mesh_g=0.2))
    assert spectrum.strongest(10, 100) == pytest.approx(31, rel=0.002)
    assert spectrum.rms(31) == pytest.approx(0.2, rel=0.02)
    assert all(spectrum.rms(order) > 5 * spectrum.rms(order + 0.5) for order in (30, 32, 62, 93))


def test_a_broken_tooth_knocks_once_a_turn_and_raises_the_mesh_sidebands():
    def sideband_ratio(samples):
        spectrum = Spectrum(samples)
        sidebands = sum(spectrum.rms(23 + offset) for offset in range(-6, 7) if offset)
        return sidebands / spectrum.rms(23)

    broken = record("broken_tooth", mesh_g=0.2)
    assert envelope(broken).strongest(0.2, 1.8) == pytest.approx(1, abs=0.01)
    assert sideband_ratio(record(mesh_g=0.2)) < 1 < sideband_ratio(broken)


def test_unbalance_takes_a_machine_from_iso_zone_a_to_zone_d_without_impacts():
    def velocity_mm_s(samples):
        return Spectrum(samples).rms(1) * 9806.65 / (2 * np.pi * RPM / 60)

    unbalanced = record("unbalance")
    assert velocity_mm_s(record()) == pytest.approx(0.8, rel=0.1)
    assert velocity_mm_s(unbalanced) > 4.5
    assert stats.kurtosis(unbalanced, fisher=False) < 3


def test_the_speed_wanders_within_its_bound():
    pure = {"noise_g": 0.0, "gear_teeth": None, "shaft_mm_s": (1.0,)}
    samples = record(seconds=120, rate_hz=1000, speed_wander=0.01, **pure)
    turns = np.unwrap(np.angle(signal.hilbert(samples))) / (2 * np.pi)
    rpm = 60 * np.diff(turns[5000:-5000:1000])
    assert 0.004 < abs(rpm / RPM - 1).max() < 0.01


@pytest.mark.parametrize("kind", ["outer_race", "broken_tooth", "unbalance"])
def test_a_fault_is_absent_before_its_onset_then_grows_and_levels_off(kind):
    def seconds_of(*faults):
        return Simulator(Machine(faults=faults), RATE_HZ).read(5 * RATE_HZ).reshape(5, -1)

    healthy = seconds_of()
    growing = seconds_of(Fault(kind, severity=2.0, onset_s=1.0, growth_s=2.0)) - healthy
    developed = seconds_of(Fault(kind)) - healthy
    # The RMS of ramps from 0 to 1 and from 1 to 2.
    expected = [0, np.sqrt(1 / 3), np.sqrt(7 / 3), 2, 2]
    assert growing.std(axis=1) / developed.std(axis=1) == pytest.approx(expected, abs=0.07)


def test_after_a_year_of_running_the_lines_are_as_sharp_as_on_the_first_day():
    machine = Machine(faults=(Fault("outer_race"),), mesh_g=0.2)
    vibration = Vibration(machine, RATE_HZ, 1, seed=0, first_frame=365 * 86_400 * RATE_HZ)
    samples = np.hstack([vibration.next_block()[0] for _ in range(100)])
    assert Spectrum(samples).rms(23) == pytest.approx(0.2, rel=0.03)
    assert envelope(samples).strongest(2, 5) == pytest.approx(BPFO, abs=0.01)


@pytest.mark.parametrize("rate_hz", [1000, 3200, 12_000, 48_000])
@pytest.mark.parametrize("rpm", [1480, 12_000])
def test_a_slow_sensor_sees_what_a_fast_one_sees_in_its_band_and_no_aliases(rate_hz, rpm):
    def in_band(rate_hz):
        samples = record("inner_race", "unbalance", rpm=rpm, seconds=2, rate_hz=rate_hz, noise_g=0)
        lines = np.fft.rfft(samples * signal.get_window("hann", len(samples))) / len(samples)
        return lines[: int(2 * band_hz)]

    band_hz = 0.4 * rate_hz
    fast = in_band(96_000)
    assert np.linalg.norm(in_band(rate_hz) - fast) < 0.005 * np.linalg.norm(fast)


@pytest.mark.parametrize("rate_hz", [1000, 12_000])
def test_the_noise_in_band_is_the_same_at_any_rate(rate_hz):
    def in_band(rate_hz):
        samples = record(seconds=8, rate_hz=rate_hz, gear_teeth=None, shaft_mm_s=())
        frequencies_hz, power = signal.periodogram(samples, rate_hz)
        return np.sqrt(power[frequencies_hz < band_hz].mean())

    band_hz = 0.4 * rate_hz
    assert in_band(rate_hz) == pytest.approx(in_band(96_000), rel=0.05)
