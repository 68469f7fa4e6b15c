"""What all sections of the configuration share."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from lwagent.values.errors import suggestion

# Names become MQTT topic levels, where "/", "+" and "#" have a meaning of their own.
NAME = re.compile(r"\w[\w .-]{0,63}")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_with_values(cls, given: object) -> object:
        """A key with nothing after it, as when its lines are commented out, takes its default."""
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                context = {"key": key, "mend": suggestion(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key. {mend}", context)
        return {key: value for key, value in given.items() if value is not None}


def listed(value: object) -> object:
    """Lets one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else (value,)


def _checked_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError(
            f'"{name}" cannot be part of an MQTT topic. '
            'Use up to 64 letters, digits, spaces, "_", "-" and "."'
        )
    return name


def _beside_configuration(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    # pathlib's own raises an error for a user that does not exist.
    return folder / os.path.expanduser(path)  # noqa: PTH111


Name = Annotated[str, AfterValidator(_checked_name)]
RelativePath = Annotated[Path, AfterValidator(_beside_configuration)]
