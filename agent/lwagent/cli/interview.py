"""The questions of `lwagent init`, each with the flag that answers it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lwagent.cli.questions import Questions, Value
from lwagent.commissioning import answers
from lwagent.commissioning.brokers import usual_broker
from lwagent.commissioning.calibration import CALIBRATION_S, calibrate
from lwagent.commissioning.devices import Device, take_inventory
from lwagent.commissioning.hookup import Hookup
from lwagent.commissioning.listening import Take, require_take
from lwagent.recordings.channels import channel_rows
from lwagent.sources import digiducer
from lwagent.sources.driver import quoted
from lwagent.values.errors import InputError

CHECK_S = 3.0
KEYS_FOR = {
    "audio": ("rate", "scale", "sensitivity_mv_per_g", "full_scale_volts"),
    "iio": ("rate", "range_g"),
}
FLAGS_FOR = {
    "audio": {*KEYS_FOR["audio"], "channel", "reference_mm_s", "reference_g"},
    "iio": {*KEYS_FOR["iio"], "channel", "reference_mm_s", "reference_g", "reference_axis"},
    "simulator": set(),
}


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


class Interview:
    def __init__(self, questions: Questions, given: dict[str, Any]) -> None:
        self._questions, self._given = questions, given
        self.note: str | None = None
        """Where the calibration came from."""

    def device(self) -> Device | None:
        """None for the simulator."""
        if self._given["simulator"] and self._given["device"]:
            raise InputError("Give either --device or --simulator.")
        device = None if self._given["simulator"] else self._plugged_in()
        kind = device.type if device else "simulator"
        for key in sorted(set().union(*FLAGS_FOR.values()) - FLAGS_FOR[kind]):
            if self._given[key] is not None:
                raise InputError(f"{flag(key)} is not for a sensor of type {kind}. Leave it out.")
        return device

    def hookup(self, device: Device) -> Hookup:
        hookup = Hookup(device, {key: self._given[key] for key in KEYS_FOR[device.type]})
        hookup.check()
        factory = digiducer.full_scale(device.name)
        if factory and factory.unit == "g" and hookup.full_scale_g is None:
            raise InputError("This sensor measures g, not volts. Leave out --sensitivity-mv-per-g.")
        if hookup.full_scale_g is None:
            question = "The accelerometer's sensitivity in mV/g, from its calibration sheet"
            sensitivity = self._optional("sensitivity_mv_per_g", question, answers.number)
            hookup = hookup.changed(sensitivity_mv_per_g=sensitivity)
            if sensitivity and not factory:
                question = "The input's peak volts at full scale, from its data sheet"
                volts = self._ask("full_scale_volts", question, answers.number)
                hookup = hookup.changed(full_scale_volts=volts)
        return hookup

    def rows(self, device: Device) -> tuple[int, ...]:
        """The channels to watch: all axes of a chip, or one input of a card."""
        if self._given["channel"] is None and (device.type == "iio" or len(device.channels) == 1):
            return tuple(range(len(device.channels)))
        question = f"The input that the sensor is on ({', '.join(device.channels)})"
        return (self._ask("channel", question, _row_of(device), device.channels[0]),)

    def machine(self, point: dict[str, object]) -> tuple[str, dict[str, Any]]:
        """Its name and its settings, with one measuring point."""
        name = self._ask("machine", "A name for the machine", answers.name, "machine")
        place = self._ask("point", "Where on it the sensor sits", answers.name, "drive_end")
        machine: dict[str, Any] = {}
        if rpm := self._optional("rpm", "Its speed in rpm, from the nameplate", answers.number):
            machine["rpm"] = rpm
        if power_kw := self._optional("power_kw", "Its power in kW", answers.number):
            question = "Its mounting: rigid (bolted to concrete) or flexible (springs or a frame)"
            mounting = self._ask("mounting", question, answers.mounting)
            machine["iso"] = {"power_kw": power_kw, "mounting": mounting}
        elif self._given["mounting"]:
            raise InputError("--mounting counts only together with the power. Add --power-kw.")
        if rpm:
            question = "The bearing's number, or its orders as BPFO,BPFI,BSF,FTF"
            if bearing := self._optional("bearing", question, answers.bearing):
                point = point | {"bearing": bearing}
        elif self._given["bearing"]:
            raise InputError("--bearing counts only together with the speed. Add --rpm.")
        return name, machine | {"points": {place: point}}

    def publishing(self, replaced: Path) -> dict[str, object]:
        """The agent's name, which is never asked for, and its broker."""
        name = self._given["name"] and self._ask("name", "", answers.name)
        question = f'The MQTT broker as host or host:port, or "{answers.EMBEDDED}" to run one here'
        broker = self._ask("broker", question, answers.broker, usual_broker(replaced))
        return {"name": name, "mqtt": broker} if name else {"mqtt": broker}

    def take(self, hookup: Hookup, rows: tuple[int, ...]) -> Take:
        """A few seconds of signal, calibrated if there is a reference."""
        readings = {
            key: f"{self._given[key]} {unit}"
            for key, unit in (("reference_mm_s", "mm/s"), ("reference_g", "g"))
            if self._given[key]
        }
        if len(readings) > 1:
            raise InputError("Give either --reference-mm-s or --reference-g.")
        key, reading = next(iter(readings.items()), ("reference_mm_s", None))
        question = (
            "To calibrate, the RMS that a handheld meter reads beside the sensor right now, "
            'like "2.4 mm/s", or that a shaker gives, like "1 g"'
        )
        calibrated = self._questions.optional(
            flag(key), reading, question, lambda text: self._calibrated(hookup, rows, text)
        )
        return calibrated or _listen(hookup, CHECK_S)

    def _calibrated(self, hookup: Hookup, rows: tuple[int, ...], text: str) -> Take:
        reference, row = answers.reference(text), rows[0] if len(rows) == 1 else None
        if self._given["reference_axis"] or (row is None and reference.unit == "mm/s"):
            question = "The chip's axis along which the meter reads: x, y or z"
            row = self._ask("reference_axis", question, _row_of(hookup.device))
        take = _listen(hookup, CALIBRATION_S)
        take = calibrate(take, int(take.rms.argmax()) if row is None else row, reference)
        self.note = f"The sensor was calibrated against {reference} RMS."
        return take

    def _plugged_in(self) -> Device | None:
        inventory = take_inventory()
        if self._given["device"]:
            return inventory.named(self._given["device"])
        sensors = inventory.sensors
        if not sensors:
            problem = f"No sensor was found. {inventory.advice}"
            if self._questions.confirm(f"{problem}\nWrite a configuration with a simulated one?"):
                return None
            raise InputError(f"{problem} To try lwagent without a sensor, add --simulator.")
        if len(sensors) == 1:
            return sensors[0]
        if not self._questions.possible:
            names = quoted([one.name for one in sensors])
            raise InputError(f"Several sensors were found: {names}. Choose one with --device.")
        numbered = {str(number): one for number, one in enumerate(sensors, 1)}
        for number, one in numbered.items():
            print(f"{number}  {one.name} ({one.type}{', in use' if one.held_by else ''})")
        return self._ask(
            "device", "Which sensor", lambda text: numbered.get(text) or inventory.named(text), "1"
        )

    def _ask(
        self, key: str, question: str, parse: Callable[[str], Value], default: str = ""
    ) -> Value:
        return self._questions.ask(flag(key), self._text(key), question, parse, default)

    def _optional(self, key: str, question: str, parse: Callable[[str], Value]) -> Value | None:
        return self._questions.optional(flag(key), self._text(key), question, parse)

    def _text(self, key: str) -> str | None:
        return None if self._given[key] is None else str(self._given[key])


def _row_of(device: Device) -> Callable[[str], int]:
    return lambda text: channel_rows([text.lower()], device.channels, f'"{device.name}"')[0]


def _listen(hookup: Hookup, seconds: float) -> Take:
    print(f'Listening to "{hookup.device.name}" for {seconds:g} s...', flush=True)
    return require_take(hookup, seconds)
