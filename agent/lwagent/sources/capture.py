"""Run a driver in a child process, where it can be killed when it hangs.

A driver is a module-level generator function that takes JSON-able keyword arguments. It yields
`Opened` once and then a `Reading` for each block, and raises `DeviceError` for trouble that it
can name. `capture` runs it, dates its readings, counts what was lost and starts it again.

A slow parent holds the driver up, so the only queues are the pipe and the device's own buffer.
Every child imports this module: keep numpy and other heavy imports out of it.
"""

import contextlib
import importlib
import json
import logging
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

log = logging.getLogger(__name__)

# Far longer than any scheduling delay, yet a hang is reported within 3 s.
SILENCE_S = 2.0
# A slow start is reported like silence but is not cut short: a booting board may need this long.
START_S = 15.0
# Every try costs an interpreter's start, so the pause doubles while the device stays away.
FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 4.0
# Sound servers queue for many seconds and then discard without a word. Reopen well before that.
STALE_S = 3.0
# How much slower than its nominal rate a device may run and still be dated correctly.
RATE_TOLERANCE = 0.01
STOP_POLL_S = 0.1
# A killed process goes at once, unless it is stuck inside the kernel.
EXIT_S = 0.3


class DeviceError(Exception):
    """Why a device delivers nothing: a clause for people, and perhaps more for the log."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True, slots=True)
class Opened:
    """The chunks that follow come from this device."""

    device: str


@dataclass(frozen=True, slots=True)
class Reading:
    """One block in the driver's own format, yielded as soon as its last frame is there."""

    data: bytes
    after_loss: bool = False


@dataclass(frozen=True, slots=True)
class Chunk:
    """A reading with its place in time. `end` is on the monotonic clock; see also `Block`."""

    data: bytes
    end: float
    continues: bool
    dropped: int


Driver: TypeAlias = Callable[..., Iterator[Opened | Reading]]


def capture(
    sensor: str,
    driver: Driver,
    arguments: Mapping[str, object],
    *,
    rate_hz: float,
    block_frames: int,
    stop: threading.Event,
) -> Iterator[Opened | Chunk | DeviceError]:
    """What the driver delivers until `stop` is set. Trouble that lasts is yielded once."""
    timeline = Timeline(rate_hz, block_frames)
    trouble = None
    pause_s = FIRST_PAUSE_S
    while not stop.is_set():
        for event in _attempt(driver, arguments, timeline, stop):
            if isinstance(event, DeviceError):
                if (event.reason, event.detail) == trouble:
                    continue
                trouble = (event.reason, event.detail)
                timeline.forget()
                if event.detail:
                    log.warning("%s: %s. %s", sensor, event.reason, event.detail)
            elif isinstance(event, Chunk):
                trouble, pause_s = None, FIRST_PAUSE_S
            yield event
        if trouble:
            stop.wait(pause_s)
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)


class Timeline:
    """Dates blocks by counting frames, held to the system clock by the times they were read.

    A block may be read late, but never before it was taken. So its time is the earlier of when
    it was read and when it was due, and a backlog keeps the times at which it was taken.
    """

    def __init__(self, rate_hz: float, block_frames: int) -> None:
        self.block_s = block_frames / rate_hz
        self._rate_hz = rate_hz
        self._end: float | None = None

    def place(self, data: bytes, read_at: float, after_loss: bool) -> Chunk:
        if self._end is None:
            return Chunk(data, read_at, continues=False, dropped=0)
        if after_loss:
            lost = round((read_at - self._end - self.block_s) * self._rate_hz)
            return Chunk(data, read_at, continues=False, dropped=max(lost, 1))
        due = self._end + self.block_s * (1 + RATE_TOLERANCE)
        return Chunk(data, min(read_at, due), continues=True, dropped=0)

    def advance(self, chunk: Chunk) -> None:
        """Only delivered chunks move the time on, so a discarded one counts as dropped."""
        self._end = chunk.end

    def forget(self) -> None:
        """The next block is a new start: the time of an outage is not counted as dropped."""
        self._end = None


class _Kind(IntEnum):
    OPENED = 0
    READING = 1
    READING_AFTER_LOSS = 2
    ERROR = 3


# The kind, the monotonic time of sending (one clock for all processes), the payload's size.
_HEADER = struct.Struct("=BdI")


def _attempt(
    driver: Driver, arguments: Mapping[str, object], timeline: Timeline, stop: threading.Event
) -> Iterator[Opened | Chunk | DeviceError]:
    """The life of one child. Its failure is told before its end, which may be long in coming."""
    try:
        with _child(driver, arguments, stop) as pipe:
            try:
                yield from _listen(pipe, timeline, stop)
            except DeviceError as error:
                if not stop.is_set():
                    yield error
    except OSError as error:
        yield DeviceError(f"the capture process cannot run: {error}")


def _listen(
    pipe: socket.socket, timeline: Timeline, stop: threading.Event
) -> Iterator[Opened | Chunk | DeviceError]:
    """Raises when the child fails, and returns when its readings have become stale."""
    patience_s = SILENCE_S + timeline.block_s
    if not _readable(pipe, patience_s, stop) and not stop.is_set():
        yield DeviceError("the device's driver is slow to answer")
        _readable(pipe, START_S, stop)
    first = True
    while True:
        kind, sent_at, size = _HEADER.unpack(_receive(pipe, _HEADER.size, patience_s, stop))
        payload = _receive(pipe, size, patience_s, stop)
        if kind == _Kind.ERROR:
            raise DeviceError(*json.loads(payload))
        if kind == _Kind.OPENED:
            yield Opened(payload.decode())
            continue
        chunk = timeline.place(payload, sent_at, first or kind == _Kind.READING_AFTER_LOSS)
        if time.monotonic() - chunk.end > STALE_S:
            return
        first = False
        timeline.advance(chunk)
        yield chunk


@contextlib.contextmanager
def _child(
    driver: Driver, arguments: Mapping[str, object], stop: threading.Event
) -> Iterator[socket.socket]:
    """A fresh interpreter: forking copies held locks, and multiprocessing reimports the daemon."""
    program = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as c; c.serve()"
    job = json.dumps([driver.__module__, driver.__name__, arguments])
    pipe, childs_end = socket.socketpair()
    with pipe:
        with childs_end:
            process = subprocess.Popen(
                [sys.executable, "-c", program, job, *sys.path],
                stdin=childs_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # ALSA complains here about every device it lacks
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        try:
            pipe.settimeout(STOP_POLL_S)
            yield pipe
        finally:
            process.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_S)
            # Its successors would get stuck in the same place, and pile up.
            while process.poll() is None and not stop.wait(STOP_POLL_S):
                pass


def _readable(pipe: socket.socket, patience_s: float, stop: threading.Event) -> bool:
    # Polls are counted instead of seconds, so that a pause of our own is not the child's silence.
    for _ in range(round(patience_s / STOP_POLL_S)):
        if stop.is_set():
            break
        with contextlib.suppress(TimeoutError):
            pipe.recv(1, socket.MSG_PEEK)
            return True
    return False


def _receive(pipe: socket.socket, size: int, patience_s: float, stop: threading.Event) -> bytes:
    """Piece by piece, because a child can freeze in the middle of a message."""
    received = b""
    while len(received) < size:
        if not _readable(pipe, patience_s, stop):
            raise DeviceError("the device delivers no samples")
        if not (piece := pipe.recv(size - len(received))):
            raise DeviceError("the capture process died")
        received += piece
    return received


def serve() -> None:
    """The child's main function. Its standard input is its end of the pipe."""
    # systemd signals every process of a service. Dying first would look like a sensor fault.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe = socket.socket(fileno=sys.stdin.fileno())
    threading.Thread(target=_exit_with_parent, args=(pipe,), daemon=True).start()

    def send(kind: _Kind, payload: bytes) -> None:
        pipe.sendall(_HEADER.pack(kind, time.monotonic(), len(payload)) + payload)

    module, function, arguments = json.loads(sys.argv[1])
    try:
        for event in getattr(importlib.import_module(module), function)(**arguments):
            if isinstance(event, Opened):
                send(_Kind.OPENED, event.device.encode())
            else:
                send(_Kind.READING_AFTER_LOSS if event.after_loss else _Kind.READING, event.data)
    except DeviceError as error:
        send(_Kind.ERROR, json.dumps([error.reason, error.detail]).encode())
    except Exception as error:
        send(_Kind.ERROR, json.dumps([f"the capture process failed with {error!r}"]).encode())


def _exit_with_parent(pipe: socket.socket) -> None:
    """The parent never writes, so this read ends only with the parent, however that dies."""
    with contextlib.suppress(OSError):
        pipe.recv(1)
    os._exit(0)
