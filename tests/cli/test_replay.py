import pytest

from lwagent.simulation.machine import Fault, Machine
from lwagent.simulation.simulator import Simulator
from tests.rigs.command import lwagent
from tests.rigs.signals import simulated, sine, write_wav

HEADER = "file,time,rpm,unit,channels,bpfo,bpfi,bsf,ftf"


@pytest.fixture(scope="module")
def pump(tmp_path_factory):
    """Hourly snapshots, listed backwards, with a fault in the last six."""
    folder, rows = tmp_path_factory.mktemp("data") / "pump", []
    for hour in range(16):
        samples = simulated("healthy" if hour < 10 else "inner_race", 1.3, seed=hour)
        write_wav(folder / f"{hour}.wav", samples, 12000)
        rows.append(f"{hour}.wav,2026-03-01T{hour:02}:00:00,1480,g,motor,3.585,5.415,2.357,0.398")
    (folder / "index.csv").write_text("\n".join([HEADER, *reversed(rows)]))
    return folder


def lines(*arguments):
    return lwagent(*arguments, "--json").lines()


def test_a_dataset_is_played_in_time_order_and_its_events_keep_their_time(pump):
    (event,) = lines("replay", pump)
    assert event["time"].startswith("2026-03-01T13:00:01")
    said = [event[key] for key in ("machine", "point", "event", "fault", "seq", "file")]
    assert said == ["pump", "motor", "raised", "inner_race", 1, "13.wav"]
    assert "1 event(s)" in lwagent("replay", pump).succeeds().out


def test_analyze_finds_the_speed_in_a_range_and_gives_a_zone(pump):
    options = "--rpm", "900-1800", "--power-kw", "30"
    (verdict,) = lines("analyze", pump / "12.wav", *options)
    assert (verdict["fault"], verdict["iso_zone"]) == ("inner_race", "A")
    assert verdict["rpm"] == pytest.approx(1480, rel=0.005)
    assert verdict["confidence"] > 0.7


def test_analyze_compares_with_healthy_recordings_of_another_rate(tmp_path):
    healthy = write_wav(tmp_path / "healthy.wav", simulated("healthy", 5, 48000), 48000)
    same = simulated("healthy", 3, seed=1)
    write_wav(tmp_path / "same.wav", same, 12000)
    write_wav(tmp_path / "whine.wav", same + sine(0.1, 3, 1000, 12000), 12000)
    said = lines("analyze", tmp_path / "same.wav", tmp_path / "whine.wav", "--baseline", healthy)
    assert [verdict["fault"] for verdict in said] == ["healthy", "unknown"]
    assert "around 1000 Hz" in said[1]["message"]


def test_a_slow_machine_is_diagnosed_in_a_dataset_of_mixed_rates(tmp_path):
    """At 600 rpm, one second holds too few turns."""
    machine = Machine(600, (Fault("outer_race"),))
    for name, rate, seconds in (("0", 12000, 1), ("1", 16000, 40), ("2", 96000, 1 / 48000)):
        samples = Simulator(machine, rate).read(round(seconds * rate))
        write_wav(tmp_path / f"{name}.wav", samples, rate)
    (event,) = lines("replay", tmp_path, "--rpm", 600, "--bearing", 6205, "--unit", "g")
    assert (event["fault"], event["file"]) == ("outer_race", "1.wav")
