"""When a device took its blocks, and how much it lost between them."""

from dataclasses import dataclass

# How much slower than its nominal rate a device may run and still be dated correctly.
RATE_TOLERANCE = 0.01


@dataclass(frozen=True, slots=True)
class Chunk:
    """A reading with its place in time. `end` is on the monotonic clock; see also `Block`."""

    data: bytes
    end: float
    continues: bool
    dropped: int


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
