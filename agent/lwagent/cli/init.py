"""`lwagent init`."""

import logging
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lwagent.cli.options import positive
from lwagent.values.errors import InputError
from lwagent.values.places import SERVICE_CONFIGURATION, USUAL_CONFIGURATION

if TYPE_CHECKING:
    from lwagent.commissioning.checks import Remark

SENSOR = "sensor"


def _number(help: str) -> Any:
    return typer.Option(help=help, callback=positive)


def init(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Option(
            "--config",
            "-c",
            help="The file to write. Default: /etc/lwagent/lwagent.yaml if that folder exists, "
            "else ./lwagent.yaml.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an edited file, and keep a copy of it.")
    ] = False,
    ask: Annotated[bool, typer.Option(help="On a terminal, ask for what no flag gives.")] = True,
    device: Annotated[str | None, typer.Option(help="As `lwagent sensors` names it.")] = None,
    simulator: Annotated[bool, typer.Option("--simulator", help="Use no real sensor.")] = False,
    channel: Annotated[
        str | None, typer.Option(help="The one to watch. Default: a card's 0, a chip's three axes.")
    ] = None,
    rate: Annotated[float | None, _number("Samples a second. Default: the best.")] = None,
    range_g: Annotated[float | None, _number("A chip's range. Default: the widest.")] = None,
    sensitivity_mv_per_g: Annotated[float | None, _number("An IEPE accelerometer's.")] = None,
    full_scale_volts: Annotated[float | None, _number("An IEPE interface's peak input.")] = None,
    scale: Annotated[float | None, _number("The g at an audio input's full scale.")] = None,
    reference_mm_s: Annotated[float | None, _number("Calibrate to a meter's RMS reading.")] = None,
    reference_g: Annotated[float | None, _number("Calibrate to a shaker's RMS level.")] = None,
    reference_axis: Annotated[
        str | None, typer.Option(help="The chip's axis along which the reference reads.")
    ] = None,
    machine: Annotated[str | None, typer.Option(help="The machine's name.")] = None,
    point: Annotated[str | None, typer.Option(help="Where on it the sensor sits.")] = None,
    rpm: Annotated[float | None, _number("Its speed.")] = None,
    power_kw: Annotated[float | None, _number("Its power, for the ISO zones.")] = None,
    mounting: Annotated[str | None, typer.Option(help="rigid or flexible.")] = None,
    bearing: Annotated[str | None, typer.Option(help="Its number, or BPFO,BPFI,BSF,FTF.")] = None,
    broker: Annotated[str | None, typer.Option(help="HOST, HOST:PORT or embedded.")] = None,
    name: Annotated[str | None, typer.Option(help="The agent's. Default: the host name.")] = None,
) -> None:
    """Check a sensor that is plugged in, and write a first configuration for it."""
    from lwagent.cli.interview import Interview
    from lwagent.cli.questions import Questions
    from lwagent.commissioning import answers, draft
    from lwagent.commissioning.checks import remarks
    from lwagent.config.machines import MachineSettings

    # What the sources would log is said in the remarks.
    logging.getLogger("lwagent.sources").setLevel(logging.ERROR)
    path, questions = config or USUAL_CONFIGURATION, Questions(ask)
    draft.require_writable(path)
    edited = f"{path} has been edited, or was not written by this command."
    if draft.is_edited(path) and not (force or questions.confirm(f"{edited} Replace it?")):
        raise InputError(f"{edited} Give another --config, or --force to replace it.")

    interview = Interview(questions, context.params)
    if found := interview.device():
        hookup, rows = interview.hookup(found), interview.rows(found)
        channels = [row if found.type == "audio" else found.channels[row] for row in rows]
        title, watched = interview.machine({"sensor": SENSOR, "channels": channels})
        publishing, take = interview.publishing(path), interview.take(hookup, rows)
        _show(remarks(take, rows, MachineSettings.model_validate(watched)))
        sensor = take.hookup.entry
    else:
        title, watched = interview.machine({"sensor": SENSOR})
        publishing = interview.publishing(path)
        sensor = answers.simulator(watched.get("rpm"))

    sections = {**publishing, "sensors": {SENSOR: sensor}, "machines": {title: watched}}
    if backup := draft.write(path, draft.render(sections, interview.note)):
        print(f"The file that was there is kept as {backup}.")
    own_start = f"lwagent run -c {shlex.quote(str(path))}"
    start = "sudo systemctl restart lwagent" if path == SERVICE_CONFIGURATION else own_start
    print(f"Wrote {path}. Start watching with: {start}")


def _show(remarks: Iterable["Remark"]) -> None:
    from rich.table import Table
    from rich.text import Text

    from lwagent.cli.terminal import console

    table = Table.grid(padding=(0, 2))
    for remark in remarks:
        mark = Text("ok", "green") if remark.good else Text("note", "yellow")
        table.add_row(mark, remark.topic, remark.text)
    console().print(table)
