"""Virtual sound cards for real PortAudio. A process finds one through the rig's `environment`."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

SERVER_START_S = 10
FILE_DEVICE = 'pcm."{name}" {{ type file; slave.pcm null; file "/dev/null"; infile "{path}" }}\n'


class FileRig:
    """ALSA inputs that read files: bit-exact, and as fast as they are read.

    Each opening starts at the first frame. After the last one comes junk, without an error.
    A name cannot hold a colon, which ALSA reads as the start of arguments.
    """

    def __init__(self, folder):
        self._folder = folder
        self._devices = {}
        # Keeps the sound server of whoever runs the tests out of the list of inputs.
        self.environment = {"HOME": str(folder), "PULSE_SERVER": f"unix:{folder}/none"}

    def plug_in(self, name, samples):
        """`samples` is channels by frames; the input must be opened with as many channels."""
        path = self._devices.setdefault(name, self._folder / f"{len(self._devices)}.raw")
        np.asarray(samples, np.float32).T.tofile(path)
        draft = self._folder / "draft"
        draft.write_text(
            "".join(
                FILE_DEVICE.format(name=device, path=raw) for device, raw in self._devices.items()
            )
        )
        draft.replace(self._folder / ".asoundrc")


@contextlib.contextmanager
def file_rig(devices=None):
    """A `FileRig` with `devices`, a mapping of names to samples, plugged in."""
    with tempfile.TemporaryDirectory() as folder:
        rig = FileRig(Path(folder))
        for name, samples in (devices or {}).items():
            rig.plug_in(name, samples)
        yield rig


class PulseRig:
    """The input "pulse" hears in real time, bit for bit, what is played, and zeros otherwise."""

    device = "pulse"

    def __init__(self, folder, rate, channels):
        self.rate = rate
        self.channels = channels
        self._folder = folder
        self._socket = folder / "socket"
        self._server = None
        self._players = []
        self.environment = {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "PULSE_SERVER": f"unix:{self._socket}",
        }

    def start(self):
        """Plug the sensor in, at first or after `kill`."""
        self._socket.unlink(missing_ok=True)
        sink = f"rate={self.rate} channels={self.channels} format=float32le norewinds=1"
        self._server = self._run(
            "pulseaudio",
            "-n",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--disable-shm",  # a killed server would leave its segments behind
            f"--load=module-null-sink {sink}",
            f"--load=module-native-protocol-unix socket={self._socket}",
        )
        deadline = time.monotonic() + SERVER_START_S
        while not self._listening():
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.02)

    def kill(self):
        """Unplug the sensor."""
        for process in [*self._players, self._server]:
            if process:
                process.kill()
                process.wait()

    def freeze(self):
        """Hang the driver."""
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def play(self, samples):
        """Start playing channels by frames, within -1 to 1. Returns the player's process."""
        path = self._folder / f"{len(self._players)}.wav"
        soundfile.write(path, np.asarray(samples, np.float32).T, self.rate, subtype="FLOAT")
        return self.start_playing(path)

    def start_playing(self, wav_path):
        """Returns at once, with the player's process."""
        self._players.append(self._run("paplay", str(wav_path)))
        return self._players[-1]

    def _listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket)) == 0

    def _run(self, *command):
        environment = os.environ | self.environment
        return subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)


@contextlib.contextmanager
def pulse_rig(rate=48000, channels=2):
    # Not under pytest's tmp_path, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory() as folder:
        rig = PulseRig(Path(folder), rate, channels)
        try:
            rig.start()
            yield rig
        finally:
            rig.kill()
