"""`lwagent bench`."""

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import JsonOption
from lwagent.values.errors import InputError

if TYPE_CHECKING:
    from lwagent.inference.folder import ModelFolder

TUNED, PLAIN, EAGER = "tuned CPU graph", "plain ONNX export", "torch eager"


def bench(
    model: Annotated[
        Path | None, typer.Option(help="A model folder. Default: one of the paper's size.")
    ] = None,
    seconds: Annotated[
        int, typer.Option(min=0, help="How long to measure latency; 0 leaves it out.")
    ] = 15,
    points: Annotated[int, typer.Option(min=1, max=256, help="Simulated sensors for that.")] = 4,
    broker: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, help="The port of a broker on this board. Default: embedded."
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Measure a model's speed on this board, and the latency from sample to subscriber."""
    from lwagent.inference.folder import DEMO_MODEL, open_model_folder

    folder = open_model_folder(model or DEMO_MODEL)
    _show_speed(folder, json)
    if seconds:
        _show_latency(folder, broker, points, seconds, json)


def _show_speed(folder: "ModelFolder", json: bool) -> None:
    from lwagent.cli.terminal import print_table
    from lwagent.speed.race import race
    from lwagent.values.payloads import to_json

    times = race(_rivals(folder))
    if json:
        for name, time in times.items():
            line = {"form": name, "microseconds": time * 1e6, "times_tuned": time / times[TUNED]}
            print(to_json(line), flush=True)
        return
    card = folder.card
    print(
        f"{card.network.value}, {card.frontend.value} front end, width {card.width}, "
        f"{len(card.channels)} x {card.window} input; batch 1, one thread"
    )
    print_table(
        ["Form", "µs a window", "Against tuned"],
        (
            [name, f"{time * 1e6:.0f}", f"{time / times[TUNED]:.2f}x"]
            for name, time in times.items()
        ),
    )
    if EAGER not in times:
        print(f"{EAGER} was left out: it takes the train extra.")


def _rivals(folder: "ModelFolder") -> dict[str, Callable[[], object]]:
    import numpy as np

    from lwagent.inference.card import CPU_GRAPH, PLAIN_GRAPH
    from lwagent.inference.frontends import features
    from lwagent.inference.runners import DirectRunner
    from lwagent.inference.sessions import cpu_session

    card = folder.card
    window = np.random.default_rng(0).random((1, len(card.channels), card.window), np.float32)
    prepared = features(card.frontend, window)
    rivals: dict[str, Callable[[], object]] = {
        name: partial(DirectRunner(cpu_session(folder.path / graph)), prepared)
        for name, graph in ((TUNED, CPU_GRAPH), (PLAIN, PLAIN_GRAPH))
    }
    if all(map(importlib.util.find_spec, ("torch", "safetensors"))):
        from lwmodels.networks.architecture import eager_call

        rivals[EAGER] = eager_call(folder, prepared)
    return rivals


def _show_latency(
    folder: "ModelFolder", port: int | None, points: int, seconds: int, json: bool
) -> None:
    import numpy as np

    from lwagent.cli.terminal import progress_bar
    from lwagent.config.mqtt import MqttSettings
    from lwagent.mqtt.broker import free_port
    from lwagent.speed.latency import delays_s
    from lwagent.values.payloads import to_json

    mqtt = MqttSettings(embedded=port is None, port=port or free_port())
    with progress_bar() as progress:
        arriving = delays_s(folder, mqtt, points, seconds)
        delays = list(progress.track(arriving, points * seconds, description="Measuring latency"))
    if not delays:
        raise InputError(
            f"No state came back from port {mqtt.port}. Check the broker and --seconds."
        )
    p50, p99 = (1000 * float(delay) for delay in np.percentile(delays, (50, 99)))
    if json:
        print(to_json({"latency_ms_p50": p50, "latency_ms_p99": p99, "states": len(delays)}))
    else:
        print(
            f"Last sample to subscriber, over {len(delays)} states of {points} point(s): "
            f"p50 {p50:.2f} ms, p99 {p99:.2f} ms"
        )
