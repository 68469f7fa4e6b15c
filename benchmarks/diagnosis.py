"""python -m benchmarks.diagnosis DATA

Prints the table of docs/diagnosis.md: what `lwagent analyze` names with no model.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lwagent.dsp.catalogue import CATALOGUE, catalogue_orders
from lwagent.dsp.kinematics import BearingOrders
from lwagent.inference.models import Models
from lwagent.offline.analysis import analyze_recording
from lwagent.recordings.dataset import Entry, read_dataset
from lwagent.values.choices import Provider
from lwagent.values.verdict import HEALTHY

SOUND_IMS2_ROWS = 500


def faults(
    entry: Entry,
    channels: Sequence[str] = (),
    speed: float = 1,
    bearing: BearingOrders | None = None,
) -> list[str | None]:
    given = entry.rpm * speed, bearing or entry.bearing
    states = analyze_recording(entry.open(), channels, *given, None, Models([], Provider.CPU))
    return [state.fault for state in states]


def faulty_records(dataset: Path, channel: str, speed: float = 1) -> Counter[str]:
    return Counter(
        {entry.label: "right", HEALTHY: "not named"}.get(fault, "wrong")
        for entry in read_dataset(dataset)
        if entry.label != HEALTHY
        for fault in faults(entry, [channel], speed)
    )


def sound_ims2(data: Path) -> Counter[str]:
    entries = read_dataset(data / "ims2")[:SOUND_IMS2_ROWS]
    return _tally([fault for entry in entries for fault in faults(entry)])


def sound_with_any_bearing(dataset: Path) -> Counter[str]:
    entries = [entry for entry in read_dataset(dataset) if entry.label == HEALTHY]
    bearings = set(map(catalogue_orders, CATALOGUE))
    return _tally([f for entry in entries for one in bearings for f in faults(entry, bearing=one)])


def _tally(verdicts: Sequence[str | None]) -> Counter[str]:
    return Counter(HEALTHY if fault == HEALTHY else "named" for fault in verdicts)


def main(data: Path) -> None:
    rows = {
        "cwru, drive end, faulty": faulty_records(data / "cwru", "DE"),
        "The same, rpm given 3% high": faulty_records(data / "cwru", "DE", 1.03),
        "The same, rpm given 3% low": faulty_records(data / "cwru", "DE", 0.97),
        "mfpt, faulty": faulty_records(data / "mfpt", "acc"),
        "ims2, single snapshots of the first 500": sound_ims2(data),
        **{
            f"{name}, healthy, each channel with each catalogue geometry": sound_with_any_bearing(
                data / name
            )
            for name in ("cwru", "uestc", "gearbox", "helical_gear")
        },
    }
    print("| Recordings | Verdicts |\n| --- | --- |")
    for name, counts in rows.items():
        print(f"| {name} | {', '.join(f'{n} {what}' for what, n in counts.most_common())} |")
    run = read_dataset(data / "ims2")[SOUND_IMS2_ROWS:]
    by_channel = zip(*map(faults, run), strict=True)
    for number, verdicts in enumerate(by_channel, 1):
        named = [
            (row, f) for row, f in enumerate(verdicts, SOUND_IMS2_ROWS) if f not in (HEALTHY, None)
        ]
        first = f"first named {named[0][1]} in row {named[0][0]}" if named else "never named"
        print(f"| ims2, bearing {number}, from row 500 on | {first} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
