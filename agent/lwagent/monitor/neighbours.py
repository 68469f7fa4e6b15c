"""One damaged part shakes a whole machine. Only the point that feels it most is blamed."""

from collections.abc import Sequence

from lwagent.values.verdict import Finding

# A source is this much stronger than its echo. One whose alarm stands has a head start.
CLEARLY_DB, HEAD_START_DB = 2.0, 8.0
SAME_RHYTHM = 0.03
# Evidence comes and goes, so a point's finding counts for this many of its verdicts.
REMEMBERED = 10


class Neighbours:
    """What the points of one machine have lately found."""

    def __init__(self) -> None:
        self._findings: dict[tuple[str, str], tuple[Finding, int]] = {}
        self._alarmed: set[str] = set()

    def tell(self, point: str, findings: Sequence[Finding], alarmed: bool) -> None:
        (self._alarmed.add if alarmed else self._alarmed.discard)(point)
        self._findings = {
            key: (finding, age + (key[0] == point))
            for key, (finding, age) in self._findings.items()
            if age < REMEMBERED
        }
        for finding in findings:
            if finding.strength_db is not None:
                self._findings[point, finding.source] = finding, 0

    def source_of(self, point: str, finding: Finding) -> str | None:
        """The other point of whose finding this is an echo."""
        if finding.strength_db is None:
            return None
        alike = {
            other: (known.strength_db or 0) + HEAD_START_DB * (other in self._alarmed)
            for (other, source), (known, _) in self._findings.items()
            if source == finding.source and _are_alike(known, finding)
        }
        strongest = max(alike, key=alike.__getitem__)
        return strongest if alike[strongest] >= alike[point] + CLEARLY_DB else None


def _are_alike(one: Finding, other: Finding) -> bool:
    same_rhythm = not (one.hz and other.hz) or abs(one.hz / other.hz - 1) <= SAME_RHYTHM
    return same_rhythm and one.pattern == other.pattern
