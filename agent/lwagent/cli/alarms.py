"""`lwagent alarms`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from lwagent.cli.options import ConfigOption, JsonOption
from lwagent.values.payloads import Payload, event_payload, to_json
from lwagent.values.places import USUAL_CONFIGURATION

log = logging.getLogger(__name__)


def alarms(
    past: Annotated[
        int, typer.Option(min=0, max=10**6, help="Add up to this many that have cleared.")
    ] = 0,
    config: ConfigOption = USUAL_CONFIGURATION,
    as_json: JsonOption = False,
) -> None:
    """List the open alarms of the agent on this board."""
    from lwagent.daemon.control import state_folder_of

    listed = _listed(state_folder_of(config), past)
    if as_json:
        for alarm in listed:
            print(to_json(alarm))
    elif listed:
        _print(listed)
    else:
        print("No alarm is open.")


def _listed(folder: Path, past: int) -> list[Payload]:
    """The agent knows best what is open: its disk may be failing."""
    from lwagent.daemon.control import OPEN_ALARMS, NoAgentError, request
    from lwagent.store.layout import waveform_paths
    from lwagent.store.reader import StoreReader
    from lwagent.store.schemas import LEDGER

    reader = StoreReader(folder)
    try:
        listed = list(request(folder, OPEN_ALARMS))
    except NoAgentError:
        if not (folder / LEDGER.file).exists():
            raise
        log.warning("No agent listens in %s. This is what it last saved.", folder)
        listed = [event_payload(alarm.latest) for alarm in reader.open_alarms()]
    if past:
        cleared = [alarm for alarm in reader.alarms(limit=past + len(listed)) if not alarm.open]
        for alarm in cleared[:past]:
            said = f"{alarm.latest.remark} It was: {alarm.latest.finding.message}"
            listed.append({**event_payload(alarm.latest), "message": said})
    paths = {path.stem: str(path) for path in waveform_paths(folder)}
    return [{**alarm, "waveform": paths.get(alarm["id"])} for alarm in listed]


def _print(listed: list[Payload]) -> None:
    """Not a table, which would break an id or a path across lines."""
    from lwagent.cli.terminal import console, health_text

    output = console()
    for alarm in listed:
        text = {key: str(value) for key, value in alarm.items() if value}
        until = f" until {_minute(text['shelved_until'])}" if "shelved_until" in text else ""
        what = f"{text['machine']}/{text['point']}: {text['fault']}, {text['state']}{until}"
        output.print(text["id"], health_text(text["severity"]), what, soft_wrap=True)
        output.print(f"  {_minute(text['time'])}: {text['message']}", soft_wrap=True)
        if "waveform" in text:
            output.print(f"  {text['waveform']}", soft_wrap=True)


def _minute(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"
