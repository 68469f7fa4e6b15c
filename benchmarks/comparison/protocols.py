"""Which recordings each trial trains and tests on."""

import csv
from dataclasses import dataclass
from pathlib import Path

from lwagent.values.choices import LabelBy, SplitBy
from lwmodels.task import Selection


@dataclass(frozen=True)
class Protocol:
    name: str
    dataset: str
    label_by: LabelBy = LabelBy.LABEL
    split_by: SplitBy = SplitBy.TIME
    hold_out: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    without_severity: str | None = None

    def selection(self, data: Path, scratch: Path) -> Selection:
        """Writes to `scratch` an index of the recordings that it uses."""
        source = (data / self.dataset).resolve()
        with (source / "index.csv").open() as given, (scratch / "index.csv").open("w") as kept:
            rows = csv.DictReader(given)
            writer = csv.DictWriter(kept, rows.fieldnames or ())
            writer.writeheader()
            wanted = (row for row in rows if row["severity"] != self.without_severity)
            writer.writerows(row | {"file": source / row["file"]} for row in wanted)
        return Selection(scratch, self.label_by, self.split_by, self.hold_out, self.channels)


# Without its largest defects, cwru has the ten classes that the literature uses.
_CWRU = {"dataset": "cwru", "channels": ("DE",), "without_severity": "0.028 in"}
_MIDDLE_DEFECTS = ("de_ball_014", "de_inner_race_014", "de_outer_race_014")

CWRU = Protocol("cwru", label_by=LabelBy.PART, **_CWRU)
GEARS = (Protocol("gearbox", "gearbox"), Protocol("helical_gear", "helical_gear"))
BY_TIME = (CWRU, Protocol("uestc", "uestc"), *GEARS)
UNSEEN = (
    Protocol(
        "cwru, unseen loads",
        label_by=LabelBy.PART,
        split_by=SplitBy.LOAD,
        hold_out=("1 hp", "2 hp", "3 hp"),
        **_CWRU,
    ),
    Protocol("uestc, unseen speed", "uestc", split_by=SplitBy.RPM),
    Protocol("cwru, unseen bearings", split_by=SplitBy.PART, hold_out=_MIDDLE_DEFECTS, **_CWRU),
)
NEIGHBOUR = {"cwru": "gearbox", "uestc": "gearbox", "gearbox": "uestc", "helical_gear": "uestc"}
"""Whose healthy recordings play the machine next door."""
