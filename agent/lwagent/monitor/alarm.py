"""The life cycle of one alarm.

Only a finding that lasts moves it: each abnormal verdict adds to a streak and each normal one takes
from it, so a fault that is there more often than not gets through, and a knock does not.
A pair that is missing from TRANSITIONS changes nothing.
"""

from collections import Counter, deque
from dataclasses import replace
from enum import Enum, auto

from lwagent.monitor.spec import Delays
from lwagent.values.verdict import EventKind, Finding, Health


class Phase(Enum):
    NORMAL = auto()
    ACTIVE = auto()


class Trigger(Enum):
    ABNORMAL = auto()
    """The streak is as long as the on-delay."""
    DIFFERENT = auto()
    """So it is, and all of it says one thing, which is not what the alarm says."""
    NORMAL = auto()
    """Nothing was wrong throughout the off-delay."""


TRANSITIONS = {
    (Phase.NORMAL, Trigger.ABNORMAL): (Phase.ACTIVE, EventKind.RAISED),
    (Phase.ACTIVE, Trigger.DIFFERENT): (Phase.ACTIVE, EventKind.CHANGED),
    (Phase.ACTIVE, Trigger.NORMAL): (Phase.NORMAL, EventKind.CLEARED),
}


class Alarm:
    def __init__(self, delays: Delays) -> None:
        self._delays = delays
        self._phase = Phase.NORMAL
        self._streak: deque[Finding] = deque(maxlen=delays.on)
        self._normal_verdicts = 0
        self.standing: Finding | None = None

    @property
    def pending(self) -> bool:
        return self.standing is None and bool(self._streak)

    def update(self, finding: Finding) -> tuple[EventKind, Finding] | None:
        """Take one verdict, and give the event that it causes."""
        if finding.abnormal:
            self._streak.append(finding)
            self._normal_verdicts = 0
            if self.standing and _gist(finding) == _gist(self.standing):
                self.standing = finding
        else:
            if self._streak:
                self._streak.popleft()
            self._normal_verdicts += 1
        trigger = self._trigger()
        if trigger is None or (self._phase, trigger) not in TRANSITIONS:
            return None
        self._phase, kind = TRANSITIONS[self._phase, trigger]
        if self.standing and kind is EventKind.CLEARED:
            cleared, self.standing = self.standing, None
            self._streak.clear()
            return kind, replace(cleared, message="It is back to normal. Nothing to do.")
        self.standing = self._prevailing()
        return kind, self.standing

    def _trigger(self) -> Trigger | None:
        if self._normal_verdicts >= self._delays.off:
            return Trigger.NORMAL
        if len(self._streak) < self._delays.on:
            return None
        gists = set(map(_gist, self._streak))
        if self.standing and len(gists) == 1 and _gist(self.standing) not in gists:
            return Trigger.DIFFERENT
        return Trigger.ABNORMAL

    def _prevailing(self) -> Finding:
        """The latest of the streak's commonest findings."""
        counts = Counter(map(_gist, self._streak))
        return max(reversed(self._streak), key=lambda finding: counts[_gist(finding)])


def _gist(finding: Finding) -> tuple[Health, str]:
    return finding.health, finding.fault
