"""Which broker to watch: that of a configuration, or the one that options describe."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from lwagent.config.loading import load_part
from lwagent.config.mqtt import MqttSettings, TlsSettings
from lwagent.config.section import Section, first_error
from lwagent.mqtt.logbook import KEYS
from lwagent.values.errors import InputError

OPTIONS = {key: f"--{key.replace('_', '-')}" for key in KEYS} | {"password": "--password-file"}


class _Broker(Section):
    mqtt: MqttSettings = MqttSettings()


def broker_in(path: Path) -> MqttSettings:
    """Only `mqtt` is read, so the file serves on a desk that has none of its sensors or models."""
    return load_part(path, _Broker).mqtt


def broker_from(options: Mapping[str, object]) -> MqttSettings:
    """`options` has the keys of `mqtt` and of `mqtt.tls`. Any of the latter turns TLS on."""
    files = {key: value for key, value in options.items() if key in TlsSettings.model_fields}
    section = {key: value for key, value in options.items() if key not in files}
    try:
        return MqttSettings.model_validate(section | ({"tls": files} if files else {}))
    except ValidationError as invalid:
        keys, cause = first_error(invalid)
        blamed = [f"{OPTIONS[key]}: " for key in keys if key in options]
        raise InputError(f"{''.join(blamed[-1:])}{cause}") from None
