"""The `home_assistant` section."""

import re
from typing import Annotated

from pydantic import BeforeValidator, field_validator

from lwagent.config.section import Section, switched


class HomeAssistantSettings(Section):
    prefix: str = "homeassistant"
    """Its discovery prefix."""

    @field_validator("prefix")
    @classmethod
    def _plain_topic(cls, prefix: str) -> str:
        if len(prefix) > 256 or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", prefix):
            raise ValueError(
                'expected a topic without wildcards or a "/" at either end, like "homeassistant"'
            )
        return prefix


def _in_short(given: object) -> object:
    section = given is not None and switched(given, "home_assistant", HomeAssistantSettings)
    return None if section is False else section


HomeAssistant = Annotated[HomeAssistantSettings | None, BeforeValidator(_in_short)]
