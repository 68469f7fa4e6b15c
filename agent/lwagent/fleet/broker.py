"""The broker that the options of `lwagent watch` describe."""

from collections.abc import Mapping

from pydantic import ValidationError

from lwagent.config.mqtt import MqttSettings, TlsSettings
from lwagent.config.section import first_error
from lwagent.mqtt.logbook import KEYS
from lwagent.values.errors import InputError

OPTIONS = {key: f"--{key.replace('_', '-')}" for key in KEYS} | {"password": "--password-file"}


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
