"""`lwagent record` and `lwagent label`: two ways into a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import ConfigOption, JsonOption, positive
from lwagent.values.errors import InputError
from lwagent.values.payloads import to_json
from lwagent.values.places import USUAL_CONFIGURATION

if TYPE_CHECKING:
    from lwagent.collecting.dataset import Bearings

Label = Annotated[str, typer.Option(help='The condition: "healthy", or a name for the fault.')]
Part = Annotated[str | None, typer.Option(help="Which physical bearing or gear this is.")]
Load = Annotated[str | None, typer.Option(help='The load, in any words: "50 %".')]
Rpm = Annotated[float | None, typer.Option(help="In place of the agent's.", callback=positive)]


def record(
    label: Label,
    dataset: Annotated[Path, typer.Argument(help="The folder to add to.")] = Path("recordings"),
    point: Annotated[
        str | None, typer.Option(help="MACHINE/POINT, where there is more than one.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, max=120, callback=positive)] = 10,
    part: Part = None,
    load: Load = None,
    rpm: Rpm = None,
    config: ConfigOption = USUAL_CONFIGURATION,
    json: JsonOption = False,
) -> None:
    """Record a point under a label, whether the agent runs or not, and add it to a dataset."""
    from lwagent.cli.terminal import console
    from lwagent.collecting.dataset import Labels, add_waveform, require_dataset
    from lwagent.commissioning.recording import recorded

    labels = Labels(label, part, load, rpm)
    require_dataset(dataset)
    with (
        console(stderr=True).status(f"Recording {seconds:g} s"),
        recorded(config, point, seconds) as waveform,
    ):
        path = add_waveform(dataset, waveform, labels, _bearings(config))
    _tell(path, label, json)


def label(
    alarm: Annotated[str, typer.Argument(help="An alarm's id, or a capture's.")],
    label: Label,
    dataset: Annotated[
        Path | None, typer.Argument(help="Default: labelled/MACHINE/POINT in the state folder.")
    ] = None,
    part: Part = None,
    load: Load = None,
    rpm: Rpm = None,
    config: ConfigOption = USUAL_CONFIGURATION,
    json: JsonOption = False,
) -> None:
    """Add an alarm's saved waveform to a dataset, under what the repair found."""
    from lwagent.collecting.alarms import label_waveform
    from lwagent.collecting.dataset import Labels
    from lwagent.daemon.control import state_folder_of

    labels = Labels(label, part, load, rpm)
    try:
        path = label_waveform(state_folder_of(config), alarm, labels, dataset, _bearings(config))
    except PermissionError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. Use sudo, or name a dataset of your own."
        ) from None
    _tell(path, label, json)


def _bearings(config: Path) -> "Bearings":
    from lwagent.config.parts import machines_in

    return {
        (machine, name): point.bearing
        for machine, settings in machines_in(config).items()
        for name, point in settings.points.items()
    }


def _tell(path: Path, label: str, json: bool) -> None:
    print(to_json({"file": str(path), "label": label}) if json else f'Added {path} as "{label}".')
