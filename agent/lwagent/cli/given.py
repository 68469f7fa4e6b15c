"""What `analyze` and `replay` can be told about recordings and their machine."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lwagent.cli.options import ChannelsOption, items, positive
from lwagent.values.choices import Mounting
from lwagent.values.errors import InputError

if TYPE_CHECKING:
    from lwagent.dsp.kinematics import BearingOrders
    from lwagent.inference.folder import ModelFolder
    from lwagent.monitor.spec import SpeedSpec
    from lwagent.offline.playback import Given


def takes_given(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the options of `_given` in place of a command's parameter `given`."""
    shared = inspect.signature(_given).parameters
    own = [one for one in inspect.signature(command).parameters.values() if one.name != "given"]

    @wraps(command)
    def wrapper(**options: Any) -> None:
        command(given=_given(**{name: options.pop(name) for name in shared}), **options)

    parameters = [own[0], *shared.values(), *own[1:]]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
    return wrapper


def _given(
    channels: ChannelsOption = None,
    rpm: Annotated[
        str | None, typer.Option(help="Shaft speed, or a range to find it in, such as 600-1800.")
    ] = None,
    bearing: Annotated[str | None, typer.Option(help="A bearing's number, such as 6205.")] = None,
    orders: Annotated[
        str | None, typer.Option(metavar="BPFO,BPFI,BSF,FTF", help="For any other bearing.")
    ] = None,
    teeth: Annotated[int | None, typer.Option(min=2, help="Of a gear on this shaft.")] = None,
    power_kw: Annotated[
        float | None, typer.Option(help="The machine's, for an ISO zone.", callback=positive)
    ] = None,
    mounting: Annotated[Mounting, typer.Option(help="For an ISO zone.")] = Mounting.RIGID,
    rate: Annotated[
        float | None,
        typer.Option(
            help="Sample rate in Hz, if the file has none or a wrong one.", callback=positive
        ),
    ] = None,
    unit: Annotated[
        str | None, typer.Option(help="g, m/s2, mm/s2, or V with --sensitivity.")
    ] = None,
    scale: Annotated[
        float | None, typer.Option(help="What a sample of 1.0 is in that unit.", callback=positive)
    ] = None,
    sensitivity: Annotated[
        float | None, typer.Option(help="In mV/g, for samples in volts.", callback=positive)
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model folder.")] = None,
) -> "Given":
    from lwagent.diagnosis.stretch import Parts
    from lwagent.diagnosis.zones import zones_for
    from lwagent.dsp.gearing import parallel_gears
    from lwagent.offline.playback import Given
    from lwagent.recordings.recording import Facts

    return Given(
        Facts(rate_hz=rate, unit=unit, scale=scale, sensitivity_mv_per_g=sensitivity),
        items(channels),
        _speed(rpm) if rpm is not None else None,
        Parts(_bearing_orders(bearing, orders), parallel_gears(teeth) if teeth else None),
        zones_for(power_kw, mounting) if power_kw else None,
        _model(model) if model else None,
    )


def _model(path: Path) -> "ModelFolder":
    from lwagent.inference.folder import open_model_folder

    return open_model_folder(path)


def _speed(text: str) -> "SpeedSpec":
    from lwagent.config.speed import speed_or_range
    from lwagent.monitor.spec import SpeedSpec

    try:
        rpm = speed_or_range(text)
    except ValueError as error:
        raise InputError(f"--rpm: {error}.") from None
    return SpeedSpec(range_rpm=rpm) if isinstance(rpm, tuple) else SpeedSpec(rpm)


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
