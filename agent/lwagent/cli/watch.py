"""`lwagent watch`."""

import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import JsonOption, positive
from lwagent.values.errors import InputError
from lwagent.values.payloads import Payload, rfc3339, to_json

if TYPE_CHECKING:
    from lwagent.fleet.lookout import Lookout

TURN_S, REDRAW_S = 0.2, 1.0
# For `--once`. It covers a broker that answers only the second try, in MQTT 3.1.1.
PATIENCE_S = 15.0

Turns = Iterator[list[Payload]]


def watch(
    config: Annotated[
        Path | None, typer.Option("--config", "-c", help="Take the broker from this configuration.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The broker. Default: localhost.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 1883, or 8883 with TLS.")] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Trust the system's authorities.")] = False,
    ca_file: Annotated[Path | None, typer.Option(help="Use TLS, and trust only these.")] = None,
    cert_file: Annotated[Path | None, typer.Option(help="A client certificate.")] = None,
    key_file: Annotated[Path | None, typer.Option(help="Its key.")] = None,
    user: Annotated[str | None, typer.Option(help="One that may read lwagent/#.")] = None,
    password_file: Annotated[Path | None, typer.Option(help="Holds the password alone.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Print the whole table, and end.")] = False,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long.", callback=positive)
    ] = None,
    json: JsonOption = False,
) -> None:
    """Show every agent on a broker, worst first, with open alarms and who is offline."""
    from lwagent.config.parts import broker_in
    from lwagent.fleet.broker import OPTIONS, broker_from
    from lwagent.fleet.lookout import Lookout

    options = {"host": host, "port": port, "user": user, "password_file": password_file}
    files = {"tls": tls or None, "ca_file": ca_file, "cert_file": cert_file, "key_file": key_file}
    given = {key: value for key, value in (options | files).items() if value is not None}
    if config and given:
        option = OPTIONS[next(iter(given))]
        raise InputError(f"--config and {option} both name the broker. Give only one.")

    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: _note(received, signals))
    sys.stdout.reconfigure(errors="replace", line_buffering=True)  # type: ignore[union-attr]
    lookout = Lookout(broker_in(config)) if config else Lookout(broker_from(given), OPTIONS)
    with closing(lookout):
        turns = _turns(lookout, once, seconds or math.inf, signals)
        if json:
            _print_json(turns)
        elif sys.stdout.isatty() and not once:
            _show_live(lookout, turns)
        else:
            _print_plain(lookout, turns)


def _note(received: int, signals: list[int]) -> None:
    """A second signal ends it even while a full pipe holds it up."""
    signals.append(received)
    signal.signal(received, signal.SIG_DFL)


def _turns(lookout: "Lookout", once: bool, seconds: float, signals: list[int]) -> Turns:
    began, last = time.monotonic(), False
    while not last:
        time.sleep(TURN_S)
        changes, passed_s = lookout.changes(), time.monotonic() - began
        if once and not lookout.connected:
            if outage := lookout.logbook.outage:
                raise InputError(outage)
            if passed_s > PATIENCE_S:
                raise InputError(f"The broker at {lookout.logbook.broker} does not answer.")
        last = bool(signals) or passed_s >= seconds or (once and lookout.settled)
        yield changes


def _print_json(turns: Turns) -> None:
    for changes in turns:
        now = rfc3339(time.time())
        for change in changes:
            print(to_json({**change, "time": change.get("time") or now}))


def _print_plain(lookout: "Lookout", turns: Turns) -> None:
    """The whole table once, then a line for each change."""
    from lwagent.cli.fleet_table import sentence

    tabled = False
    for changes in turns:
        for change in changes:
            in_table = change["kind"] == "agent" or change.get("event") == "open"
            if tabled or not (in_table or (change.get("connected") and not change["message"])):
                print(f"{rfc3339(time.time())[:19]}Z  {sentence(change)}")
        if lookout.settled and not tabled:
            _print_table(lookout)
            tabled = True
    if not tabled:
        _print_table(lookout)


def _print_table(lookout: "Lookout") -> None:
    from lwagent.cli.fleet_table import table
    from lwagent.cli.terminal import console

    output = console()
    for line in table(lookout.overview(), _notice(lookout), output.width):
        output.print(line, soft_wrap=True)


def _show_live(lookout: "Lookout", turns: Turns) -> None:
    from rich.console import Group
    from rich.live import Live

    from lwagent.cli.fleet_table import table
    from lwagent.cli.terminal import console

    output, drawn_at = console(), -math.inf
    if output.is_dumb_terminal:
        _print_plain(lookout, turns)
        return
    with Live(console=output, screen=True, auto_refresh=False) as screen:
        for changes in turns:
            if changes or time.monotonic() - drawn_at >= REDRAW_S:
                lines = table(lookout.overview(), _notice(lookout), *output.size)
                screen.update(Group(*lines), refresh=True)
                drawn_at = time.monotonic()


def _notice(lookout: "Lookout") -> str:
    if lookout.connected:
        return lookout.complaint
    return f"Not live. {lookout.complaint or f'Connecting to {lookout.logbook.broker}.'}"
