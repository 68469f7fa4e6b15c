"""`lwagent replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.given import takes_given
from lwagent.cli.options import JsonOption, ProviderOption, positive
from lwagent.values.choices import Provider
from lwagent.values.payloads import (
    event_message,
    event_payload,
    inactive_text,
    rfc3339,
    state_payload,
    to_json,
)
from lwagent.values.verdict import Event, State

if TYPE_CHECKING:
    from lwagent.offline.playback import Given


@takes_given
def replay(
    dataset: Annotated[Path, typer.Argument(help="A dataset, best with a time column.")],
    given: "Given",
    learn_hours: Annotated[
        float, typer.Option(help="How long the baseline learns.", callback=positive)
    ] = 24,
    provider: ProviderOption = Provider.CPU,
    json: JsonOption = False,
    states: Annotated[bool, typer.Option("--states", help="With --json, the states too.")] = False,
) -> None:
    """Play a dataset in time order through baseline and alarms, as the daemon would hear it."""
    from lwagent.cli.terminal import progress_bar
    from lwagent.inference.models import Models
    from lwagent.offline import replay as offline
    from lwagent.recordings.dataset import read_dataset

    entries, machine = read_dataset(dataset), dataset.resolve().name
    models = Models([given.model] if given.model else [], provider)
    played = offline.replay(machine, entries, given, models, 3600 * learn_hours)
    events: list[tuple[str, Event]] = []
    learned: dict[str, float] = {}
    last: dict[str, State] = {}
    with progress_bar() as progress:
        for entry, reports in progress.track(played, len(entries), description="Replaying"):
            origin = {"agent": "replay", "file": entry.file}
            for report in reports:
                if isinstance(report, State):
                    last[report.point] = report
                    progress_now = float(report.readings.get("baseline_progress", 0))
                    learned[report.point] = max(learned.get(report.point, 0), progress_now)
                    if json and states:
                        print(to_json({**origin, **state_payload(report)}))
                    continue
                events.append((entry.file, report))
                if json:
                    print(
                        to_json({**origin, **event_payload(report), "seq": len(events)}), flush=True
                    )
    if learned and min(learned.values()) < 1:
        print(
            "The baseline was still learning at the end, so it could find gross changes only. "
            "For a short dataset, give fewer --learn-hours. An alarm also needs its fault to last: "
            "for a verdict on each file, use lwagent analyze.",
            file=sys.stderr,
        )
    if not json:
        _print_story(events, list(last.values()))


def _print_story(events: list[tuple[str, Event]], last: list[State]) -> None:
    from lwagent.cli.terminal import health_text, print_table

    for file, event in events:
        when, finding = rfc3339(event.time)[:19].replace("T", " "), event.finding
        print(f"{when}  {file}  {event.point}: {finding.fault} {event.kind.value}")
        print(f"    {event_message(event)}")
    print(f"{len(events)} event(s). At the end:")
    print_table(
        ["Point", "Health", "Fault", "Not judged"],
        (
            [
                state.point,
                health_text(state.health.value),
                state.fault or "",
                inactive_text(state),
            ]
            for state in last
        ),
    )
