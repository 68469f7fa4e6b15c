"""`lwagent analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import ChannelsOption, JsonOption, ProviderOption, items, positive
from lwagent.values.choices import Provider
from lwagent.values.errors import InputError
from lwagent.values.payloads import Payload, to_json, verdict_payload

if TYPE_CHECKING:
    from lwagent.dsp.kinematics import BearingOrders

COLUMNS = {
    "fault": "Fault",
    "model_fault": "Model says",
    "confidence": "Confidence",
    "rms_g": "RMS g",
    "rms": "RMS, no unit",
    "velocity_mm_s": "mm/s",
    "crest": "Crest",
    "kurtosis": "Kurtosis",
}


def analyze(
    paths: Annotated[list[Path], typer.Argument(help="WAV or FLAC files, or datasets.")],
    model: Annotated[Path | None, typer.Option(help="A model folder.")] = None,
    channels: ChannelsOption = None,
    rpm: Annotated[float | None, typer.Option(help="Shaft speed.", callback=positive)] = None,
    bearing: Annotated[str | None, typer.Option(help="A bearing's number, such as 6205.")] = None,
    orders: Annotated[
        str | None, typer.Option(metavar="BPFO,BPFI,BSF,FTF", help="For any other bearing.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(help="Sample rate in Hz, if the file's is wrong.", callback=positive),
    ] = None,
    unit: Annotated[str | None, typer.Option(help="g, mg, m/s2 or mm/s2.")] = None,
    scale: Annotated[
        float | None, typer.Option(help="What a sample of 1.0 is in that unit.", callback=positive)
    ] = None,
    provider: ProviderOption = Provider.CPU,
    json: JsonOption = False,
) -> None:
    """Give one verdict for each file and channel."""
    from lwagent.cli.terminal import progress_bar
    from lwagent.inference.folder import open_model_folder
    from lwagent.inference.models import Models
    from lwagent.offline.analysis import analyze_recording
    from lwagent.recordings.dataset import entry_for, read_dataset
    from lwagent.recordings.recording import Facts

    named = _bearing_orders(bearing, orders)
    folder = open_model_folder(model) if model else None
    models = Models([folder] if folder else [], provider)
    entries = [
        e for path in paths for e in (read_dataset(path) if path.is_dir() else [entry_for(path)])
    ]
    given = Facts(rate_hz=rate, unit=unit, scale=scale)
    verdicts: list[Payload] = []
    refusals = []
    with progress_bar() as progress:
        for entry in progress.track(entries, description="Analyzing"):
            try:
                states = analyze_recording(
                    entry.open(given),
                    items(channels),
                    rpm or entry.rpm,
                    named or entry.bearing,
                    folder,
                    models,
                )
            except InputError as refusal:
                refusals.append(refusal)
                continue
            for state in states:
                verdicts.append(
                    {"file": entry.file, "channel": state.point, **verdict_payload(state)}
                )
                if json:
                    print(to_json(verdicts[-1]), flush=True)
    if verdicts and not json:
        _print_verdicts(verdicts)
    if refusals:
        more = f" {len(refusals) - 1} more file(s) could not be judged." if refusals[1:] else ""
        raise InputError(f"{refusals[0]}{more}")


def _bearing_orders(bearing: str | None, orders: str | None) -> "BearingOrders | None":
    from lwagent.dsp.catalogue import catalogue_orders
    from lwagent.dsp.kinematics import BearingOrders

    if orders is None:
        return catalogue_orders(bearing) if bearing else None
    if bearing or len(items(orders)) != 4:
        raise InputError("Give either --bearing, or --orders with four numbers: BPFO,BPFI,BSF,FTF.")
    try:
        return BearingOrders(*map(float, items(orders)))
    except ValueError as error:
        raise InputError(f"--orders: {error}.") from None


def _print_verdicts(verdicts: list[Payload]) -> None:
    from lwagent.cli.terminal import health_text, print_table

    keys = [key for key in COLUMNS if any(verdict.get(key) is not None for verdict in verdicts)]
    print_table(
        ["File", "Channel", "Health", *(COLUMNS[key] for key in keys)],
        (
            [
                str(verdict["file"]),
                str(verdict["channel"]),
                health_text(str(verdict["health"])),
                *(_cell(verdict.get(key)) for key in keys),
            ]
            for verdict in verdicts
        ),
    )
    for verdict in verdicts:
        if verdict["message"]:
            print(f"{verdict['file']}, channel {verdict['channel']}: {verdict['message']}")
    for inactive in dict.fromkeys(verdict["inactive"] for verdict in verdicts):
        if inactive:
            print(f"Not judged: {inactive}.")


def _cell(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value or "")
