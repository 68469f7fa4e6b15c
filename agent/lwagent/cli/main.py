"""The `lwagent` command."""

import logging
import sys
from typing import Annotated

import typer

from lwagent.cli import (
    alarms,
    analyze,
    bench,
    check,
    control,
    demo,
    evaluate,
    init,
    record,
    replay,
    run,
    sensors,
    train,
    watch,
)
from lwagent.values.errors import InputError

BAD_INPUT = 2
EXTRA_FOR_MODULE = {"onnxruntime": "cpu (or gpu): pip install '.[cpu]'"} | dict.fromkeys(
    ("matplotlib", "onnx", "onnxscript", "safetensors", "sklearn", "torch"),
    "train, in a checkout and a virtual environment: pip install '.[cpu,train]'",
)

app = typer.Typer(
    help="Finds bearing and gear faults in accelerometer signals and publishes them over MQTT.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    init.init,
    sensors.sensors,
    run.run,
    check.check,
    alarms.alarms,
    control.acknowledge,
    control.shelve,
    control.relearn,
    control.capture,
    analyze.analyze,
    replay.replay,
    record.record,
    record.label,
    train.train,
    evaluate.evaluate,
    watch.watch,
    bench.bench,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lwagent {version('lwagent')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="lwagent")
    except InputError as error:
        _refuse(str(error))
    except ModuleNotFoundError as error:
        if (extra := EXTRA_FOR_MODULE.get(error.name or "")) is None:
            raise
        _refuse(f"This needs {error.name}. Install lwagent with its extra {extra}")
    except OSError as error:
        if not error.filename:
            raise
        _refuse(f"{error.filename}: {error.strerror}.")


def _refuse(message: str) -> None:
    # Through logging, so that under systemd it reaches the journal as an error.
    logging.getLogger(__name__).error(message)
    sys.exit(BAD_INPUT)
