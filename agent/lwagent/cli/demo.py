"""`lwagent demo`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import JsonOption, positive

if TYPE_CHECKING:
    from lwagent.mqtt.subscription import Message

AGENT = "demo"
ONSET_S = 6
GROWTH_S = 6
RPM = 1480


def demo(
    recording: Annotated[
        Path | None, typer.Option(help="Play this recording in place of the simulation.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Classify with this model folder.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The broker's port. Default: a free one.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long.", callback=positive)
    ] = None,
    json: JsonOption = False,
) -> None:
    """Watch a simulated bearing fail, through a real agent and an embedded broker."""
    from lwagent.config.mqtt import LOOPBACK, MqttSettings
    from lwagent.config.web import WebSettings
    from lwagent.daemon.rehearsal import rehearse
    from lwagent.mqtt.broker import free_port
    from lwagent.values.payloads import to_json

    mqtt = MqttSettings(embedded=True, port=port or free_port())
    plant, story = _played(recording, model) if recording else _simulated(model)
    web = WebSettings(port=free_port())
    plant["web"] = web
    print(f"The live page: {web.url}", file=sys.stderr if json else sys.stdout, flush=True)
    if not json:
        print(f"{story}\nAll below is read back over MQTT. Ctrl-C stops. To listen yourself:")
        print(f"  mosquitto_sub -h {LOOPBACK} -p {mqtt.port} -t 'lwagent/#' -v\n", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(rehearse(AGENT, mqtt, plant, seconds)) as messages:
        for message in messages:
            if message.kind == "status":
                continue
            if json:
                print(to_json({"topic": message.topic, **message.payload}), flush=True)
            else:
                _show(message, web.url)


def _simulated(model: Path | None) -> tuple[dict[str, object], str]:
    from lwagent.inference.folder import DEMO_MODEL, open_model_folder

    folder = open_model_folder(model or DEMO_MODEL)
    sound = {"type": "simulator", "rpm": RPM, "channels": len(folder.card.channels)}
    failing = {"fault": "outer_race", "onset_s": ONSET_S, "growth_s": GROWTH_S, "seed": 1}
    sensors = {"pump": sound, "fan": sound | failing}
    point = {"model": folder.path, "bearing": "6205"}
    machines = {
        name: {"rpm": RPM, "points": {"drive_end": {"sensor": name, **point}}} for name in sensors
    }
    trained = (
        "Your model will answer unknown, unless it learned this simulated machine."
        if model
        else "The classifier was trained on this very machine."
    )
    story = (
        f"Two simulated machines. After {ONSET_S} s, a bearing in one of them starts to fail.\n"
        f"{trained} The built-in diagnosis knows only its speed and bearing, and listens longer."
    )
    return {"sensors": sensors, "machines": machines}, story


def _played(recording: Path, model: Path | None) -> tuple[dict[str, object], str]:
    sensors = {"tape": {"type": "file", "path": recording, "loop": True}}
    machines = {"machine": {"points": {"recording": {"sensor": "tape", "model": model}}}}
    # The demo's own model knows one simulated machine, and would only guess at a real one.
    hint = "" if model else " Only its levels are read: add --model to name faults."
    return {"sensors": sensors, "machines": machines}, f"Playing {recording} in a loop.{hint}"


def _show(message: "Message", page: str) -> None:
    from rich.text import Text

    from lwagent.cli.terminal import console, health_text

    said = message.payload
    line = Text(f"{said['time'][11:19]}  ", "")
    if message.kind == "telemetry":
        if "latency_ms_p99" not in said:
            return
        line.append(
            f"{said['windows_total']} windows on {said['provider']}; last sample to result "
            f"{said['latency_ms_p50']:.1f} ms, p99 {said['latency_ms_p99']:.1f} ms",
            "dim",
        )
    elif message.kind == "notice":
        line.append(said["message"], "yellow")
    elif message.kind == "fault":
        headline = f"{said['machine']:<7} {said['event'].upper()} {said['fault']}"
        line.append(f"{headline}: {said['message']}", "bold")
        line.append(f" See {page}#/alarms/{said['id']}")
    else:
        health = health_text(said["health"])
        health.pad_right(9 - len(health))
        line.append(f"{said['machine']:<7} ").append(health)
        if level := said.get("rms_g", said.get("rms")):
            line.append(f" RMS {level:.3f}{' g' if 'rms_g' in said else ''}")
        for key, name in (("model", "classifier"), ("builtin", "built-in")):
            if f"{key}_fault" in said:
                line.append(f"  {name}: {said[f'{key}_fault']} {said[f'{key}_confidence']:.0%}")
    console().print(line, soft_wrap=True)
