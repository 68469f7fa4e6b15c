"""How much of the disk the store takes, and what goes when that is too much."""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from lwagent.store.baselines import BACKUP
from lwagent.store.damage import DAMAGED
from lwagent.store.layout import waveform_paths
from lwagent.store.schemas import TRENDS
from lwagent.store.trends import Trends
from lwagent.store.troubles import Troubles
from lwagent.store.waveforms import delete_waveform

# Trends give way first, but a pile of waveforms must not leave a machine without any history.
TRENDS_SHARE = 0.25
# Room for the next few events. It is told before the first of them fails.
LEAST_FREE_BYTES = 1_000_000
CAP, DISK = "cap", "disk"
# The service's sandbox makes any folder but its own look so.
READ_ONLY_MEND = "Check the disk, or name the folder in the service's ReadWritePaths."


class Space:
    def __init__(self, folder: Path, troubles: Troubles, cap_bytes: float) -> None:
        self._folder, self._troubles, self.cap_bytes = folder, troubles, cap_bytes
        self.used_bytes = self.set_aside = 0

    def check_disk(self) -> None:
        """Writes are rare, so waiting for one to fail would tell of it minutes late."""
        with suppress(OSError):
            self.set_aside = len(list(self._folder.glob(f"{DAMAGED}/*")))
            disk = os.statvfs(self._folder)
            if disk.f_flag & os.ST_RDONLY:
                self._troubles.begin(
                    DISK, f"The disk of {self._folder} is read-only.", READ_ONLY_MEND
                )
            elif disk.f_blocks and disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES:
                self._troubles.begin(DISK, f"The disk of {self._folder} is full.")
            else:
                self._troubles.end(DISK)

    def keep_to_cap(self, trends: Trends, spared: Container[str]) -> None:
        """The waveforms with `spared` names stay."""
        with suppress(OSError):
            waveforms = {path: path.stat() for path in waveform_paths(self._folder)}
            plain_bytes = self._bytes(f"{BACKUP}/*") + sum(s.st_size for s in waveforms.values())
            oldest = sorted(waveforms, key=lambda path: waveforms[path].st_mtime_ns)
            dispensable = (path for path in oldest if path.stem not in spared)
            while (used := plain_bytes + self._bytes("*.sqlite*")) > self.cap_bytes:
                has_much = self._bytes(f"{TRENDS.file}*") > TRENDS_SHARE * self.cap_bytes
                if has_much and trends.shrink():
                    continue
                if not (path := next(dispensable, None)):
                    break
                delete_waveform(path)
                plain_bytes -= waveforms[path].st_size
            self.used_bytes = used
        if self.used_bytes > self.cap_bytes:
            self._troubles.begin(
                CAP,
                "The store is over its cap, with nothing left that may go.",
                "Raise store.max_mb, or see to the open alarms and the unsent events.",
            )
        else:
            self._troubles.end(CAP)

    def _bytes(self, pattern: str) -> int:
        return sum(path.stat().st_size for path in self._folder.glob(pattern))
