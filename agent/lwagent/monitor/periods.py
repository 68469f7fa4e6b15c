"""Where one verdict's signal ends and the next one's begins."""

import sys


class Periods:
    """Periods of whole blocks that last one second on average, or a single endless one.

    Ending on a block means that a verdict goes out as soon as its last sample is in.
    """

    def __init__(self, rate_hz: float, block_frames: int | None) -> None:
        self._rate_hz, self._block_frames = rate_hz, block_frames
        self._owed_frames = 0.0
        self.frames_left = sys.maxsize
        self.begin()

    def begin(self) -> None:
        """A complete period hands on what it was short or over; one cut off doesn't."""
        self._owed_frames = self._rate_hz + (self._owed_frames if self.complete else 0)
        self.realign()

    def realign(self) -> None:
        """Count whole blocks from here, as after a gap."""
        if self._block_frames:
            blocks = max(1, round(self._owed_frames / self._block_frames))
            self.frames_left = blocks * self._block_frames

    def advance(self, frames: int) -> None:
        self.frames_left -= frames
        self._owed_frames -= frames

    @property
    def complete(self) -> bool:
        # Pieces shorter than a block, with a gap after each, never reach a block's end.
        overdue = self._block_frames and self._owed_frames <= -self._block_frames
        return not self.frames_left or bool(overdue)
