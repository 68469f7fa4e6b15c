import contextlib
import itertools
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from pydantic import ValidationError

from lwagent.config.audio import AudioSettings
from lwagent.sources import portaudio
from lwagent.sources.audio import AudioSource
from lwagent.values.signal import Block, Outage
from tests.rigs.audio import file_rig, pulse_rig

pytestmark = pytest.mark.timeout(30)

RATE = 48000
FRAMES = 1024
# Full scale is 855400 / 33000 g on channel 0 and 855400 / 65000 g on channel 1.
ACCELEROMETER = "333D01 10123453300065000200131"
# Full scale is 10 V on channel 0 and 20 V on channel 1.
INTERFACE = "485B39 201234508388610419430200131"


@pytest.fixture
def files(monkeypatch):
    with file_rig() as rig:
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        yield rig


@pytest.fixture
def pulse(monkeypatch):
    with pulse_rig() as rig:
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        yield rig


def stream_of(device, count=2, **settings):
    source = AudioSource("usb", AudioSettings(type="audio", device=device, **settings), count)
    return contextlib.closing(source.stream(FRAMES, threading.Event()))


def blocks(stream, count):
    """The first blocks. A busy machine may start slowly enough for an Outage to come before."""
    rest = itertools.dropwhile(lambda event: isinstance(event, Outage), stream)
    return list(itertools.islice(rest, count))


def outage(stream):
    return next(
        event for event in stream if isinstance(event, Outage) and "slow" not in event.reason
    )


def joined(some_blocks):
    return np.concatenate([block.samples for block in some_blocks], axis=1)


def noise(channels, frames):
    return np.random.default_rng(1).uniform(-1, 1, (channels, frames)).astype(np.float32)


def one_g_rms(full_scales_g):
    sine = np.sqrt(2) * np.sin(2 * np.pi * 8 * np.arange(FRAMES) / FRAMES)
    return np.array([sine / full_scale for full_scale in full_scales_g])


def test_three_channels_arrive_bit_for_bit_and_never_from_the_future(files):
    samples = noise(3, 200 * FRAMES)
    files.plug_in("accel", samples)
    with stream_of("accel", 3) as stream:
        received = blocks(stream, 200)
        wall, steady = time.time(), time.monotonic()
    np.testing.assert_array_equal(joined(received), samples)
    assert [block.continues for block in received] == [False] + [True] * 199
    for block in received:
        assert (block.sensor, block.frames, block.dropped) == ("usb", FRAMES, 0)
        assert block.samples.dtype == np.float32
        assert block.samples.flags.c_contiguous
    assert steady - 3 < received[-1].end.steady <= steady
    assert wall - 3 < received[-1].end.wall <= wall


@pytest.mark.parametrize(
    ("name", "settings", "full_scales_g"),
    [
        ("accel", {"scale": 16}, [16, 16]),
        ("accel", {"sensitivity_mv_per_g": 100, "full_scale_volts": 5}, [50, 50]),
        ("accel", {"sensitivity_mv_per_g": [100, 10], "full_scale_volts": 5}, [50, 500]),
        (ACCELEROMETER + " USB Audio", {}, [855400 / 33000, 855400 / 65000]),
        (ACCELEROMETER, {}, [855400 / 33000]),
        (ACCELEROMETER, {"scale": 16}, [16, 16]),
        (INTERFACE, {"sensitivity_mv_per_g": 100}, [100, 200]),
    ],
)
def test_a_sine_of_one_g_rms_reads_one_g(files, name, settings, full_scales_g):
    files.plug_in(name, one_g_rms(full_scales_g))
    with stream_of(name[:5], len(full_scales_g), **settings) as stream:
        [block] = blocks(stream, 1)
    assert block.calibrated
    assert block.samples.std(axis=1) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "count", "settings", "advice"),
    [
        ("accel", 2, {}, "Set scale"),
        ("accel", 2, {"sensitivity_mv_per_g": 100}, "full_scale_volts"),
        ("accel", 3, {"sensitivity_mv_per_g": [1, 2], "full_scale_volts": 5}, "covers 2 channels"),
        (ACCELEROMETER[:22], 2, {}, "cut off"),
        (ACCELEROMETER, 2, {"sensitivity_mv_per_g": 100}, "Remove sensitivity_mv_per_g"),
        (INTERFACE, 2, {}, "Set the accelerometer's sensitivity_mv_per_g"),
    ],
)
def test_without_a_whole_calibration_samples_stay_raw_and_the_log_says_why(
    files, caplog, name, count, settings, advice
):
    samples = noise(count, FRAMES)
    files.plug_in(name, samples)
    with stream_of(name, count, **settings) as stream:
        [block] = blocks(stream, 1)
    assert not block.calibrated
    np.testing.assert_array_equal(block.samples, samples)
    assert advice in caplog.text


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"scale": 16, "sensitivity_mv_per_g": 100}, "calibrated twice"),
        ({"scale": 16, "full_scale_volts": 5}, "calibrated twice"),
        ({"full_scale_volts": 5}, "Add sensitivity_mv_per_g"),
        ({"channels": 3, "sensitivity_mv_per_g": [100, 10]}, "one for each channel"),
        ({"sensitivity_mv_per_g": 0}, "greater than 0"),
        ({"sensitivity_mv_per_g": []}, "at least 1"),
    ],
)
def test_calibration_that_cannot_be_right_is_refused(settings, advice):
    with pytest.raises(ValidationError, match=advice):
        AudioSettings(type="audio", device="accel", **settings)


def test_an_exact_name_wins_and_an_ambiguous_one_lists_the_candidates(files):
    files.plug_in("accel 2", np.zeros((2, FRAMES)))
    files.plug_in("accel", np.ones((2, FRAMES)))
    with stream_of("accel") as stream:
        assert blocks(stream, 1)[0].samples.all()
    with stream_of("ACC") as stream:
        reason = outage(stream).reason
    assert '"accel"' in reason
    assert '"accel 2"' in reason


def test_a_sensor_that_is_absent_at_the_start_is_taken_up_when_it_comes(files, caplog):
    files.plug_in("webcam", noise(2, FRAMES))
    with stream_of("333D01") as stream:
        assert outage(stream) == Outage("usb", 'no audio input matches "333D01"')
        assert '"webcam"' in caplog.text
        files.plug_in(ACCELEROMETER, noise(2, FRAMES))
        [block] = blocks(stream, 1)
    assert (block.continues, block.dropped, block.calibrated) == (False, 0, True)


def test_a_missing_portaudio_names_the_package(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    with stream_of("accel") as stream:
        assert "apt install libportaudio2" in outage(stream).reason


def test_a_rate_or_channel_count_that_the_device_lacks_is_named(pulse):
    with stream_of("pulse", rate=5_000_000) as stream:
        assert "cannot run at 5000000 Hz" in outage(stream).reason
    with stream_of("pulse", 99) as stream:
        assert "cannot give 99 channels" in outage(stream).reason


def test_a_live_signal_arrives_whole_and_block_by_block(pulse):
    samples = noise(2, RATE // 2)
    with stream_of("pulse") as stream:
        blocks(stream, 1)
        pulse.play(samples)
        arrivals, received = [], []
        for block in itertools.dropwhile(lambda block: not block.samples.any(), stream):
            arrivals.append(time.monotonic())
            received.append(block)
            if len(received) == 50:
                break
    heard = joined(received)
    start = np.flatnonzero(heard[0])[0]
    np.testing.assert_array_equal(heard[:, start : start + samples.shape[1]], samples)
    assert all(block.continues for block in received)
    # In bursts, most blocks would follow the one before at once.
    assert np.median(np.diff(arrivals)) > FRAMES / RATE / 4


@pytest.mark.parametrize(("harm", "mend"), [("kill", "start"), ("freeze", "thaw")])
def test_a_lost_or_hung_device_is_reported_within_3_s_and_recovers(pulse, harm, mend):
    with stream_of("pulse") as stream:
        blocks(stream, 3)
        getattr(pulse, harm)()
        harmed = time.monotonic()
        outage(stream)
        assert time.monotonic() - harmed < 3
        getattr(pulse, mend)()
        recovered = blocks(stream, 2)
    assert [(type(block), block.continues) for block in recovered] == [
        (Block, False),
        (Block, True),
    ]


class OverflowingStream:
    """Numbered one-byte frames that skip 100, reported one read late as PortAudio's ALSA does."""

    def __init__(self, gap_before):
        self._frames = iter([*range(gap_before), *range(gap_before + 100, 256)])
        self._after_gap = gap_before + 100
        self._overflowed = False

    def read(self, count):
        data = bytes(itertools.islice(self._frames, count))
        reported, self._overflowed = self._overflowed, self._after_gap in data
        return data, reported


@pytest.mark.parametrize("gap_before", [8, 9, 14])
def test_a_block_that_an_overflow_cut_in_two_is_left_out(gap_before):
    readings = itertools.islice(portaudio.readings(OverflowingStream(gap_before), 8), 3)
    assert [(list(reading.data), reading.after_loss) for reading in readings] == [
        (list(range(8)), False),
        (list(range(116, 124)), True),
        (list(range(124, 132)), False),
    ]


@pytest.mark.parametrize(("module", "heavy"), [("audio", "sounddevice"), ("portaudio", "numpy")])
def test_the_daemon_loads_no_portaudio_and_its_child_no_numpy(module, heavy):
    program = f"import sys, lwagent.sources.{module}; assert '{heavy}' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
