"""Single sections, for commands that must not fail on a password or a file that they don't use."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from lwagent.config.loading import load_part
from lwagent.config.mqtt import MqttSettings
from lwagent.config.section import Name, Section

if TYPE_CHECKING:
    from lwagent.config.machines import MachineSettings


def broker_in(path: Path) -> MqttSettings:
    class Part(Section):
        mqtt: MqttSettings = MqttSettings()

    return load_part(path, Part).mqtt


def machines_in(path: Path) -> dict[str, "MachineSettings"]:
    # It brings numpy, which `watch` does without.
    from lwagent.config.machines import MachineSettings

    class Part(Section):
        machines: dict[Name, MachineSettings] = Field(min_length=1)

    return load_part(path, Part).machines
